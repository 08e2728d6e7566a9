/* Leaves out what fixed atoms would have alone. For LJ they get types of their own. Their Coulomb energy and virial
   follow the cell, so a step that tallies either computes them again, for the fixed charges only, with the opposite
   sign. That changes no force on a mobile atom. */
#pragma once

#include "device/kernel.h"
#include "domdec/atoms.h"
#include "model/atom_map.h"
#include "model/topology.h"

/* `fixed` is by atom of the topology, in host memory. The result has its own atoms and LJ table, and shares the rest
   with the original, so only fixed_types_clear may free it. */
struct topology fixed_types_make(const struct topology *topology, const bool *fixed);
void fixed_types_clear(struct topology *topology);

/* In device memory, by atom of the topology: whether it is fixed. NULL if `fixed` is, or no fixed atom is charged. */
bool *fixed_charges_upload(struct device *device, const struct topology *topology, const bool *fixed);

/* Copies points, without the charges of mobile atoms. */
struct keep_fixed_charges_args {
    const struct point *points;
    const int32_t *global; /* The atom of each point, `global_stride` words apart; negative for none. */
    int global_stride;
    struct atom_map map;
    const bool *fixed;
    struct point *kept;
};
TS_DECLARE_KERNEL(keep_fixed_charges)
