/* Ranks take the next job of the plan when they are free. Its square is collected on the device, so that it goes to
   the disk in long rows: a matrix of one job is written from its first byte to its last. */
#include "analysis/rmsd/streamed_matrix.h"

#include "analysis/rmsd/block_reader.h"
#include "analysis/rmsd/matrix_plan.h"
#include "analysis/rmsd/tile_writer.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/queue.h"
#include "io/safe_file.h"

#include <omp.h>
#include <stdlib.h>

/* A passing block and its RMSDs from the panel. There are two, which take turns. */
struct strip {
    struct centred_frames frames;
    float *values;
    int64_t read, written; /* Tickets. */
};

struct matrix_work {
    struct matrix_plan plan;
    struct pairs pairs;
    struct matrix_file file;
    struct block_reader *reader;
    struct tile_writer *writer;
    struct centred_frames panel;
    int resident;         /* The panel that is held, or -1. */
    int64_t *panel_reads; /* A ticket for each of its blocks. */
    float *square;        /* A row for each of its frames. */
    int64_t square_written;
    struct strip strips[2];
    struct progress progress;
    struct matrix_account *account;
};

static bool wait_for_block(struct matrix_work *matrix, int64_t ticket, struct error *error)
{
    double start = omp_get_wtime();
    bool ok = block_reader_wait(matrix->reader, ticket, error);
    matrix->account->reading += omp_get_wtime() - start;
    return ok;
}

static bool wait_for_disk(struct matrix_work *matrix, int64_t ticket, struct error *error)
{
    double start = omp_get_wtime();
    bool ok = tile_writer_wait(matrix->writer, ticket, error);
    matrix->account->writing += omp_get_wtime() - start;
    return ok;
}

/* The block that starts at frame `first` of a panel. */
static int block_length(const struct matrix_work *matrix, int panel, int first)
{
    return int_min(matrix->plan.block_size, matrix_plan_frames_in(&matrix->plan, panel) - first);
}

static struct centred_frames resident_block(const struct matrix_work *matrix, int first)
{
    return pairs_slice(&matrix->pairs, matrix->panel, first, block_length(matrix, matrix->resident, first));
}

static int frame_of(const struct matrix_work *matrix, int panel, int first)
{
    return panel * matrix->plan.panel_size + first;
}

static void start_panel(struct matrix_work *matrix, int panel)
{
    matrix->resident = panel;
    for (int first = 0; first < matrix_plan_frames_in(&matrix->plan, panel); first += matrix->plan.block_size)
        matrix->panel_reads[first / matrix->plan.block_size] =
            block_reader_start(matrix->reader, frame_of(matrix, panel, first), resident_block(matrix, first));
}

/* Compares `rows` with the panel's blocks from frame `first` on. The targets are those of the panel's first block. */
static bool compare_with_panel(struct matrix_work *matrix, struct centred_frames rows, int first,
                               struct pair_targets targets, struct error *error)
{
    for (; first < matrix_plan_frames_in(&matrix->plan, matrix->resident); first += matrix->plan.block_size) {
        if (!wait_for_block(matrix, matrix->panel_reads[first / matrix->plan.block_size], error))
            return false;
        pairs_compare(&matrix->pairs, rows, resident_block(matrix, first), pair_targets_at(targets, 0, first));
    }
    device_wait(matrix->pairs.device);
    return true;
}

/* Earlier blocks have mirrored their part into a block's rows, so these are complete when its own turn ends. */
static bool do_diagonal_job(struct matrix_work *matrix, struct matrix_job job, struct error *error)
{
    int width = matrix_plan_frames_in(&matrix->plan, job.resident), corner = frame_of(matrix, job.resident, 0);
    struct pair_targets square = {matrix->square, matrix->square, width, width};
    if (!wait_for_disk(matrix, matrix->square_written, error))
        return false;
    for (int first = 0; first < width; first += matrix->plan.block_size) {
        struct centred_frames rows = resident_block(matrix, first);
        struct pair_targets targets = pair_targets_at(square, first, 0);
        double left = 1 - (double)first / width;
        progress_update(&matrix->progress, job.before + job.share * (1 - left * left));
        if (!compare_with_panel(matrix, rows, first, targets, error) || !wait_for_disk(matrix, NO_JOBS, error))
            return false;
        struct matrix_tile tile = {corner + first, corner, rows.count, width};
        matrix->square_written = tile_writer_start(matrix->writer, tile, targets.tile);
    }
    return true;
}

static struct strip *strip_of(struct matrix_work *matrix, int first)
{
    return &matrix->strips[first / matrix->plan.block_size % 2];
}

static struct centred_frames passing_block(struct matrix_work *matrix, int panel, int first)
{
    return pairs_slice(&matrix->pairs, strip_of(matrix, first)->frames, 0, block_length(matrix, panel, first));
}

static void start_passing(struct matrix_work *matrix, int panel, int first)
{
    if (block_length(matrix, panel, first) > 0)
        strip_of(matrix, first)->read =
            block_reader_start(matrix->reader, frame_of(matrix, panel, first), passing_block(matrix, panel, first));
}

/* Each passing block's strip is written at once, and the mirror images of all at the end. */
static bool do_passing_job(struct matrix_work *matrix, struct matrix_job job, struct error *error)
{
    int width = matrix_plan_frames_in(&matrix->plan, job.resident), left = frame_of(matrix, job.resident, 0);
    int height = matrix_plan_frames_in(&matrix->plan, job.passing), top = frame_of(matrix, job.passing, 0);
    for (int first = 0; first < height; first += matrix->plan.block_size) {
        struct strip *strip = strip_of(matrix, first);
        struct centred_frames rows = passing_block(matrix, job.passing, first);
        struct pair_targets targets = {strip->values, matrix->square + first, width, height};
        progress_update(&matrix->progress, job.before + job.share * first / height);
        start_passing(matrix, job.passing, first + matrix->plan.block_size);
        if (!wait_for_disk(matrix, first == 0 ? matrix->square_written : strip->written, error) ||
            !wait_for_block(matrix, strip->read, error) || !compare_with_panel(matrix, rows, 0, targets, error))
            return false;
        struct matrix_tile tile = {top + first, left, rows.count, width};
        strip->written = tile_writer_start(matrix->writer, tile, strip->values);
    }
    struct matrix_tile mirror = {left, top, width, height};
    matrix->square_written = tile_writer_start(matrix->writer, mirror, matrix->square);
    return true;
}

static bool do_jobs(struct matrix_work *matrix, struct comm_tickets *tickets, struct error *error)
{
    for (struct matrix_job job; matrix_plan_job(&matrix->plan, comm_tickets_take(tickets), &job);) {
        bool diagonal = job.passing == job.resident;
        if (!diagonal)
            start_passing(matrix, job.passing, 0);
        if (job.resident != matrix->resident)
            start_panel(matrix, job.resident);
        if (!(diagonal ? do_diagonal_job : do_passing_job)(matrix, job, error))
            return false;
    }
    matrix->account->used_cufile = block_reader_used_cufile(matrix->reader);
    return wait_for_disk(matrix, ALL_JOBS, error);
}

static void allocate(struct matrix_work *matrix, struct trajectory *trajectory)
{
    const struct matrix_plan *plan = &matrix->plan;
    struct device *device = matrix->pairs.device;
    matrix->reader = block_reader_create(&matrix->pairs, trajectory, plan->buffer_bytes);
    matrix->writer = tile_writer_create(device, &matrix->file, plan->buffer_bytes);
    matrix->resident = -1;
    matrix->panel = pairs_allocate_frames(&matrix->pairs, plan->panel_size);
    matrix->panel_reads = TS_NEW(int64_t, divide_up(plan->panel_size, plan->block_size));
    matrix->square = TS_DEVICE_NEW(device, float, (size_t)plan->panel_size * plan->panel_size);
    for (int i = 0; plan->panels > 1 && i < 2; i++) {
        matrix->strips[i].frames = pairs_allocate_frames(&matrix->pairs, plan->block_size);
        matrix->strips[i].values = TS_DEVICE_NEW(device, float, (size_t)plan->block_size * plan->panel_size);
    }
}

static void release(struct matrix_work *matrix)
{
    struct device *device = matrix->pairs.device;
    block_reader_destroy(matrix->reader);
    tile_writer_destroy(matrix->writer);
    pairs_free_frames(&matrix->pairs, matrix->panel);
    free(matrix->panel_reads);
    TS_DEVICE_FREE(device, matrix->square, matrix->strips[0].values, matrix->strips[1].values);
    for (int i = 0; i < 2; i++)
        pairs_free_frames(&matrix->pairs, matrix->strips[i].frames);
}

static bool fill_file(struct matrix_work *matrix, struct comm *comm, struct trajectory *trajectory, struct error *error)
{
    struct matrix_account *account = matrix->account;
    allocate(matrix, trajectory);
    struct comm_tickets *tickets = comm_tickets_create(comm);
    matrix->progress = progress_start("rmsd-matrix", comm_rank(comm) == ROOT);
    bool ok = do_jobs(matrix, tickets, error);
    account->computing = omp_get_wtime() - matrix->progress.started - account->reading - account->writing;
    progress_finish(&matrix->progress);
    comm_tickets_destroy(tickets);
    release(matrix);
    return ok;
}

static bool create_file(const char *path, const struct trajectory *trajectory, struct matrix_layout *layout,
                        struct error *error)
{
    int64_t count = trajectory_frame_count(trajectory), *numbers = TS_NEW(int64_t, count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = trajectory_frame_number(trajectory, i);
    bool ok = matrix_file_create(path, "rmsd", "Angstrom", numbers, count, layout, error);
    free(numbers);
    return ok;
}

static bool write_draft(struct matrix_work *matrix, struct comm *comm, struct trajectory *trajectory, const char *path,
                        struct error *error)
{
    struct matrix_layout layout = {0};
    if (!comm_agree(comm, comm_rank(comm) != ROOT || create_file(path, trajectory, &layout, error), error))
        return false;
    comm_broadcast(comm, &layout, sizeof layout);
    bool opened = matrix_file_open(&matrix->file, path, layout, error);
    bool ok = comm_agree(comm, opened, error) && fill_file(matrix, comm, trajectory, error);
    struct error later_error;
    if (opened)
        ok = matrix_file_close(&matrix->file, ok ? error : &later_error) && ok;
    return comm_agree(comm, ok, error);
}

bool rmsd_matrix_write(struct comm *comm, const struct analysis_setup *setup, struct trajectory *trajectory,
                       double budget, const char *path, struct matrix_account *account, struct error *error)
{
    *account = (struct matrix_account){0};
    double started = omp_get_wtime();
    struct matrix_work matrix = {.account = account};
    bool ok = pairs_create(&matrix.pairs, setup, error) &&
              matrix_plan_create(&matrix.plan, trajectory_frame_count(trajectory),
                                 3.0 * (matrix.pairs.row_length + 1) * sizeof(double), comm_size(comm), budget, error);
    ok = comm_agree(comm, ok, error) && write_draft(&matrix, comm, trajectory, path, error);
    pairs_clear(&matrix.pairs);
    account->preparing = omp_get_wtime() - started - account->computing - account->reading - account->writing;
    if (comm_rank(comm) == ROOT) {
        double start = omp_get_wtime();
        ok = ok && file_publish(path, NULL, error);
        account->writing += omp_get_wtime() - start;
        if (!ok)
            file_discard_draft(path);
    }
    return comm_agree(comm, ok, error);
}
