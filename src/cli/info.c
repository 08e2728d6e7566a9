#include "base/memory.h"
#include "cli/command.h"
#include "io/safe_file.h"
#include "io/structure/structure.h"
#include "io/trajectory/h5md_contents.h"
#include "io/trajectory/trajectory.h"
#include "io/wavefunction/read.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const struct option_form options[] = {
    {"--deck", NULL, "Print only the deck that an H5MD file was run from, with the files that it sourced"},
    {0},
};

static TS_PRINTF(2, 3) void print_fact(const char *name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    printf("%-15s ", name);
    vprintf(format, values);
    putchar('\n');
    va_end(values);
}

static void print_topology(const struct topology *topology)
{
    double mass = 0, charge = 0;
    for (int i = 0; i < topology->atom_count; i++) {
        mass += topology->atoms[i].mass;
        charge += topology->atoms[i].charge;
    }
    int *molecules = TS_NEW(int, topology->atom_count);
    print_fact("Residues", "%d", topology->atom_count ? topology->atoms[topology->atom_count - 1].residue + 1 : 0);
    print_fact("Bonds", "%d", topology->bond_count);
    if (topology->bond_count > 0)
        print_fact("Molecules", "%d", topology_molecules(topology, molecules));
    print_fact("Mass", "%.8g amu", mass);
    print_fact("Charge", "%.4f e", round(charge * 1e4) / 1e4 + 0.0); /* The sum turns -0 into 0. */
    free(molecules);
}

static void print_frame(const struct frame *frame)
{
    double lengths[3], angles[3];
    cell_parameters(&frame->cell, lengths, angles);
    print_fact("Holds", "positions%s%s", frame->velocities ? ", velocities" : "", frame->forces ? ", forces" : "");
    if (cell_periodic_axes(&frame->cell) == 0)
        print_fact("Cell", "none");
    else
        print_fact("Cell", "%.6g %.6g %.6g Å, %.6g %.6g %.6g degrees", lengths[0], lengths[1], lengths[2], angles[0],
                   angles[1], angles[2]);
}

static bool describe_frames(char *path, struct error *error)
{
    struct trajectory *trajectory = trajectory_open(&path, 1, ALL_FRAMES, error);
    if (!trajectory)
        return false;
    struct frame first = {0}, last = {0};
    int64_t count = trajectory_frame_count(trajectory);
    trajectory_read_motion(trajectory);
    bool ok = trajectory_read(trajectory, 0, &first, error) && trajectory_read(trajectory, count - 1, &last, error);
    if (ok) {
        print_fact("Atoms", "%d", last.atom_count);
        print_fact("Frames", "%lld", (long long)count);
        print_fact("Steps", "%lld to %lld", (long long)first.step, (long long)last.step);
        print_fact("Time", "%.7g to %.7g ps", first.time, last.time);
        print_frame(&last);
    }
    frame_clear(&first);
    frame_clear(&last);
    trajectory_close(trajectory);
    return ok;
}

static void print_series(const struct stored_series *series)
{
    printf("%-15s %s: %lld", "Series", series->path, (long long)series->rows);
    for (int axis = 0; axis < series->rank; axis++)
        printf(" x %lld", (long long)series->shape[axis]);
    const char *notes[] = {series->unit, series->kind, series->columns};
    for (int i = 0; i < TS_COUNT(notes); i++)
        if (notes[i] && *notes[i])
            printf(", %s", notes[i]);
    putchar('\n');
}

static bool describe_contents(char *path, const struct h5md_contents *contents, struct error *error)
{
    if (contents->creator)
        print_fact("Written by", "%s %s", contents->creator,
                   contents->creator_version ? contents->creator_version : "");
    if (contents->version)
        print_fact("Format version", "%d", contents->version);
    if (contents->has_seed)
        print_fact("Seed", "%llu", (unsigned long long)contents->seed);
    if (contents->has_frames && !describe_frames(path, error))
        return false;
    if (!contents->has_frames && contents->atom_count)
        print_fact("Atoms", "%d", contents->atom_count);
    if (!contents->has_frames)
        print_fact("Frames", "0");
    struct topology topology = {0};
    if (contents->has_topology && !h5md_contents_topology(contents, &topology, error))
        return false;
    if (contents->has_topology)
        print_topology(&topology);
    topology_clear(&topology);
    for (int i = 0; i < contents->series_count; i++)
        print_series(&contents->series[i]);
    return true;
}

static bool describe_h5md(char *path, bool deck_only, struct error *error)
{
    struct h5md_contents contents;
    bool ok = h5md_contents_open(&contents, path, error);
    if (ok && !deck_only)
        ok = describe_contents(path, &contents, error);
    else if (ok && contents.deck)
        fputs(contents.deck, stdout);
    else if (ok)
        ok = error_set(error, "%s holds no deck; only files from `tessera run` do", path);
    h5md_contents_close(&contents);
    return ok;
}

static bool describe_wavefunction(const char *path, struct error *error)
{
    struct wavefunction wavefunction;
    if (!wavefunction_read(path, &wavefunction, error))
        return false;
    print_fact("Format", "wavefunction, %s convention", wavefunction.convention.name);
    print_fact("Atoms", "%d", wavefunction.atom_count);
    print_fact("Basis", "%d functions in %d shells", wavefunction.function_count, wavefunction.shell_count);
    print_fact("Orbitals", "%d alpha, %d beta", wavefunction.spins[SPIN_ALPHA].count,
               wavefunction.spins[SPIN_BETA].count);
    wavefunction_clear(&wavefunction);
    return true;
}

/* A file may be a topology, a configuration or both, whatever its ending. */
static bool describe_other(const char *path, struct error *error)
{
    struct error causes[3];
    struct topology topology;
    struct frame_list list;
    bool has_atoms = structure_read_atoms(path, &topology, &causes[0]);
    bool has_frame = structure_read_frames(path, &list, &causes[1]);
    if (!has_atoms && !has_frame)
        return describe_wavefunction(path, &causes[2]) ||
               error_set(error,
                         "cannot make out %s\n  as a topology: %s\n  as coordinates: %s\n  as a wavefunction: %s", path,
                         causes[0].message, causes[1].message, causes[2].message);
    print_fact("Format", "%s", !has_frame ? "topology" : has_atoms ? "named coordinates" : "coordinates");
    print_fact("Atoms", "%d", has_atoms ? topology.atom_count : list.frames[0].atom_count);
    if (has_atoms)
        print_topology(&topology);
    if (list.count + list.broken > 1)
        print_fact("Frames", "%d%s", list.count, list.broken ? ", and more that cannot be read" : "");
    if (has_frame)
        print_frame(&list.frames[0]);
    topology_clear(&topology);
    frame_list_clear(&list);
    return true;
}

static bool describe(const struct invocation *invocation, struct error *error)
{
    if (invocation->operand_count != 1)
        return error_set(error, "give one file, as in `tessera info out.h5md`");
    char *path = invocation->operands[0];
    enum trajectory_format format = trajectory_format_of_input(path);
    if (!file_exists(path))
        return file_failure("open", path, error);
    if (option_text(&invocation->options, "--deck"))
        return describe_h5md(path, true, error);
    if (format == TRAJECTORY_COORDINATES)
        return describe_other(path, error);
    print_fact("Format", "%s", trajectory_format_name(format));
    return format == TRAJECTORY_H5MD ? describe_h5md(path, false, error) : describe_frames(path, error);
}

static int run(const struct invocation *invocation, struct error *error)
{
    return comm_rank(invocation->comm) != ROOT || describe(invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command info_command = {
    .name = "info",
    .usage = "FILE [--deck]",
    .summary = "Say what a trajectory, topology, coordinate or wavefunction file holds",
    .example = "tessera info out.h5md",
    .options = options,
    .run = run,
    .host_only = true,
};
