#include "analysis/map/insertion.h"

#include "base/intrinsics.h"

TS_INLINE float square_distance_to_box(struct vec3 position, float half_edge)
{
    struct vec3 beyond =
        vec3_make(float_max(fabsf(position.x) - half_edge, 0), float_max(fabsf(position.y) - half_edge, 0),
                  float_max(fabsf(position.z) - half_edge, 0));
    return vec3_dot(beyond, beyond);
}

/* A list that overflows is only counted; the host then makes room and asks again. */
TS_INLINE void insertion_list_item(const struct insertion_list_args *args, int item)
{
    const struct insertion_args *a = &args->shared;
    struct binned_atom *list = a->lists + (size_t)item * a->list_capacity;
    struct brick brick = {0, 0, 0};
    int corner[3];
    brick_corner(a, item, corner);
    double half = a->grid.step[0].x * (BRICK_EDGE - 1) / 2;
    struct dvec3 centre =
        dvec3_add(grid_point(&a->grid, corner[0], corner[1], corner[2]), dvec3_make(half, half, half));
    for (struct bin_walk walk = bin_walk_start(&a->bins, centre); bin_walk_next(&a->bins, &walk);)
        for (int slot = walk.first; slot < walk.end; slot++) {
            struct binned_atom atom = a->bins.atoms[slot];
            atom.position = vec3_sub(atom.position, walk.centre);
            float square = square_distance_to_box(atom.position, a->half_edge);
            if (!(square < a->reach * a->reach))
                continue;
            bool close = square < a->close_reach * a->close_reach;
            int place = close ? brick.close_count++ : a->list_capacity - ++brick.far_count;
            brick.far_root_depths += close ? 0 : a->wells[atom.atom].root_depth;
            if (brick.close_count + brick.far_count <= a->list_capacity)
                list[place] = atom;
        }
    a->bricks[item] = brick;
    atomic_max_int32(a->longest_list, brick.close_count + brick.far_count);
}

TS_KERNEL(insertion_list)
