/* The radial distribution function of one selection around another. */
#include "analysis/group.h"
#include "analysis/kinds.h"
#include "analysis/rdf/histogram.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* A tally is the number of frames, their sum of 1 / volume, and the pairs in each bin. */
enum { TALLY_FRAMES, TALLY_INVERSE_VOLUME, TALLY_COUNTS };

struct rdf {
    struct device *device;
    struct group a, b;
    struct bins bins_a, bins_b;
    bool same;
    double pairs; /* Ordered, of different atoms. */
    double low, high;
    int bin_count;
    double extent[3]; /* Of the atoms, along directions that are not periodic. */
    int64_t *counts;
    double *tallies; /* Of all samples, and then of the newest. */
    double *radii, *g, *mean_g, *coordination;
};

static int tally_length(const struct rdf *rdf)
{
    return TALLY_COUNTS + rdf->bin_count;
}

static double bin_edge(const struct rdf *rdf, double bin)
{
    return rdf->low + (rdf->high - rdf->low) * bin / rdf->bin_count;
}

static bool read_range(struct rdf *rdf, const struct options *options, struct error *error)
{
    rdf->high = 10;
    rdf->bin_count = 100;
    if (!option_real(options, "min", 0, 1e6, &rdf->low, error) ||
        !option_real(options, "max", 1e-6, 1e6, &rdf->high, error) ||
        !option_integer(options, "bins", 1, MOST_HISTOGRAM_BINS, &rdf->bin_count, error))
        return false;
    return rdf->low < rdf->high || error_set(error, "option min, %g, must be below max, %g", rdf->low, rdf->high);
}

/* Marks the atoms of a group, and returns how many were marked already. */
static int mark(struct device *device, const struct group *group, bool *marked)
{
    int *atoms = group_download_atoms(device, group), shared = 0;
    for (int i = 0; i < group->count; i++) {
        shared += marked[atoms[i]];
        marked[atoms[i]] = true;
    }
    free(atoms);
    return shared;
}

static void measure_extent(struct rdf *rdf, const struct frame *start, const bool *marked)
{
    struct cell full = cell_completed(&start->cell, 1);
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int atom = 0; atom < start->atom_count; atom++)
            if (marked[atom]) {
                low = fmin(low, dvec3_dot(full.edge[axis], start->positions[atom]));
                high = fmax(high, dvec3_dot(full.edge[axis], start->positions[atom]));
            }
        rdf->extent[axis] = cell_is_periodic_along(&start->cell, axis) ? 0 : fmax(high - low, 1);
    }
}

static bool choose_atoms(struct rdf *rdf, const struct analysis_setup *setup, struct error *error)
{
    const char *a = option_text(&setup->options, "a");
    if (!a)
        return error_set(error, "rdf needs the option a, a selection of the atoms at the centre");
    if (!group_create(&rdf->a, setup, a, NULL, NULL, error) ||
        !group_create(&rdf->b, setup, option_text_or(&setup->options, "b", a), NULL, NULL, error))
        return false;
    bool *marked = TS_NEW(bool, setup->start->atom_count);
    mark(rdf->device, &rdf->a, marked);
    int shared = mark(rdf->device, &rdf->b, marked);
    measure_extent(rdf, setup->start, marked);
    free(marked);
    rdf->same = shared == rdf->a.count && shared == rdf->b.count;
    rdf->pairs = (double)rdf->a.count * rdf->b.count - shared;
    return rdf->pairs > 0 || error_set(error, "both selections are the same single atom, so there is no pair");
}

static void destroy(void *state)
{
    struct rdf *rdf = state;
    group_clear(rdf->device, &rdf->a);
    group_clear(rdf->device, &rdf->b);
    bins_clear(rdf->device, &rdf->bins_a);
    bins_clear(rdf->device, &rdf->bins_b);
    device_free(rdf->device, rdf->counts);
    free(rdf->tallies);
    free(rdf->radii);
    free(rdf->g);
    free(rdf->mean_g);
    free(rdf->coordination);
    free(rdf);
}

static void *create(const struct analysis_setup *setup, struct error *error)
{
    struct rdf *rdf = TS_NEW(struct rdf, 1);
    rdf->device = setup->device;
    if (!read_range(rdf, &setup->options, error) || !choose_atoms(rdf, setup, error)) {
        destroy(rdf);
        return NULL;
    }
    rdf->counts = TS_DEVICE_NEW(rdf->device, int64_t, rdf->bin_count);
    rdf->tallies = TS_NEW(double, 2 * tally_length(rdf));
    rdf->radii = TS_NEW(double, rdf->bin_count);
    rdf->g = TS_NEW(double, rdf->bin_count);
    rdf->mean_g = TS_NEW(double, rdf->bin_count);
    rdf->coordination = TS_NEW(double, rdf->bin_count);
    for (int bin = 0; bin < rdf->bin_count; bin++)
        rdf->radii[bin] = bin_edge(rdf, bin + 0.5);
    return rdf;
}

static bool find_volume(const struct rdf *rdf, const struct cell *cell, double *volume, struct error *error)
{
    struct cell full = cell_completed(cell, 1);
    *volume = cell_volume(&full);
    for (int axis = 0; axis < 3; axis++) {
        if (cell_is_periodic_along(cell, axis) != (rdf->extent[axis] == 0))
            return error_set(error, "some frames have a periodic cell and others have none");
        *volume *= fmax(rdf->extent[axis], 1);
    }
    return true;
}

static void tally_newest(struct rdf *rdf, double volume)
{
    double *total = rdf->tallies, *latest = total + tally_length(rdf);
    int64_t *counts = TS_NEW(int64_t, rdf->bin_count);
    device_download(rdf->device, counts, rdf->counts, rdf->bin_count * sizeof *counts);
    latest[TALLY_FRAMES] = 1;
    latest[TALLY_INVERSE_VOLUME] = 1 / volume;
    for (int bin = 0; bin < rdf->bin_count; bin++)
        latest[TALLY_COUNTS + bin] = (double)counts[bin];
    for (int i = 0; i < tally_length(rdf); i++)
        total[i] += latest[i];
    free(counts);
}

static bool sample(void *state, const struct dvec3 *positions, const struct cell *cell, struct error *error)
{
    struct rdf *rdf = state;
    struct device *device = rdf->device;
    double volume = 0;
    if (!find_volume(rdf, cell, &volume, error) ||
        !bins_fill(device, &rdf->bins_b, positions, rdf->b.atoms, rdf->b.count, cell, rdf->high, error) ||
        !(rdf->same || bins_fill(device, &rdf->bins_a, positions, rdf->a.atoms, rdf->a.count, cell, rdf->high, error)))
        return false;
    struct histogram_args args = {.centres = rdf->same ? rdf->bins_b.atoms : rdf->bins_a.atoms,
                                  .around = rdf->bins_b,
                                  .low = (float)rdf->low,
                                  .high = (float)rdf->high,
                                  .bins_per_length = (float)(rdf->bin_count / (rdf->high - rdf->low)),
                                  .bin_count = rdf->bin_count,
                                  .counts = rdf->counts};
    device_zero(device, rdf->counts, rdf->bin_count * sizeof *rdf->counts);
    TS_LAUNCH(device, histogram, rdf->a.count, &args);
    tally_newest(rdf, volume);
    return true;
}

static void normalise(const struct rdf *rdf, const double *tally, double *g)
{
    for (int bin = 0; bin < rdf->bin_count; bin++) {
        double shell = 4 * PI / 3 * (pow(bin_edge(rdf, bin + 1), 3) - pow(bin_edge(rdf, bin), 3));
        double ideal = rdf->pairs * shell * tally[TALLY_INVERSE_VOLUME];
        g[bin] = ideal > 0 ? tally[TALLY_COUNTS + bin] / ideal : 0;
    }
}

static void add_series(const struct rdf *rdf, struct analysis_results *results, const char *name, const char *unit,
                       const double *values)
{
    analysis_results_add(results, (struct analysis_series){name, unit, 1, {rdf->bin_count}, values, false});
}

static void newest(void *state, struct analysis_results *results)
{
    struct rdf *rdf = state;
    normalise(rdf, rdf->tallies + tally_length(rdf), rdf->g);
    add_series(rdf, results, "value", NULL, rdf->g);
}

static void summary(void *state, struct analysis_results *results)
{
    struct rdf *rdf = state;
    const double *counts = rdf->tallies + TALLY_COUNTS;
    double within = 0, centres = rdf->a.count * fmax(rdf->tallies[TALLY_FRAMES], 1);
    normalise(rdf, rdf->tallies, rdf->mean_g);
    for (int bin = 0; bin < rdf->bin_count; bin++) {
        within += counts[bin];
        rdf->coordination[bin] = within / centres;
    }
    add_series(rdf, results, "mean", NULL, rdf->mean_g);
    add_series(rdf, results, "coordination", NULL, rdf->coordination);
    add_series(rdf, results, "pairs", NULL, counts);
}

static void constants(void *state, struct analysis_results *results)
{
    struct rdf *rdf = state;
    add_series(rdf, results, "r", "Angstrom", rdf->radii);
}

static void save(void *state, void **bytes, size_t *size)
{
    struct rdf *rdf = state;
    *size = 2 * sizeof(double) * tally_length(rdf);
    *bytes = memory_duplicate(rdf->tallies, *size, 1);
}

static bool restore(void *state, const void *bytes, size_t size, struct error *error)
{
    struct rdf *rdf = state;
    if (!analysis_check_saved_size(size, 2 * sizeof(double) * tally_length(rdf), error))
        return false;
    memcpy(rdf->tallies, bytes, size);
    return true;
}

static const struct option_form options[] = {RDF_OPTIONS, {0}};

const struct analysis_kind rdf_kind = {"rdf",  options, create,    destroy, sample,
                                       newest, summary, constants, save,    restore};
