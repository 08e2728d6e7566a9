#include "device/fft.h"

#include "base/memory.h"

#include <fftw3.h>
#include <stdlib.h>

#ifdef TS_HAVE_CUDA
#include <cufft.h>
#endif

#include "device/runtime_gpu.h"

enum { FORWARD, BACKWARD };

/* The CPU transforms planes and then lines across them, so that threads can share the work. */
struct fft {
    struct device *device;
    int size[3];
    float *values;
    fftwf_complex *modes;
    fftwf_plan plane[2], lines[2];
    int gpu_plan[2];
};

#ifdef TS_HAVE_CUDA
static void check(cufftResult result)
{
    if (result != CUFFT_SUCCESS)
        fatal(result == CUFFT_ALLOC_FAILED ? "out of GPU memory for the mesh (cuFFT error %d)"
                                           : "cuFFT failed with error %d",
              result);
}

static void gpu_create(struct fft *fft)
{
    check(cufftPlan3d(&fft->gpu_plan[FORWARD], fft->size[0], fft->size[1], fft->size[2], CUFFT_R2C));
    check(cufftPlan3d(&fft->gpu_plan[BACKWARD], fft->size[0], fft->size[1], fft->size[2], CUFFT_C2R));
}

static void gpu_transform(struct fft *fft, int direction)
{
    cufftHandle plan = fft->gpu_plan[direction];
    check(cufftSetStream(plan, fft->device->stream));
    check(direction == FORWARD ? cufftExecR2C(plan, fft->values, (cufftComplex *)fft->modes)
                               : cufftExecC2R(plan, (cufftComplex *)fft->modes, fft->values));
}
#endif

struct fft *fft_create(struct device *device, const int size[3], float *values, struct complex_float *modes)
{
    struct fft *fft = TS_NEW(struct fft, 1);
    *fft = (struct fft){
        .device = device, .size = {size[0], size[1], size[2]}, .values = values, .modes = (fftwf_complex *)modes};
    if (device->is_gpu) {
        ON_GPU(gpu_create(fft));
        return fft;
    }
    int half = size[2] / 2 + 1, stride = size[1] * half;
    fft->plane[FORWARD] = fftwf_plan_dft_r2c_2d(size[1], size[2], values, fft->modes, FFTW_ESTIMATE);
    fft->plane[BACKWARD] = fftwf_plan_dft_c2r_2d(size[1], size[2], fft->modes, values, FFTW_ESTIMATE);
    for (int direction = FORWARD; direction <= BACKWARD; direction++)
        fft->lines[direction] =
            fftwf_plan_many_dft(1, size, 2 * half, fft->modes, NULL, stride, 1, fft->modes, NULL, stride, 1,
                                direction == FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    return fft;
}

void fft_destroy(struct fft *fft)
{
    for (int direction = FORWARD; fft && direction <= BACKWARD; direction++) {
        if (fft->device->is_gpu) {
            ON_GPU(check(cufftDestroy(fft->gpu_plan[direction])));
        } else {
            fftwf_destroy_plan(fft->plane[direction]);
            fftwf_destroy_plan(fft->lines[direction]);
        }
    }
    free(fft);
}

static void transform_planes(const struct fft *fft, int direction)
{
    const size_t values = (size_t)fft->size[1] * fft->size[2], modes = (size_t)fft->size[1] * (fft->size[2] / 2 + 1);
#pragma omp for schedule(static)
    for (int x = 0; x < fft->size[0]; x++)
        if (direction == FORWARD)
            fftwf_execute_dft_r2c(fft->plane[FORWARD], fft->values + x * values, fft->modes + x * modes);
        else
            fftwf_execute_dft_c2r(fft->plane[BACKWARD], fft->modes + x * modes, fft->values + x * values);
}

/* Two rows of lines at a time keep the alignment that the plan was made for. */
static void transform_lines(const struct fft *fft, int direction)
{
#pragma omp for schedule(static)
    for (int y = 0; y < fft->size[1]; y += 2) {
        fftwf_complex *lines = fft->modes + (size_t)y * (fft->size[2] / 2 + 1);
        fftwf_execute_dft(fft->lines[direction], lines, lines);
    }
}

static void transform(struct fft *fft, int direction)
{
    if (fft->device->is_gpu) {
        ON_GPU(gpu_transform(fft, direction));
        return;
    }
#pragma omp parallel num_threads(fft->device->threads)
    {
        (direction == FORWARD ? transform_planes : transform_lines)(fft, direction);
        (direction == FORWARD ? transform_lines : transform_planes)(fft, direction);
    }
}

void fft_forward(struct fft *fft)
{
    transform(fft, FORWARD);
}

void fft_backward(struct fft *fft)
{
    transform(fft, BACKWARD);
}
