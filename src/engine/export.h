/* The kernels that turn atoms into float64 vectors. */
#pragma once

#include "device/kernel.h"
#include "domdec/atoms.h"
#include "model/frame.h"

enum exported { EXPORT_POSITIONS, EXPORT_VELOCITIES, EXPORT_FORCES };

struct export_atoms_args {
    struct atoms atoms;
    enum exported what;
    const struct motion *velocities;
    bool in_global_order;
    struct dvec3 *vectors;
};
TS_DECLARE_KERNEL(export_atoms)

struct place_positions_args {
    struct atom_position *positions;
    struct dvec3 *by_global;
};
TS_DECLARE_KERNEL(place_positions)
