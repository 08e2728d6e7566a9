#include "analysis/map/insertion.h"

#include "analysis/map/lane_points.h"

/* An item has WIDTH points of one brick, and tries WIDTH insertions at a time. A trial is numbered
   placement x WIDTH + point. Survivors are collected over a round of placements, so that their lanes are full. */
enum { ROUND = 32 };

/* Closer than 0.1 Å the energy is far above any cap, and would overflow. */
#define LEAST_SQUARE 0.01f

struct inserter {
    const struct binned_atom *list;
    struct brick brick;
    int first_point; /* Within the brick. */
};

TS_INLINE int index_in_brick(int point, int axis)
{
    return (axis == 0 ? point / BRICK_EDGE / BRICK_EDGE : axis == 1 ? point / BRICK_EDGE : point) % BRICK_EDGE;
}

TS_INLINE struct vec3 trial_position(const struct insertion_args *a, const struct inserter *inserter, int trial,
                                     int probe_atom)
{
    int point = inserter->first_point + trial % WIDTH;
    float middle = (BRICK_EDGE - 1) / 2.f;
    struct vec3 steps = vec3_make((float)index_in_brick(point, 0) - middle, (float)index_in_brick(point, 1) - middle,
                                  (float)index_in_brick(point, 2) - middle);
    return vec3_add_scaled(a->placements[trial / WIDTH * a->probe_atoms + probe_atom], (float)a->grid.step[0].x, steps);
}

TS_INLINE void add_atoms(const struct insertion_args *a, const struct binned_atom *atoms, int count, struct well probe,
                         const struct lane_points *places, lane *energies)
{
    float cutoff_square = a->cutoff * a->cutoff;
    for (int i = 0; i < count; i++) {
        struct binned_atom atom = atoms[i];
        struct well well = a->wells[atom.atom];
        struct lane3 position = lane3_set(atom.position.x, atom.position.y, atom.position.z);
        float distance = well.radius + probe.radius;
        lane minimum_square = lane_set(distance * distance), depth = lane_set(well.root_depth * probe.root_depth);
        TS_UNROLL
        for (int k = 0; k < POINTS_PER_ITEM; k++) {
            struct lane3 d = lane3_sub(lane_points_get(places, k), position);
            lane square = lane3_dot(d, d), ratio = minimum_square / lane_max(square, lane_set(LEAST_SQUARE));
            lane sixth = lane_select(square < cutoff_square, ratio * ratio * ratio, lane_set(0));
            energies[k] = lane_fma(depth * sixth, sixth - 2.f, energies[k]);
        }
    }
}

/* In kT. Lanes beyond `count` repeat the last trial. */
TS_INLINE void try_insertions(const struct insertion_args *a, const struct inserter *inserter, const int *trials,
                              int count, bool with_far, lane *energies)
{
    struct lane_points places;
    for (int k = 0; k < POINTS_PER_ITEM; k++)
        energies[k] = lane_set(0);
    int far_count = with_far ? inserter->brick.far_count : 0;
    for (int atom = 0; atom < a->probe_atoms; atom++) {
        for (int i = 0; i < WIDTH; i++)
            lane_points_put(&places, i, trial_position(a, inserter, trials[int_min(i, count - 1)], atom));
        add_atoms(a, inserter->list, inserter->brick.close_count, a->probe_wells[atom], &places, energies);
        add_atoms(a, inserter->list + a->list_capacity - far_count, far_count, a->probe_wells[atom], &places, energies);
    }
    for (int k = 0; k < POINTS_PER_ITEM; k++)
        energies[k] *= a->inverse_kt;
}

/* No pair lies lower than its well, which bounds what the far atoms can gain. */
TS_INLINE int find_survivors(const struct insertion_args *a, const struct inserter *inserter, int first_placement,
                             int *survivors)
{
    float hopeless = a->max_energy + a->inverse_kt * a->probe_root_depths * inserter->brick.far_root_depths;
    int count = 0;
    for (int placement = first_placement; placement < int_min(first_placement + ROUND, a->placement_count);
         placement++) {
        int trials[WIDTH];
        lane energies[POINTS_PER_ITEM];
        for (int i = 0; i < WIDTH; i++)
            trials[i] = placement * WIDTH + i;
        try_insertions(a, inserter, trials, WIDTH, false, energies);
        for (int i = 0; i < WIDTH; i++) {
            survivors[count] = trials[i];
            count += lane_at(energies[i / LANES], i % LANES) < hopeless;
        }
    }
    return count;
}

TS_INLINE void store_weight(const struct insertion_args *a, int brick, int point, double weight)
{
    int corner[3], index = 0;
    brick_corner(a, brick, corner);
    for (int axis = 0; axis < 3; axis++) {
        int along = corner[axis] + index_in_brick(point, axis);
        if (along >= a->grid.size[axis])
            return;
        index = index * a->grid.size[axis] + along;
    }
    a->weights[index] = weight;
}

TS_INLINE void insertion_item(const struct insertion_args *a, int item)
{
    int brick = item * POINTS_PER_ITEM / BRICK_POINTS;
    struct inserter inserter = {a->lists + (size_t)brick * a->list_capacity, a->bricks[brick],
                                item * POINTS_PER_ITEM % BRICK_POINTS};
    double least_weight = exp(-(double)a->max_energy), excess[WIDTH] = {0};
    for (int placement = 0; placement < a->placement_count; placement += ROUND) {
        int survivors[ROUND * WIDTH], count = find_survivors(a, &inserter, placement, survivors);
        for (int done = 0; done < count; done += WIDTH) {
            lane energies[POINTS_PER_ITEM];
            try_insertions(a, &inserter, survivors + done, count - done, true, energies);
            for (int i = 0; i < WIDTH; i++) {
                float energy = lane_at(energies[i / LANES], i % LANES);
                if (done + i < count && energy < a->max_energy)
                    excess[survivors[done + i] % WIDTH] += exp(-(double)energy) - least_weight;
            }
        }
    }
    for (int i = 0; i < WIDTH; i++)
        store_weight(a, brick, inserter.first_point + i, least_weight + excess[i] / a->placement_count);
}

TS_LANE_KERNEL(insertion)
