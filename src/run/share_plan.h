/* Which rank writes which parts of an H5MD file, and which atoms it needs for them. */
#pragma once

#include "run/shares.h"

struct share_plan {
    int first_part, end_part; /* This rank's. */
    /* The atoms that it is sent: those that it stores, and the rest of their molecules if those are wrapped. */
    int atom_count;
    int *atoms;   /* Global indices, ascending. */
    int *leaders; /* As for wrap_molecules. */
    bool *stored;
    struct audience audience;
};

/* Collective. Only ranks that can reach the parts' folder get any, so the output may lie on the first node's own disk.
 */
struct share_plan share_plan_make(struct comm *comm, const struct shares_setup *setup, int part_count,
                                  bool reaches_folder);
void share_plan_clear(struct share_plan *plan);

/* The place of a global index among the plan's atoms, or -1. */
int share_plan_find(const struct share_plan *plan, int global);
