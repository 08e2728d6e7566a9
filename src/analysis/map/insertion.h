/* Trial insertions of a probe at the points of a grid.

   The grid is cut into bricks, each with a list of the atoms that can reach a probe in it. Most trials in condensed
   matter overlap an atom. The few close atoms show that, with a bound on what all the others could gain, and only
   the trials that survive meet the far ones. Energies are in kT, and positions are from the brick's centre. */
#pragma once

#include "analysis/bins.h"
#include "io/grid.h"

/* So many items share a brick's trials. Whole warps and vectors then read the same list. */
enum { ITEMS_PER_BRICK = 64 };

/* a / r^12 - b / r^6 */
struct trial_pair {
    float a, b;
} __attribute__((aligned(8)));

/* An atom gains at most min(depth, b / r^6) from the whole probe, whose nearest atom is r away. */
struct gain_bound {
    float depth, b;
} __attribute__((aligned(8)));

/* The square of its distance from p is p^2 + slope . p + square, which takes four operations in place of six. */
struct listed_atom {
    struct vec3 slope;
    float square;
} __attribute__((aligned(16)));

/* A brick's list is in parts, which are built at once. Close atoms fill a part from the front, far ones from the back.
 */
struct list_part {
    int close_count, far_count;
    float far_gain;
};

struct insertion_args {
    struct grid grid;
    int brick_edge, bricks_along[3], first_brick;
    struct bins bins;

    const int *atom_classes, *probe_kinds; /* Of each atom of the system, and of the probe. */
    const struct trial_pair *class_pairs;  /* For each class, one for each kind. */
    const struct gain_bound *class_gains;
    int probe_atoms, kind_count;

    /* A brick's trial is placement x its points + point. `places` has all trials for each atom of the probe. */
    const struct vec3 *places;
    int placement_count, trial_count;
    float half_edge; /* Of the box that holds a brick's probe centres. */
    float probe_radius, cutoff, max_energy;

    /* For a batch of bricks. A part has room for `part_capacity` atoms, and as many pairs for each kind. */
    int parts_per_brick, part_capacity;
    struct list_part *parts;
    struct listed_atom *atoms;
    struct trial_pair *pairs;
    int32_t *longest_part;
    float *energies;
    int32_t *survivors, *survivor_counts;

    double *weights; /* The mean Boltzmann factor at each grid point. */
};

/* The kernels, in order. They take the same arguments. */
#define insertion_list_args insertion_args
#define insertion_screen_args insertion_args
#define insertion_finish_args insertion_args
#define insertion_average_args insertion_args
TS_DECLARE_KERNEL(insertion_list)
TS_DECLARE_KERNEL(insertion_screen)
TS_DECLARE_KERNEL(insertion_finish)
TS_DECLARE_KERNEL(insertion_average)

TS_INLINE int brick_points(const struct insertion_args *a)
{
    return a->brick_edge * a->brick_edge * a->brick_edge;
}

TS_INLINE int index_in_brick(const struct insertion_args *a, int point, int axis)
{
    int edge = a->brick_edge;
    return (axis == 0 ? point / edge / edge : axis == 1 ? point / edge : point) % edge;
}

/* How far from a brick's box an atom can act. */
TS_INLINE float insertion_reach(const struct insertion_args *a)
{
    return a->cutoff + a->probe_radius + 1e-3f;
}

TS_INLINE struct listed_atom *atoms_of_part(const struct insertion_args *a, int part)
{
    return a->atoms + (size_t)part * a->part_capacity;
}

TS_INLINE struct trial_pair *pairs_of_part(const struct insertion_args *a, int part, int kind)
{
    return a->pairs + ((size_t)part * a->kind_count + kind) * a->part_capacity;
}
