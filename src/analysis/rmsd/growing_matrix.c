/* The RMSD matrix during a run: each sample adds a row, with its RMSD from all samples so far. */
#include "analysis/kinds.h"
#include "analysis/rmsd/pairs.h"
#include "base/memory.h"

#include <stdlib.h>

struct growing_matrix {
    struct pairs pairs;
    struct centred_frames frames; /* Its count is the capacity. */
    int count;
    float *row;
    double *newest;
};

static size_t row_bytes(const struct growing_matrix *matrix, size_t frames)
{
    return 3 * frames * matrix->pairs.row_length * sizeof(double);
}

static size_t square_bytes(size_t frames)
{
    return 3 * frames * sizeof(double);
}

static void reserve(struct growing_matrix *matrix, int count)
{
    struct device *device = matrix->pairs.device;
    if (count <= matrix->frames.count)
        return;
    struct centred_frames larger = pairs_allocate_frames(&matrix->pairs, count + count / 2);
    device_copy(device, larger.rows, matrix->frames.rows, row_bytes(matrix, matrix->count));
    device_copy(device, larger.squares, matrix->frames.squares, square_bytes(matrix->count));
    device_wait(device);
    pairs_free_frames(&matrix->pairs, matrix->frames);
    matrix->frames = larger;
    device_free(device, matrix->row);
    matrix->row = TS_DEVICE_NEW(device, float, larger.count);
    matrix->newest = memory_resize(matrix->newest, larger.count, sizeof(double));
}

static void compare_newest(struct growing_matrix *matrix)
{
    struct pairs *pairs = &matrix->pairs;
    int earlier = matrix->count - 1;
    if (earlier > 0)
        pairs_compare(pairs, pairs_slice(pairs, matrix->frames, earlier, 1),
                      pairs_slice(pairs, matrix->frames, 0, earlier), (struct pair_targets){.tile = matrix->row});
}

static void destroy(void *state)
{
    struct growing_matrix *matrix = state;
    pairs_free_frames(&matrix->pairs, matrix->frames);
    device_free(matrix->pairs.device, matrix->row);
    pairs_clear(&matrix->pairs);
    free(matrix->newest);
    free(matrix);
}

static void *create(const struct analysis_setup *setup, struct error *error)
{
    struct growing_matrix *matrix = TS_NEW(struct growing_matrix, 1);
    if (!pairs_create(&matrix->pairs, setup, error)) {
        destroy(matrix);
        return NULL;
    }
    reserve(matrix, 4);
    return matrix;
}

static bool sample(void *state, const struct dvec3 *positions, const struct cell *cell, struct error *error)
{
    struct growing_matrix *matrix = state;
    reserve(matrix, matrix->count + 1);
    struct centred_frames frame = pairs_slice(&matrix->pairs, matrix->frames, matrix->count++, 1);
    pairs_gather(&matrix->pairs, matrix->pairs.device, positions, NULL, frame);
    pairs_centre(&matrix->pairs, matrix->pairs.device, frame);
    compare_newest(matrix);
    return true;
}

static void newest(void *state, struct analysis_results *results)
{
    struct growing_matrix *matrix = state;
    float *row = TS_NEW(float, matrix->count);
    device_download(matrix->pairs.device, row, matrix->row, int_max(matrix->count - 1, 0) * sizeof *row);
    for (int i = 0; i < matrix->count; i++)
        matrix->newest[i] = row[i];
    free(row);
    analysis_results_add(results,
                         (struct analysis_series){"value", "Angstrom", 1, {matrix->count}, matrix->newest, true});
}

static void save(void *state, void **bytes, size_t *size)
{
    struct growing_matrix *matrix = state;
    size_t rows = row_bytes(matrix, matrix->count);
    *size = rows + square_bytes(matrix->count);
    *bytes = memory_allocate(*size, 1);
    device_download(matrix->pairs.device, *bytes, matrix->frames.rows, rows);
    device_download(matrix->pairs.device, (char *)*bytes + rows, matrix->frames.squares, *size - rows);
}

static bool restore(void *state, const void *bytes, size_t size, struct error *error)
{
    struct growing_matrix *matrix = state;
    int count = (int)(size / (row_bytes(matrix, 1) + square_bytes(1)));
    size_t rows = row_bytes(matrix, count);
    if (!analysis_check_saved_size(size, rows + square_bytes(count), error))
        return false;
    reserve(matrix, count);
    matrix->count = count;
    device_upload(matrix->pairs.device, matrix->frames.rows, bytes, rows);
    device_upload(matrix->pairs.device, matrix->frames.squares, (const char *)bytes + rows, size - rows);
    compare_newest(matrix);
    return true;
}

static const struct option_form options[] = {RMSD_MATRIX_OPTIONS, {0}};

const struct analysis_kind rmsd_matrix_kind = {
    .name = "rmsd-matrix",
    .options = options,
    .create = create,
    .destroy = destroy,
    .sample = sample,
    .newest = newest,
    .save = save,
    .restore = restore,
};
