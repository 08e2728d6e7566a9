#include "io/structure/fortran_numbers.h"

#include "base/memory.h"

#include <string.h>

/* Splits a word that spans several columns. All but its first number are full, so they are counted from its end. */
struct pieces {
    char *next;
    size_t length;
    char covered;
};

static const char *next_piece(struct pieces *pieces, int width)
{
    if (pieces->length == 0)
        return NULL;
    char *piece = pieces->next;
    size_t length = (pieces->length - 1) % width + 1;
    *piece = pieces->covered;
    pieces->next += length;
    pieces->length -= length;
    pieces->covered = *pieces->next;
    *pieces->next = '\0';
    return piece;
}

/* Takes the short unsigned numbers that make up nearly all of a large file, in one pass. */
static char *append_plain_ints(char *cursor, int width, int **values, int *count)
{
    const int most_digits = int_min(width, 9);
    for (;;) {
        while (*cursor == ' ')
            cursor++;
        int value = 0, digits = 0;
        for (; digits < most_digits && cursor[digits] >= '0' && cursor[digits] <= '9'; digits++)
            value = 10 * value + (cursor[digits] - '0');
        if (digits == 0 || (cursor[digits] != ' ' && cursor[digits] != '\0'))
            return cursor;
        TS_APPEND(*values, *count, value);
        cursor += digits;
    }
}

bool fortran_append_ints(struct text *text, int width, const char *what, int **values, int *count, struct error *error)
{
    for (char *cursor = text->line;;) {
        cursor = append_plain_ints(cursor, width, values, count);
        char *word = text_word(&cursor);
        if (!word)
            return true;
        struct pieces pieces = {word, strlen(word), *word};
        for (const char *piece = next_piece(&pieces, width); piece; piece = next_piece(&pieces, width)) {
            int value = 0;
            if (!text_int(text, piece, what, &value, error))
                return false;
            TS_APPEND(*values, *count, value);
        }
    }
}

bool fortran_append_reals(struct text *text, int width, const char *what, double **values, int *count,
                          struct error *error)
{
    char *cursor = text->line;
    for (char *word = text_word(&cursor); word; word = text_word(&cursor)) {
        double value = 0;
        /* Two reals that touch never read as one. */
        if (text_to_real(word, &value)) {
            TS_APPEND(*values, *count, value);
            continue;
        }
        struct pieces pieces = {word, strlen(word), *word};
        for (const char *piece = next_piece(&pieces, width); piece; piece = next_piece(&pieces, width)) {
            if (!text_real(text, piece, what, &value, error))
                return false;
            TS_APPEND(*values, *count, value);
        }
    }
    return true;
}
