/* One configuration of a system, in host memory. */
#pragma once

#include "base/cell.h"

/* An array is NULL when the source has none. Velocities are in Å per time unit, as in NAMD's .vel files. */
struct frame {
    int atom_count;
    int64_t step;
    double time; /* ps */
    struct cell cell;
    struct dvec3 *positions, *velocities, *forces;
};

struct atom_position {
    struct dvec3 position;
    int32_t global;
};

/* Frees the arrays and leaves an empty frame. */
void frame_clear(struct frame *frame);
