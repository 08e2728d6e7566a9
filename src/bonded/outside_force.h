/* How applied forces and biases reach an atom. */
#pragma once

#include "domdec/atoms.h"

/* `arm` is the lever of the virial. */
TS_INLINE void outside_force_add(const struct atoms *atoms, int atom, struct dvec3 force, struct dvec3 arm,
                                 enum energy_term term, enum wanted wanted)
{
    struct lane3 f = lane3_make((float)force.x, (float)force.y, (float)force.z);
    force_add(&atoms->forces, atom, 1, f, term);
    if (wanted == WANT_FORCES)
        return;
    float virial[TENSOR] = {0};
    lane_add_outer(virial, lane3_make((float)arm.x, (float)arm.y, (float)arm.z), f);
    tally_add_tensor(atoms->tallies, TALLY_VIRIAL, virial, 1, wanted);
}
