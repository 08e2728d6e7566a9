/* Files with a number for each atom. */
#include "base/memory.h"
#include "io/structure/structure.h"
#include "io/text.h"

#include <stdlib.h>

/* In e. Far beyond any bead, and within the range of the mesh's sums. */
#define LARGEST_CHARGE 1000

struct quantity {
    const char *singular, *plural;
    double low, high;
};

static bool read_number(const struct text *text, const char *word, const struct quantity *quantity, double *value,
                        struct error *error)
{
    return text_real(text, word, quantity->singular, value, error) &&
           ((*value >= quantity->low && *value <= quantity->high) ||
            text_fail(text, error, "%s is %g, but must lie between %g and %g", quantity->singular, *value,
                      quantity->low, quantity->high));
}

static double *read_numbers(const char *path, int atom_count, const struct quantity *quantity, struct error *error)
{
    struct text text;
    if (!text_open(&text, path, error))
        return NULL;
    double *values = NULL;
    int count = 0;
    bool ok = true;
    while (ok && text_next(&text)) {
        char *cursor = text.line;
        text_cut_comment(cursor, "#");
        for (const char *word; ok && (word = text_word(&cursor));) {
            double value = 0;
            ok = read_number(&text, word, quantity, &value, error);
            TS_APPEND(values, count, value);
        }
    }
    text_close(&text);
    if (ok && count == atom_count)
        return values;
    if (ok)
        error_set(error, "%s has %d %s, but needs one for each of the system's %d atoms", path, count, quantity->plural,
                  atom_count);
    free(values);
    return NULL;
}

double *charges_read(const char *path, int atom_count, struct error *error)
{
    return read_numbers(path, atom_count, &(struct quantity){"a charge", "charges", -LARGEST_CHARGE, LARGEST_CHARGE},
                        error);
}

double *weights_read(const char *path, int atom_count, struct error *error)
{
    return read_numbers(path, atom_count, &(struct quantity){"a weight", "weights", 0, INFINITY}, error);
}
