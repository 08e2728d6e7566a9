#include "device/fft.h"

#include "base/memory.h"
#include "base/units.h"
#include "device/fft_cpu.h"

#include <math.h>
#include <stdlib.h>

#ifdef TS_HAVE_CUDA
#include <cufft.h>
#endif

#include "device/runtime_gpu.h"

enum { FORWARD, BACKWARD };

/* A whole transform has both planes and lines across them. */
struct fft {
    struct device *device;
    struct fft_layout layout;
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
    int *size = fft->layout.size;
    if (fft->layout.planes && fft->layout.lines)
        check(cufftPlan3d(plan, size[0], size[1], size[2], real));
    else if (fft->layout.planes)
        check(cufftPlanMany(plan, 2, size + 1, NULL, 1, 0, NULL, 1, 0, real, fft->layout.planes));
    else
        check(cufftPlanMany(plan, 1, size, size, fft->layout.lines, 1, size, fft->layout.lines, 1, CUFFT_C2C,
                            fft->layout.lines));
}

static void gpu_transform(struct fft *fft, int direction)
{
    cufftHandle plan = fft->gpu_plan[direction];
    cufftComplex *modes = (cufftComplex *)fft->layout.modes;
    check(cufftSetStream(plan, fft->device->stream));
    check(!fft->layout.planes ? cufftExecC2C(plan, modes, modes, direction == FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE)
          : direction == FORWARD ? cufftExecR2C(plan, fft->layout.values, modes)
                                 : cufftExecC2R(plan, modes, fft->layout.values));
}
#endif

static bool has_small_factors(int length)
{
    for (int prime = 2; prime <= 7; prime++)
        while (length > 1 && length % prime == 0)
            length /= prime;
    return length <= 1;
}

int fft_size_from(double least)
{
    int size = round_up((int)ceil(least), 2);
    while (!has_small_factors(size))
        size += 2;
    return size;
}

static struct line_plan plan_line(int length)
{
    struct line_plan plan = {length, TS_NEW(struct complex_float, length)};
    TS_REQUIRE(has_small_factors(length));
    for (int k = 0; k < length; k++)
        plan.roots[k] = (struct complex_float){(float)cos(2 * PI * k / length), (float)-sin(2 * PI * k / length)};
    return plan;
}

static void cpu_plan(struct fft_layout *layout, int threads)
{
    for (int axis = 0; axis < 3; axis++) {
        layout->along[axis] = plan_line(axis > 0 || layout->lines > 0 ? layout->size[axis] : 0);
        layout->longest = int_max(layout->longest, layout->along[axis].length);
    }
    layout->half = plan_line(layout->size[2] / 2);
    layout->scratch = TS_NEW(float, threads *fft_scratch_floats(layout));
}

/* NULL, which transforms nothing, if there is nothing to transform. */
static struct fft *create(struct device *device, const int size[3], int planes, int lines, float *values,
                          struct complex_float *modes)
{
    if (planes + lines == 0)
        return NULL;
    struct fft *fft = TS_NEW(struct fft, 1);
    *fft = (struct fft){.device = device,
                        .layout = {.size = {size[0], size[1], size[2]}, .planes = planes, .lines = lines}};
    fft->layout.values = values;
    fft->layout.modes = modes;
    if (!device->is_gpu)
        cpu_plan(&fft->layout, device->threads);
    for (int direction = FORWARD; device->is_gpu && direction <= BACKWARD; direction++)
        ON_GPU(gpu_plan(fft, direction));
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
    if (!fft)
        return;
    for (int direction = FORWARD; fft->device->is_gpu && direction <= BACKWARD; direction++)
        ON_GPU(check(cufftDestroy(fft->gpu_plan[direction])));
    for (int axis = 0; axis < 3; axis++)
        free(fft->layout.along[axis].roots);
    free(fft->layout.half.roots);
    free(fft->layout.scratch);
    free(fft);
}

static void transform(struct fft *fft, int direction)
{
    if (!fft)
        return;
    const struct fft_passes_args args = {
        .layout = &fft->layout, .forward = direction == FORWARD, .backward = direction == BACKWARD};
    if (fft->device->is_gpu)
        ON_GPU(gpu_transform(fft, direction));
    else
        fft_passes_cpu(fft->device, 1, &args);
}

void fft_convolve(struct fft *fft, struct fft_filter filter)
{
    if (fft)
        fft_passes_cpu(fft->device, 1, &((struct fft_passes_args){&fft->layout, true, true, filter}));
}

void fft_forward_counts(struct fft *fft, int32_t *counts, float unit)
{
    if (fft)
        fft_passes_cpu(fft->device, 1, &((struct fft_passes_args){&fft->layout, true, false, {NULL, counts, unit}}));
}

void fft_forward(struct fft *fft)
{
    transform(fft, FORWARD);
}

void fft_backward(struct fft *fft)
{
    transform(fft, BACKWARD);
}
