/* Some of a system's atoms, as a bit for each. */
#pragma once

#include "base/memory.h"

struct atom_set {
    uint8_t *bits; /* NULL for all atoms. Release with free(). */
    int end;       /* No member has this index or a higher one. */
};

static inline size_t atom_set_bytes(int atom_count)
{
    return ((size_t)atom_count + 7) / 8;
}

static inline struct atom_set atom_set_empty(int atom_count)
{
    return (struct atom_set){TS_NEW(uint8_t, atom_set_bytes(atom_count)), 0};
}

static inline bool atom_set_has(const struct atom_set *set, int atom)
{
    return atom < set->end && (!set->bits || (set->bits[atom / 8] >> atom % 8 & 1));
}

static inline void atom_set_add(struct atom_set *set, int atom)
{
    set->bits[atom / 8] |= 1 << atom % 8;
    set->end = int_max(set->end, atom + 1);
}

/* Both must have bits. */
static inline void atom_set_join(struct atom_set *set, const struct atom_set *more)
{
    for (size_t byte = 0; byte < atom_set_bytes(more->end); byte++)
        set->bits[byte] |= more->bits[byte];
    set->end = int_max(set->end, more->end);
}
