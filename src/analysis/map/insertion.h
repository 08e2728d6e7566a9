/* Trial insertions of a probe at the points of a grid.

   The grid is cut into bricks, each with a list of the atoms that can reach a probe in it. Most trials in condensed
   matter overlap an atom. The few close atoms show that, with a bound on what all the others could gain, and only
   the trials that survive meet the whole list. */
#pragma once

#include "analysis/bins.h"
#include "analysis/map/probe.h"
#include "io/grid.h"

enum { BRICK_EDGE = 4, BRICK_POINTS = 64 };

/* Close atoms fill a brick's list from the front, far ones from the back. Positions are from the brick's centre. */
struct brick {
    int close_count, far_count;
    float far_root_depths; /* Their sum. */
};

struct insertion_args {
    struct grid grid;
    int bricks_along[3], first_brick;
    struct bins bins;
    const struct well *wells, *probe_wells; /* The first is indexed by atom. */
    const struct vec3 *placements;          /* For each placement, the offsets of the probe's atoms from a point. */
    int probe_atoms, placement_count;
    float half_edge; /* Of the box that holds a brick's probe centres. */
    float close_reach, reach, cutoff;
    float probe_root_depths, inverse_kt, max_energy;
    struct brick *bricks;
    struct binned_atom *lists;
    int list_capacity;
    int32_t *longest_list;
    double *weights; /* The mean Boltzmann factor at each grid point. */
};

struct insertion_list_args {
    struct insertion_args shared;
};
TS_DECLARE_KERNEL(insertion_list)
TS_DECLARE_KERNEL(insertion)

/* The grid indices of a brick's first point. */
TS_INLINE void brick_corner(const struct insertion_args *a, int brick, int corner[3])
{
    brick += a->first_brick;
    corner[0] = brick / a->bricks_along[2] / a->bricks_along[1] * BRICK_EDGE;
    corner[1] = brick / a->bricks_along[2] % a->bricks_along[1] * BRICK_EDGE;
    corner[2] = brick % a->bricks_along[2] * BRICK_EDGE;
}
