/* RMSDs between two sets of frames. The nine inner products of all pairs are one float64 matrix product. */
#pragma once

#include "analysis/group.h"
#include "base/qcp.h"
#include "device/kernel.h"

/* In device memory. A frame is three rows, the x, y and z of its centred atoms times the roots of their weights,
   padded with zeros; `squares` has each row's sum of squares. */
struct centred_frames {
    double *rows, *squares;
    int count;
};

struct pairs_centre_args {
    const struct dvec3 *positions;
    const int *atoms; /* NULL if the positions are those of the group alone, frame after frame. */
    const double *weights;
    int atom_count, row_length;
    struct centred_frames frames;
};
TS_DECLARE_KERNEL(pairs_centre)

/* The RMSD of row i and column j goes to tile[i tile_stride + j] and, unless that is NULL, mirror[j mirror_stride + i].
   On the diagonal, where rows and columns are the same frames, only the products with j < i are read. */
struct pairs_solve_args {
    const double *products;
    struct centred_frames rows, columns;
    float *tile, *mirror;
    int tile_stride, mirror_stride;
    bool diagonal;
};
TS_DECLARE_KERNEL(pairs_solve)
TS_SIMD_DECLARE(void, pairs_solve_rows, (const struct pairs_solve_args *args));

TS_INLINE struct qcp_matrix pair_products(const struct pairs_solve_args *a, int row, int column)
{
    struct qcp_matrix products;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double *line = a->products + 3 * ((size_t)(3 * row + axis) * a->columns.count + column);
        products.row[axis] = dvec3_make(line[0], line[1], line[2]);
    }
    return products;
}

TS_INLINE double pair_squares(const struct pairs_solve_args *a, int row, int column)
{
    const double *x = a->rows.squares + 3 * row, *y = a->columns.squares + 3 * column;
    return (x[0] + x[1] + x[2]) + (y[0] + y[1] + y[2]);
}

TS_INLINE void pair_store(const struct pairs_solve_args *a, int row, int column, float rmsd)
{
    a->tile[(size_t)row * a->tile_stride + column] = rmsd;
    if (a->mirror)
        a->mirror[(size_t)column * a->mirror_stride + row] = rmsd;
}

TS_BEGIN_C

struct pairs {
    struct device *device;
    struct group group;
    int row_length;
    struct blas *blas;
    double *products;
    size_t product_capacity;
};

/* From the options --select and --weights. Clear it after a failure too. */
bool pairs_create(struct pairs *pairs, const struct analysis_setup *setup, struct error *error);
void pairs_clear(struct pairs *pairs);

struct centred_frames pairs_allocate_frames(const struct pairs *pairs, int count);
void pairs_free_frames(const struct pairs *pairs, struct centred_frames frames);
struct centred_frames pairs_slice(const struct pairs *pairs, struct centred_frames frames, int first, int count);

/* From device positions: of all atoms in one frame, or, if `gathered`, of the group's atoms in each frame. */
void pairs_centre(const struct pairs *pairs, const struct dvec3 *positions, bool gathered,
                  struct centred_frames frames);

/* Fills `tile` (rows x columns) and its transpose `mirror`, both in device memory. The mirror may be NULL, and is left
   alone if rows and columns are the same frames. */
void pairs_compare(struct pairs *pairs, struct centred_frames rows, struct centred_frames columns, float *tile,
                   float *mirror);

TS_END_C
