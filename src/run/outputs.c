#include "run/outputs.h"

#include "analysis/selection.h"
#include "base/memory.h"
#include "io/safe_file.h"
#include "io/structure/structure.h"
#include "run/analyses.h"
#include "run/bias_log.h"
#include "run/joining.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ATOMS_FOR_PARTS = 2000000 };

static const struct {
    size_t offset;
    const char *ending;
} SERIES[SERIES_KINDS] = {
    [SERIES_DCD] = {offsetof(struct output_settings, dcd), "dcd"},
    [SERIES_VELOCITY_DCD] = {offsetof(struct output_settings, velocity_dcd), "veldcd"},
    [SERIES_FORCE_DCD] = {offsetof(struct output_settings, force_dcd), "forcedcd"},
    [SERIES_XTC] = {offsetof(struct output_settings, xtc), "xtc"},
    [SERIES_H5MD] = {offsetof(struct output_settings, h5md), "h5md"},
    [SERIES_XST] = {offsetof(struct output_settings, xst), "xst"},
    [SERIES_COLVARS] = {offsetof(struct output_settings, colvars), "colvars.traj"},
};

static const struct series_settings *settings_of(const struct run *run, enum series_kind kind)
{
    return (const struct series_settings *)((const char *)&run->outputs + SERIES[kind].offset);
}

static bool spell_out(char path[SETTING_TEXT_SIZE], const char *prefix, const char *ending, struct error *error)
{
    return path[0] || snprintf(path, SETTING_TEXT_SIZE, "%s.%s", prefix, ending) < SETTING_TEXT_SIZE ||
           error_set(error, "outputName is too long; paths may have up to %d characters", SETTING_TEXT_SIZE - 1);
}

bool outputs_configure(struct run *run, const struct output_settings *outputs, struct error *error)
{
    struct output_settings full = *outputs;
    full.colvars.interval = bias_log_has_colvars(run) ? full.colvars_interval : 0;
    if (full.timing_interval < 0)
        full.timing_interval = int_max(100, 10 * int_min(full.energy_interval, INT32_MAX / 10));
    if (full.keep_restarts && !full.restart_prefix[0])
        memcpy(full.restart_prefix, run->first_prefix, sizeof full.restart_prefix);
    bool ok = spell_out(full.restart_prefix, run->first_prefix, "restart", error);
    for (int kind = 0; ok && kind < SERIES_KINDS; kind++) {
        struct series_settings *series = (struct series_settings *)((char *)&full + SERIES[kind].offset);
        ok = spell_out(series->path, run->first_prefix, SERIES[kind].ending, error);
    }
    if (!ok)
        return false;
    if (run->h5md_is_open && strcmp(full.h5md.path, run->outputs.h5md.path) == 0 &&
        (full.h5md_precision != run->outputs.h5md_precision ||
         strcmp(full.h5md_selection, run->outputs.h5md_selection) != 0))
        return error_set(error, "h5mdPrecision and h5mdSelection cannot change within %s; set a new h5mdFile too",
                         full.h5md.path);
    /* The ranks' shares depend on which molecules move; the next run opens them anew. */
    if (!wrapping_equals(wrapping_of(&full), wrapping_of(&run->outputs)) && !joining_close(run, error))
        return false;
    run->outputs = full;
    return true;
}

int outputs_interval(const struct run *run, enum series_kind kind)
{
    return settings_of(run, kind)->interval;
}

static bool is_wanted(const struct run *run, enum series_kind kind)
{
    return outputs_interval(run, kind) > 0 || (kind == SERIES_H5MD && run->analysis_count > 0);
}

static bool select_stored_atoms(struct run *run, struct selection *selection, struct error *error)
{
    const char *text = run->outputs.h5md_selection;
    *selection = (struct selection){0};
    return !text[0] || strcmp(text, "all") == 0 ||
           selection_require(text, run_all_atoms(run), &run->start, selection, error) ||
           error_prefix(error, "h5mdSelection: ");
}

static int wanted_parts(const struct run *run, int stored_count)
{
    if (run->outputs.h5md.interval == 0)
        return 1;
    if (run->outputs.h5md_parts > 0)
        return run->outputs.h5md_parts;
    return stored_count >= ATOMS_FOR_PARTS ? comm_size(run->team.comm) : 1;
}

/* Release its selection with free(). */
static bool describe_h5md(struct run *run, struct h5md_description *description, struct error *error)
{
    struct selection selection;
    if (!select_stored_atoms(run, &selection, error))
        return false;
    *description = (struct h5md_description){
        .topology = &run->system.topology,
        .atom_count = run_atom_count(run),
        .selection = selection.atoms,
        .selection_count = selection.count,
        .deck = run->deck_text,
        .seed = run->physics.seed,
        .part_count = wanted_parts(run, selection.atoms ? selection.count : run_atom_count(run))};
    for (int axis = 0; axis < 3; axis++)
        description->periodic[axis] = cell_is_periodic_along(&run->start.cell, axis);
    return true;
}

static bool open_h5md(struct run *run, struct series_files *files, const char *path, struct error *error)
{
    struct h5md_description description;
    if (!describe_h5md(run, &description, error))
        return false;
    const struct h5md_series thermo = {.section = H5MD_THERMO,
                                       .name = "energies",
                                       .columns = THERMO_COLUMNS,
                                       .rank = 1,
                                       .shape = {THERMO_COLUMN_COUNT}};
    bool ok = series_open(files, SERIES_H5MD, path, (struct series_format){.description = &description}, error) &&
              h5md_writer_declare_series(files->files[SERIES_H5MD].h5md, &thermo, &run->thermo_handle, error);
    free((void *)description.selection);
    run->h5md_has_frames = false;
    run->speed_handle = -1;
    for (int i = 0; i < run->analysis_count; i++)
        run->analyses[i].in_file = false;
    return ok;
}

static char *xst_heading(const struct run *run)
{
    struct extended_system extended = {.cell = run->start.cell,
                                       .has_strain_rate = run->physics.barostat.kind == BAROSTAT_PISTON};
    char *labels = xsc_format_labels(&extended);
    char *heading = memory_format("# tessera extended system trajectory file\n%s", labels);
    free(labels);
    return heading;
}

static bool open_series(struct run *run, struct series_files *files, enum series_kind kind, struct error *error)
{
    const struct series_settings *settings = settings_of(run, kind);
    if (!claims_take(&run->claims, settings->path, error))
        return false;
    if (kind == SERIES_H5MD)
        return open_h5md(run, files, settings->path, error);
    if (kind == SERIES_XST || kind == SERIES_COLVARS) {
        char *heading = kind == SERIES_XST ? xst_heading(run) : bias_log_colvars_heading(run);
        bool ok = series_open(files, kind, settings->path, (struct series_format){.heading = heading}, error);
        free(heading);
        return ok;
    }
    const struct trajectory_layout layout = {
        .format = kind == SERIES_XTC ? TRAJECTORY_XTC : TRAJECTORY_DCD,
        .atom_count = run_atom_count(run),
        .velocities = kind == SERIES_VELOCITY_DCD,
        .forces = kind == SERIES_FORCE_DCD,
        .cell = kind == SERIES_DCD && run->outputs.dcd_cell && cell_periodic_axes(&run->start.cell) == 3,
        .interval = settings->interval,
        .timestep = run->physics.timestep,
    };
    return series_open(files, kind, settings->path, (struct series_format){.layout = &layout}, error);
}

static bool open_parts(struct run *run, const struct h5md_writer *writer, struct error *error)
{
    const struct output_settings *outputs = &run->outputs;
    struct h5md_description description;
    if (!describe_h5md(run, &description, error))
        return false;
    const struct shares_setup setup = {outputs->h5md.path,         &description,
                                       *h5md_writer_parts(writer), h5md_writer_frame_count(writer),
                                       outputs->h5md_precision,    wrapping_of(outputs)};
    bool ok = joining_open(run, &setup, error);
    free((void *)description.selection);
    if (ok)
        printf("Info: The positions of %s are in %d parts, in the folder %s beside it\n", setup.path, setup.parts.count,
               setup.parts.folder);
    return ok;
}

/* Where room for series is short, the user's analyses come first. */
static bool declare_speed(struct run *run, struct h5md_writer *writer, struct error *error)
{
    const struct h5md_series speed = {.section = H5MD_THERMO, .name = "speed", .unit = "ns/day"};
    return run->speed_handle >= 0 || !h5md_writer_has_room(writer, &speed) ||
           h5md_writer_declare_series(writer, &speed, &run->speed_handle, error);
}

static bool complete_h5md(struct run *run, struct h5md_writer *writer, struct error *error)
{
    if (run->outputs.h5md.interval > 0 && !run->h5md_has_frames) {
        if (!h5md_writer_declare_frames(writer, &(struct h5md_frames){.precision = run->outputs.h5md_precision}, error))
            return false;
        run->h5md_has_frames = true;
    }
    bool lacks_parts = run->h5md_has_frames && h5md_writer_parts(writer)->count > 0 && !run->team.shares;
    return (!lacks_parts || open_parts(run, writer, error)) && analyses_declare_series(run, writer, error) &&
           declare_speed(run, writer, error);
}

static bool close_series(struct run *run, struct series_files *files, enum series_kind kind, struct error *error)
{
    return (kind != SERIES_H5MD || (joining_close(run, error) && recorder_flush(run->recorder, error))) &&
           series_close(files, kind, error);
}

bool outputs_flush(struct run *run, struct error *error)
{
    return joining_settle(run, SHARES_WRITTEN, error) && recorder_flush(run->recorder, error);
}

bool outputs_open(struct run *run, struct error *error)
{
    struct series_files *files = recorder_files(run->recorder, error);
    bool ok = files != NULL;
    for (int kind = 0; ok && kind < SERIES_KINDS; kind++) {
        const char *path = series_path(files, kind);
        if (path && (!is_wanted(run, kind) || strcmp(path, settings_of(run, kind)->path) != 0))
            ok = close_series(run, files, kind, error);
    }
    for (int kind = 0; ok && kind < SERIES_KINDS; kind++)
        if (is_wanted(run, kind) && !series_path(files, kind))
            ok = open_series(run, files, kind, error);
    run->h5md_is_open = ok && series_path(files, SERIES_H5MD);
    ok = ok && (!run->h5md_is_open || complete_h5md(run, files->files[SERIES_H5MD].h5md, error));
    return ok || run_end(run, PHASE_FAILED, error);
}

bool outputs_close(struct run *run, struct error *error)
{
    struct series_files *files = recorder_files(run->recorder, error);
    bool ok = files != NULL;
    for (int kind = 0; ok && kind < SERIES_KINDS; kind++)
        ok = close_series(run, files, kind, error);
    run->h5md_is_open = false;
    return ok;
}

bool outputs_examine_folder(const char *path, struct error *error)
{
    char *folder = file_folder(path);
    bool ok = access(folder, W_OK | X_OK) == 0 || file_failure("write", path, error) ||
              error_append(error, "; create the folder or choose another");
    free(folder);
    return ok;
}

/* The set would replace the series. */
static bool examine_apart(const char *series, const char *base, struct error *error)
{
    bool ok = true;
    for (int file = 0; ok && file < SNAPSHOT_FILES; file++) {
        char *path = snapshot_path(base, file, false);
        ok = !(SNAPSHOT_STATE & 1 << file) || strcmp(path, series) != 0 || series_refuse_twins(path, error);
        free(path);
    }
    return ok;
}

static bool examine_series(const struct output_settings *outputs, const char *path, struct error *error)
{
    return outputs_examine_folder(path, error) && examine_apart(path, outputs->prefix, error) &&
           (outputs->restart_interval == 0 || examine_apart(path, outputs->restart_prefix, error));
}

bool outputs_examine(struct run *run, struct error *error)
{
    bool ok = outputs_examine_folder(run->outputs.prefix, error) &&
              (run->outputs.restart_interval == 0 || outputs_examine_folder(run->outputs.restart_prefix, error));
    for (int kind = 0; ok && kind < SERIES_KINDS; kind++)
        ok = !is_wanted(run, kind) || examine_series(&run->outputs, settings_of(run, kind)->path, error);
    if (!ok || !run->options.check_only || !is_wanted(run, SERIES_H5MD))
        return ok;
    struct selection selection;
    ok = select_stored_atoms(run, &selection, error);
    free(selection.atoms);
    return ok;
}
