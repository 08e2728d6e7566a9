#include "analysis/map/insertion.h"

#include "base/intrinsics.h"

/* Atoms farther than this from a probe seldom exclude it. Any value from 0.1 Å on gives the same map. */
#define CLOSE_DISTANCE 1.8f

/* The grid indices of a brick's first point. */
TS_INLINE void brick_corner(const struct insertion_args *a, int brick, int corner[3])
{
    brick += a->first_brick;
    corner[0] = brick / a->bricks_along[2] / a->bricks_along[1] * a->brick_edge;
    corner[1] = brick / a->bricks_along[2] % a->bricks_along[1] * a->brick_edge;
    corner[2] = brick % a->bricks_along[2] * a->brick_edge;
}

TS_INLINE float square_distance_to_box(struct vec3 position, float half_edge)
{
    struct vec3 beyond =
        vec3_make(float_max(fabsf(position.x) - half_edge, 0), float_max(fabsf(position.y) - half_edge, 0),
                  float_max(fabsf(position.z) - half_edge, 0));
    return vec3_dot(beyond, beyond);
}

/* `gap` is the least distance from any atom of the probe. */
TS_INLINE void list_atom(const struct insertion_args *a, int index, struct list_part *part, struct binned_atom atom,
                         float gap)
{
    int of_class = a->atom_classes[atom.atom];
    bool close = gap < CLOSE_DISTANCE;
    int place = close ? part->close_count++ : a->part_capacity - ++part->far_count;
    if (part->close_count + part->far_count > a->part_capacity)
        return;
    struct gain_bound bound = a->class_gains[of_class];
    float cube = gap * gap * gap;
    part->far_gain += close ? 0 : float_min(bound.depth, bound.b / (cube * cube));
    struct listed_atom listed = {vec3_scale(atom.position, -2), vec3_dot(atom.position, atom.position)};
    atoms_of_part(a, index)[place] = listed;
    for (int kind = 0; kind < a->kind_count; kind++)
        pairs_of_part(a, index, kind)[place] = a->class_pairs[of_class * a->kind_count + kind];
}

/* An item is a part of a list. One that overflows is only counted; the host then makes room and asks again. */
TS_INLINE void insertion_list_item(const struct insertion_args *a, int item)
{
    int brick = item / a->parts_per_brick, parts = a->parts_per_brick, corner[3];
    brick_corner(a, brick, corner);
    double half = a->grid.step[0].x * (a->brick_edge - 1) / 2;
    struct dvec3 centre =
        dvec3_add(grid_point(&a->grid, corner[0], corner[1], corner[2]), dvec3_make(half, half, half));
    struct list_part part = {0, 0, 0};
    float reach = insertion_reach(a);
    int skip = item % parts; /* The parts take the candidates in turn. */
    for (struct bin_walk walk = bin_walk_start(&a->bins, centre); bin_walk_next(&a->bins, &walk);) {
        int slot = walk.first + skip;
        for (; slot < walk.end; slot += parts) {
            struct binned_atom atom = a->bins.atoms[slot];
            atom.position = vec3_sub(atom.position, walk.centre);
            float square = square_distance_to_box(atom.position, a->half_edge);
            if (square < reach * reach)
                list_atom(a, item, &part, atom, sqrtf(square) - a->probe_radius);
        }
        skip = slot - walk.end;
    }
    a->parts[item] = part;
    if (item % parts == 0)
        a->survivor_counts[brick] = 0;
    if (part.close_count + part.far_count > a->part_capacity)
        atomic_max_int32(a->longest_part, part.close_count + part.far_count);
}

TS_KERNEL(insertion_list)

/* An item is a point of a brick. */
TS_INLINE void insertion_average_item(const struct insertion_args *a, int item)
{
    int points = brick_points(a), brick = item / points, point = item % points, corner[3], index = 0;
    brick_corner(a, brick, corner);
    for (int axis = 0; axis < 3; axis++) {
        int along = corner[axis] + index_in_brick(a, point, axis);
        if (along >= a->grid.size[axis])
            return;
        index = index * a->grid.size[axis] + along;
    }
    const float *energies = a->energies + (size_t)brick * a->trial_count;
    double least_weight = exp(-(double)a->max_energy), excess = 0;
    for (int trial = point; trial < a->trial_count; trial += points)
        if (energies[trial] < a->max_energy)
            excess += exp(-(double)energies[trial]) - least_weight;
    a->weights[index] = least_weight + excess / a->placement_count;
}

TS_KERNEL(insertion_average)
