/* `analyze orbital`: an orbital of a selection during a run. */
#include "analysis/kinds.h"
#include "analysis/orbital/evaluate.h"
#include "analysis/orbital/tracker.h"
#include "base/atomic_units.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_GRID_EDGE = 400, SAVED_BLOCKS = 5 };

static const struct option_form options[] = {
    {"--select", "SEL", "the atoms whose wavefunction it is (default all)"},
    {"--orbital", "WHICH", "a number from 1, homo, lumo, homo-2, lumo+1, ... (default homo)"},
    {"--follow", "overlap|energy", "stay with the most similar orbital (default), or with its place in energy"},
    {"--charge", "Q", "of the capped selection (default: the force field's, rounded)"},
    {"--unpaired", "N", "unpaired electrons (default 0)"},
    {"--cutoff", "R", "only residues within R Å act as point charges (default: all; 0: none)"},
    {"--iterations", "N", "after which a wavefunction counts as not converged (default 250)"},
    {"--wavefunction", "FILE", "carry an orbital of this file along instead of computing one"},
    {"--spin", "alpha|beta", "of that file's orbital (default alpha)"},
    {"--spacing", "H", "between grid points, in Å (default 0.3)"},
    {"--padding", "D", "how far the grid reaches beyond the atoms, in Å (default 3)"},
    {"--no-grid", NULL, "store no grid"},
    {NULL, NULL, NULL},
};

struct orbital_state {
    struct device *device;
    struct tracker tracker; /* The worker's while it runs, as is the frame. */
    struct frame frame;
    pthread_t worker;
    bool working, warned;
    struct grid grid;
    double *amplitudes; /* NULL if no grid is stored. */
    bool grid_is_stale;
};

static void *work(void *context)
{
    struct orbital_state *state = context;
    tracker_advance(&state->tracker, state->frame.positions, &state->frame.cell);
    return NULL;
}

static void wait_for_worker(struct orbital_state *state)
{
    if (!state->working)
        return;
    pthread_join(state->worker, NULL);
    state->working = false;
    if (state->tracker.record.converged == 0 && !state->warned) {
        fprintf(stderr,
                "Warning: analyze orbital found no wavefunction; such frames are stored with converged = 0. %s\n",
                state->tracker.failure.message);
        state->warned = true;
    }
}

static void destroy(void *context)
{
    struct orbital_state *state = context;
    wait_for_worker(state);
    tracker_clear(&state->tracker);
    frame_clear(&state->frame);
    free(state->grid.values);
    free(state->amplitudes);
    free(state);
}

/* How far the atoms, with those that only a given wavefunction has, lie from the selection's centre at the start. */
static double radius_of(struct tracker *tracker, const struct frame *start)
{
    region_embed(&tracker->region, start->positions, &start->cell, 0, &tracker->embedding);
    const struct dvec3 *positions = tracker->gfn2 ? tracker->embedding.positions : tracker->wavefunction.positions;
    struct dvec3 centre = mean_position(positions, tracker->region.atom_count);
    double radius = 0;
    for (int i = 0; i < tracker->wavefunction.atom_count; i++)
        radius = fmax(radius, dvec3_length(dvec3_sub(positions[i], centre)));
    return tracker->gfn2 ? radius : radius * ANGSTROMS_PER_BOHR;
}

/* A cube, since the selection may turn and the shape is fixed. */
static bool create_grid(struct orbital_state *state, const struct analysis_setup *setup, struct error *error)
{
    double spacing = 0.3, padding = 3;
    if (!option_real(&setup->options, "-spacing", 0.01, 100, &spacing, error) ||
        !option_real(&setup->options, "-padding", 0, 100, &padding, error))
        return false;
    if (option_text(&setup->options, "-no-grid"))
        return true;
    double reach = radius_of(&state->tracker, setup->start) + padding;
    if (!(2 * reach / spacing < MAX_GRID_EDGE))
        return error_set(error, "the grid would be %.0f points wide, more than %d; widen -spacing, or give -no-grid",
                         2 * reach / spacing, MAX_GRID_EDGE);
    if (!grid_around(&state->grid, &(struct dvec3){0, 0, 0}, 1, reach, spacing, error))
        return false;
    state->grid.values = TS_NEW(float, grid_count(&state->grid));
    state->amplitudes = TS_NEW(double, grid_count(&state->grid));
    return true;
}

static void *create(const struct analysis_setup *setup, struct error *error)
{
    struct orbital_state *state = TS_NEW(struct orbital_state, 1);
    state->device = setup->device;
    state->frame.atom_count = setup->start->atom_count;
    state->frame.positions = TS_NEW(struct dvec3, state->frame.atom_count);
    if (tracker_create(&state->tracker, setup, error) && create_grid(state, setup, error))
        return state;
    destroy(state);
    return NULL;
}

static bool sample(void *context, const struct dvec3 *positions, const struct cell *cell, struct error *error)
{
    struct orbital_state *state = context;
    wait_for_worker(state);
    device_download(state->device, state->frame.positions, positions, state->frame.atom_count * sizeof *positions);
    state->frame.cell = *cell;
    state->grid_is_stale = true;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, GFN2_STACK_BYTES);
    int status = pthread_create(&state->worker, &attributes, work, state);
    pthread_attr_destroy(&attributes);
    state->working = status == 0;
    return state->working || error_set(error, "cannot start the thread that computes orbitals: %s", strerror(status));
}

static void update_grid(struct orbital_state *state)
{
    struct grid *grid = &state->grid;
    const struct orbital_record *record = &state->tracker.record;
    double half = (grid->size[0] - 1) * grid->step[0].x / 2;
    grid->origin = dvec3_sub(record->centre, dvec3_make(half, half, half));
    if (record->converged != 0)
        field_on_grid(state->device, NULL, &state->tracker.field, grid);
    for (size_t i = 0; i < grid_count(grid); i++)
        state->amplitudes[i] = record->converged != 0 ? grid->values[i] : NAN;
    state->grid_is_stale = false;
}

static void add_number(struct analysis_results *results, const char *name, const char *unit, const double *value)
{
    analysis_results_add(results, (struct analysis_series){.name = name, .unit = unit, .values = value});
}

static void add_list(struct analysis_results *results, const char *name, const char *unit, int count,
                     const void *values)
{
    analysis_results_add(
        results, (struct analysis_series){.name = name, .unit = unit, .rank = 1, .shape = {count}, .values = values});
}

static void newest(void *context, struct analysis_results *results)
{
    struct orbital_state *state = context;
    wait_for_worker(state);
    const struct tracker *tracker = &state->tracker;
    add_number(results, "value", "eV", &tracker->record.energy);
    if (tracker->gfn2) {
        add_list(results, "energies", "eV", tracker->wavefunction.function_count, tracker->energies);
        add_number(results, "gap", "eV", &tracker->record.gap);
        add_number(results, "number", "", &tracker->record.number);
        add_number(results, "overlap", "", &tracker->record.overlap);
        add_number(results, "converged", "", &tracker->record.converged);
    } else {
        add_number(results, "rmsd", "Angstrom", &tracker->record.rmsd);
    }
    if (!state->amplitudes)
        return;
    if (state->grid_is_stale)
        update_grid(state);
    size_t edge = state->grid.size[0];
    add_list(results, "origin", "Angstrom", 3, &state->grid.origin);
    analysis_results_add(results, (struct analysis_series){.name = "grid",
                                                           .unit = field_unit(&tracker->field),
                                                           .rank = 3,
                                                           .shape = {edge, edge, edge},
                                                           .values = state->amplitudes});
}

static void constants(void *context, struct analysis_results *results)
{
    const struct orbital_state *state = context;
    if (state->amplitudes)
        add_list(results, "spacing", "Angstrom", 1, &state->grid.step[0].x);
}

struct block {
    void *bytes;
    size_t size;
};

/* Returns the total size. */
static size_t saved_blocks(struct orbital_state *state, struct block blocks[SAVED_BLOCKS])
{
    wait_for_worker(state);
    struct tracker *tracker = &state->tracker;
    const struct gaussians *gaussians = &tracker->field.gaussians;
    blocks[0] = (struct block){&tracker->record, sizeof tracker->record};
    blocks[1] = (struct block){tracker->energies, tracker->wavefunction.spins[SPIN_ALPHA].count * sizeof(double)};
    blocks[2] = (struct block){tracker->positions, tracker->wavefunction.atom_count * sizeof(struct dvec3)};
    blocks[3] = (struct block){tracker->field.weights, gaussians->term_count * sizeof(double)};
    blocks[4] = (struct block){gaussians->items, gaussians->count * sizeof(struct gaussian)};
    size_t total = 0;
    for (int i = 0; i < SAVED_BLOCKS; i++)
        total += blocks[i].size;
    return total;
}

static void save(void *context, void **bytes, size_t *size)
{
    struct block blocks[SAVED_BLOCKS];
    *size = saved_blocks(context, blocks);
    char *to = *bytes = memory_allocate(*size, 1);
    for (int i = 0; i < SAVED_BLOCKS; to += blocks[i++].size)
        memcpy(to, blocks[i].bytes, blocks[i].size);
}

static bool restore(void *context, const void *bytes, size_t size, struct error *error)
{
    struct orbital_state *state = context;
    struct block blocks[SAVED_BLOCKS];
    if (size != saved_blocks(state, blocks))
        return error_set(error, "the saved orbital belongs to another selection or wavefunction");
    const char *from = bytes;
    for (int i = 0; i < SAVED_BLOCKS; from += blocks[i++].size)
        memcpy(blocks[i].bytes, from, blocks[i].size);
    state->grid_is_stale = true;
    return true;
}

const struct analysis_kind orbital_kind = {.name = "orbital",
                                           .options = options,
                                           .create = create,
                                           .destroy = destroy,
                                           .sample = sample,
                                           .newest = newest,
                                           .constants = constants,
                                           .save = save,
                                           .restore = restore};
