/* An item tries WIDTH insertions at a time, and the items of a brick take its trials in turn. */
#include "analysis/map/insertion.h"

#include "analysis/map/lane_points.h"

enum { TRIALS_PER_TURN = ITEMS_PER_BRICK * POINTS_PER_ITEM };

/* Closer than 0.1 Å the energy is far above any cap, and would overflow. */
#define LEAST_SQUARE 0.01f

struct probe_places {
    struct lane3 position[POINTS_PER_ITEM];
    lane square[POINTS_PER_ITEM];
};

TS_INLINE void add_atoms(const struct listed_atom *atoms, const struct trial_pair *pairs, int count, bool close,
                         float cutoff, const struct probe_places *places, lane *energies)
{
    for (int i = 0; i < count; i++) {
        struct listed_atom atom = atoms[i];
        struct trial_pair pair = pairs[i];
        TS_UNROLL
        for (int k = 0; k < POINTS_PER_ITEM; k++) {
            lane square = lane_fma(places->position[k].x, lane_set(atom.slope.x), places->square[k] + atom.square);
            square = lane_fma(places->position[k].y, lane_set(atom.slope.y), square);
            square = lane_fma(places->position[k].z, lane_set(atom.slope.z), square);
            lane inverse = 1.f / (close ? lane_max(square, lane_set(LEAST_SQUARE)) : square);
            lane sixth = inverse * inverse * inverse;
            lane sum = lane_fma(lane_fma(sixth, lane_set(pair.a), lane_set(-pair.b)), sixth, energies[k]);
            energies[k] = lane_select(square < cutoff * cutoff, sum, energies[k]);
        }
    }
}

TS_INLINE struct probe_places place_atom(const struct insertion_args *a, int atom, const int trials[WIDTH])
{
    struct lane_points points;
    struct probe_places places;
    for (int i = 0; i < WIDTH; i++)
        lane_points_put(&points, i, a->places[(size_t)atom * a->trial_count + trials[i]]);
    TS_UNROLL
    for (int k = 0; k < POINTS_PER_ITEM; k++) {
        places.position[k] = lane_points_get(&points, k);
        places.square[k] = lane3_dot(places.position[k], places.position[k]);
    }
    return places;
}

/* The probe's energy with the brick's close atoms, or with its far ones. */
TS_INLINE void try_insertions(const struct insertion_args *a, int brick, const int trials[WIDTH], bool close,
                              float energies[WIDTH])
{
    lane sums[POINTS_PER_ITEM];
    for (int k = 0; k < POINTS_PER_ITEM; k++)
        sums[k] = lane_set(0);
    for (int atom = 0; atom < a->probe_atoms; atom++) {
        struct probe_places places = place_atom(a, atom, trials);
        for (int part = brick * a->parts_per_brick; part < (brick + 1) * a->parts_per_brick; part++) {
            int count = close ? a->parts[part].close_count : a->parts[part].far_count;
            int first = close ? 0 : a->part_capacity - count;
            add_atoms(atoms_of_part(a, part) + first, pairs_of_part(a, part, a->probe_kinds[atom]) + first, count,
                      close, a->cutoff, &places, sums);
        }
    }
    memcpy(energies, sums, sizeof sums);
}

/* Survivors are listed in the order of their arrival, which no energy depends on. */
TS_INLINE void insertion_screen_item(const struct insertion_args *a, int item)
{
    int brick = item / ITEMS_PER_BRICK;
    size_t start = (size_t)brick * a->trial_count;
    float hopeless = a->max_energy;
    for (int part = 0; part < a->parts_per_brick; part++)
        hopeless += a->parts[brick * a->parts_per_brick + part].far_gain;
    for (int first = item % ITEMS_PER_BRICK * POINTS_PER_ITEM; first < a->trial_count; first += TRIALS_PER_TURN) {
        int trials[WIDTH], live = int_min(WIDTH, a->trial_count - first), count = 0;
        float energies[WIDTH];
        for (int i = 0; i < WIDTH; i++)
            trials[i] = first + int_min(i, live - 1);
        try_insertions(a, brick, trials, true, energies);
        for (int i = 0; i < WIDTH; i++) {
            a->energies[start + trials[i]] = energies[i];
            count += i < live && energies[i] < hopeless;
        }
        if (count == 0)
            continue;
        int32_t *next = a->survivors + start + atomic_add_int32(&a->survivor_counts[brick], count);
        for (int i = 0; i < WIDTH; i++)
            if (i < live && energies[i] < hopeless)
                *next++ = trials[i];
    }
}

TS_LANE_KERNEL(insertion_screen)

TS_INLINE void insertion_finish_item(const struct insertion_args *a, int item)
{
    int brick = item / ITEMS_PER_BRICK, count = a->survivor_counts[brick];
    size_t start = (size_t)brick * a->trial_count;
    for (int first = item % ITEMS_PER_BRICK * POINTS_PER_ITEM; first < count; first += TRIALS_PER_TURN) {
        int trials[WIDTH];
        float energies[WIDTH];
        for (int i = 0; i < WIDTH; i++)
            trials[i] = a->survivors[start + int_min(first + i, count - 1)];
        try_insertions(a, brick, trials, false, energies);
        for (int i = 0; i < WIDTH; i++)
            if (first + i < count)
                a->energies[start + trials[i]] += energies[i];
    }
}

TS_LANE_KERNEL(insertion_finish)
