/* Fourier transforms against their definition, in double precision. */
#include "support/testing.h"

#include "base/memory.h"
#include "base/units.h"
#include "device/fft.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Every radix, odd halves, and fewer and more lines than a vector has lanes. */
static const int SIZES[][3] = {{10, 12, 14}, {16, 18, 10}, {4, 42, 40}, {50, 4, 36}, {98, 6, 4}};

/* Counts are at most 1,000, and a float's transform is good to a few parts in 1e7 of the largest sum. */
static double tolerance_for(int points)
{
    return 1e-6 * 1000 * sqrt(points);
}

static int32_t count_at(int point)
{
    return (int32_t)((uint32_t)point * (uint32_t)point * 2654435761U % 2001) - 1000;
}

static double complex mode_by_definition(const int size[3], int mode)
{
    const int half = size[2] / 2 + 1, wave[3] = {mode / half / size[1], mode / half % size[1], mode % half};
    double complex sum = 0;
    for (int point = 0; point < size[0] * size[1] * size[2]; point++) {
        const int at[3] = {point / size[2] / size[1], point / size[2] % size[1], point % size[2]};
        double turns = 0;
        for (int axis = 0; axis < 3; axis++)
            turns += (double)(wave[axis] * at[axis]) / size[axis];
        sum += count_at(point) * cexp(-2 * PI * I * turns);
    }
    return sum;
}

static void check_size(struct device *device, const int size[3])
{
    const int points = size[0] * size[1] * size[2], mode_count = points / size[2] * (size[2] / 2 + 1);
    float *values = TS_NEW(float, points);
    struct complex_float *modes = TS_NEW(struct complex_float, mode_count);
    for (int point = 0; point < points; point++)
        values[point] = (float)count_at(point);
    struct fft *fft = fft_create(device, size, values, modes);
    fft_forward(fft);
    for (int mode = 0; mode < mode_count; mode += 23)
        assert_near(cabs(modes[mode].re + I * modes[mode].im - mode_by_definition(size, mode)), 0,
                    tolerance_for(points));
    fft_backward(fft);
    for (int point = 0; point < points; point++)
        assert_near(values[point] / points, count_at(point), tolerance_for(1));

    float *factors = TS_NEW(float, mode_count), *apart = TS_NEW(float, points);
    int32_t *counts = TS_NEW(int32_t, points);
    for (int point = 0; point < points; point++)
        values[point] = 0.25f * (float)(counts[point] = count_at(point));
    fft_forward(fft);
    for (int mode = 0; mode < mode_count; mode++) {
        factors[mode] = (float)count_at(mode) / 7;
        modes[mode] = (struct complex_float){modes[mode].re * factors[mode], modes[mode].im * factors[mode]};
    }
    fft_backward(fft);
    memcpy(apart, values, points * sizeof *values);
    fft_convolve(fft, (struct fft_filter){factors, counts, 0.25f});
    assert_memory_equal(values, apart, points * sizeof *values);
    for (int point = 0; point < points; point++)
        assert_int_equal(counts[point], 0);
    fft_destroy(fft);
    TS_DEVICE_FREE(device, values, modes, factors, apart, counts);
}

static void transforms_and_convolution(void **state)
{
    const struct testing *testing = *state;
    for (int k = 0; k < TS_COUNT(SIZES); k++)
        check_size(testing->device, SIZES[k]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(transforms_and_convolution)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
