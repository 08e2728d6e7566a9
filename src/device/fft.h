/* Fourier transforms without normalisation: by cuFFT on the GPU. Arrays are in device memory. No plan is
   timed, so every run rounds alike. Both directions may overwrite their input. */
#pragma once

#include "device/device.h"

TS_BEGIN_C

struct __attribute__((aligned(8))) complex_float {
    float re, im;
};

struct fft;

/* The first size from `least` on that is even and has no prime factor above 7. */
int fft_size_from(double least);

/* All sizes are such, and at least 4. Between size[0] x size[1] x size[2] values and size[0] x size[1] x
   (size[2] / 2 + 1) modes. */
struct fft *fft_create(struct device *device, const int size[3], float *values, struct complex_float *modes);

/* The two halves of that, for a grid that ranks share. The first leaves the first axis alone, and size[0] may be any
   count. The second transforms `length` x `lines` modes along their first axis, in place; `lines` is even. */
struct fft *fft_create_planes(struct device *device, const int size[3], float *values, struct complex_float *modes);
struct fft *fft_create_lines(struct device *device, int length, int lines, struct complex_float *modes);

void fft_destroy(struct fft *fft);
void fft_forward(struct fft *fft);
void fft_backward(struct fft *fft);

struct fft_filter {
    const float *factors; /* One for each mode. */
    int32_t *counts;      /* If not NULL, the input, in place of the values; it is left zero. */
    float unit;           /* The value of a count. */
};

/* CPU only, for a whole grid or for lines: forward, the product with the factors, and backward. The bits are those
   of the three done apart. */
void fft_convolve(struct fft *fft, struct fft_filter filter);

/* CPU only: forward from counts, as in the filter. */
void fft_forward_counts(struct fft *fft, int32_t *counts, float unit);

TS_END_C
