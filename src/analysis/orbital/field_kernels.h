/* The kernels behind evaluate.h. Pointers are to device memory, and lengths in bohr.

   A Gaussian term is a product of three factors, one for each axis. These are tabulated once, so a grid point costs no
   exponential. The grid is cut into tiles, each with a mask of the Gaussians that reach it. */
#pragma once

#include "analysis/orbital/field.h"
#include "device/kernel.h"

struct field_points_args {
    struct field field;
    const struct dvec3 *points;
    double *values;
};
TS_DECLARE_KERNEL(field_points)

enum { TILE_X = 8, TILE_Y = 8, TILE_Z = 32, MASK_BITS = 32 };

/* A Gaussian has a row in the tables for each power from 0 to its degree. */
struct __attribute__((aligned(16))) tabled_gaussian {
    int degree, first_term, first_row;
    float reach_squared;
};

struct field_grid {
    enum field_kind kind;
    int gaussian_count, term_count, row_count, orbital_count, mask_words;
    int first_plane, size[3], tiles[3]; /* Of this rank's planes. */
    double origin[3], step[3];          /* Of the whole grid. */
    const struct gaussian *gaussians;
    const struct tabled_gaussian *tabled;
    const float *weights, *occupations;
    float *tables[3]; /* [tile along the axis][row][point within the tile] */
    uint32_t *masks;
    float *values;
};

TS_INLINE int tile_width(int axis)
{
    return axis == 0 ? (int)TILE_X : axis == 1 ? (int)TILE_Y : (int)TILE_Z;
}

TS_INLINE int tile_along(const struct field_grid *grid, int tile, int axis)
{
    return axis == 2   ? tile % grid->tiles[2]
           : axis == 1 ? tile / grid->tiles[2] % grid->tiles[1]
                       : tile / grid->tiles[2] / grid->tiles[1];
}

/* An item is one axis of one Gaussian. The tables must start as zeros. */
struct field_tables_args {
    struct field_grid grid;
};
TS_DECLARE_KERNEL(field_tables)

/* An item of these two is a tile. */
struct field_masks_args {
    struct field_grid grid;
};
TS_DECLARE_KERNEL(field_masks)

struct field_tiles_args {
    struct field_grid grid;
};
TS_DECLARE_KERNEL(field_tiles)

TS_SIMD_DECLARE(void, field_tile, (const struct field_grid *grid, int tile));
