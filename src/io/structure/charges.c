#include "base/memory.h"
#include "io/structure/structure.h"
#include "io/text.h"

#include <stdlib.h>

/* In e. Far beyond any bead, and within the range of the mesh's sums. */
#define LARGEST_CHARGE 1000

double *charges_read(const char *path, int atom_count, struct error *error)
{
    struct text text;
    if (!text_open(&text, path, error))
        return NULL;
    double *charges = NULL;
    int count = 0;
    bool ok = true;
    while (ok && text_next(&text)) {
        char *cursor = text.line;
        text_cut_comment(cursor, "#");
        for (const char *word; ok && (word = text_word(&cursor));) {
            double charge = 0;
            ok = text_real(&text, word, "a charge", &charge, error) &&
                 (fabs(charge) <= LARGEST_CHARGE ||
                  text_fail(&text, error, "the charge %g is beyond the limit of %d", charge, LARGEST_CHARGE));
            TS_APPEND(charges, count, charge);
        }
    }
    text_close(&text);
    if (ok && count == atom_count)
        return charges;
    if (ok)
        error_set(error, "%s has %d numbers, but the structure has %d atoms; give one charge for each", path, count,
                  atom_count);
    free(charges);
    return NULL;
}
