#include "io/points.h"

#include "base/memory.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

/* Spreadsheets part columns with commas or semicolons. A comma that could be a decimal one is left to be refused. */
static void blank_separators(char *line)
{
    int commas = 0;
    for (const char *at = strchr(line, ','); at; at = strchr(at + 1, ','))
        commas++;
    const char *separators = strchr(line, ';') || commas < 2 ? ";\"" : ",\"";
    for (char *at = strpbrk(line, separators); at; at = strpbrk(at + 1, separators))
        *at = ' ';
}

static bool is_heading(char **words)
{
    return strchr("xX", words[0][0]) && strchr("yY", words[1][0]) && strchr("zZ", words[2][0]);
}

static bool read_point(struct text *text, struct dvec3 **points, int *count, struct error *error)
{
    char *words[3];
    text_cut_comment(text->line, "#");
    blank_separators(text->line);
    int word_count = text_split(text->line, words, 3);
    if (word_count == 0 || (word_count == 3 && *count == 0 && is_heading(words)))
        return true;
    if (word_count != 3)
        return text_fail(text, error, "a point is three numbers, x y z in Å with decimal points, but this line has %d",
                         word_count);
    struct dvec3 point;
    if (!text_real(text, words[0], "x", &point.x, error) || !text_real(text, words[1], "y", &point.y, error) ||
        !text_real(text, words[2], "z", &point.z, error))
        return false;
    TS_APPEND(*points, *count, point);
    return true;
}

bool points_read(const char *path, struct dvec3 **points, int *count, struct error *error)
{
    struct text text;
    *points = NULL;
    *count = 0;
    if (!text_open(&text, path, error))
        return false;
    bool ok = true;
    while (ok && text_next(&text))
        ok = read_point(&text, points, count, error);
    text_close(&text);
    ok = ok && (*count > 0 || error_set(error, "%s holds no points; write x y z in Å on each line", path));
    if (!ok) {
        free(*points);
        *points = NULL;
        *count = 0;
    }
    return ok;
}
