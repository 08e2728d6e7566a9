/* Implicit ligand sampling (Cohen, Arkhipov, Braun and Schulten 2006): W = -ln <exp(-E / kT)> at each grid point. */
#include "analysis/kinds.h"
#include "analysis/map/insertion.h"
#include "analysis/map/map.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* Atoms farther than this from a brick seldom exclude a probe in it. Any value gives the same map. */
#define CLOSE_DISTANCE 1.0
#define LIST_BYTES 2e8

struct ligand_map {
    struct map map;
    struct insertion_args args; /* Owns its device arrays. */
    int *atoms;
    int atom_count, brick_count, batch;
    bool occupancy;
};

struct sampling {
    double temperature, cutoff, max_energy;
    int orientations, subsample;
    struct probe probe;
};

static bool read_sampling(struct sampling *sampling, const struct analysis_options *options, struct error *error)
{
    *sampling =
        (struct sampling){.temperature = 300, .cutoff = 10, .max_energy = 150, .orientations = 24, .subsample = 2};
    const char *probe = analysis_option_text(options, "probe", NULL);
    if (!probe)
        return error_set(error, "a ligand map needs the option probe: oxygen, xenon or a file");
    bool ok = probe_read(&sampling->probe, probe, error) &&
              analysis_option_real(options, "temperature", 1, 1e4, &sampling->temperature, error) &&
              analysis_option_real(options, "cutoff", 1, 30, &sampling->cutoff, error) &&
              analysis_option_real(options, "max-energy", 1, 700, &sampling->max_energy, error) &&
              analysis_option_integer(options, "orientations", 1, 2000, &sampling->orientations, error) &&
              analysis_option_integer(options, "subsample", 1, 8, &sampling->subsample, error);
    if (sampling->probe.atom_count == 1)
        sampling->orientations = 1;
    return ok;
}

static struct vec3 *list_placements(const struct sampling *sampling, double spacing, int count)
{
    const struct probe *probe = &sampling->probe;
    struct vec3 *placements = TS_NEW(struct vec3, count * probe->atom_count), *next = placements;
    for (int placement = 0; placement < count; placement++) {
        int n = sampling->subsample, place = placement / sampling->orientations;
        int steps[3] = {place / n / n, place / n % n, place % n};
        double middle = (n - 1) / 2.0;
        struct dvec3 shift =
            dvec3_scale(dvec3_make(steps[0] - middle, steps[1] - middle, steps[2] - middle), spacing / n);
        for (int atom = 0; atom < probe->atom_count; atom++)
            *next++ = vec3_from(dvec3_add(
                shift, probe_turned_atom(probe, atom, placement % sampling->orientations, sampling->orientations)));
    }
    return placements;
}

static void describe_trials(struct insertion_args *args, struct device *device, const struct sampling *sampling)
{
    const struct probe *probe = &sampling->probe;
    double spacing = args->grid.step[0].x, probe_radius = 0;
    for (int atom = 0; atom < probe->atom_count; atom++) {
        probe_radius = fmax(probe_radius, dvec3_length(probe->positions[atom]));
        args->probe_root_depths += probe->wells[atom].root_depth;
    }
    args->probe_atoms = probe->atom_count;
    args->probe_wells = device_duplicate(device, probe->wells, probe->atom_count, sizeof(struct well));
    args->placement_count = sampling->orientations * sampling->subsample * sampling->subsample * sampling->subsample;
    struct vec3 *placements = list_placements(sampling, spacing, args->placement_count);
    args->placements =
        device_duplicate(device, placements, args->placement_count * probe->atom_count, sizeof *placements);
    free(placements);
    args->half_edge = (float)(spacing * (BRICK_EDGE - 1.0 / sampling->subsample) / 2);
    args->close_reach = (float)(CLOSE_DISTANCE + probe_radius);
    args->reach = (float)(sampling->cutoff + probe_radius + 1e-3);
    args->cutoff = (float)sampling->cutoff;
    args->inverse_kt = (float)(1 / (BOLTZMANN * sampling->temperature));
    args->max_energy = (float)sampling->max_energy;
}

static bool upload_atoms(struct ligand_map *ligand, const struct analysis_setup *setup, struct selection acting,
                         struct error *error)
{
    struct well *wells = wells_of_atoms(setup, &acting, error);
    if (!wells)
        return false;
    for (int i = 0; i < acting.count; i++)
        if (wells[acting.atoms[i]].root_depth > 0)
            acting.atoms[ligand->atom_count++] = acting.atoms[i];
    ligand->atoms = device_duplicate(setup->device, acting.atoms, ligand->atom_count, sizeof(int));
    ligand->args.wells = device_duplicate(setup->device, wells, setup->topology->atom_count, sizeof *wells);
    free(wells);
    return ligand->atom_count > 0 || error_set(error, "none of the atoms has a Lennard-Jones well");
}

static void allocate_lists(struct ligand_map *ligand, int capacity)
{
    struct device *device = ligand->map.device;
    struct insertion_args *args = &ligand->args;
    device_free(device, args->lists);
    device_free(device, args->bricks);
    args->list_capacity = capacity;
    ligand->batch = int_clamp((int)(LIST_BYTES / sizeof *args->lists / capacity), 1, ligand->brick_count);
    args->lists = TS_DEVICE_NEW(device, struct binned_atom, (size_t)ligand->batch * capacity);
    args->bricks = TS_DEVICE_NEW(device, struct brick, ligand->batch);
}

static void destroy(void *state)
{
    struct ligand_map *ligand = state;
    const struct insertion_args *args = &ligand->args;
    const void *arrays[] = {args->wells, args->probe_wells,  args->placements, args->bricks,
                            args->lists, args->longest_list, ligand->atoms};
    for (int i = 0; i < TS_COUNT(arrays); i++)
        device_free(ligand->map.device, (void *)arrays[i]);
    bins_clear(ligand->map.device, &ligand->args.bins);
    map_clear(&ligand->map);
    free(ligand);
}

static void *create(const struct analysis_setup *setup, struct error *error)
{
    struct ligand_map *ligand = TS_NEW(struct ligand_map, 1);
    struct selection acting = {0};
    struct sampling sampling;
    bool ok = map_create(&ligand->map, setup, &acting, error) && read_sampling(&sampling, &setup->options, error) &&
              upload_atoms(ligand, setup, acting, error);
    free(acting.atoms);
    if (!ok) {
        destroy(ligand);
        return NULL;
    }
    struct insertion_args *args = &ligand->args;
    args->grid = ligand->map.grid;
    args->weights = ligand->map.latest;
    args->longest_list = TS_DEVICE_NEW(setup->device, int32_t, 1);
    describe_trials(args, setup->device, &sampling);
    ligand->occupancy = analysis_option_text(&setup->options, "occupancy", NULL) != NULL;
    ligand->brick_count = 1;
    for (int axis = 0; axis < 3; axis++) {
        args->bricks_along[axis] = divide_up(args->grid.size[axis], BRICK_EDGE);
        ligand->brick_count *= args->bricks_along[axis];
    }
    allocate_lists(ligand, 32);
    return ligand;
}

/* Returns how many bricks were done: none if their lists had to grow. */
static int insert_batch(struct ligand_map *ligand)
{
    struct device *device = ligand->map.device;
    int count = int_min(ligand->batch, ligand->brick_count - ligand->args.first_brick);
    struct insertion_list_args listing = {ligand->args};
    TS_LAUNCH(device, insertion_list, count, &listing);
    int32_t longest = 0;
    device_download(device, &longest, ligand->args.longest_list, sizeof longest);
    if (longest > ligand->args.list_capacity) {
        allocate_lists(ligand, longest + longest / 8);
        return 0;
    }
    TS_LAUNCH(device, insertion, count * (BRICK_POINTS / POINTS_PER_ITEM), &ligand->args);
    return count;
}

static bool sample(void *state, const struct dvec3 *positions, const struct cell *cell, struct error *error)
{
    struct ligand_map *ligand = state;
    struct insertion_args *args = &ligand->args;
    struct cell turned = *cell;
    const struct dvec3 *aligned = map_align(&ligand->map, positions, &turned);
    if (!bins_fill(ligand->map.device, &args->bins, aligned, ligand->atoms, ligand->atom_count, &turned,
                   args->reach + sqrt(3) * args->half_edge, error))
        return false;
    for (args->first_brick = 0; args->first_brick < ligand->brick_count;)
        args->first_brick += insert_batch(ligand);
    map_add_latest(&ligand->map);
    return true;
}

static void summary(void *state, struct analysis_results *results)
{
    struct ligand_map *ligand = state;
    double *values = map_mean(&ligand->map);
    for (int point = 0; !ligand->occupancy && ligand->map.samples > 0 && point < ligand->map.point_count; point++)
        values[point] = 0 - log(values[point]);
    analysis_results_add(results, map_series(&ligand->map, "value", ligand->occupancy ? NULL : "kT", values));
}

static const struct analysis_option options[] = {LIGAND_MAP_OPTIONS, {0}};

const struct analysis_kind ligand_map_kind = {"ligand-map", options, create,        destroy,  sample,
                                              NULL,         summary, map_constants, map_save, map_restore};
