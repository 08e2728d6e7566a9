/* Spreading and gathering on the CPU. A row of an atom's weights is one vector, on a grid with margins. */
#include "ewald/spread.h"

typedef float row __attribute__((vector_size(4 * WINDOW_WIDTH), aligned(4), may_alias));

struct atom_weights {
    row value[3], slope[3];
    size_t first; /* In the padded grid. */
};

struct strides {
    size_t x, y;
};

TS_INLINE struct strides padded_strides(const struct mesh_grid *grid)
{
    size_t y = (size_t)grid->size[2] + WINDOW_WIDTH;
    return (struct strides){y * (grid->size[1] + grid->order), y};
}

TS_INLINE void weigh(const struct mesh_grid *grid, int order, struct point position, struct atom_weights *weights)
{
    const struct strides strides = padded_strides(grid);
    weights->first = 0;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        struct grid_place place = grid_place_of(point_at(position, axis), grid->size[axis]);
        weights->first += place.point * (axis == 0 ? strides.x : axis == 1 ? strides.y : 1);
        row slope = *(const row *)grid->window[order - 1],
            value = slope * place.s + *(const row *)grid->window[order - 2];
        TS_UNROLL
        for (int m = order - 3; m >= 0; m--) {
            slope = slope * place.s + value;
            value = value * place.s + *(const row *)grid->window[m];
        }
        weights->value[axis] = value;
        weights->slope[axis] = slope;
    }
}

TS_INLINE void spread_atoms(const struct spread_charges_args *a, int order, int count, float *padded)
{
    const struct strides strides = padded_strides(&a->grid);
#pragma omp for schedule(static)
    for (int atom = 0; atom < count; atom++) {
        struct atom_weights weights;
        weigh(&a->grid, order, a->positions[atom], &weights);
        row along_z = weights.value[2] * a->positions[atom].charge, rows[WINDOW_WIDTH];
        TS_UNROLL
        for (int j = 0; j < order; j++)
            rows[j] = along_z * weights.value[1][j];
        TS_UNROLL
        for (int i = 0; i < order; i++) {
            TS_UNROLL
            for (int j = 0; j < order; j++)
                *(row *)(padded + weights.first + i * strides.x + j * strides.y) += rows[j] * weights.value[0][i];
        }
    }
}

/* Moves all that the threads spread for one row of the grid into it. */
static void fold_row(const struct spread_charges_args *a, int threads, int x, int y)
{
    const struct mesh_grid *grid = &a->grid;
    const struct strides strides = padded_strides(grid);
    const int size = grid->size[2];
    float *sum = grid->padded + x * strides.x + y * strides.y;
    for (int thread = 0; thread < threads; thread++)
        for (int i = x; i < grid->size[0] + grid->order; i += grid->size[0])
            for (int j = y; j < grid->size[1] + grid->order; j += grid->size[1]) {
                float *part = grid->padded + thread * padded_points(grid) + i * strides.x + j * strides.y;
                for (int z = 0; part != sum && z < size + WINDOW_WIDTH; z++) {
                    sum[z] += part[z];
                    part[z] = 0;
                }
            }
    for (int z = 0; z < WINDOW_WIDTH; z++)
        sum[z] += sum[size + z];
    int32_t *charges = a->charges + ((size_t)x * grid->size[1] + y) * size;
    for (int z = 0; z < size; z++)
        charges[z] = round_to_int32(sum[z] * CHARGE_UNITS);
    memset(sum, 0, strides.y * sizeof *sum);
}

#define WITH_CONSTANT_ORDER(order, function, a, ...) \
    ((order) == 5   ? function(a, 5, __VA_ARGS__) \
     : (order) == 6 ? function(a, 6, __VA_ARGS__) \
     : (order) == 7 ? function(a, 7, __VA_ARGS__) \
                    : function(a, 8, __VA_ARGS__))

void TS_SIMD_NAME(spread_charges_cpu)(struct device *device, int count, const struct spread_charges_args *args)
{
#pragma omp parallel num_threads(device->threads)
    {
        const struct spread_charges_args a = *args;
        WITH_CONSTANT_ORDER(a.grid.order, spread_atoms, &a, count,
                            a.grid.padded + thread_copy() * padded_points(&a.grid));
#pragma omp for schedule(static) nowait
        for (int line = 0; line < a.grid.size[0] * a.grid.size[1]; line++)
            fold_row(&a, device->threads, line / a.grid.size[1], line % a.grid.size[1]);
    }
}

TS_SIMD_DISPATCH(spread_charges)

TS_INLINE float row_sum(const row *values)
{
    const row v = *values;
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

TS_INLINE void gather_atom(const struct mesh_grid *grid, int order, struct point position, const float *padded,
                           float gradient[3])
{
    const struct strides strides = padded_strides(grid);
    struct atom_weights weights;
    weigh(grid, order, position, &weights);
    row by_x = {0}, by_y = {0}, by_z = {0};
    TS_UNROLL
    for (int i = 0; i < order; i++) {
        row value = {0}, slope = {0};
        TS_UNROLL
        for (int j = 0; j < order; j++) {
            row potential = *(const row *)(padded + weights.first + i * strides.x + j * strides.y);
            value += potential * weights.value[1][j];
            slope += potential * weights.slope[1][j];
        }
        by_x += value * weights.slope[0][i];
        by_y += slope * weights.value[0][i];
        by_z += value * weights.value[0][i];
    }
    const row sums[3] = {by_x * weights.value[2], by_y * weights.value[2], by_z * weights.slope[2]};
    for (int axis = 0; axis < 3; axis++)
        gradient[axis] = row_sum(&sums[axis]);
}

TS_INLINE void gather_atoms(const struct gather_forces_args *a, int order, int count, const float *padded)
{
#pragma omp for schedule(static) nowait
    for (int first = 0; first < count; first += LANES) {
        int live = int_min(count - first, LANES);
        struct lane3 gradient = lane3_zero();
        lane charge = lane_set(0);
        for (int l = 0; l < live; l++) {
            float found[3];
            gather_atom(&a->grid, order, a->positions[first + l], padded, found);
            gradient.x[l] = found[0], gradient.y[l] = found[1], gradient.z[l] = found[2];
            charge[l] = a->positions[first + l].charge;
        }
        force_add(&a->forces, ilane_count_from(first, live), live, mesh_force(a, charge, gradient), ENERGY_COULOMB);
    }
}

/* The potential goes into the padded grid that follows those of the threads. */
void TS_SIMD_NAME(gather_forces_cpu)(struct device *device, int count, const struct gather_forces_args *args)
{
#pragma omp parallel num_threads(device->threads)
    {
        const struct gather_forces_args a = *args;
        const int *size = a.grid.size, rows = size[1] + a.grid.order;
        float *padded = a.grid.padded + device->threads * padded_points(&a.grid);
#pragma omp for schedule(static)
        for (int line = 0; line < (size[0] + a.grid.order) * rows; line++) {
            const float *from =
                a.potential + ((size_t)(line / rows % size[0]) * size[1] + line % rows % size[1]) * size[2];
            float *to = memcpy(padded + line * padded_strides(&a.grid).y, from, size[2] * sizeof *from);
            memcpy(to + size[2], from, WINDOW_WIDTH * sizeof *from);
        }
        WITH_CONSTANT_ORDER(a.grid.order, gather_atoms, &a, count, padded);
    }
}

TS_SIMD_DISPATCH(gather_forces)
