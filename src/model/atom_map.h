/* From a simulated atom to the atom of the topology that describes it. Atoms of one molecule lie as far apart in the
   one numbering as in the other, so a term's partners follow from its first atom. */
#pragma once

#include "base/compiler.h"

/* From `first` on, and up to the next repetition, atoms repeat the `period` atoms of the topology from `pattern` on. */
struct repetition {
    int32_t first, pattern, period;
};

struct atom_map {
    const struct repetition *repetitions; /* Of one copy of `replicate`. Without any, that copy is the topology. */
    int repetition_count, copy_size;
};

TS_INLINE int atom_in_topology(const struct atom_map *map, int global)
{
    const int atom = global % map->copy_size;
    if (map->repetition_count == 0)
        return atom;
    const struct repetition *repetition = map->repetitions;
    for (int count = map->repetition_count; count > 1; count -= count / 2)
        repetition += repetition[count / 2].first <= atom ? count / 2 : 0;
    return repetition->pattern + (atom - repetition->first) % repetition->period;
}
