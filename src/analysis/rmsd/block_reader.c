#include "analysis/rmsd/block_reader.h"

#include "base/memory.h"
#include "base/queue.h"
#include "device/storage.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Frames with no more than LARGEST_GAP bytes between them, such as their cells, are taken in one read. */
enum { MOST_WORKERS = 8, BATCH_BYTES = 2 << 20, BATCH_FRAMES = 256, LARGEST_GAP = 256, RUN_ALIGNMENT = 16 };

/* Bytes that reach the staging area in one piece: from a file, or without a path from pinned memory. */
struct run {
    const char *path;
    uint64_t offset;
    size_t start, end; /* In the staging area. */
};

/* Takes a share of each block, in batches that fit its staging area. */
struct worker {
    struct device device;
    struct trajectory *trajectory; /* The first worker has the caller's, the others duplicates. */
    struct storage *storage;
    struct frame frame;
    char *staging, *pinned; /* The same on the CPU. */
    struct staged_frame batch[BATCH_FRAMES], *uploaded_batch;
    int batch_count;
    struct run run;
    struct error error;
};

struct block_reader {
    const struct pairs *pairs;
    struct queue *queue;
    size_t staging_bytes;
    int worker_count;
    struct worker workers[MOST_WORKERS];
};

struct block {
    int64_t first;
    struct centred_frames frames;
};

struct block_reader *block_reader_create(const struct pairs *pairs, struct trajectory *trajectory, double budget)
{
    struct device *device = pairs->device;
    struct block_reader *reader = TS_NEW(struct block_reader, 1);
    /* A worker holds a staging area, its pinned twin, a decoded frame, and the buffer of its storage. */
    double frame_bytes = (double)trajectory_atom_count(trajectory) * sizeof(struct dvec3) + LARGEST_GAP;
    double share = budget / 4, staging_bytes = fmax(frame_bytes, fmin(BATCH_BYTES, share));
    int most = int_clamp((int)fmin(share / staging_bytes, MOST_WORKERS), 1, omp_get_max_threads());
    reader->staging_bytes = (size_t)staging_bytes;
    reader->pairs = pairs;
    while (reader->worker_count < most) {
        struct worker *worker = &reader->workers[reader->worker_count];
        worker->trajectory = reader->worker_count == 0 ? trajectory : trajectory_duplicate(trajectory);
        if (!worker->trajectory)
            break;
        reader->worker_count++;
        worker->storage = storage_create(device);
        worker->staging = device_allocate(device, reader->staging_bytes, 1);
        worker->pinned = device->is_gpu ? NULL : worker->staging;
        worker->uploaded_batch = TS_DEVICE_NEW(device, struct staged_frame, BATCH_FRAMES);
    }
    reader->queue = queue_create(reader);
    return reader;
}

void block_reader_destroy(struct block_reader *reader)
{
    struct device *device = reader->pairs->device;
    queue_destroy(reader->queue);
    for (struct worker *worker = reader->workers; worker < reader->workers + reader->worker_count; worker++) {
        if (worker != reader->workers)
            trajectory_close(worker->trajectory);
        storage_destroy(worker->storage);
        frame_clear(&worker->frame);
        if (worker->pinned && device->is_gpu)
            device_free_pinned(device, worker->pinned);
        TS_DEVICE_FREE(device, worker->staging, worker->uploaded_batch);
    }
    free(reader);
}

static bool decode(struct worker *worker, int64_t index)
{
    return trajectory_read(worker->trajectory, index, &worker->frame, &worker->error);
}

static bool send_run(struct worker *worker)
{
    struct run run = worker->run;
    size_t next = (run.end + RUN_ALIGNMENT - 1) / RUN_ALIGNMENT * RUN_ALIGNMENT, bytes = run.end - run.start;
    worker->run = (struct run){.start = next, .end = next};
    if (run.path)
        return storage_read(worker->storage, run.path, run.offset, bytes, worker->staging + run.start, &worker->error);
    if (bytes > 0 && worker->pinned != worker->staging)
        device_upload(&worker->device, worker->staging + run.start, worker->pinned + run.start, bytes);
    return true;
}

/* `end` is the frame of the block that follows the batch. */
static bool send_batch(struct block_reader *reader, struct worker *worker, const struct block *block, int end)
{
    int count = worker->batch_count;
    bool ok = send_run(worker);
    worker->batch_count = 0;
    worker->run = (struct run){0};
    if (!ok)
        return false;
    device_copy(&worker->device, worker->uploaded_batch, worker->batch, count * sizeof *worker->batch);
    pairs_gather(reader->pairs, &worker->device, worker->staging, worker->uploaded_batch,
                 pairs_slice(reader->pairs, block->frames, end - count, count));
    device_wait(&worker->device);
    return true;
}

/* The bytes between the run and a frame that can join it, or -1. */
static int gap_before(const struct run *run, const struct raw_frame *raw)
{
    uint64_t gap = raw->path ? raw->offset - (run->offset + run->end - run->start) : 0;
    return run->end > run->start && raw->path == run->path && gap <= LARGEST_GAP && gap % 4 == 0 ? (int)gap : -1;
}

static bool add_frame(struct block_reader *reader, struct worker *worker, const struct block *block, int frame)
{
    struct raw_frame raw;
    if (!trajectory_locate(worker->trajectory, block->first + frame, &raw, &worker->error) ||
        (!raw.path && !decode(worker, block->first + frame)))
        return false;
    if (!raw.path)
        raw = (struct raw_frame){NULL, 0, worker->frame.atom_count * sizeof(struct dvec3),
                                 raw_layout_by_atom(RAW_DOUBLE)};
    bool full =
        worker->batch_count == BATCH_FRAMES || worker->run.end + LARGEST_GAP + raw.bytes > reader->staging_bytes;
    if (full && !send_batch(reader, worker, block, frame))
        return false;
    struct run *run = &worker->run;
    int gap = gap_before(run, &raw);
    if (gap < 0) {
        if (!send_run(worker))
            return false;
        run->path = raw.path;
        run->offset = raw.offset;
    }
    size_t start = run->end + int_max(gap, 0);
    run->end = start + raw.bytes;
    worker->batch[worker->batch_count++] = (struct staged_frame){start, raw.layout};
    if (!raw.path && !worker->pinned)
        worker->pinned = device_allocate_pinned(&worker->device, reader->staging_bytes);
    if (!raw.path)
        memcpy(worker->pinned + start, worker->frame.positions, raw.bytes);
    return true;
}

/* Raw frames have not been checked. A damaged one has no finite size, and decoding it names the cause. */
static bool check_frames(struct worker *worker, int64_t first, struct centred_frames frames)
{
    int count = 3 * frames.count, row = 0;
    double *squares = TS_NEW(double, count);
    device_download(&worker->device, squares, frames.squares, count * sizeof *squares);
    while (row < count && isfinite(squares[row]))
        row++;
    free(squares);
    return row == count || (decode(worker, first + row / 3) &&
                            error_set(&worker->error, "the positions of frame %lld are too large to compare",
                                      (long long)trajectory_frame_number(worker->trajectory, first + row / 3)));
}

static bool read_share(struct block_reader *reader, int share, const struct block *block)
{
    struct worker *worker = &reader->workers[share];
    int first = block->frames.count * share / reader->worker_count;
    int end = block->frames.count * (share + 1) / reader->worker_count;
    worker->device = device_for_thread(reader->pairs->device);
    for (int frame = first; frame < end; frame++)
        if (!add_frame(reader, worker, block, frame))
            return false;
    if (!send_batch(reader, worker, block, end))
        return false;
    struct centred_frames frames = pairs_slice(reader->pairs, block->frames, first, end - first);
    pairs_centre(reader->pairs, &worker->device, frames);
    return check_frames(worker, block->first + first, frames);
}

static bool read_block(void *context, void *data, struct error *error)
{
    struct block_reader *reader = context;
    int failed = reader->worker_count;
#pragma omp parallel for num_threads(reader->worker_count) reduction(min : failed)
    for (int share = 0; share < reader->worker_count; share++)
        if (!read_share(reader, share, data))
            failed = int_min(failed, share);
    if (failed < reader->worker_count)
        *error = reader->workers[failed].error;
    return failed == reader->worker_count;
}

int64_t block_reader_start(struct block_reader *reader, int64_t first, struct centred_frames frames)
{
    struct block block = {first, frames};
    return queue_submit(reader->queue, (struct job){read_block, free, memory_duplicate(&block, 1, sizeof block), 0});
}

bool block_reader_wait(struct block_reader *reader, int64_t ticket, struct error *error)
{
    return queue_wait(reader->queue, ticket, error);
}

bool block_reader_used_cufile(const struct block_reader *reader)
{
    return storage_used_cufile(reader->workers[reader->worker_count - 1].storage);
}
