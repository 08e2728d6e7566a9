#include "device/blas.h"

#include "base/library.h"
#include "base/memory.h"

#include <cblas.h>
#include <stdlib.h>

/* cublasOperation_t; cublas_v2.h is not there in a build without CUDA. */
enum { CUBLAS_PLAIN, CUBLAS_TRANSPOSED };

struct blas {
    struct device *device;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(cblas_dsyrk) *dsyrk;
    void *handle;
    int (*create_handle)(void **handle);
    int (*destroy_handle)(void *handle);
    int (*set_stream)(void *handle, void *stream);
    int (*gpu_dgemm)(void *handle, int operation_a, int operation_b, int m, int n, int k, const double *alpha,
                     const double *a, int stride_a, const double *b, int stride_b, const double *beta, double *c,
                     int stride_c);
};

static void check(int status)
{
    if (status != 0)
        fatal("cuBLAS failed with status %d", status);
}

static bool load_openblas(struct blas *blas)
{
    /* Callers bring their own threads; a pool of OpenBLAS's would only compete with them. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    return library && library_find(library, "cblas_dgemm", (void *)&blas->dgemm) &&
           library_find(library, "cblas_dsyrk", (void *)&blas->dsyrk);
}

static bool load_cublas(struct blas *blas)
{
    void *library = dlopen(TS_CUBLAS_LIBRARY, RTLD_NOW);
    return library && library_find(library, "cublasCreate_v2", (void *)&blas->create_handle) &&
           library_find(library, "cublasDestroy_v2", (void *)&blas->destroy_handle) &&
           library_find(library, "cublasSetStream_v2", (void *)&blas->set_stream) &&
           library_find(library, "cublasDgemm_v2", (void *)&blas->gpu_dgemm);
}

struct blas *blas_create(struct device *device, struct error *error)
{
    struct blas blas = {.device = device};
    if (device->is_gpu ? load_cublas(&blas) : load_openblas(&blas))
        return memory_duplicate(&blas, 1, sizeof blas);
    error_set(error, "cannot load %s (%s); install it, or add its folder to LD_LIBRARY_PATH",
              device->is_gpu ? "cuBLAS" : "OpenBLAS", dlerror());
    return NULL;
}

void blas_destroy(struct blas *blas)
{
    if (blas && blas->handle)
        check(blas->destroy_handle(blas->handle));
    free(blas);
}

void blas_dot_rows(struct blas *blas, struct blas_rows a, struct blas_rows b, int length, double *products)
{
    const double one = 1, zero = 0;
    if (blas->device->is_gpu) {
        if (!blas->handle) /* This takes long, and by now the caller may have other work under way. */
            check(blas->create_handle(&blas->handle));
        check(blas->set_stream(blas->handle, blas->device->stream));
        check(blas->gpu_dgemm(blas->handle, CUBLAS_TRANSPOSED, CUBLAS_PLAIN, b.count, a.count, length, &one, b.values,
                              length, a.values, length, &zero, products, b.count));
    } else if (a.values == b.values && a.count == b.count) {
        blas->dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, a.count, length, one, a.values, length, zero, products,
                    b.count);
    } else {
        blas->dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a.count, b.count, length, one, a.values, length, b.values,
                    length, zero, products, b.count);
    }
}
