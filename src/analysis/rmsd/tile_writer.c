#include "analysis/rmsd/tile_writer.h"

#include "base/memory.h"
#include "base/queue.h"

#include <math.h>
#include <stdlib.h>

/* Several writes are kept under way, so that the disk does not wait for a copy from the GPU. */
enum { GPU_WORKERS = 4, LARGEST_PIECE = 1 << 20, PIECE_UNIT = MATRIX_PAGE / sizeof(float) };

struct tile_writer {
    struct device *device;
    const struct matrix_file *file;
    struct queue *queue;
    int worker_count;
    size_t piece;               /* The values that a worker takes at a time. */
    float *pinned[GPU_WORKERS]; /* NULL on the CPU. */
    struct error errors[GPU_WORKERS];
};

struct filled_tile {
    struct matrix_tile tile;
    const float *values;
};

struct tile_writer *tile_writer_create(struct device *device, const struct matrix_file *file, double budget)
{
    struct tile_writer *writer = TS_NEW(struct tile_writer, 1);
    double all = (double)file->layout.size * (double)file->layout.size;
    writer->device = device;
    writer->file = file;
    writer->worker_count = device->is_gpu ? GPU_WORKERS : 1;
    writer->piece = round_up((int)fmin(fmin(budget / sizeof(float) / GPU_WORKERS, all) + 1, LARGEST_PIECE), PIECE_UNIT);
    for (int i = 0; device->is_gpu && i < GPU_WORKERS; i++)
        writer->pinned[i] = device_allocate_pinned(device, writer->piece * sizeof(float));
    writer->queue = queue_create(writer);
    return writer;
}

void tile_writer_destroy(struct tile_writer *writer)
{
    queue_destroy(writer->queue);
    for (int i = 0; i < writer->worker_count; i++)
        device_free_pinned(writer->device, writer->pinned[i]);
    free(writer);
}

static bool write_share(struct tile_writer *writer, int worker, const struct filled_tile *filled)
{
    struct device device = device_for_thread(writer->device);
    size_t all = (size_t)filled->tile.rows * filled->tile.columns;
    float *pinned = writer->pinned[worker];
    for (size_t first = worker * writer->piece; first < all; first += writer->worker_count * writer->piece) {
        size_t count = all - first < writer->piece ? all - first : writer->piece;
        if (pinned)
            device_download(&device, pinned, filled->values + first, count * sizeof(float));
        if (!matrix_file_write(writer->file, filled->tile, first, count, pinned ? pinned : filled->values + first,
                               &writer->errors[worker]))
            return false;
    }
    return true;
}

static bool write_tile(void *context, void *data, struct error *error)
{
    struct tile_writer *writer = context;
    int failed = -1;
#pragma omp parallel for num_threads(writer->worker_count) reduction(max : failed)
    for (int worker = 0; worker < writer->worker_count; worker++)
        if (!write_share(writer, worker, data))
            failed = worker;
    if (failed >= 0)
        *error = writer->errors[failed];
    return failed < 0;
}

int64_t tile_writer_start(struct tile_writer *writer, struct matrix_tile tile, const float *values)
{
    struct filled_tile filled = {tile, values};
    return queue_submit(writer->queue, (struct job){write_tile, free, memory_duplicate(&filled, 1, sizeof filled), 0});
}

bool tile_writer_wait(struct tile_writer *writer, int64_t ticket, struct error *error)
{
    return queue_wait(writer->queue, ticket, error);
}
