/* The rate of the RMSD matrix's kernels alone, on frames that are in device memory: bench_pairs cpu|gpu FRAMES ATOMS.
   scripts/bench_analysis.py runs it. The CPU gets one thread, and is charged its CPU time. */
#include "analysis/rmsd/pairs.h"
#include "base/memory.h"
#include "io/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCK = 1024 };

static double seconds_now(struct device *device)
{
    device_wait(device);
    struct timespec now;
    clock_gettime(device->is_gpu ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static struct centred_frames block_at(const struct pairs *pairs, struct centred_frames frames, int first)
{
    return pairs_slice(pairs, frames, first, int_min(BLOCK, frames.count - first));
}

/* One block of noisy copies of a structure, over and over. */
static struct centred_frames make_frames(const struct pairs *pairs, int count)
{
    size_t length = 3 * (size_t)pairs->group.count;
    double *numbers = TS_NEW(double, BLOCK *length);
    unsigned short random[3] = {1, 2, 3};
    for (size_t i = 0; i < BLOCK * length; i++)
        numbers[i] = i < length ? 30 * erand48(random) : numbers[i % length] + 3 * erand48(random);
    struct dvec3 *positions = device_duplicate(pairs->device, numbers, BLOCK * length, sizeof *numbers);
    struct centred_frames frames = pairs_allocate_frames(pairs, count);
    for (int i = 0; i < count; i++)
        pairs_gather(pairs, pairs->device, positions + i % BLOCK * length / 3, NULL, pairs_slice(pairs, frames, i, 1));
    pairs_centre(pairs, pairs->device, frames);
    device_wait(pairs->device);
    device_free(pairs->device, positions);
    free(numbers);
    return frames;
}

static void measure(struct pairs *pairs, int count)
{
    struct centred_frames frames = make_frames(pairs, count), warm_up = block_at(pairs, frames, 0);
    float *tiles = TS_DEVICE_NEW(pairs->device, float, 2 * BLOCK * BLOCK);
    pairs_compare(pairs, warm_up, warm_up, (struct pair_targets){tiles, tiles, BLOCK, BLOCK});
    double started = seconds_now(pairs->device);
    for (int column = 0; column < count; column += BLOCK)
        for (int row = 0; row <= column; row += BLOCK)
            pairs_compare(pairs, block_at(pairs, frames, row), block_at(pairs, frames, column),
                          (struct pair_targets){tiles, row == column ? tiles : tiles + BLOCK * BLOCK, BLOCK, BLOCK});
    double seconds = seconds_now(pairs->device) - started;
    printf("rmsd-matrix kernels, %d frames of %d atoms: %.3f s, %.2e pair-atoms/s\n", count, pairs->group.count,
           seconds, (double)count * (count - 1) / 2 * pairs->group.count / seconds);
    device_free(pairs->device, tiles);
    pairs_free_frames(pairs, frames);
}

int main(int argc, char **argv)
{
    int count = 0;
    struct frame start = {0};
    if (argc != 4 || !text_to_int(argv[2], &count) || !text_to_int(argv[3], &start.atom_count) || count < 2 ||
        start.atom_count < 1)
        fatal("usage: bench_pairs cpu|gpu FRAMES ATOMS");
    struct error error;
    struct pairs pairs;
    start.positions = TS_NEW(struct dvec3, start.atom_count);
    struct device *device = device_create(strcmp(argv[1], "gpu") == 0 ? DEVICE_GPU : DEVICE_CPU, 0, 1, &error);
    if (!device || !pairs_create(&pairs, &(struct analysis_setup){.device = device, .start = &start}, &error))
        fatal("%s", error.message);
    measure(&pairs, count);
    pairs_clear(&pairs);
    frame_clear(&start);
    device_destroy(device);
    return EXIT_SUCCESS;
}
