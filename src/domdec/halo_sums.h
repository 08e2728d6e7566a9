/* Totals of an integer for each atom, to which several ranks have added. */
#pragma once

#include "device/kernel.h"
#include "domdec/domain.h"

/* Collective, with several ranks, between a step's positions and its forces. Owners add up what all halos hold for
   their atoms, and the halos get the totals. An atom's value is values[slots[local]]. Atoms may share SPARE_SLOT, which
   must hold 0 and is left so. Both arrays are in device memory. */
void domain_total_with_halo(struct domain *domain, int32_t *values, const int32_t *slots);

enum word_move { WORDS_PACK, WORDS_ADD, WORDS_STORE };

/* Between the words of a message and the values of its atoms. */
struct move_words_args {
    enum word_move move;
    int32_t *words, *values;
    const int32_t *slots;
    const int32_t *atoms; /* NULL: the atoms of `slots`, in order. */
};
TS_DECLARE_KERNEL(move_words)
