#include "domdec/halo_sums.h"

TS_INLINE void move_words_item(const struct move_words_args *a, int item)
{
    int slot = a->slots[a->atoms ? a->atoms[item] : item];
    if (a->move == WORDS_PACK)
        a->words[item] = a->values[slot];
    else if (a->move == WORDS_ADD)
        atomic_add_int32(&a->values[slot], a->words[item]);
    else if (slot != SPARE_SLOT)
        a->values[slot] = a->words[item];
}

TS_KERNEL(move_words)
