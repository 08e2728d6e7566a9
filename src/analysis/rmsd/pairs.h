/* RMSDs between two sets of frames. The nine inner products of all pairs are one float64 matrix product. */
#pragma once

#include "analysis/group.h"
#include "base/qcp.h"
#include "device/kernel.h"
#include "io/trajectory/raw_frame.h"

/* In device memory. A frame is three rows, the x, y and z of its centred atoms times the roots of their weights,
   padded with zeros; `squares` has each row's sum of squares. */
struct centred_frames {
    double *rows, *squares;
    int count;
};

/* The positions of all atoms in one frame, `start` bytes into some device memory. */
struct staged_frame {
    size_t start;
    struct raw_layout layout;
};

enum { GATHER_STRETCH = 32 };

struct pairs_gather_args {
    const char *bytes;
    const struct staged_frame *staged;
    struct group group;
    int row_length;
    double *rows;
};
TS_DECLARE_KERNEL(pairs_gather)

/* The weights and their roots are padded like the rows. */
struct pairs_centre_args {
    const double *weights, *roots;
    int row_length;
    struct centred_frames frames;
};
TS_DECLARE_KERNEL(pairs_centre)

/* In device memory. The RMSD of row i and column j goes to tile[i tile_stride + j] and, unless that is NULL,
   mirror[j mirror_stride + i]. */
struct pair_targets {
    float *tile, *mirror;
    int tile_stride, mirror_stride;
};

TS_INLINE struct pair_targets pair_targets_at(struct pair_targets targets, int row, int column)
{
    targets.tile += (size_t)row * targets.tile_stride + column;
    if (targets.mirror)
        targets.mirror += (size_t)column * targets.mirror_stride + row;
    return targets;
}

/* On the diagonal, where rows and columns are the same frames, only the products with j < i are read. */
struct pairs_solve_args {
    const double *products;
    struct centred_frames rows, columns;
    struct pair_targets targets;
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
    struct pair_targets targets = pair_targets_at(a->targets, row, column);
    *targets.tile = rmsd;
    if (targets.mirror)
        *targets.mirror = rmsd;
}

TS_BEGIN_C

enum { ROW_UNIT = 8 }; /* Rows are padded to a multiple of this. */

struct pairs {
    struct device *device;
    struct group group;
    int row_length;
    double *weights, *roots;
    struct staged_frame *plain; /* One frame of `struct dvec3`. */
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

/* Two steps make centred frames. Both run on `device`, which may be that of another thread. Without `staged`, the bytes
   are one frame of `struct dvec3`. A frame whose markers are wrong gets squares that are not finite. */
void pairs_gather(const struct pairs *pairs, struct device *device, const void *bytes,
                  const struct staged_frame *staged, struct centred_frames frames);
void pairs_centre(const struct pairs *pairs, struct device *device, struct centred_frames frames);

/* If rows and columns are the same frames, the mirror must be the tile. */
void pairs_compare(struct pairs *pairs, struct centred_frames rows, struct centred_frames columns,
                   struct pair_targets targets);

TS_END_C
