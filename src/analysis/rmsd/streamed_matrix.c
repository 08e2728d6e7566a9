/* Frames are cut into blocks. A panel of as many blocks as the budget allows stays on the device, while the blocks from
   its start to the trajectory's end pass by. A job compares one passing block with the panel's blocks up to it, and
   ranks take the next job when they are free. */
#include "analysis/rmsd/streamed_matrix.h"

#include "analysis/rmsd/block_reader.h"
#include "base/memory.h"
#include "base/progress.h"
#include "io/matrix_file.h"
#include "io/safe_file.h"

#include <stdlib.h>

/* A pair takes nine doubles, and a float in the tile and its mirror, on the device and twice in pinned memory. */
enum { LARGEST_BLOCK = 1024, BYTES_PER_PAIR = 9 * 8 + 6 * 4, MOST_FRAMES = 1 << 30 };

/* Besides the panel, blocks are held for the one that passes and for reading, on the host and on the device. */
enum { EXTRA_BLOCKS = 3 };

struct plan {
    int frames, block_size, blocks, panel_blocks;
};

struct job {
    int panel, block; /* The first block of the panel, and the passing one. */
    double done;      /* The share of all tiles in earlier jobs. */
};

struct slot {
    struct centred_frames frames;
    int block;
};

struct matrix_work {
    struct plan plan;
    struct pairs pairs;
    struct block_reader *reader;
    struct slot *slots; /* Those of the panel, and one for a block beyond it. */
    struct matrix_file file;
    float *tiles, *pinned[2]; /* Each holds a tile and its mirror. */
    struct matrix_tile unwritten;
};

static bool make_plan(struct plan *plan, int64_t frames, int row_length, int ranks, double budget, struct error *error)
{
    if (frames > MOST_FRAMES)
        return error_set(error, "%lld frames are too many for a matrix; use --stride", (long long)frames);
    double frame_bytes = 3.0 * (row_length + 1) * sizeof(double);
    int size = int_min(LARGEST_BLOCK, ranks > 1 ? divide_up((int)frames, 4 * ranks) : (int)frames);
    for (; size > 0; size /= 2) {
        double room = floor((budget - (double)BYTES_PER_PAIR * size * size) / (size * frame_bytes)) - EXTRA_BLOCKS;
        int blocks = divide_up((int)frames, size);
        if (room >= int_min(blocks, 4) || (size == 1 && room >= 1)) {
            *plan = (struct plan){(int)frames, size, blocks, (int)fmin(room, blocks)};
            return true;
        }
    }
    return error_set(error, "--memory %g is too little; these frames need at least %.2g GB", budget / 1e9,
                     1.1 * ((EXTRA_BLOCKS + 1) * frame_bytes + BYTES_PER_PAIR) / 1e9);
}

/* False if there are no more. */
static bool find_job(const struct plan *plan, int64_t ticket, struct job *job)
{
    double blocks = plan->blocks, all = blocks * (blocks + 1) / 2;
    for (int panel = 0; panel < plan->blocks; panel += plan->panel_blocks) {
        if (ticket < plan->blocks - panel) {
            double left = blocks - panel, inside = fmin((double)ticket, plan->panel_blocks);
            double tiles = inside * (inside + 1) / 2 + ((double)ticket - inside) * plan->panel_blocks;
            *job = (struct job){panel, panel + (int)ticket, (all - left * (left + 1) / 2 + tiles) / all};
            return true;
        }
        ticket -= plan->blocks - panel;
    }
    return false;
}

static int frames_in(const struct plan *plan, int block)
{
    return int_min(plan->block_size, plan->frames - block * plan->block_size);
}

static struct slot *slot_of(const struct matrix_work *matrix, struct job job, int block)
{
    return &matrix->slots[int_min(block - job.panel, matrix->plan.panel_blocks)];
}

static struct centred_frames frames_of(const struct matrix_work *matrix, struct job job, int block)
{
    return pairs_slice(&matrix->pairs, slot_of(matrix, job, block)->frames, 0, frames_in(&matrix->plan, block));
}

static int last_of_panel(const struct matrix_work *matrix, struct job job)
{
    return int_min(job.block, job.panel + matrix->plan.panel_blocks - 1);
}

static void start_reading(struct matrix_work *matrix, int block)
{
    block_reader_start(matrix->reader, (int64_t)block * matrix->plan.block_size, frames_in(&matrix->plan, block));
}

static bool finish_reading(struct matrix_work *matrix, struct job job, int block, struct error *error)
{
    struct slot *slot = slot_of(matrix, job, block);
    if (!slot->frames.rows)
        slot->frames = pairs_allocate_frames(&matrix->pairs, matrix->plan.block_size);
    slot->block = block;
    return block_reader_finish(matrix->reader, frames_of(matrix, job, block), error);
}

/* The passing block is being read already. Those of the panel are missing only if other ranks had their jobs. */
static bool load(struct matrix_work *matrix, struct job job, struct error *error)
{
    bool ok = finish_reading(matrix, job, job.block, error);
    for (int block = job.panel; ok && block <= last_of_panel(matrix, job); block++) {
        const struct slot *slot = slot_of(matrix, job, block);
        if (!slot->frames.rows || slot->block != block) {
            start_reading(matrix, block);
            ok = finish_reading(matrix, job, block, error);
        }
    }
    return ok;
}

static bool write_unwritten(struct matrix_work *matrix, struct error *error)
{
    struct matrix_tile tile = matrix->unwritten;
    if (!matrix_file_write(&matrix->file, tile, error))
        return false;
    struct matrix_tile mirror = {tile.first_column, tile.first_row, tile.columns, tile.rows, tile.values};
    if (tile.first_row == tile.first_column)
        return true;
    mirror.values += (size_t)tile.rows * tile.columns;
    return matrix_file_write(&matrix->file, mirror, error);
}

/* The previous tile goes to the disk while a GPU computes this one. */
static bool compute_tile(struct matrix_work *matrix, struct job job, int block, struct error *error)
{
    struct centred_frames rows = frames_of(matrix, job, block), columns = frames_of(matrix, job, job.block);
    size_t count = (size_t)rows.count * columns.count;
    float *pinned = matrix->pinned[matrix->unwritten.values == matrix->pinned[0]];
    pairs_compare(&matrix->pairs, rows, columns, matrix->tiles, matrix->tiles + count);
    device_copy(matrix->pairs.device, pinned, matrix->tiles, 2 * count * sizeof(float));
    bool ok = write_unwritten(matrix, error);
    device_wait(matrix->pairs.device);
    int64_t size = matrix->plan.block_size;
    matrix->unwritten = (struct matrix_tile){block * size, job.block * size, rows.count, columns.count, pinned};
    return ok;
}

static bool take_job(struct matrix_work *matrix, struct comm_tickets *tickets, struct job *job)
{
    bool found = find_job(&matrix->plan, comm_tickets_take(tickets), job);
    if (found)
        start_reading(matrix, job->block);
    return found;
}

static bool work(struct matrix_work *matrix, struct comm_tickets *tickets, bool show_progress, struct error *error)
{
    struct progress progress = progress_start("rmsd-matrix", show_progress);
    struct job next = {0};
    bool ok = true, more = take_job(matrix, tickets, &next);
    while (ok && more) {
        struct job job = next;
        progress_update(&progress, job.done);
        ok = load(matrix, job, error);
        more = ok && take_job(matrix, tickets, &next);
        for (int block = job.panel; ok && block <= last_of_panel(matrix, job); block++)
            ok = compute_tile(matrix, job, block, error);
    }
    progress_finish(&progress);
    return ok && write_unwritten(matrix, error);
}

static bool fill_file(struct matrix_work *matrix, struct comm *comm, struct trajectory *trajectory, struct error *error)
{
    struct device *device = matrix->pairs.device;
    size_t floats = 2 * (size_t)matrix->plan.block_size * matrix->plan.block_size;
    matrix->reader = block_reader_create(&matrix->pairs, trajectory, matrix->plan.block_size);
    matrix->slots = TS_NEW(struct slot, matrix->plan.panel_blocks + 1);
    matrix->tiles = TS_DEVICE_NEW(device, float, floats);
    for (int i = 0; i < 2; i++)
        matrix->pinned[i] = device_allocate_pinned(device, floats * sizeof(float));
    struct comm_tickets *tickets = comm_tickets_create(comm);
    bool ok = work(matrix, tickets, comm_rank(comm) == ROOT, error);
    comm_tickets_destroy(tickets);
    block_reader_destroy(matrix->reader);
    for (int i = 0; i <= matrix->plan.panel_blocks; i++)
        pairs_free_frames(&matrix->pairs, matrix->slots[i].frames);
    free(matrix->slots);
    device_free(device, matrix->tiles);
    for (int i = 0; i < 2; i++)
        device_free_pinned(device, matrix->pinned[i]);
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
                       double budget, const char *path, struct error *error)
{
    struct matrix_work matrix = {0};
    bool ok =
        pairs_create(&matrix.pairs, setup, error) && make_plan(&matrix.plan, trajectory_frame_count(trajectory),
                                                               matrix.pairs.row_length, comm_size(comm), budget, error);
    ok = comm_agree(comm, ok, error) && write_draft(&matrix, comm, trajectory, path, error);
    pairs_clear(&matrix.pairs);
    if (comm_rank(comm) == ROOT) {
        ok = ok && file_publish(path, NULL, error);
        if (!ok)
            file_discard_draft(path);
    }
    return comm_agree(comm, ok, error);
}
