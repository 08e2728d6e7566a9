/* The values of a field on a column of TILE_X points along x. Lanes lie along z. */
#pragma once

#include "analysis/orbital/field_kernels.h"
#include "base/bits.h"
#include "base/lane.h"

/* Aligned, so that a GPU thread fetches four at once. */
struct __attribute__((aligned(16))) x_factors {
    float at[TILE_X];
};

/* A column's entries in the first row of the tables. */
struct column {
    const struct x_factors *x;
    const float *y, *z;
};

/* The polynomial is summed over y and z once for the whole column, which leaves degree + 1 operations a point. */
TS_INLINE void add_gaussian(int degree, struct column column, int row, const float *weights, lane *amplitudes)
{
    lane z[MAX_DEGREE + 1];
    TS_UNROLL
    for (int k = 0; k <= degree; k++)
        z[k] = *(const lane *)(column.z + (row + k) * TILE_Z);
    TS_UNROLL
    for (int i = 0; i <= degree; i++) {
        lane over_yz = lane_set(0.0f);
        TS_UNROLL
        for (int j = 0; j <= degree - i; j++) {
            lane over_z = lane_set(*weights++) * z[0];
            TS_UNROLL
            for (int k = 1; k <= degree - i - j; k++)
                over_z = lane_fma(lane_set(*weights++), z[k], over_z);
            over_yz = lane_fma(lane_set(column.y[(row + j) * TILE_Y]), over_z, over_yz);
        }
        const struct x_factors x = column.x[row + i];
        TS_UNROLL
        for (int point = 0; point < TILE_X; point++)
            amplitudes[point] = lane_fma(lane_set(x.at[point]), over_yz, amplitudes[point]);
    }
}

TS_INLINE void add_orbital(const struct field_grid *grid, int tile, struct column column, int orbital, lane *sums)
{
    lane amplitudes[TILE_X];
    TS_UNROLL
    for (int point = 0; point < TILE_X; point++)
        amplitudes[point] = lane_set(0.0f);
    const uint32_t *masks = grid->masks + (size_t)tile * grid->mask_words;
    const float *of_orbital = grid->weights + (size_t)orbital * grid->term_count;
    for (int word = 0; word < grid->mask_words; word++)
        for (uint32_t mask = masks[word]; mask; mask &= mask - 1) {
            const struct tabled_gaussian gaussian = grid->tabled[word * MASK_BITS + lowest_bit(mask)];
            const float *weights = of_orbital + gaussian.first_term;
            if (gaussian.degree == 0)
                add_gaussian(0, column, gaussian.first_row, weights, amplitudes);
            else if (gaussian.degree == 1)
                add_gaussian(1, column, gaussian.first_row, weights, amplitudes);
            else if (gaussian.degree == 2)
                add_gaussian(2, column, gaussian.first_row, weights, amplitudes);
            else if (gaussian.degree == 3)
                add_gaussian(3, column, gaussian.first_row, weights, amplitudes);
            else
                add_gaussian(4, column, gaussian.first_row, weights, amplitudes);
        }
    TS_UNROLL
    for (int point = 0; point < TILE_X; point++)
        sums[point] +=
            FIELD_TERM(grid->kind, grid->occupations[orbital], amplitudes[point], lane_abs(amplitudes[point]));
}

/* `y` and `z` count within the tile. */
TS_INLINE void field_column(const struct field_grid *grid, int tile, int y, int z)
{
    int tile_x = tile_along(grid, tile, 0), tile_y = tile_along(grid, tile, 1), tile_z = tile_along(grid, tile, 2);
    int i = tile_x * TILE_X, j = tile_y * TILE_Y + y, k = tile_z * TILE_Z + z;
    if (j >= grid->size[1] || k >= grid->size[2])
        return;
    size_t rows = grid->row_count;
    struct column column = {(const struct x_factors *)grid->tables[0] + tile_x * rows,
                            grid->tables[1] + tile_y * rows * TILE_Y + y, grid->tables[2] + tile_z * rows * TILE_Z + z};
    lane sums[TILE_X];
    TS_UNROLL
    for (int point = 0; point < TILE_X; point++)
        sums[point] = lane_set(0.0f);
    for (int orbital = 0; orbital < grid->orbital_count; orbital++)
        add_orbital(grid, tile, column, orbital, sums);
    TS_UNROLL
    for (int point = 0; point < TILE_X; point++) {
        if (i + point >= grid->size[0])
            break;
        float *values = grid->values + ((size_t)(i + point) * grid->size[1] + j) * grid->size[2] + k;
        if (LANES == 1)
            *(lane *)values = sums[point];
        else
            memcpy(values, &sums[point], int_min(LANES, grid->size[2] - k) * sizeof(float));
    }
}
