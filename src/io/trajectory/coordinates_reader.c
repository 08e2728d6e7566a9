/* Coordinate files as trajectories. Their frames are held in memory, where they take less room than their text. */
#include "base/memory.h"
#include "io/structure/structure.h"
#include "io/trajectory/frame_source.h"

#include <stdlib.h>
#include <string.h>

/* A broken frame is counted, and fails when it is read, so that the frames before it remain of use. */
static bool coordinates_open(struct frame_source *source, const char *path, struct error *error)
{
    struct frame_list *list = source->state = TS_NEW(struct frame_list, 1);
    if (!structure_read_frames(path, list, error))
        return false;
    source->atom_count = list->frames[0].atom_count;
    source->frame_count = list->count + list->broken;
    source->has_velocities = true;
    for (int i = 0; i < list->count; i++)
        source->has_velocities = source->has_velocities && list->frames[i].velocities;
    return true;
}

static bool coordinates_read(struct frame_source *source, int64_t index, struct frame *frame, struct error *error)
{
    const struct frame_list *list = source->state;
    if (index == list->count)
        return error_set(error, "%s; correct the file, or end before this frame with --last", list->cause.message);
    const struct frame *held = &list->frames[index];
    frame->step = held->step;
    frame->time = held->time;
    frame->cell = held->cell;
    memcpy(frame->positions, held->positions, held->atom_count * sizeof(struct dvec3));
    if (frame->velocities)
        memcpy(frame->velocities, held->velocities, held->atom_count * sizeof(struct dvec3));
    return true;
}

static void coordinates_close(void *state)
{
    frame_list_clear(state);
    free(state);
}

const struct frame_reader coordinates_reader = {coordinates_open, coordinates_read, coordinates_close, NULL};
