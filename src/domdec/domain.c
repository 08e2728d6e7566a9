#include "domdec/domain.h"

#include "base/memory.h"
#include "domdec/exchange.h"
#include "domdec/fold.h"
#include "domdec/partition.h"

#include <stdlib.h>

static size_t narrow_words(const struct device *device, const struct force_sums *sums)
{
    const size_t capacity = sums->capacity;
    return device->is_gpu ? 3 * capacity
                          : sums->copies * (4 * capacity + force_flag_bytes(sums->capacity) / sizeof(int32_t));
}

static struct force_sums create_atom_sums(const struct domain *domain)
{
    const struct atoms *atoms = &domain->atoms;
    struct device *device = domain->device;
    struct force_sums sums = {NULL, NULL,         atoms->capacity, device->threads, (const int32_t *)atoms->coarse + 3,
                              4,    atoms->status};
    sums.narrow = TS_DEVICE_NEW(device, int32_t, narrow_words(device, &sums));
    sums.wide = TS_DEVICE_NEW(device, int64_t, (size_t)3 * sums.capacity);
    return sums;
}

struct force_sums domain_create_mirror_sums(const struct domain *domain, int capacity, const int32_t *global,
                                            int guests)
{
    struct force_sums sums = {NULL, NULL, capacity, domain->device->threads + guests, global, 1, domain->atoms.status};
    sums.narrow = TS_COMMONS_NEW(domain->commons, int32_t, narrow_words(domain->device, &sums));
    sums.wide = TS_COMMONS_NEW(domain->commons, int64_t, (size_t)3 * capacity);
    return sums;
}

static void zero_sums(struct device *device, const struct force_sums *sums)
{
    if (!sums->narrow)
        return;
    device_zero(device, sums->narrow, narrow_words(device, sums) * sizeof *sums->narrow);
    device_zero(device, sums->wide, (size_t)3 * sums->capacity * sizeof *sums->wide);
}

void domain_discard_forces(struct domain *domain)
{
    const struct atoms *atoms = &domain->atoms;
    zero_sums(domain->device, &atoms->forces);
    zero_sums(domain->device, &atoms->slow_forces);
    for (int m = 0; m < atoms->mirror_count; m++)
        zero_sums(domain->device, &atoms->mirrors[m].forces);
    device_zero(domain->device, atoms->tallies, sizeof *atoms->tallies);
}

void domain_fold_forces(struct domain *domain)
{
    if (domain->device->threads > 1)
        fold_forces_cpu(domain->device, domain->atoms.count, &(struct fold_forces_args){&domain->atoms});
}

/* The root sends each rank its atoms; returns them in a new allocation. */
static struct atom_state *scatter(const struct domain *domain, const struct domain_setup *setup, int *count)
{
    const struct atom_map map = system_atom_map(setup->system);
    const struct atom_state *states = setup->states;
    int ranks = comm_size(domain->comm), held = comm_rank(domain->comm) == ROOT ? system_atom_count(setup->system) : 0;
    int32_t *owner = TS_NEW(int32_t, held), *first = TS_NEW(int32_t, ranks + 2);
    for (int atom = 0; atom < held; atom++) {
        int in_topology = atom_in_topology(&map, atom), anchor = atom - in_topology + setup->anchor_of[in_topology];
        owner[atom] = layout_owner(domain->layout->cuts, ranks, states[anchor].position);
        first[owner[atom] + 2]++;
    }
    for (int rank = 0; rank < ranks; rank++)
        first[rank + 2] += first[rank + 1];
    struct atom_state *by_rank = TS_NEW(struct atom_state, held);
    for (int atom = 0; atom < held; atom++)
        by_rank[first[owner[atom] + 1]++] = states[atom];
    struct atom_state *mine = comm_deliver(domain->comm, (struct comm_parcels){by_rank, first}, sizeof *mine, count);
    free(owner);
    free(first);
    free(by_rank);
    return mine;
}

struct region domain_region(const struct domain *domain, double margin)
{
    const struct survey *survey = &domain->plan.survey;
    struct bounds bounds = layout_bounds(domain->layout, comm_rank(domain->comm));
    struct region region;
    for (int axis = 0; axis < 3; axis++) {
        double grown = bounds_are_whole(&bounds, axis) ? 0 : margin / cell_width(&survey->cell, axis);
        region.low[axis] = fmax((double)bounds.low[axis] / TURN, survey->occupied.low[axis]) - grown;
        region.high[axis] = fmin((double)bounds.high[axis] / TURN, survey->occupied.high[axis]) + grown;
    }
    return region;
}

static double region_volume(const struct cell *cell, struct region region)
{
    double volume = cell_volume(cell);
    for (int axis = 0; axis < 3; axis++)
        volume *= fmin(fmax(region.high[axis] - region.low[axis], 0), 1);
    return volume;
}

static int expected_capacity(const struct domain *domain, int home_count, int total)
{
    const struct domain_plan *plan = &domain->plan;
    double reach = fmax(plan->pair_reach, plan->term_reach) + plan->anchor_reach;
    double shell = region_volume(&plan->survey.cell, domain_region(domain, reach)) -
                   region_volume(&plan->survey.cell, domain_region(domain, 0));
    return (int)fmin(total, plan->headroom * (home_count + shell * plan->survey.density + 64));
}

/* A word for each atom of the system is quicker than a hash table, and serves while it is little beside the rest. */
static void allocate_directory(struct domain *domain, int total)
{
    const int most_words_an_atom = 16;
    struct atoms *atoms = &domain->atoms;
    size_t words = total;
    if (total / most_words_an_atom > atoms->capacity) {
        for (words = 1; words < 2 * (size_t)atoms->capacity;)
            words *= 2;
        atoms->directory_mask = (uint32_t)words - 1;
    }
    atoms->directory = TS_DEVICE_NEW(domain->device, int32_t, words);
}

static void allocate_atoms(struct domain *domain, int capacity, int total)
{
    struct device *device = domain->device;
    struct atoms *atoms = &domain->atoms;
    atoms->capacity = capacity = round_up(capacity, 32);
    atoms->positions = TS_DEVICE_NEW(device, struct point, capacity);
    atoms->coarse = TS_DEVICE_NEW(device, struct coarse_point, capacity);
    atoms->velocities = TS_DEVICE_NEW(device, struct motion, capacity);
    atoms->directions = TS_DEVICE_NEW(device, struct motion, capacity);
    allocate_directory(domain, total);
    atoms->box = TS_DEVICE_NEW(device, struct box, 1);
    atoms->status = TS_DEVICE_NEW(device, struct status, 1);
    atoms->tallies = TS_DEVICE_NEW(device, struct tallies, 1);
    atoms->forces = create_atom_sums(domain);
    if (domain->plan.slow_forces)
        atoms->slow_forces = create_atom_sums(domain);
    domain->staging = TS_DEVICE_NEW(device, struct atom_state, capacity);
    domain->roles_here = TS_DEVICE_NEW(device, uint8_t, capacity);
}

static void place_staged(struct domain *domain, int count)
{
    struct atoms *atoms = &domain->atoms;
    atoms->home_count = atoms->count = count;
    if (atoms->directory_mask)
        device_zero(domain->device, atoms->directory, (atoms->directory_mask + (size_t)1) * sizeof(int32_t));
    TS_LAUNCH(domain->device, sort_staged, count, &((struct sort_staged_args){*atoms, domain->sort, domain->staging}));
    cell_sort_arrange(domain->device, &domain->sort, count);
    TS_LAUNCH(domain->device, place_staged, count,
              &((struct place_staged_args){*atoms, domain->sort, domain->staging}));
}

static struct route new_route(int ranks)
{
    return (struct route){TS_NEW(struct span, ranks), TS_NEW(struct span, ranks), 0, 0};
}

static void create_messaging(struct domain *domain)
{
    int ranks = comm_size(domain->comm);
    domain->cuts = TS_DEVICE_NEW(domain->device, struct cut, ranks);
    domain->roles_of = TS_DEVICE_NEW(domain->device, uint8_t, domain->topology_atoms);
    domain->cursors = TS_DEVICE_NEW(domain->device, int32_t, (size_t)ranks << ROLES);
    domain->halo = new_route(ranks);
    domain->migration = new_route(ranks);
    domain->at_search = channel_create(domain->comm, domain->meter);
    domain->to_halos = channel_create(domain->comm, domain->meter);
    domain->to_owners = channel_create(domain->comm, domain->meter);
}

void domain_follow_layout(struct domain *domain)
{
    struct device *device = domain->device;
    const struct survey *survey = &domain->plan.survey;
    int ranks = comm_size(domain->comm), total = domain->census.entries[0].most;
    /* Some hundred atoms that follow each other should form a compact brick: a GPU spreads them together. The
       CPU takes the columns of a pair list, so that a thread has the same atoms in both. */
    double width = cbrt((device->is_gpu ? 128 : 8) / survey->density), height = width / (device->is_gpu ? 24 : 3);
    cell_sort_destroy(device, &domain->sort);
    domain->sort = cell_sort_create(device, &survey->cell, domain_region(domain, 0),
                                    (const double[]){width, width, height}, total / ranks, domain->atoms.capacity);
    domain->census.entries[0].counters = cell_sort_total(&domain->sort);
    if (domain_is_alone(domain))
        return;
    device_upload(device, domain->cuts, domain->layout->cuts, ranks * sizeof *domain->cuts);
    device_free(device, domain->neighbours);
    domain->neighbours = NULL;
}

struct domain *domain_create(const struct domain_setup *setup)
{
    struct device *device = setup->meter->device;
    const int topology_atoms = setup->system->topology.atom_count, total = system_atom_count(setup->system);
    struct atom_map map = system_atom_map(setup->system);
    map.repetitions = device_duplicate(device, map.repetitions, map.repetition_count, sizeof *map.repetitions);
    struct domain *domain = TS_NEW(struct domain, 1);
    *domain = (struct domain){.atoms.map = map,
                              .topology_atoms = topology_atoms,
                              .repeats = setup->repeats,
                              .comm = setup->comm,
                              .device = device,
                              .meter = setup->meter,
                              .commons = commons_create(setup->comm, device),
                              .plan = *setup->plan,
                              .layout = setup->layout,
                              .census.found = TS_DEVICE_NEW(device, int32_t, CENSUS_ENTRIES),
                              .anchor_of =
                                  device_duplicate(device, setup->anchor_of, topology_atoms, sizeof *setup->anchor_of)};
    int count = total;
    struct atom_state *mine = NULL;
    if (!domain_is_alone(domain)) {
        create_messaging(domain);
        mine = scatter(domain, setup, &count);
    }
    allocate_atoms(domain, expected_capacity(domain, count, total), total);
    device_upload(device, domain->staging, mine ? mine : setup->states, count * sizeof *mine);
    free(mine);
    domain_add_to_census(domain, (struct census_entry){CENSUS_ATOMS, NULL, 1, total, total});
    domain_follow_layout(domain);
    place_staged(domain, count);
    return domain;
}

int domain_peer_count(const struct domain *domain)
{
    return domain_is_alone(domain) ? 0 : channel_peer_count(domain->at_search);
}

void domain_add_to_census(struct domain *domain, struct census_entry entry)
{
    TS_REQUIRE(domain->census.count < CENSUS_ENTRIES);
    domain->census.entries[domain->census.count++] = entry;
}

void domain_take_census(struct domain *domain)
{
    struct take_census_args args = {domain->census, domain->atoms.status, true, domain_is_alone(domain)};
    TS_LAUNCH(domain->device, take_census, args.census.count, &args);
    if (args.judges)
        return;
    domain_sum_int32(domain, args.census.found, args.census.count);
    args.counts = false;
    args.judges = true;
    TS_LAUNCH(domain->device, take_census, args.census.count, &args);
}

void domain_destroy(struct domain *domain)
{
    if (!domain)
        return;
    struct device *device = domain->device;
    struct atoms *atoms = &domain->atoms;
    TS_DEVICE_FREE(device, atoms->positions, atoms->coarse, atoms->velocities, atoms->directions, atoms->directory,
                   (void *)atoms->map.repetitions, atoms->box, atoms->status, atoms->tallies, atoms->forces.narrow,
                   atoms->forces.wide, atoms->slow_forces.narrow, atoms->slow_forces.wide, domain->census.found,
                   domain->anchor_of, domain->staging, domain->cuts, domain->neighbours, domain->roles_of,
                   domain->roles_here, domain->cursors, domain->sent_atoms, domain->outgoing);
    device_free_pinned(device, domain->pinned_sums);
    cell_sort_destroy(device, &domain->sort);
    commons_destroy(domain->commons);
    channel_destroy(domain->at_search);
    channel_destroy(domain->to_halos);
    channel_destroy(domain->to_owners);
    free(domain->halo.sent);
    free(domain->halo.received);
    free(domain->migration.sent);
    free(domain->migration.received);
    free(domain);
}

static void stage_all(struct domain *domain)
{
    struct stage_atoms_args args = {.atoms = domain->atoms, .staging = domain->staging};
    TS_LAUNCH(domain->device, stage_atoms, domain->atoms.home_count, &args);
}

/* Fills domain->staging with the new home atoms. */
static bool migrate(struct domain *domain, int *home_count)
{
    struct device *device = domain->device;
    struct route *route = &domain->migration;
    int ranks = comm_size(domain->comm), rank = comm_rank(domain->comm);
    struct stage_atoms_args args = {domain->atoms, domain->anchor_of, domain->cuts,    ranks, rank,
                                    true,          domain->cursors,   domain->staging, NULL};
    device_zero(device, domain->cursors, ranks * sizeof *domain->cursors);
    TS_LAUNCH(device, stage_atoms, *home_count, &args);
    exchange_plan(domain, route, 1);
    int staying = *home_count - route->sent_count, arriving = route->received_count;
    if (!exchange_has_room(domain, staying + arriving))
        return false;
    exchange_reserve(domain, route->sent_count * sizeof(struct atom_state));
    device_zero(device, domain->cursors + rank, sizeof *domain->cursors);
    args.count_only = false;
    args.leaving = domain->outgoing;
    TS_LAUNCH(device, stage_atoms, *home_count, &args);
    device_copy(device, domain->staging + staying, exchange_items(domain, route, sizeof(struct atom_state)),
                arriving * sizeof(struct atom_state));
    *home_count = staying + arriving;
    return true;
}

bool domain_repartition(struct domain *domain)
{
    int home_count = domain->atoms.home_count;
    commons_release_pages(domain->commons);
    device_zero(domain->device, &domain->atoms.status->wide_used, sizeof(int32_t));
    if (domain_is_alone(domain))
        stage_all(domain);
    else if (!migrate(domain, &home_count))
        return false;
    place_staged(domain, home_count);
    return domain_is_alone(domain) || import_halo(domain);
}

void domain_collect_states(struct domain *domain, struct atom_state *all)
{
    stage_all(domain);
    domain_collect(domain, domain->staging, sizeof *all, all);
}
