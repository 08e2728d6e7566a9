#include "run/recorder.h"

#include "base/memory.h"
#include "base/queue.h"

#include <stdlib.h>
#include <string.h>

/* Frames are reused because fresh pages cost the stepping thread more than the copy into them. */
enum { MAX_FRAMES = 16, FRAME_BUDGET = 256 << 20 };

struct recorder {
    struct queue *queue;
    struct frame frames[MAX_FRAMES];
    int64_t last_uses[MAX_FRAMES];
    int frame_count, current;
    /* The background thread's. */
    const struct system *system;
    struct wrapping wrapping; /* That of the leaders. */
    int *leaders, *leaders_of_state;
    struct series_files files;
};

struct recorder *recorder_create(const struct system *system, int atom_count)
{
    struct recorder *recorder = TS_NEW(struct recorder, 1);
    recorder->system = system;
    int atoms_in_budget = FRAME_BUDGET / (2 * (int)sizeof(struct dvec3));
    recorder->frame_count = int_clamp(atoms_in_budget / int_max(atom_count, 1), 2, MAX_FRAMES);
    recorder->queue = queue_create(recorder);
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    queue_destroy(recorder->queue);
    series_clear(&recorder->files);
    free(recorder->leaders);
    free(recorder->leaders_of_state);
    for (int i = 0; i < MAX_FRAMES; i++)
        frame_clear(&recorder->frames[i]);
    free(recorder);
}

bool recorder_advise(struct error *error)
{
    return error_append(error, "\nWhat was written before is intact. Once there is room to write, --resume continues "
                               "from the last checkpoint.");
}

static bool wait_for(struct recorder *recorder, int64_t ticket, struct error *error)
{
    return queue_wait(recorder->queue, ticket, error) || recorder_advise(error);
}

bool recorder_poll(struct recorder *recorder, struct error *error)
{
    return wait_for(recorder, NO_JOBS, error);
}

bool recorder_flush(struct recorder *recorder, struct error *error)
{
    return wait_for(recorder, ALL_JOBS, error);
}

struct series_files *recorder_files(struct recorder *recorder, struct error *error)
{
    return recorder_flush(recorder, error) ? &recorder->files : NULL;
}

struct frame *recorder_next_frame(struct recorder *recorder)
{
    recorder->current = (recorder->current + 1) % recorder->frame_count;
    struct error reported_later;
    queue_wait(recorder->queue, recorder->last_uses[recorder->current], &reported_later);
    return &recorder->frames[recorder->current];
}

/* Each job uses the members that it needs. */
struct task {
    enum series_kind kind;
    struct frame *frame;
    struct wrapping wrapping;
    bool is_state;
    struct snapshot snapshot;
    int handle;
    int64_t step;
    double time;
    const char *path, *previous;
    struct checkpoint checkpoint;
    void *owned;
};

static void release_task(void *data)
{
    struct task *task = data;
    checkpoint_clear(&task->checkpoint);
    free(task->snapshot.colvars_state);
    free(task->owned);
    free(task);
}

typedef bool (*task_function)(void *context, void *data, struct error *error);

static int64_t submit(struct recorder *recorder, task_function perform, struct task task, size_t bytes)
{
    return queue_submit(recorder->queue,
                        (struct job){perform, release_task, memory_duplicate(&task, 1, sizeof task), bytes});
}

static void submit_on_frame(struct recorder *recorder, task_function perform, struct task task)
{
    task.frame = &recorder->frames[recorder->current];
    recorder->last_uses[recorder->current] = submit(recorder, perform, task, 0);
}

static bool wrap(void *context, void *data, struct error *error)
{
    struct recorder *recorder = context;
    struct task *task = data;
    if (!wrapping_equals(recorder->wrapping, task->wrapping)) {
        free(recorder->leaders);
        free(recorder->leaders_of_state);
        recorder->leaders = wrap_find_leaders(&recorder->system->topology, task->wrapping);
        recorder->leaders_of_state = wrap_spare_biased(recorder->system, recorder->leaders);
        recorder->wrapping = task->wrapping;
    }
    const int size = recorder->system->topology.atom_count;
    for (int first = 0; first < task->frame->atom_count; first += size)
        wrap_molecules(task->is_state ? recorder->leaders_of_state : recorder->leaders, size, task->wrapping.nearest,
                       &task->frame->cell, task->frame->positions + first);
    return true;
}

void recorder_wrap(struct recorder *recorder, struct wrapping wrapping, bool is_state)
{
    if (wrapping.all || wrapping.water)
        submit_on_frame(recorder, wrap, (struct task){.wrapping = wrapping, .is_state = is_state});
}

static bool append_frame(void *context, void *data, struct error *error)
{
    struct recorder *recorder = context;
    const struct task *task = data;
    return series_append_frame(&recorder->files, task->kind, task->frame, error);
}

void recorder_append_frame(struct recorder *recorder, enum series_kind kind)
{
    submit_on_frame(recorder, append_frame, (struct task){.kind = kind});
}

void recorder_join_frame(struct recorder *recorder, const struct frame *frame)
{
    struct frame *copy = memory_duplicate(frame, 1, sizeof *frame);
    submit(recorder, append_frame, (struct task){.kind = SERIES_H5MD, .frame = copy, .owned = copy}, 0);
}

static bool write_snapshot(void *context, void *data, struct error *error)
{
    const struct recorder *recorder = context;
    const struct task *task = data;
    return snapshot_write(&task->snapshot, &recorder->system->topology, task->frame, error);
}

void recorder_write_snapshot(struct recorder *recorder, const struct snapshot *snapshot)
{
    struct task task = {.snapshot = *snapshot, .owned = memory_format("%s", snapshot->base)};
    task.snapshot.base = task.owned;
    submit_on_frame(recorder, write_snapshot, task);
}

static bool append_text(void *context, void *data, struct error *error)
{
    struct recorder *recorder = context;
    const struct task *task = data;
    return series_append_text(&recorder->files, task->kind, task->owned, error);
}

void recorder_append_text(struct recorder *recorder, enum series_kind kind, char *text)
{
    submit(recorder, append_text, (struct task){.kind = kind, .owned = text}, strlen(text));
}

static bool append_row(void *context, void *data, struct error *error)
{
    struct recorder *recorder = context;
    const struct task *task = data;
    return h5md_writer_append_row(recorder->files.files[SERIES_H5MD].h5md, task->handle, task->step, task->time,
                                  task->owned, error);
}

void recorder_append_row(struct recorder *recorder, int handle, const struct frame *when, const double *values,
                         size_t count)
{
    struct task task = {.handle = handle, .step = when->step, .time = when->time};
    task.owned = memory_duplicate(values, count, sizeof *values);
    submit(recorder, append_row, task, count * sizeof *values);
}

static bool write_checkpoint(void *context, void *data, struct error *error)
{
    struct recorder *recorder = context;
    struct task *task = data;
    if (!series_mark_all(&recorder->files, error))
        return false;
    series_archive(&recorder->files, &task->checkpoint.parts[CHECKPOINT_FILES]);
    return checkpoint_write(task->path, task->previous, &task->checkpoint, error);
}

void recorder_write_checkpoint(struct recorder *recorder, const char *path, const char *previous,
                               const struct checkpoint *checkpoint)
{
    submit(recorder, write_checkpoint, (struct task){.path = path, .previous = previous, .checkpoint = *checkpoint},
           checkpoint->parts[CHECKPOINT_RUN].size + checkpoint->parts[CHECKPOINT_ENGINE].size);
}
