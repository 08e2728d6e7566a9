#include "device/fft.h"

#include "base/memory.h"

#include <fftw3.h>
#include <stdlib.h>

#ifdef TS_HAVE_CUDA
#include <cufft.h>
#endif

#include "device/runtime_gpu.h"

enum { FORWARD, BACKWARD };

/* Lines are transformed this many at a time. It is even, which keeps the alignment that a plan was made for. */
enum { LINE_BATCH = 16 };

/* A whole transform has both planes and lines across them. The CPU takes them in turn, so that threads can share. */
struct fft {
    struct device *device;
    int size[3], planes, lines;
    float *values;
    fftwf_complex *modes;
    fftwf_plan plane[2], line_batch[2], last_lines[2];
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

static void gpu_plan(struct fft *fft, int direction)
{
    cufftHandle *plan = &fft->gpu_plan[direction];
    cufftType real = direction == FORWARD ? CUFFT_R2C : CUFFT_C2R;
    int *size = fft->size;
    if (fft->planes && fft->lines)
        check(cufftPlan3d(plan, size[0], size[1], size[2], real));
    else if (fft->planes)
        check(cufftPlanMany(plan, 2, size + 1, NULL, 1, 0, NULL, 1, 0, real, fft->planes));
    else
        check(cufftPlanMany(plan, 1, size, size, fft->lines, 1, size, fft->lines, 1, CUFFT_C2C, fft->lines));
}

static void gpu_transform(struct fft *fft, int direction)
{
    cufftHandle plan = fft->gpu_plan[direction];
    cufftComplex *modes = (cufftComplex *)fft->modes;
    check(cufftSetStream(plan, fft->device->stream));
    check(!fft->planes ? cufftExecC2C(plan, modes, modes, direction == FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE)
          : direction == FORWARD ? cufftExecR2C(plan, fft->values, modes)
                                 : cufftExecC2R(plan, modes, fft->values));
}
#endif

static fftwf_plan plan_lines(const struct fft *fft, int count, int direction)
{
    if (count == 0)
        return NULL;
    return fftwf_plan_many_dft(1, fft->size, count, fft->modes, NULL, fft->lines, 1, fft->modes, NULL, fft->lines, 1,
                               direction == FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
}

static void cpu_plan(struct fft *fft, int direction)
{
    const int *size = fft->size;
    if (fft->planes)
        fft->plane[direction] = direction == FORWARD
                                    ? fftwf_plan_dft_r2c_2d(size[1], size[2], fft->values, fft->modes, FFTW_ESTIMATE)
                                    : fftwf_plan_dft_c2r_2d(size[1], size[2], fft->modes, fft->values, FFTW_ESTIMATE);
    fft->line_batch[direction] = plan_lines(fft, fft->lines >= LINE_BATCH ? LINE_BATCH : 0, direction);
    fft->last_lines[direction] = plan_lines(fft, fft->lines % LINE_BATCH, direction);
}

/* NULL, which transforms nothing, if there is nothing to transform. */
static struct fft *create(struct device *device, const int size[3], int planes, int lines, float *values,
                          struct complex_float *modes)
{
    if (planes + lines == 0)
        return NULL;
    struct fft *fft = TS_NEW(struct fft, 1);
    *fft = (struct fft){.device = device, .size = {size[0], size[1], size[2]}, .planes = planes, .lines = lines};
    fft->values = values;
    fft->modes = (fftwf_complex *)modes;
    for (int direction = FORWARD; direction <= BACKWARD; direction++) {
        if (device->is_gpu)
            ON_GPU(gpu_plan(fft, direction));
        else
            cpu_plan(fft, direction);
    }
    return fft;
}

struct fft *fft_create(struct device *device, const int size[3], float *values, struct complex_float *modes)
{
    return create(device, size, size[0], size[1] * (size[2] / 2 + 1), values, modes);
}

struct fft *fft_create_planes(struct device *device, const int size[3], float *values, struct complex_float *modes)
{
    return create(device, size, size[0], 0, values, modes);
}

struct fft *fft_create_lines(struct device *device, int length, int lines, struct complex_float *modes)
{
    return create(device, (const int[3]){length}, 0, lines, NULL, modes);
}

void fft_destroy(struct fft *fft)
{
    for (int direction = FORWARD; fft && direction <= BACKWARD; direction++) {
        if (fft->device->is_gpu) {
            ON_GPU(check(cufftDestroy(fft->gpu_plan[direction])));
        } else {
            fftwf_destroy_plan(fft->plane[direction]);
            fftwf_destroy_plan(fft->line_batch[direction]);
            fftwf_destroy_plan(fft->last_lines[direction]);
        }
    }
    free(fft);
}

static void transform_planes(const struct fft *fft, int direction)
{
    const size_t values = (size_t)fft->size[1] * fft->size[2], modes = (size_t)fft->size[1] * (fft->size[2] / 2 + 1);
#pragma omp for schedule(static)
    for (int x = 0; x < fft->planes; x++)
        if (direction == FORWARD)
            fftwf_execute_dft_r2c(fft->plane[FORWARD], fft->values + x * values, fft->modes + x * modes);
        else
            fftwf_execute_dft_c2r(fft->plane[BACKWARD], fft->modes + x * modes, fft->values + x * values);
}

static void transform_lines(const struct fft *fft, int direction)
{
#pragma omp for schedule(static)
    for (int line = 0; line < fft->lines; line += LINE_BATCH)
        fftwf_execute_dft((line + LINE_BATCH <= fft->lines ? fft->line_batch : fft->last_lines)[direction],
                          fft->modes + line, fft->modes + line);
}

static void transform(struct fft *fft, int direction)
{
    if (!fft)
        return;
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
