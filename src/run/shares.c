#include "run/shares.h"

#include "base/memory.h"
#include "base/queue.h"
#include "io/safe_file.h"
#include "run/share_plan.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FRAMES_IN_FLIGHT = 2 };

/* What every rank gets of the setup. */
struct terms {
    char folder[PATH_MAX];
    struct h5md_parts parts;
    int64_t frames;
    double precision;
    struct wrapping wrapping;
    bool periodic[3];
};

struct shares {
    struct comm *comm;
    struct terms terms;
    struct share_plan plan;
    struct h5md_writer *writers[H5MD_MOST_PARTS];
    struct queue *queue;
    int64_t queued, on_disk; /* Frames since the opening, as is the next. */
    _Atomic int64_t written;
};

static bool make_terms(const struct shares_setup *setup, struct terms *terms, struct error *error)
{
    *terms = (struct terms){
        .parts = setup->parts, .frames = setup->frames, .precision = setup->precision, .wrapping = setup->wrapping};
    memcpy(terms->periodic, setup->description->periodic, sizeof terms->periodic);
    char *folder = h5md_parts_folder(&setup->parts, setup->path);
    snprintf(terms->folder, sizeof terms->folder, "%s", folder);
    bool ok = mkdir(folder, 0777) == 0 || errno == EEXIST || file_failure("create", folder, error);
    free(folder);
    return ok;
}

static bool open_part(struct shares *shares, int part, struct error *error)
{
    const struct terms *terms = &shares->terms;
    struct h5md_description description = {.atom_count = h5md_part_size(&terms->parts, part)};
    memcpy(description.periodic, terms->periodic, sizeof description.periodic);
    char *path = h5md_part_path(terms->folder, part);
    struct h5md_writer *writer =
        terms->frames > 0 ? h5md_writer_resume(path, &description, &(struct h5md_mark){.frames = terms->frames}, error)
                          : h5md_writer_create(path, &description, error);
    free(path);
    shares->writers[part] = writer;
    return writer && h5md_writer_declare_frames(writer, &(struct h5md_frames){.precision = terms->precision}, error);
}

struct shares *shares_open(struct comm *comm, const struct shares_setup *setup, struct error *error)
{
    struct terms terms = {0};
    if (!comm_agree(comm, comm_rank(comm) != ROOT || make_terms(setup, &terms, error), error))
        return NULL;
    comm_broadcast(comm, &terms, sizeof terms);
    struct shares *shares = TS_NEW(struct shares, 1);
    shares->comm = comm;
    shares->terms = terms;
    shares->plan = share_plan_make(comm, setup, terms.parts.count, access(terms.folder, W_OK | X_OK) == 0);
    shares->queue = queue_create(shares);
    bool ok = true;
    for (int part = shares->plan.first_part; ok && part < shares->plan.end_part; part++)
        ok = open_part(shares, part, error);
    if (comm_agree(comm, ok, error))
        return shares;
    struct error after_the_first;
    shares_close(shares, &after_the_first);
    return NULL;
}

struct piece {
    struct frame frame; /* Without arrays. */
    struct atom_position *atoms;
};

static void release_piece(void *data)
{
    free(((struct piece *)data)->atoms);
    free(data);
}

static bool write_piece(void *context, void *data, struct error *error)
{
    struct shares *shares = context;
    const struct share_plan *plan = &shares->plan;
    struct piece *piece = data;
    struct frame frame = piece->frame;
    struct dvec3 *positions = frame.positions = TS_NEW(struct dvec3, plan->atom_count);
    for (int i = 0; i < plan->atom_count; i++)
        positions[share_plan_find(plan, piece->atoms[i].global)] = piece->atoms[i].position;
    const struct wrapping wrapping = shares->terms.wrapping;
    if (wrapping.all || wrapping.water)
        wrap_molecules(plan->leaders, plan->atom_count, wrapping.nearest, &frame.cell, positions);
    for (int i = 0, kept = 0; i < plan->atom_count; i++)
        if (plan->stored[i])
            positions[kept++] = positions[i];
    bool ok = true;
    for (int part = plan->first_part; ok && part < plan->end_part; part++) {
        frame.atom_count = h5md_part_size(&shares->terms.parts, part);
        ok = h5md_writer_append_frame(shares->writers[part], &frame, error);
        frame.positions += frame.atom_count;
    }
    free(positions);
    shares->written += ok;
    return ok;
}

void shares_append(struct shares *shares, struct engine *engine)
{
    struct error reported_later;
    if (shares->queued >= FRAMES_IN_FLIGHT)
        queue_wait(shares->queue, shares->queued + 1 - FRAMES_IN_FLIGHT, &reported_later);
    struct piece *piece = TS_NEW(struct piece, 1);
    int count = 0;
    engine_read_frame(engine, 0, &piece->frame, NULL);
    piece->atoms = engine_send_positions(engine, &shares->plan.audience, &count);
    TS_REQUIRE(count == shares->plan.atom_count);
    shares->queued = queue_submit(shares->queue, (struct job){write_piece, release_piece, piece, 0});
}

static bool force_to_disk(struct shares *shares, struct error *error)
{
    const struct share_plan *plan = &shares->plan;
    if (shares->on_disk == shares->queued || plan->first_part == plan->end_part)
        return true;
    struct h5md_mark as_the_main_file;
    for (int part = plan->first_part; part < plan->end_part; part++)
        if (!h5md_writer_mark(shares->writers[part], &as_the_main_file, error))
            return false;
    if (shares->on_disk == 0 && !file_force_to_disk(shares->terms.folder, error))
        return false;
    shares->on_disk = shares->queued;
    return true;
}

bool shares_settle(struct shares *shares, enum shares_goal goal, int *unwritten, struct error *error)
{
    bool ok = queue_wait(shares->queue, goal == SHARES_AS_THEY_ARE ? NO_JOBS : ALL_JOBS, error) &&
              (goal != SHARES_ON_DISK || force_to_disk(shares, error));
    int32_t most = (int32_t)(shares->queued - shares->written);
    comm_max_int32(shares->comm, &most, 1);
    *unwritten = most;
    return comm_agree(shares->comm, ok, error);
}

bool shares_close(struct shares *shares, struct error *error)
{
    if (!shares)
        return true;
    struct comm *comm = shares->comm;
    queue_destroy(shares->queue);
    bool ok = true;
    for (int part = shares->plan.first_part; part < shares->plan.end_part; part++)
        ok = h5md_writer_close(shares->writers[part], error) && ok;
    share_plan_clear(&shares->plan);
    free(shares);
    return comm_agree(comm, ok, error);
}
