/* The RMSD of each frame from one reference. */
#include "analysis/fit.h"
#include "analysis/kinds.h"
#include "base/memory.h"
#include "io/trajectory/trajectory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct rmsd {
    struct device *device;
    struct group fit, measure; /* `fit` is empty if there is none. */
    struct fit_workspace *workspace;
    double newest;
};

/* Leaves the frame empty if no file is named. */
static bool read_reference(const struct analysis_setup *setup, struct frame *frame, struct error *error)
{
    char *path = (char *)option_text(&setup->options, "reference");
    int number = 0;
    if (!option_integer(&setup->options, "reference-frame", 0, INT_MAX, &number, error))
        return false;
    if (!path)
        return number == setup->start_number ||
               error_set(error, "option reference-frame needs the option reference, to name its file");
    struct trajectory *file = trajectory_open(&path, 1, (struct frame_range){number, number, 1}, error);
    if (!file)
        return false;
    bool ok = trajectory_read(file, 0, frame, error);
    trajectory_close(file);
    if (ok && frame->atom_count != setup->start->atom_count)
        return error_set(error, "the reference %s has %d atoms, but the frames have %d", path, frame->atom_count,
                         setup->start->atom_count);
    return ok;
}

static bool create_groups(struct rmsd *rmsd, const struct analysis_setup *setup, struct error *error)
{
    const char *fit = option_text_or(&setup->options, "fit", "all");
    bool fitted = strcmp(fit, "none") != 0;
    const char *measure = option_text_or(&setup->options, "measure", fitted ? fit : "all");
    struct frame reference = {0};
    double *weights = group_read_weights(setup, error);
    bool ok = weights && read_reference(setup, &reference, error) &&
              (!fitted || group_create(&rmsd->fit, setup, fit, weights, reference.positions, error)) &&
              group_create(&rmsd->measure, setup, measure, weights, reference.positions, error);
    frame_clear(&reference);
    free(weights);
    return ok;
}

static void destroy(void *state)
{
    struct rmsd *rmsd = state;
    group_clear(rmsd->device, &rmsd->fit);
    group_clear(rmsd->device, &rmsd->measure);
    device_free(rmsd->device, rmsd->workspace);
    free(rmsd);
}

static void *create(const struct analysis_setup *setup, struct error *error)
{
    struct rmsd *rmsd = TS_NEW(struct rmsd, 1);
    rmsd->device = setup->device;
    rmsd->workspace = fit_workspace_create(setup->device);
    if (create_groups(rmsd, setup, error))
        return rmsd;
    destroy(rmsd);
    return NULL;
}

static bool sample(void *state, const struct dvec3 *positions, const struct cell *cell, struct error *error)
{
    struct rmsd *rmsd = state;
    if (rmsd->fit.count > 0)
        fit_superpose(rmsd->device, rmsd->workspace, &rmsd->fit, positions);
    fit_measure(rmsd->device, rmsd->workspace, &rmsd->measure, positions);
    return true;
}

static void newest(void *state, struct analysis_results *results)
{
    struct rmsd *rmsd = state;
    device_download(rmsd->device, &rmsd->newest, &rmsd->workspace->rmsd, sizeof rmsd->newest);
    analysis_results_add(results,
                         (struct analysis_series){.name = "value", .unit = "Angstrom", .values = &rmsd->newest});
}

static void save(void *state, void **bytes, size_t *size)
{
    struct rmsd *rmsd = state;
    *size = sizeof(double);
    *bytes = TS_NEW(double, 1);
    device_download(rmsd->device, *bytes, &rmsd->workspace->rmsd, *size);
}

static bool restore(void *state, const void *bytes, size_t size, struct error *error)
{
    struct rmsd *rmsd = state;
    if (!analysis_check_saved_size(size, sizeof(double), error))
        return false;
    device_upload(rmsd->device, &rmsd->workspace->rmsd, bytes, size);
    return true;
}

static const struct option_form options[] = {RMSD_OPTIONS, {0}};

const struct analysis_kind rmsd_kind = {
    .name = "rmsd",
    .options = options,
    .create = create,
    .destroy = destroy,
    .sample = sample,
    .newest = newest,
    .save = save,
    .restore = restore,
};
