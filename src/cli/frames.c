#include "cli/frames.h"

#include "base/progress.h"
#include "io/structure/structure.h"
#include "io/trajectory/h5md_contents.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Of coordinate files, pdb and gro name their atoms; the others have no topology to give. */
static struct topology atoms_of_coordinates(const char *path)
{
    struct topology topology = {0};
    struct error ignored;
    if (trajectory_format_of_input(path) == TRAJECTORY_COORDINATES)
        structure_read_atoms(path, &topology, &ignored);
    return topology;
}

static bool read_topology(struct frames *frames, const struct invocation *invocation, struct error *error)
{
    const char *path = option_text(&invocation->options, "--top"), *first = invocation->operands[0];
    if (!path && trajectory_has_topology(frames->trajectory))
        return trajectory_topology(frames->trajectory, &frames->topology, error);
    if (!path) {
        frames->topology = atoms_of_coordinates(first);
        return true;
    }
    if (!structure_read_atoms(path, &frames->topology, error))
        return false;
    if (frames->topology.atom_count != frames->start.atom_count)
        return error_set(error, "%s has %d atoms, but %s has %d", path, frames->topology.atom_count, first,
                         frames->start.atom_count);
    struct topology named = frames->topology.atoms->marks.present ? (struct topology){0} : atoms_of_coordinates(first);
    if (named.atom_count == frames->topology.atom_count)
        pdb_copy_marks(&named, &frames->topology);
    topology_clear(&named);
    return true;
}

bool frames_open(struct frames *frames, const struct invocation *invocation, struct error *error)
{
    *frames = (struct frames){0};
    struct frame_range range = ALL_FRAMES;
    if (invocation->operand_count == 0)
        return error_set(error, "no trajectory or coordinate file was given; see --help");
    if (!option_frame_range(&invocation->options, &range, error))
        return false;
    frames->start_number = range.first;
    frames->trajectory = trajectory_open(invocation->operands, invocation->operand_count, range, error);
    return frames->trajectory && trajectory_read(frames->trajectory, 0, &frames->start, error) &&
           read_topology(frames, invocation, error);
}

void frames_close(struct frames *frames)
{
    if (frames->trajectory)
        trajectory_close(frames->trajectory);
    topology_clear(&frames->topology);
    frame_clear(&frames->start);
}

static bool holds_h5md(const char *path)
{
    struct h5md_contents contents;
    bool found = h5md_contents_open(&contents, path, &(struct error){""});
    h5md_contents_close(&contents);
    return found;
}

/* In `-o *.h5`, the first trajectory lands in the place of the output. */
static bool may_replace(const struct invocation *invocation, const char *path, struct error *error)
{
    struct stat output, input;
    if (stat(path, &output) != 0)
        return true;
    for (int i = 0; i < invocation->operand_count; i++)
        if (stat(invocation->operands[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return error_set(error, "-o %s would replace an input; choose another name", path);
    return trajectory_format_of(path) != TRAJECTORY_H5MD || !holds_h5md(path) ||
           error_set(error, "-o %s would replace a trajectory; choose another name", path);
}

const char *frames_output_path(const struct invocation *invocation, struct error *error)
{
    const char *path = option_text(&invocation->options, "-o");
    if (!path)
        error_set(error, "name the file to write with -o");
    return path && may_replace(invocation, path, error) ? path : NULL;
}

struct analysis_setup frames_setup(const struct frames *frames, const struct invocation *invocation)
{
    return (struct analysis_setup){.device = invocation->device,
                                   .topology = frames->topology.atom_count > 0 ? &frames->topology : NULL,
                                   .start = &frames->start,
                                   .options = invocation->options,
                                   .start_number = frames->start_number};
}

bool frames_sample(struct frames *frames, const struct invocation *invocation, struct analysis *analysis,
                   double *values, struct error *error)
{
    struct device *device = invocation->device;
    struct comm *comm = invocation->comm;
    int64_t count = trajectory_frame_count(frames->trajectory);
    struct dvec3 *uploaded = device->is_gpu ? TS_DEVICE_NEW(device, struct dvec3, frames->start.atom_count) : NULL;
    struct progress progress = progress_start("frames", comm_rank(comm) == ROOT);
    struct frame frame = {0};
    bool ok = true;
    for (int64_t index = comm_rank(comm); ok && index < count; index += comm_size(comm)) {
        ok = trajectory_read(frames->trajectory, index, &frame, error);
        if (ok && uploaded)
            device_upload(device, uploaded, frame.positions, frame.atom_count * sizeof *uploaded);
        if (ok && !analysis_sample(analysis, uploaded ? uploaded : frame.positions, &frame.cell, error))
            ok = error_prefix(error, "frame %lld: ", (long long)trajectory_frame_number(frames->trajectory, index));
        if (ok && values)
            values[index] = analysis_value(analysis).values[0];
        progress_update(&progress, (double)(index + 1) / (double)count);
    }
    device_wait(device);
    progress_finish(&progress);
    frame_clear(&frame);
    device_free(device, uploaded);
    if (values)
        comm_sum_double(comm, values, (int)count);
    return comm_agree(comm, ok, error);
}

static bool add_up_ranks(struct comm *comm, struct analysis *analysis, struct error *error)
{
    if (comm_size(comm) == 1)
        return true;
    void *bytes = NULL;
    size_t size = 0;
    analysis_save(analysis, &bytes, &size);
    comm_sum_double(comm, bytes, (int)(size / sizeof(double)));
    bool ok = analysis_restore(analysis, bytes, size, error);
    free(bytes);
    return ok;
}

struct analysis *frames_average(const struct invocation *invocation, const struct analysis_kind *kind,
                                struct error *error)
{
    struct frames frames;
    struct analysis *analysis = NULL;
    if (frames_open(&frames, invocation, error)) {
        struct analysis_setup setup = frames_setup(&frames, invocation);
        analysis = analysis_create_kind(kind, &setup, error);
    }
    bool ok = comm_agree(invocation->comm, analysis != NULL, error) &&
              frames_sample(&frames, invocation, analysis, NULL, error) &&
              add_up_ranks(invocation->comm, analysis, error);
    frames_close(&frames);
    if (ok)
        return analysis;
    analysis_destroy(analysis);
    return NULL;
}
