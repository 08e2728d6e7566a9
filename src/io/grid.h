/* A scalar field on a regular grid, and the files that hold one. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Point (i, j, k) lies at origin + i step[0] + j step[1] + k step[2], in Å, and has the value at index
   (i size[1] + j) size[2] + k. The caller owns the values. */
struct grid {
    int size[3];
    struct dvec3 origin, step[3];
    float *values;
};

/* What a file says besides the values. Atoms are optional; dx files hold none. */
struct grid_notes {
    const char *title, *unit;
    int atom_count;
    const int *elements;
    const struct dvec3 *positions; /* Å */
};

TS_INLINE size_t grid_count(const struct grid *grid)
{
    return (size_t)grid->size[0] * grid->size[1] * grid->size[2];
}

TS_INLINE struct dvec3 grid_point(const struct grid *grid, int i, int j, int k)
{
    struct dvec3 point = dvec3_add_scaled(grid->origin, i, grid->step[0]);
    return dvec3_add_scaled(dvec3_add_scaled(point, j, grid->step[1]), k, grid->step[2]);
}

TS_BEGIN_C

/* A grid along x, y and z, without values, that is centred on the positions and reaches at least `padding` beyond
   them. Fails if it would have more than 2^31 - 1 points. */
bool grid_around(struct grid *grid, const struct dvec3 *positions, int count, double padding, double spacing,
                 struct error *error);

/* Whether the name ends in .cube, .cub, .dx, .h5 or .hdf5 and its folder is writable. Ask before long work. */
bool grid_check_path(const char *path, struct error *error);

/* The ending picks the format. An earlier file is replaced only once the new one is complete. */
bool grid_write(const char *path, const struct grid *grid, const struct grid_notes *notes, struct error *error);

TS_END_C
