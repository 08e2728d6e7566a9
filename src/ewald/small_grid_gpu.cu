/* Fourier transforms as plain sums. At these sizes a launch costs more than the arithmetic that a fast transform saves,
   and a sum lets every thread make its own two outputs without waiting for another. */
#include "ewald/small_grid.h"

#include "ewald/spread.h"

enum { BLOCK = 128 };

static __device__ void fill_turns(complex_float *turns, int size)
{
    if (threadIdx.x < size)
        sincospif(__fdiv_rn(2.f * (float)threadIdx.x, (float)size), &turns[threadIdx.x].im, &turns[threadIdx.x].re);
}

/* The next kernel of the chain finds its place on the GPU while this one works. */
static __device__ void follow_previous_kernel()
{
    wait_for_previous_kernel();
    let_next_kernel_start();
}

/* The sums of data[j stride] times the cosine, and times the sine, of 2 pi j k / size. */
struct wave_sums {
    complex_float cosine, sine;
};

static __device__ __forceinline__ wave_sums sum_wave(const complex_float *data, int stride, int count, int k,
                                                     const complex_float *turns, int size)
{
    wave_sums sums = {{0, 0}, {0, 0}};
    unsigned phase = 0;
#pragma unroll 4
    for (int j = 0; j < count; j++) {
        complex_float x = data[j * stride], turn = turns[phase];
        sums.cosine.re += x.re * turn.re, sums.cosine.im += x.im * turn.re;
        sums.sine.re += x.re * turn.im, sums.sine.im += x.im * turn.im;
        phase = min(phase + k, phase + k - size);
    }
    return sums;
}

/* With sign -1, output k of the forward transform and output size - k of the backward one. With +1, the reverse. */
static __device__ __forceinline__ complex_float combined(wave_sums sums, float sign)
{
    complex_float value = {sums.cosine.re - sign * sums.sine.im, sums.cosine.im + sign * sums.sine.re};
    return value;
}

static __device__ __forceinline__ bool has_mirror(int k, int size)
{
    return k > 0 && 2 * k < size;
}

/* A block takes one plane of x, and `width` wave numbers of z. Two real rows are transformed as one complex row. */
static __global__ void __launch_bounds__(BLOCK) forward_planes(int width, const __grid_constant__ small_grid_args a)
{
    TS_DYNAMIC_SHARED(complex_float, rows);
    __shared__ complex_float turns_y[LONGEST_SMALL_GRID], turns_z[LONGEST_SMALL_GRID], columns[2 * BLOCK];
    const int ny = a.influence.size[1], nz = a.influence.size[2], half = nz / 2 + 1,
              x = blockIdx.x % a.influence.size[0];
    const int k = threadIdx.x / width, column = threadIdx.x % width,
              kz = blockIdx.x / a.influence.size[0] * width + column;
    const int32_t *plane = a.charges + x * ny * nz;
    fill_turns(turns_y, ny);
    fill_turns(turns_z, nz);
    follow_previous_kernel();
#pragma unroll 4
    for (int at = threadIdx.x; at < ny / 2 * nz; at += BLOCK) {
        int pair = (int)(((float)at + 0.5f) / (float)nz);
        complex_float both = {(float)plane[at + pair * nz] / CHARGE_UNITS,
                              (float)plane[at + pair * nz + nz] / CHARGE_UNITS};
        rows[at + pair] = both;
    }
    __syncthreads();
    if (2 * k < ny && kz < half) {
        wave_sums sums = sum_wave(rows + k * (nz + 1), 1, nz, kz, turns_z, nz);
        complex_float even = {sums.cosine.re, -sums.sine.re}, odd = {sums.cosine.im, -sums.sine.im};
        columns[2 * k * width + column] = even;
        columns[(2 * k + 1) * width + column] = odd;
    }
    __syncthreads();
    if (2 * k > ny || kz >= half)
        return;
    wave_sums sums = sum_wave(columns + column, width, ny, k, turns_y, ny);
    a.modes[(x * ny + k) * half + kz] = combined(sums, -1);
    if (has_mirror(k, ny))
        a.modes[(x * ny + ny - k) * half + kz] = combined(sums, 1);
}

/* A block takes `width` lines along x: forward, times the influence function, and back. */
static __global__ void __launch_bounds__(BLOCK) solve_lines(int width, const __grid_constant__ small_grid_args a)
{
    __shared__ complex_float turns[LONGEST_SMALL_GRID], charges[2 * BLOCK], potentials[2 * BLOCK];
    const int *size = a.influence.size, nx = size[0], lines = size[1] * (size[2] / 2 + 1);
    const int k = threadIdx.x / width, column = threadIdx.x % width, line = blockIdx.x * width + column;
    const int outputs = 2 * k > nx || line >= lines ? 0 : 1 + has_mirror(k, nx);
    fill_turns(turns, nx);
    follow_previous_kernel();
    TS_UNROLL
    for (int side = 0; side < 2; side++)
        if (side < outputs)
            charges[(side ? nx - k : k) * width + column] = a.modes[(side ? nx - k : k) * lines + line];
    for (int at = blockIdx.x * BLOCK + threadIdx.x; at < nx * size[1] * size[2] / 4; at += gridDim.x * BLOCK)
        ((int4 *)a.charges)[at] = make_int4(0, 0, 0, 0);
    __syncthreads();
    wave_sums sums = sum_wave(charges + column, width, outputs ? nx : 0, k, turns, nx);
#pragma unroll 1
    for (int side = 0; side < outputs; side++) {
        complex_float mode = combined(sums, side ? 1 : -1);
        influence_apply(&a.influence, (side ? nx - k : k) * lines + line, 1, &mode);
        potentials[(side ? nx - k : k) * width + column] = mode;
    }
    __syncthreads();
    sums = sum_wave(potentials + column, width, outputs ? nx : 0, k, turns, nx);
    for (int side = 0; side < outputs; side++)
        a.modes[(side ? nx - k : k) * lines + line] = combined(sums, side ? -1 : 1);
}

/* A block takes one plane of x, and `height` rows of y with their mirror images. */
static __global__ void __launch_bounds__(BLOCK) backward_planes(int height, const __grid_constant__ small_grid_args a)
{
    TS_DYNAMIC_SHARED(complex_float, plane);
    __shared__ complex_float turns_y[LONGEST_SMALL_GRID], turns_z[LONGEST_SMALL_GRID], rows[BLOCK];
    const int ny = a.influence.size[1], nz = a.influence.size[2], half = nz / 2 + 1,
              x = blockIdx.x % a.influence.size[0];
    const int row = threadIdx.x / half, k = threadIdx.x % half, first = blockIdx.x / a.influence.size[0] * height;
    fill_turns(turns_y, ny);
    fill_turns(turns_z, nz);
    follow_previous_kernel();
#pragma unroll 4
    for (int at = threadIdx.x; at < ny * half; at += BLOCK)
        plane[at] = a.modes[x * ny * half + at];
    __syncthreads();
    if (row < height && 2 * (first + row) <= ny) {
        wave_sums sums = sum_wave(plane + k, half, ny, first + row, turns_y, ny);
        float weight = has_mirror(k, nz) ? 2 : 1;
        TS_UNROLL
        for (int side = 0; side < 2; side++) {
            complex_float value = combined(sums, side ? -1 : 1), weighted = {weight * value.re, weight * value.im};
            rows[(2 * row + side) * half + k] = weighted;
        }
    }
    __syncthreads();
    int y = first + row / 2;
    if (row >= 2 * height || 2 * y > ny || (row % 2 && !has_mirror(y, ny)))
        return;
    wave_sums sums = sum_wave(rows + row * half, 1, half, k, turns_z, nz);
    float *out = a.potential + (x * ny + (row % 2 ? ny - y : y)) * nz;
    out[k] = combined(sums, 1).re;
    if (has_mirror(k, nz))
        out[nz - k] = combined(sums, -1).re;
}

void small_grid_solve(struct device *device, const small_grid_args *args)
{
    const int *size = args->influence.size, half[3] = {size[0] / 2 + 1, size[1] / 2 + 1, size[2] / 2 + 1};
    int width = BLOCK / half[1], lines = BLOCK / half[0], height = BLOCK / (2 * half[2]);
    device_overlap_next(device);
    TS_LAUNCH_BLOCKS(device, forward_planes, size[0] * divide_up(half[2], width), BLOCK,
                     size[1] / 2 * (size[2] + 1) * sizeof(complex_float), width, *args);
    device_overlap_next(device);
    TS_LAUNCH_BLOCKS(device, solve_lines, divide_up(size[1] * half[2], lines), BLOCK, 0, lines, *args);
    device_overlap_next(device);
    TS_LAUNCH_BLOCKS(device, backward_planes, size[0] * divide_up(half[1], height), BLOCK,
                     size[1] * half[2] * sizeof(complex_float), height, *args);
}
