/* Matrix products through OpenBLAS or cuBLAS. Both are large, so they are loaded only when a product is needed. */
#pragma once

#include "device/device.h"

struct blas;

struct blas *blas_create(struct device *device, struct error *error);
void blas_destroy(struct blas *blas);

/* Row-major matrices in device memory, whose rows all have `length` numbers. */
struct blas_rows {
    const double *values;
    int count;
};

/* products[i b.count + j] is the dot product of row i of `a` and row j of `b`. If a and b are the same rows, only
   entries with j <= i are sure to be set. On the GPU the work is queued on the current stream; on the CPU it takes
   the calling thread alone, and several threads may call at once. */
void blas_dot_rows(struct blas *blas, struct blas_rows a, struct blas_rows b, int length, double *products);
