#include "analysis/rmsd/pairs.h"

#include "base/intrinsics.h"
#include "base/memory.h"
#include "device/blas.h"

#include <stdlib.h>

/* A CPU thread takes a patch of at most so many frames a side: enough for BLAS to reach its rate. */
enum { LARGEST_PATCH = 256, SMALLEST_PATCH = 32 };

static void pad_weights(struct pairs *pairs)
{
    struct device *device = pairs->device;
    double *values = TS_NEW(double, pairs->row_length);
    device_download(device, values, pairs->group.weights, pairs->group.count * sizeof *values);
    pairs->weights = device_duplicate(device, values, pairs->row_length, sizeof *values);
    for (int i = 0; i < pairs->group.count; i++)
        values[i] = sqrt(values[i]);
    pairs->roots = device_duplicate(device, values, pairs->row_length, sizeof *values);
    free(values);
}

bool pairs_create(struct pairs *pairs, const struct analysis_setup *setup, struct error *error)
{
    *pairs = (struct pairs){.device = setup->device};
    double *weights = group_read_weights(setup, error);
    const char *selection = option_text_or(&setup->options, "select", "all");
    bool ok = weights && group_create(&pairs->group, setup, selection, weights, NULL, error);
    free(weights);
    if (!ok)
        return false;
    pairs->row_length = round_up(pairs->group.count, ROW_UNIT);
    pad_weights(pairs);
    struct staged_frame plain = {0, raw_layout_by_atom(RAW_DOUBLE)};
    pairs->plain = device_duplicate(setup->device, &plain, 1, sizeof plain);
    pairs->blas = blas_create(setup->device, error);
    return pairs->blas != NULL;
}

void pairs_clear(struct pairs *pairs)
{
    group_clear(pairs->device, &pairs->group);
    TS_DEVICE_FREE(pairs->device, pairs->weights, pairs->roots, pairs->plain, pairs->products);
    blas_destroy(pairs->blas);
}

struct centred_frames pairs_allocate_frames(const struct pairs *pairs, int count)
{
    return (struct centred_frames){TS_DEVICE_NEW(pairs->device, double, 3 * (size_t)count * pairs->row_length),
                                   TS_DEVICE_NEW(pairs->device, double, 3 * (size_t)count), count};
}

void pairs_free_frames(const struct pairs *pairs, struct centred_frames frames)
{
    device_free(pairs->device, frames.rows);
    device_free(pairs->device, frames.squares);
}

struct centred_frames pairs_slice(const struct pairs *pairs, struct centred_frames frames, int first, int count)
{
    return (struct centred_frames){frames.rows + 3 * (size_t)first * pairs->row_length,
                                   frames.squares + 3 * (size_t)first, count};
}

void pairs_gather(const struct pairs *pairs, struct device *device, const void *bytes,
                  const struct staged_frame *staged, struct centred_frames frames)
{
    struct pairs_gather_args args = {bytes, staged ? staged : pairs->plain, pairs->group, pairs->row_length,
                                     frames.rows};
    TS_LAUNCH(device, pairs_gather, 3 * frames.count * divide_up(pairs->group.count, GATHER_STRETCH), &args);
}

void pairs_centre(const struct pairs *pairs, struct device *device, struct centred_frames frames)
{
    struct pairs_centre_args args = {pairs->weights, pairs->roots, pairs->row_length, frames};
    TS_LAUNCH(device, pairs_centre, 3 * frames.count, &args);
}

static void reserve_products(struct pairs *pairs, size_t pair_count)
{
    if (9 * pair_count <= pairs->product_capacity)
        return;
    device_free(pairs->device, pairs->products);
    pairs->product_capacity =
        9 * pair_count > 2 * pairs->product_capacity ? 9 * pair_count : 2 * pairs->product_capacity;
    pairs->products = TS_DEVICE_NEW(pairs->device, double, pairs->product_capacity);
}

static void multiply(const struct pairs *pairs, struct pairs_solve_args *args, double *products)
{
    blas_dot_rows(pairs->blas, (struct blas_rows){args->rows.rows, 3 * args->rows.count},
                  (struct blas_rows){args->columns.rows, 3 * args->columns.count}, pairs->row_length, products);
    args->products = products;
}

static void compare_patch(const struct pairs *pairs, struct pairs_solve_args args, int row, int column, int edge,
                          double *products)
{
    args.rows = pairs_slice(pairs, args.rows, row, int_min(edge, args.rows.count - row));
    args.columns = pairs_slice(pairs, args.columns, column, int_min(edge, args.columns.count - column));
    args.targets = pair_targets_at(args.targets, row, column);
    args.diagonal = args.diagonal && row == column;
    multiply(pairs, &args, products);
    TS_SIMD_PICK(pairs->device->isa, pairs_solve_rows)(&args);
}

static void compare_on_threads(struct pairs *pairs, const struct pairs_solve_args *args)
{
    int rows = args->rows.count, columns = args->columns.count, threads = pairs->device->threads, edge = LARGEST_PATCH;
    while (edge > SMALLEST_PATCH && divide_up(rows, edge) * divide_up(columns, edge) < 4 * (threads - 1))
        edge /= 2;
    size_t patch = (size_t)int_min(edge, rows) * int_min(edge, columns);
    reserve_products(pairs, patch * threads);
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads)
    for (int row = 0; row < rows; row += edge)
        for (int column = 0; column < columns; column += edge)
            if (!args->diagonal || column <= row)
                compare_patch(pairs, *args, row, column, edge, pairs->products + 9 * patch * thread_copy());
}

void pairs_compare(struct pairs *pairs, struct centred_frames rows, struct centred_frames columns,
                   struct pair_targets targets)
{
    bool diagonal = rows.rows == columns.rows && rows.count == columns.count;
    struct pairs_solve_args args = {NULL, rows, columns, targets, diagonal};
    if (!pairs->device->is_gpu) {
        compare_on_threads(pairs, &args);
        return;
    }
    reserve_products(pairs, (size_t)rows.count * columns.count);
    multiply(pairs, &args, pairs->products);
    TS_LAUNCH(pairs->device, pairs_solve, rows.count * columns.count, &args);
}
