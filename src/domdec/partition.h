/* The kernels that move home atoms between ranks and into their order. */
#pragma once

#include "domdec/domain.h"

/* Copies the home atoms to `staging`. With cuts, those that belong elsewhere go to `leaving` instead; the cursor of
   the rank itself then counts those that stay. */
struct stage_atoms_args {
    struct atoms atoms;
    const int32_t *anchor_of;
    const struct cut *cuts;
    int ranks, rank;
    bool count_only;
    int32_t *cursors;
    struct atom_state *staging, *leaving;
};
TS_DECLARE_KERNEL(stage_atoms)

struct sort_staged_args {
    struct atoms atoms;
    struct cell_sort sort;
    const struct atom_state *staging;
};
TS_DECLARE_KERNEL(sort_staged)

struct place_staged_args {
    struct atoms atoms;
    struct cell_sort sort;
    const struct atom_state *staging;
};
TS_DECLARE_KERNEL(place_staged)
