#include "analysis/selection.h"
#include "base/memory.h"
#include "base/progress.h"
#include "cli/frames.h"
#include "io/safe_file.h"
#include "io/structure/structure.h"
#include "io/trajectory/h5md_writer.h"
#include "io/trajectory/trajectory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct option_form options[] = {
    {"-o", "OUT", "The file to write: .h5md, .dcd or .xtc; for one frame also .pdb or .coor"},
    {"--select", "SEL", "Keep only these atoms, as the first frame selects them"},
    {"--precision", "A", "Round positions to so many Å and compress them (H5MD: exact by default; XTC: 0.01)"},
    {"--positions-only", NULL, "Leave out the velocities and forces that H5MD would keep"},
    FRAME_OPTIONS,
    {0},
};

enum output { OUTPUT_H5MD, OUTPUT_DCD, OUTPUT_XTC, OUTPUT_PDB, OUTPUT_COOR, OUTPUTS };

struct conversion {
    const char *path;
    char *draft;
    enum output output;
    double precision;
    struct frames input;
    struct selection selection; /* Without atoms, all are kept. */
    struct frame frame;
    bool periodic[3];
    struct h5md_frames held;
    struct h5md_writer *h5md;
    struct trajectory_writer *writer;
};

static bool choose_output(const struct invocation *invocation, struct conversion *job, struct error *error)
{
    static const char *const endings[OUTPUTS] = {".h5md", ".dcd", ".xtc", ".pdb", ".coor"};
    job->path = option_text(&invocation->options, "-o");
    if (!job->path)
        return error_set(error, "name the file to write with -o, as in `tessera convert -o out.xtc in.dcd`");
    const char *ending = strrchr(job->path, '.');
    while (job->output < OUTPUTS && (!ending || strcasecmp(ending, endings[job->output]) != 0))
        job->output++;
    if (job->output == OUTPUTS)
        return error_set(error, "cannot write %s; end its name in .h5md, .dcd, .xtc, .pdb or .coor", job->path);
    if (option_text(&invocation->options, "--precision") && job->output != OUTPUT_H5MD && job->output != OUTPUT_XTC)
        return error_set(error, "--precision applies to .h5md and .xtc files, not to %s", job->path);
    return option_real(&invocation->options, "--precision", 1e-6, 10, &job->precision, error);
}

static const struct topology *topology_of(const struct conversion *job)
{
    return job->input.topology.atom_count ? &job->input.topology : NULL;
}

static int kept_atoms(const struct conversion *job)
{
    return job->selection.atoms ? job->selection.count : job->input.start.atom_count;
}

/* The first and the last frame decide what the output holds. */
static bool survey(const struct invocation *invocation, struct conversion *job, struct error *error)
{
    const char *selection = option_text(&invocation->options, "--select");
    if (job->output == OUTPUT_H5MD && !option_text(&invocation->options, "--positions-only"))
        trajectory_read_motion(job->input.trajectory);
    if (!trajectory_read(job->input.trajectory, 0, &job->input.start, error) ||
        !trajectory_read(job->input.trajectory, trajectory_frame_count(job->input.trajectory) - 1, &job->frame, error))
        return false;
    for (int axis = 0; axis < 3; axis++)
        job->periodic[axis] =
            cell_is_periodic_along(&job->input.start.cell, axis) || cell_is_periodic_along(&job->frame.cell, axis);
    job->held = (struct h5md_frames){job->precision, job->input.start.velocities, job->input.start.forces};
    return !selection || selection_require(selection, topology_of(job), &job->input.start, &job->selection, error);
}

static bool begin_h5md(struct conversion *job, struct error *error)
{
    struct h5md_description description = {.topology = topology_of(job),
                                           .atom_count = job->input.start.atom_count,
                                           .selection = job->selection.atoms,
                                           .selection_count = job->selection.count};
    memcpy(description.periodic, job->periodic, sizeof job->periodic);
    job->h5md = h5md_writer_create(job->draft, &description, error);
    return job->h5md && h5md_writer_declare_frames(job->h5md, &job->held, error);
}

/* DCD knows only evenly spaced frames, so it takes the spacing of the first two. */
static bool begin_dcd_or_xtc(struct conversion *job, struct error *error)
{
    if (!trajectory_read(job->input.trajectory, trajectory_frame_count(job->input.trajectory) > 1, &job->frame, error))
        return false;
    int64_t interval = job->frame.step > job->input.start.step ? job->frame.step - job->input.start.step : 1;
    struct trajectory_layout layout = {.format = trajectory_format_of(job->path),
                                       .atom_count = kept_atoms(job),
                                       .atoms = job->selection.atoms,
                                       .cell = job->periodic[0] || job->periodic[1] || job->periodic[2],
                                       .interval = interval,
                                       .timestep =
                                           1000 * fmax(job->frame.time - job->input.start.time, 0) / (double)interval,
                                       .precision = job->precision};
    job->writer = trajectory_writer_create(job->draft, &layout, error);
    return job->writer;
}

static bool check_fit(const struct conversion *job, long long number, struct error *error)
{
    const struct frame *frame = &job->frame;
    for (int axis = 0; axis < 3; axis++)
        if (job->output != OUTPUT_XTC && cell_is_periodic_along(&frame->cell, axis) && !job->periodic[axis])
            return error_set(error, "frame %lld has a cell, but the first and last have none; convert it apart",
                             number);
    return ((!job->held.velocities || frame->velocities) && (!job->held.forces || frame->forces)) ||
           error_set(error, "frame %lld lacks the velocities or forces that the first has; add --positions-only",
                     number);
}

static bool write_frames(struct conversion *job, struct error *error)
{
    bool ok = job->output == OUTPUT_H5MD ? begin_h5md(job, error) : begin_dcd_or_xtc(job, error);
    int64_t count = trajectory_frame_count(job->input.trajectory);
    struct progress progress = progress_start("Converting", true);
    for (int64_t index = 0; ok && index < count; index++) {
        ok = trajectory_read(job->input.trajectory, index, &job->frame, error) &&
             check_fit(job, trajectory_frame_number(job->input.trajectory, index), error) &&
             (job->h5md ? h5md_writer_append_frame(job->h5md, &job->frame, error)
                        : trajectory_writer_append(job->writer, &job->frame, error));
        progress_update(&progress, (double)(index + 1) / (double)count);
    }
    progress_finish(&progress);
    struct error *closing = ok ? error : &(struct error){""};
    return h5md_writer_close(job->h5md, closing) && trajectory_writer_close(job->writer, closing) && ok;
}

static bool write_configuration(struct conversion *job, struct error *error)
{
    long long count = trajectory_frame_count(job->input.trajectory);
    if (count > 1)
        return error_set(error, "%s can hold one frame, not %lld; choose it with --first and --last", job->path, count);
    if (job->output == OUTPUT_PDB && !topology_of(job))
        return error_set(error, "%s needs the atoms' names; give a topology with --top", job->path);
    struct topology names = {.atoms = TS_NEW(struct atom, kept_atoms(job)), .atom_count = kept_atoms(job)};
    struct dvec3 *positions = job->input.start.positions;
    for (int i = 0; i < names.atom_count; i++) {
        int atom = job->selection.atoms ? job->selection.atoms[i] : i;
        positions[i] = positions[atom];
        if (topology_of(job))
            names.atoms[i] = job->input.topology.atoms[atom];
    }
    bool ok = job->output == OUTPUT_PDB
                  ? pdb_write(job->draft, &names, &job->input.start.cell, positions, names.atom_count, 1, error)
                  : namd_write_vectors(job->draft, positions, names.atom_count, error);
    topology_clear(&names);
    return ok;
}

static bool publish(const struct conversion *job, struct error *error)
{
    if (file_exists(job->path)) {
        char *backup = file_back_up(job->path, 1, error);
        if (!backup)
            return false;
        printf("Moved the earlier %s to %s\n", job->path, backup);
        free(backup);
    }
    long long count = trajectory_frame_count(job->input.trajectory);
    return file_publish(job->path, NULL, error) &&
           printf("Wrote %lld frame%s of %d atoms to %s\n", count, count == 1 ? "" : "s", kept_atoms(job), job->path);
}

static int run(const struct invocation *invocation, struct error *error)
{
    if (comm_rank(invocation->comm) != ROOT)
        return EXIT_SUCCESS;
    struct conversion job = {0};
    bool ok = choose_output(invocation, &job, error) && frames_open(&job.input, invocation, error) &&
              survey(invocation, &job, error);
    if (ok) {
        job.draft = file_draft_name(job.path);
        ok = (job.output < OUTPUT_PDB ? write_frames : write_configuration)(&job, error) && publish(&job, error);
        file_discard_draft(job.path);
    }
    frames_close(&job.input);
    frame_clear(&job.frame);
    free(job.selection.atoms);
    free(job.draft);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command convert_command = {
    .name = "convert",
    .usage = "[--top FILE] [--select SEL] [options] -o OUT TRAJ...",
    .summary = "Write trajectories as one file of another format, or with fewer atoms or frames",
    .example = "tessera convert --select protein --stride 10 -o protein.xtc out.h5md",
    .options = options,
    .run = run,
    .host_only = true,
};
