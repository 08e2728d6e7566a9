#include "base/spelling.h"

#include "base/compiler.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 63 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts letters inserted, deleted, replaced, or swapped with a neighbour. */
static int edit_distance(const char *a, const char *b)
{
    int rows = (int)strnlen(a, LONGEST_WORD), columns = (int)strnlen(b, LONGEST_WORD);
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int replaced = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            cost[i][j] = int_min(replaced, int_min(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = int_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void spelling_offer(struct spelling *spelling, const char *known)
{
    int distance = edit_distance(spelling->typed, known);
    int longer = int_max((int)strlen(spelling->typed), (int)strlen(known));
    if (2 * distance > longer || (spelling->best && distance >= spelling->distance))
        return;
    spelling->best = known;
    spelling->distance = distance;
}
