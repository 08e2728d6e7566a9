/* Implicit ligand sampling (Cohen, Arkhipov, Braun and Schulten 2006): W = -ln <exp(-E / kT)> at each grid point. */
#include "analysis/kinds.h"
#include "analysis/map/insertion.h"
#include "analysis/map/map.h"
#include "analysis/map/probe_pairs.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* Small bricks list few atoms that are out of reach, but each needs enough trials to repay its list. */
enum { LEAST_TRIALS = 1000, GPU_PARTS = 8 };
#define WIDEST_BRICK 4.5

/* Of a batch of bricks: enough to fill a GPU, or to stay in a CPU's caches. */
#define GPU_BATCH_BYTES 4e8
#define THREAD_BATCH_BYTES 8e6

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

static bool read_sampling(struct sampling *sampling, const struct options *options, struct error *error)
{
    *sampling =
        (struct sampling){.temperature = 300, .cutoff = 10, .max_energy = 150, .orientations = 24, .subsample = 2};
    const char *probe = option_text(options, "probe");
    if (!probe)
        return error_set(error, "a ligand map needs the option probe: a gas such as oxygen or xenon, or a file");
    bool ok = probe_read(&sampling->probe, probe, error) &&
              option_real(options, "temperature", 1, 1e4, &sampling->temperature, error) &&
              option_real(options, "cutoff", 1, 30, &sampling->cutoff, error) &&
              option_real(options, "max-energy", 1, 700, &sampling->max_energy, error) &&
              option_integer(options, "orientations", 1, 2000, &sampling->orientations, error) &&
              option_integer(options, "subsample", 1, 8, &sampling->subsample, error);
    if (sampling->probe.atom_count == 1)
        sampling->orientations = 1;
    return ok;
}

static struct dvec3 placement_shift(const struct sampling *sampling, int placement)
{
    int n = sampling->subsample, place = placement / sampling->orientations;
    int steps[3] = {place / n / n, place / n % n, place % n};
    double middle = (n - 1) / 2.0;
    return dvec3_scale(dvec3_make(steps[0] - middle, steps[1] - middle, steps[2] - middle), 1.0 / n);
}

static struct vec3 *list_places(const struct insertion_args *args, const struct sampling *sampling)
{
    struct vec3 *places = TS_NEW(struct vec3, (size_t)args->trial_count * args->probe_atoms), *next = places;
    double middle = (args->brick_edge - 1) / 2.0;
    for (int atom = 0; atom < args->probe_atoms; atom++)
        for (int trial = 0; trial < args->trial_count; trial++) {
            int placement = trial / brick_points(args), point = trial % brick_points(args);
            struct dvec3 steps = {index_in_brick(args, point, 0) - middle, index_in_brick(args, point, 1) - middle,
                                  index_in_brick(args, point, 2) - middle};
            struct dvec3 turned =
                probe_turned_atom(&sampling->probe, atom, placement % sampling->orientations, sampling->orientations);
            steps = dvec3_add(steps, placement_shift(sampling, placement));
            *next++ = vec3_from(dvec3_add_scaled(turned, args->grid.step[0].x, steps));
        }
    return places;
}

static void describe_trials(struct insertion_args *args, struct device *device, const struct sampling *sampling)
{
    const struct probe *probe = &sampling->probe;
    double spacing = args->grid.step[0].x;
    for (int atom = 0; atom < probe->atom_count; atom++)
        args->probe_radius = fmaxf(args->probe_radius, (float)dvec3_length(probe->positions[atom]));
    args->probe_atoms = probe->atom_count;
    args->kind_count = probe->kind_count;
    args->probe_kinds = device_duplicate(device, probe->atom_kinds, probe->atom_count, sizeof(int));
    args->placement_count = sampling->orientations * sampling->subsample * sampling->subsample * sampling->subsample;
    args->brick_edge = 1;
    while (brick_points(args) * args->placement_count < LEAST_TRIALS &&
           (args->brick_edge + 1) * spacing <= WIDEST_BRICK)
        args->brick_edge++;
    args->trial_count = brick_points(args) * args->placement_count;
    struct vec3 *places = list_places(args, sampling);
    args->places = device_duplicate(device, places, (size_t)args->trial_count * probe->atom_count, sizeof *places);
    free(places);
    args->half_edge = (float)(spacing * (args->brick_edge - 1.0 / sampling->subsample) / 2);
    args->cutoff = (float)sampling->cutoff;
    args->max_energy = (float)sampling->max_energy;
}

static struct gain_bound bound_gain(const struct probe *probe, const struct trial_pair *kinds)
{
    struct gain_bound bound = {0, 0};
    for (int atom = 0; atom < probe->atom_count; atom++) {
        struct trial_pair pair = kinds[probe->atom_kinds[atom]];
        if (pair.b > 0) {
            bound.depth += pair.a > 0 ? pair.b / (4 * pair.a) * pair.b : INFINITY;
            bound.b += pair.b;
        }
    }
    return bound;
}

static void upload_classes(struct insertion_args *args, struct device *device, const struct probe_pairs *pairs,
                           const struct sampling *sampling)
{
    size_t kinds = sampling->probe.kind_count, count = pairs->class_count * kinds;
    double kt = BOLTZMANN * sampling->temperature;
    struct trial_pair *scaled = TS_NEW(struct trial_pair, count);
    struct gain_bound *gains = TS_NEW(struct gain_bound, pairs->class_count);
    for (size_t i = 0; i < count; i++)
        scaled[i] = (struct trial_pair){(float)(pairs->pairs[i].a / kt), (float)(pairs->pairs[i].b / kt)};
    for (int i = 0; i < pairs->class_count; i++)
        gains[i] = bound_gain(&sampling->probe, scaled + i * kinds);
    args->class_pairs = device_duplicate(device, scaled, count, sizeof *scaled);
    args->class_gains = device_duplicate(device, gains, pairs->class_count, sizeof *gains);
    free(scaled);
    free(gains);
}

static bool meets_probe(const struct probe_pairs *pairs, int kinds, int atom)
{
    const struct lj_pair *row = pairs->pairs + (size_t)pairs->atom_classes[atom] * kinds;
    for (int kind = 0; kind < kinds; kind++)
        if (row[kind].a != 0 || row[kind].b != 0)
            return true;
    return false;
}

static bool upload_atoms(struct ligand_map *ligand, const struct analysis_setup *setup, const struct sampling *sampling,
                         struct selection acting, struct error *error)
{
    struct probe_pairs pairs;
    bool ok = probe_pairs_create(&pairs, &sampling->probe, setup, &acting, error);
    if (ok) {
        for (int i = 0; i < acting.count; i++)
            if (meets_probe(&pairs, sampling->probe.kind_count, acting.atoms[i]))
                acting.atoms[ligand->atom_count++] = acting.atoms[i];
        ligand->atoms = device_duplicate(setup->device, acting.atoms, ligand->atom_count, sizeof(int));
        ligand->args.atom_classes =
            device_duplicate(setup->device, pairs.atom_classes, setup->topology->atom_count, sizeof(int));
        upload_classes(&ligand->args, setup->device, &pairs, sampling);
    }
    probe_pairs_clear(&pairs);
    return ok &&
           (ligand->atom_count > 0 || error_set(error, "none of the atoms has a Lennard-Jones well with the probe"));
}

static void free_batch(struct device *device, const struct insertion_args *args)
{
    TS_DEVICE_FREE(device, args->parts, args->atoms, args->pairs, args->energies, args->survivors,
                   args->survivor_counts);
}

static void allocate_batch(struct ligand_map *ligand, int part_capacity)
{
    struct device *device = ligand->map.device;
    struct insertion_args *args = &ligand->args;
    free_batch(device, args);
    args->part_capacity = part_capacity;
    size_t listed = (size_t)args->parts_per_brick * part_capacity;
    size_t brick_bytes = listed * (sizeof *args->atoms + args->kind_count * sizeof *args->pairs) +
                         args->trial_count * (sizeof *args->energies + sizeof *args->survivors);
    double room = device->is_gpu ? GPU_BATCH_BYTES : THREAD_BATCH_BYTES * device->threads;
    int batches = (int)ceil(ligand->brick_count / fmax(1, floor(room / (double)brick_bytes)));
    size_t batch = ligand->batch = divide_up(ligand->brick_count, batches);
    args->parts = TS_DEVICE_NEW(device, struct list_part, batch * args->parts_per_brick);
    args->atoms = TS_DEVICE_NEW(device, struct listed_atom, batch * listed);
    args->pairs = TS_DEVICE_NEW(device, struct trial_pair, batch * listed * args->kind_count);
    args->energies = TS_DEVICE_NEW(device, float, batch * args->trial_count);
    args->survivors = TS_DEVICE_NEW(device, int32_t, batch * args->trial_count);
    args->survivor_counts = TS_DEVICE_NEW(device, int32_t, batch);
}

static void destroy(void *state)
{
    struct ligand_map *ligand = state;
    const struct insertion_args *args = &ligand->args;
    const void *arrays[] = {args->atom_classes, args->probe_kinds,  args->class_pairs, args->class_gains,
                            args->places,       args->longest_part, ligand->atoms};
    for (int i = 0; i < TS_COUNT(arrays); i++)
        device_free(ligand->map.device, (void *)arrays[i]);
    free_batch(ligand->map.device, args);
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
              upload_atoms(ligand, setup, &sampling, acting, error);
    free(acting.atoms);
    if (!ok) {
        destroy(ligand);
        return NULL;
    }
    struct insertion_args *args = &ligand->args;
    args->grid = ligand->map.grid;
    args->weights = ligand->map.latest;
    args->parts_per_brick = setup->device->is_gpu ? GPU_PARTS : 1;
    args->longest_part = TS_DEVICE_NEW(setup->device, int32_t, 1);
    describe_trials(args, setup->device, &sampling);
    ligand->occupancy = option_text(&setup->options, "occupancy") != NULL;
    ligand->brick_count = 1;
    for (int axis = 0; axis < 3; axis++) {
        args->bricks_along[axis] = divide_up(args->grid.size[axis], args->brick_edge);
        ligand->brick_count *= args->bricks_along[axis];
    }
    allocate_batch(ligand, 1);
    return ligand;
}

/* Returns how many bricks were done: none if their lists had to grow. */
static int insert_batch(struct ligand_map *ligand)
{
    struct device *device = ligand->map.device;
    const struct insertion_args *args = &ligand->args;
    int count = int_min(ligand->batch, ligand->brick_count - args->first_brick);
    TS_LAUNCH(device, insertion_list, count * args->parts_per_brick, args);
    int32_t longest = 0;
    device_download(device, &longest, args->longest_part, sizeof longest);
    if (longest > args->part_capacity) {
        allocate_batch(ligand, longest + longest / 8);
        return 0;
    }
    TS_LAUNCH(device, insertion_screen, count * ITEMS_PER_BRICK, args);
    TS_LAUNCH(device, insertion_finish, count * ITEMS_PER_BRICK, args);
    TS_LAUNCH(device, insertion_average, count * brick_points(args), args);
    return count;
}

static bool sample(void *state, const struct dvec3 *positions, const struct cell *cell, struct error *error)
{
    struct ligand_map *ligand = state;
    struct insertion_args *args = &ligand->args;
    struct cell turned = *cell;
    const struct dvec3 *aligned = map_align(&ligand->map, positions, &turned);
    if (!bins_fill(ligand->map.device, &args->bins, aligned, ligand->atoms, ligand->atom_count, &turned,
                   insertion_reach(args) + sqrt(3) * args->half_edge, error))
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

static const struct option_form options[] = {LIGAND_MAP_OPTIONS, {0}};

const struct analysis_kind ligand_map_kind = {"ligand-map", options, create,        destroy,  sample,
                                              NULL,         summary, map_constants, map_save, map_restore};
