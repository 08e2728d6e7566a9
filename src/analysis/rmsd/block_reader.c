#include "analysis/rmsd/block_reader.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

struct block_reader {
    const struct pairs *pairs;
    struct trajectory *trajectory;
    int *atoms;
    struct frame frame;
    struct dvec3 *pinned, *uploaded; /* The same on the CPU. */
    int64_t first;
    int count;
    pthread_t thread;
    bool running, ok;
    struct error error;
};

struct block_reader *block_reader_create(const struct pairs *pairs, struct trajectory *trajectory, int block_size)
{
    struct device *device = pairs->device;
    size_t positions = (size_t)block_size * pairs->group.count;
    struct block_reader *reader = TS_NEW(struct block_reader, 1);
    reader->pairs = pairs;
    reader->trajectory = trajectory;
    reader->atoms = group_download_atoms(device, &pairs->group);
    reader->pinned = device_allocate_pinned(device, positions * sizeof(struct dvec3));
    reader->uploaded = device->is_gpu ? TS_DEVICE_NEW(device, struct dvec3, positions) : reader->pinned;
    return reader;
}

static void join(struct block_reader *reader)
{
    if (reader->running)
        pthread_join(reader->thread, NULL);
    reader->running = false;
}

void block_reader_destroy(struct block_reader *reader)
{
    join(reader);
    if (reader->uploaded != reader->pinned)
        device_free(reader->pairs->device, reader->uploaded);
    device_free_pinned(reader->pairs->device, reader->pinned);
    frame_clear(&reader->frame);
    free(reader->atoms);
    free(reader);
}

static void *read_block(void *argument)
{
    struct block_reader *reader = argument;
    struct dvec3 *next = reader->pinned;
    reader->ok = true;
    for (int frame = 0; reader->ok && frame < reader->count; frame++) {
        reader->ok = trajectory_read(reader->trajectory, reader->first + frame, &reader->frame, &reader->error);
        for (int i = 0; reader->ok && i < reader->pairs->group.count; i++)
            *next++ = reader->frame.positions[reader->atoms[i]];
    }
    return NULL;
}

void block_reader_start(struct block_reader *reader, int64_t first, int count)
{
    reader->first = first;
    reader->count = count;
    if (pthread_create(&reader->thread, NULL, read_block, reader) != 0)
        fatal("cannot start a thread; check the limit on processes with ulimit -u");
    reader->running = true;
}

bool block_reader_finish(struct block_reader *reader, struct centred_frames frames, struct error *error)
{
    join(reader);
    if (!reader->ok) {
        *error = reader->error;
        return false;
    }
    if (reader->uploaded != reader->pinned)
        device_upload(reader->pairs->device, reader->uploaded, reader->pinned,
                      (size_t)reader->count * reader->pairs->group.count * sizeof(struct dvec3));
    pairs_centre(reader->pairs, reader->uploaded, true, frames);
    return true;
}
