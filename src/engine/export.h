/* The kernel that turns home atoms into float64 vectors. */
#pragma once

#include "device/kernel.h"
#include "domdec/atoms.h"

enum exported { EXPORT_POSITIONS, EXPORT_VELOCITIES, EXPORT_FORCES };

struct export_atoms_args {
    struct atoms atoms;
    enum exported what;
    const struct motion *velocities;
    bool in_global_order;
    struct dvec3 *vectors;
};
TS_DECLARE_KERNEL(export_atoms)
