/* Real three-dimensional transforms, without normalisation: FFTW on the CPU, cuFFT on the GPU. */
#pragma once

#include "device/device.h"

TS_BEGIN_C

struct __attribute__((aligned(8))) complex_float {
    float re, im;
};

struct fft;

/* All sizes are even. Between size[0] x size[1] x size[2] values and size[0] x size[1] x (size[2] / 2 + 1) modes, in
   device memory. The plan is not timed, so every run rounds alike. Both directions may overwrite their input. */
struct fft *fft_create(struct device *device, const int size[3], float *values, struct complex_float *modes);
void fft_destroy(struct fft *fft);
void fft_forward(struct fft *fft);
void fft_backward(struct fft *fft);

TS_END_C
