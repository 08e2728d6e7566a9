#include "nonbonded/parts.h"

#include "base/memory.h"
#include "nonbonded/fixed_atoms.h"

#include <stdlib.h>

bool atom_has_lj(const struct topology *topology, int atom)
{
    const struct lj_pair *row = topology->lj + (size_t)topology->atoms[atom].lj_type * topology->lj_type_count;
    for (int type = 0; type < topology->lj_type_count; type++)
        if (row[type].a != 0 || row[type].b != 0 || row[type].table)
            return true;
    return false;
}

bool nonbonded_accepts(const struct topology *topology, struct error *error)
{
    if (topology->lj_type_count > MOST_KERNEL_LJ_TYPES)
        return error_set(error, "the system has %d different Lennard-Jones types, and tessera takes at most %d",
                         topology->lj_type_count, MOST_KERNEL_LJ_TYPES);
    int *partners = TS_NEW(int, topology->atom_count), crowded = -1;
    for (int end = 0; end < 2 * topology->exclusion_count; end++) {
        int atom = topology->exclusions[end / 2].atoms[end % 2];
        crowded = ++partners[atom] > MOST_EXCLUSIONS_OF_ATOM ? atom : crowded;
    }
    free(partners);
    return crowded < 0 ||
           error_set(error, "%s is excluded from more than %d atoms, which is tessera's limit; check its bonds",
                     topology_label(topology, crowded).text, MOST_EXCLUSIONS_OF_ATOM);
}

/* Only exclusions between members count. Returns how many the system has; that may wrap, as the census does. */
static int32_t upload_exclusions(const struct domain *domain, const struct topology *topology, const int32_t *type_of,
                                 struct exclusion_table *table)
{
    int32_t *first = TS_NEW(int32_t, topology->atom_count + 2),
            *partners = TS_NEW(int32_t, 2 * (size_t)topology->exclusion_count);
    struct device *device = domain->device;
    int most = 0;
    uint32_t in_system = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int end = 0; end < 2 * topology->exclusion_count; end++) {
            int atom = topology->exclusions[end / 2].atoms[end % 2],
                other = topology->exclusions[end / 2].atoms[1 - end % 2];
            if (type_of[atom] < 0 || type_of[other] < 0)
                continue;
            in_system += pass == 0 && end % 2 ? domain->repeats[atom] : 0;
            if (pass == 0)
                most = int_max(most, ++first[atom + 2]);
            else
                partners[first[atom + 1]++] = other;
        }
        for (int atom = 0; pass == 0 && atom < topology->atom_count; atom++)
            first[atom + 2] += first[atom + 1];
    }
    int ends = first[topology->atom_count];
    *table =
        (struct exclusion_table){device_duplicate(device, first, topology->atom_count + 1, sizeof *first),
                                 device_duplicate(device, partners, ends, sizeof *partners), domain->atoms.map, 256};
    while (table->set_size <= CLUSTER * most)
        table->set_size *= 2;
    free(first);
    free(partners);
    return (int32_t)in_system;
}

static const struct lj_coefficients *upload_lj_table(struct device *device, const struct topology *topology,
                                                     const struct nonbonded_physics *physics)
{
    int types = topology->lj_type_count + 1;
    struct lj_coefficients *table = TS_NEW(struct lj_coefficients, (size_t)types * types);
    for (int i = 1; i < types; i++)
        for (int j = 1; j < types; j++)
            table[i * types + j] =
                lj_coefficients_of(topology->lj[(i - 1) * (types - 1) + j - 1], physics, FORCE_UNITS);
    const struct lj_coefficients *uploaded = device_duplicate(device, table, (size_t)types * types, sizeof *table);
    free(table);
    return uploaded;
}

static struct pair_forces_args force_arguments(struct domain *domain, const struct topology *topology,
                                               const struct nonbonded_physics *physics,
                                               const struct split_polynomial *split, const struct list_plan *plan)
{
    struct pair_forces_args args = {
        .list = {.inverse_cutoff = (float)(1 / plan->cutoff), .box = domain->atoms.box},
        .has_coulomb = plan->coulomb,
        .coulomb = physics->coulomb,
        .charge_scale = (float)(coulomb_factor(physics) * FORCE_UNITS / (plan->cutoff * plan->cutoff)),
        .split = *split,
        .lj = plan->lj ? (int)physics->lj : NO_LJ,
        .lj_switch = lj_switch_make(physics),
        .type_count = topology->lj_type_count + 1,
        .lj_table = upload_lj_table(domain->device, topology, physics),
        .tabulated = plan->lj ? tabulated_upload(domain->device, topology, physics, FORCE_UNITS) : NULL,
        .core_squared = (float)pow(COULOMB_CORE / plan->cutoff, 2),
        .tallies = domain->atoms.tallies,
    };
    if (physics->tables) {
        struct table_row *rows = TS_NEW(struct table_row, TABLE_INTERVALS + 2);
        force_table_fill(rows, physics->lj, &args.lj_switch, split);
        args.force_table = device_duplicate(domain->device, rows, TABLE_INTERVALS + 2, sizeof *rows);
        free(rows);
    }
    return args;
}

#define FREE(array) commons_free(commons, list->array);

/* The entries of one cluster, and the inner blocks of all. */
struct list_room {
    int special, plain, inner_blocks;
};

/* Kernels read up to two blocks past the entries that they use, and the CPU looks a whole cluster ahead. */
static void allocate_entries(const struct domain *domain, struct pair_set *set, struct list_room room)
{
    const struct device *device = domain->device;
    struct commons *commons = domain->commons;
    struct pair_list *list = &set->forces.list;
    EACH_ENTRY_ARRAY(FREE)
    list->special_capacity = round_up(room.special + 1, LIST_BLOCK);
    list->capacity = list->special_capacity + round_up(room.plain + 1, LIST_BLOCK);
    list->inner_capacity = room.inner_blocks;
    const size_t beyond = list->capacity + 4 * LIST_BLOCK, clusters = set->cluster_capacity;
    const size_t before = device->bytes_allocated;
    list->outer.slots = TS_COMMONS_NEW(commons, int32_t, clusters * list->capacity + beyond);
    list->inner.slots = TS_COMMONS_NEW(commons, int32_t, (size_t)room.inner_blocks * LIST_BLOCK + beyond);
    list->outer.marks = TS_COMMONS_NEW(commons, int32_t, clusters * list->special_capacity);
    list->inner.marks = TS_COMMONS_NEW(commons, int32_t, clusters * list->special_capacity);
    set->entry_bytes = (int64_t)(device->bytes_allocated - before);
}

static struct cell_sort sort_within(struct domain *domain, const struct pair_set *set, double margin)
{
    const double width = set->cluster_width;
    return cell_sort_create(domain->device, &domain->plan.survey.cell, domain_region(domain, margin),
                            (const double[]){width, width, width / 3}, set->members / comm_size(domain->comm),
                            domain->atoms.capacity);
}

static void create_sorts(struct domain *domain, struct pair_set *set)
{
    set->home_sort = sort_within(domain, set, 0);
    if (!domain_is_alone(domain))
        set->halo_sort =
            sort_within(domain, set, set->plan.cutoff + set->plan.outer_buffer + domain->plan.anchor_reach);
}

static void destroy_sorts(struct device *device, struct pair_set *set)
{
    cell_sort_destroy(device, &set->home_sort);
    cell_sort_destroy(device, &set->halo_sort);
}

static void allocate_list(struct domain *domain, struct pair_set *set, int total)
{
    struct device *device = domain->device;
    struct commons *commons = domain->commons;
    struct pair_list *list = &set->forces.list;
    const struct domain_plan *plan = &domain->plan;
    double density = plan->survey.density * int_max(set->members, 1) / total, width = cbrt(CLUSTER / density);
    double reach = set->plan.cutoff + set->plan.outer_buffer;
    set->cluster_width = width;
    create_sorts(domain, set);
    set->cluster_capacity = int_min(domain->atoms.capacity, set->members) / CLUSTER + 2;
    /* The CPU's search reads whole vectors, so past the last cluster. */
    int slots = round_up(cluster_first_slot(set->cluster_capacity + 2), LIST_BLOCK);
    list->types = TS_COMMONS_NEW(commons, int32_t, slots);
    list->global = TS_COMMONS_NEW(commons, int32_t, slots);
    list->clusters = TS_COMMONS_NEW(commons, struct cluster, set->cluster_capacity);
    list->outer.counts = TS_COMMONS_NEW(commons, struct entry_counts, set->cluster_capacity);
    list->inner.counts = TS_COMMONS_NEW(commons, struct entry_counts, set->cluster_capacity);
    list->inner_blocks = TS_COMMONS_NEW(commons, int32_t, set->cluster_capacity);
    list->inner_starts = TS_COMMONS_NEW(commons, int32_t, set->cluster_capacity);
    device_reserve_scan(device, set->cluster_capacity);
    list->first_blocks =
        device->is_gpu ? TS_DEVICE_NEW(device, int32_t, (size_t)set->cluster_capacity * LIST_BLOCK) : NULL;
    list->young_counts = device->is_gpu ? NULL : TS_COMMONS_NEW(commons, int32_t, set->cluster_capacity);
    list->spans = device->is_gpu ? NULL : TS_COMMONS_NEW(commons, struct slot_span, (size_t)2 * set->cluster_capacity);
    list->mirror = (struct mirror){TS_COMMONS_NEW(commons, struct point, slots),
                                   domain_create_mirror_sums(domain, slots, list->global, desk_guests(domain))};
    /* Half a sphere around a cluster, and room for the clusters that get more than their half. */
    const double expected = fmin(2 * PI / 3 * pow(reach + width / 2, 3) * density, set->members);
    const double clusters = (double)domain->atoms.home_count * set->members / total / CLUSTER + 1;
    const bool alone = domain_is_alone(domain);
    allocate_entries(domain, set,
                     (struct list_room){2 * LIST_BLOCK - 1, (int)fmin((alone ? 1.5 : 2) * expected, set->members),
                                        (int)((alone ? 1.1 : 1.4) * clusters * (expected / LIST_BLOCK + 1))});
}

static void create_set(struct domain *domain, const struct topology *topology, const struct nonbonded_physics *physics,
                       const struct nonbonded_plan *plan, int index, struct pair_set *set)
{
    struct device *device = domain->device;
    set->plan = plan->lists[index];
    set->forces = force_arguments(domain, topology, physics, &plan->split, &set->plan);
    int32_t *type_of = TS_NEW(int32_t, topology->atom_count);
    bool *is_member = TS_NEW(bool, topology->atom_count);
    int total = 0;
    for (int atom = 0; atom < topology->atom_count; atom++) {
        is_member[atom] = physics->implicit.on || (set->plan.coulomb && topology->atoms[atom].charge != 0) ||
                          (set->plan.lj && atom_has_lj(topology, atom));
        type_of[atom] = is_member[atom] ? topology->atoms[atom].lj_type + 1 : -1;
        set->members += is_member[atom] * domain->repeats[atom];
        total += domain->repeats[atom];
    }
    double reach = set->plan.cutoff + set->plan.outer_buffer;
    domain_import(domain, index, is_member, reach);
    set->report = TS_DEVICE_NEW(device, struct search_report, 1);
    int32_t exclusions = upload_exclusions(domain, topology, type_of, &set->exclusions);
    domain_add_to_census(domain, (struct census_entry){CENSUS_EXCLUSIONS, &set->report->exclusions_met, 1,
                                                       plan->longest_exclusion < reach ? exclusions : 0, exclusions});
    set->type_of = device_duplicate(device, type_of, topology->atom_count, sizeof *type_of);
    free(type_of);
    free(is_member);
    allocate_list(domain, set, total);
}

struct nonbonded *nonbonded_create(struct domain *domain, const struct topology *topology,
                                   const struct nonbonded_physics *physics, const struct nonbonded_plan *plan,
                                   const bool *frozen)
{
    struct nonbonded *nonbonded = TS_NEW(struct nonbonded, 1);
    nonbonded->domain = domain;
    nonbonded->wander = (float)plan->wander;
    nonbonded->set_count = domain->atoms.mirror_count = plan->list_count;
    struct topology split = fixed_types_make(topology, frozen);
    for (int index = 0; index < plan->list_count; index++) {
        struct pair_set *set = &nonbonded->sets[index];
        create_set(domain, &split, physics, plan, index, set);
        set->frozen = fixed_charges_upload(domain->device, topology, set->plan.coulomb ? frozen : NULL);
        if (set->frozen)
            set->frozen_points =
                TS_DEVICE_NEW(domain->device, struct point, (size_t)2 * set->forces.list.mirror.forces.capacity);
    }
    fixed_types_clear(&split);
    for (int index = 0; index < MIRRORS; index++) {
        domain->atoms.mirrors[index] = nonbonded->sets[index < plan->list_count ? index : 0].forces.list.mirror;
        domain->atoms.slots[index] = TS_DEVICE_NEW(domain->device, int32_t, domain->atoms.capacity);
    }
    nonbonded->desk = desk_create(domain->commons);
    commons_publish(domain->commons, nonbonded->desk);
    return nonbonded;
}

void nonbonded_destroy(struct nonbonded *nonbonded)
{
    if (!nonbonded)
        return;
    struct device *device = nonbonded->domain->device;
    struct commons *commons = nonbonded->domain->commons;
    for (int index = 0; index < nonbonded->set_count; index++) {
        struct pair_set *set = &nonbonded->sets[index];
        const struct pair_list *list = &set->forces.list;
        EACH_LIST_ARRAY(FREE)
        destroy_sorts(device, set);
        TS_DEVICE_FREE(device, list->first_blocks, (void *)set->forces.lj_table, (void *)set->forces.force_table,
                       (void *)set->forces.tabulated, (void *)set->exclusions.first, (void *)set->exclusions.partners,
                       set->report, set->type_of, set->frozen, set->frozen_points);
    }
    for (int index = 0; index < MIRRORS; index++)
        device_free(device, nonbonded->domain->atoms.slots[index]);
    commons_free(commons, nonbonded->desk);
    free(nonbonded);
}

void nonbonded_follow_layout(struct nonbonded *nonbonded)
{
    for (struct pair_set *set = nonbonded->sets; set < nonbonded->sets + nonbonded->set_count; set++) {
        destroy_sorts(nonbonded->domain->device, set);
        create_sorts(nonbonded->domain, set);
    }
}

struct list_load nonbonded_load(const struct nonbonded *nonbonded, int index)
{
    const struct pair_list *list = nonbonded_list(nonbonded, index);
    struct entry_counts *counts = TS_NEW(struct entry_counts, list->cluster_count);
    device_download(nonbonded->domain->device, counts, list->inner.counts, list->cluster_count * sizeof *counts);
    struct list_load load = {0, list->cluster_count};
    for (int cluster = 0; cluster < list->cluster_count; cluster++)
        load.pairs += (int64_t)CLUSTER * (counts[cluster].special + counts[cluster].plain);
    free(counts);
    return load;
}

const struct pair_list *nonbonded_list(const struct nonbonded *nonbonded, int index)
{
    return &nonbonded->sets[index].forces.list;
}

void nonbonded_soften(struct nonbonded *nonbonded, bool soft_cores)
{
    for (int index = 0; index < nonbonded->set_count; index++)
        nonbonded->sets[index].forces.soft_cores = soft_cores;
}

/* Gives slots to the home atoms or to the halo, and returns how many. */
static int enter_members(struct domain *domain, struct pair_set *set, int index, bool halo)
{
    struct device *device = domain->device;
    const struct atoms *atoms = &domain->atoms;
    const struct pair_list *list = &set->forces.list;
    const struct members members = {*atoms, halo ? atoms->home_count : 0,
                                    cluster_first_slot(halo ? list->cluster_count : 0),
                                    halo ? set->halo_sort : set->home_sort, set->type_of};
    const int items = halo ? atoms->count - atoms->home_count : atoms->home_count;
    TS_LAUNCH(device, sort_members, items, &((struct sort_members_args){members, domain->roles_here, index}));
    cell_sort_arrange(device, &members.sort, items);
    TS_LAUNCH(device, fill_slots, items, &((struct fill_slots_args){members, *list, atoms->slots[index]}));
    int32_t entered = set->members;
    if (!domain_is_alone(domain))
        device_download(device, &entered, cell_sort_total(&members.sort), sizeof entered);
    return entered;
}

static void search_halo(struct domain *domain, const struct pair_set *set, struct search_pairs_args *search)
{
    const struct bounds bounds = layout_bounds(domain->layout, comm_rank(domain->comm));
    int32_t centre[3];
    for (int axis = 0; axis < 3; axis++) {
        /* Foreign atoms reach into the box as far as they are from their anchors. */
        double margin = 1.1 * domain->plan.anchor_reach / cell_width(&domain->plan.survey.cell, axis) * TURN;
        centre[axis] = (int32_t)((bounds.low[axis] + bounds.high[axis]) / 2);
        search->haven_half_size[axis] = bounds_are_whole(&bounds, axis)
                                            ? INFINITY
                                            : (float)((double)(bounds.high[axis] - bounds.low[axis]) / 2 - margin);
    }
    search->haven = (struct point){centre[0], centre[1], centre[2], 0};
    search->sort = set->halo_sort;
    search->first_slot = cluster_first_slot(search->list.cluster_count);
    TS_LAUNCH(domain->device, search_pairs, search->list.cluster_count, search);
}

void nonbonded_search(struct nonbonded *nonbonded, int index)
{
    struct domain *domain = nonbonded->domain;
    struct pair_set *set = &nonbonded->sets[index];
    struct pair_list *list = &set->forces.list;
    list->cluster_count = divide_up(enter_members(domain, set, index, false), CLUSTER);
    list->slot_count = cluster_first_slot(list->cluster_count);
    if (!domain_is_alone(domain))
        list->slot_count += enter_members(domain, set, index, true);
    TS_LAUNCH(domain->device, bound_clusters, list->cluster_count,
              &((struct bound_clusters_args){*list, cell_sort_total(&set->home_sort)}));
    struct search_pairs_args search = {.list = *list,
                                       .sort = set->home_sort,
                                       .first_slot = cluster_first_slot(0),
                                       .exclusions = set->exclusions,
                                       .reach = (float)(1 + set->plan.outer_buffer / set->plan.cutoff),
                                       .wander = nonbonded->wander,
                                       .report = set->report,
                                       .atoms = &domain->atoms,
                                       .slots = domain->atoms.slots[index]};
    TS_LAUNCH(domain->device, search_pairs, list->cluster_count, &search);
    if (!domain_is_alone(domain))
        search_halo(domain, set, &search);
    device_scan(domain->device, list->inner_starts, list->inner_blocks, list->cluster_count);
    TS_LAUNCH(domain->device, check_room, list->cluster_count, &((struct check_room_args){*list, set->report}));
}

static int with_headroom(int room, int needed)
{
    return int_max(room, needed + needed / 8);
}

int64_t nonbonded_make_room(struct nonbonded *nonbonded)
{
    struct device *device = nonbonded->domain->device;
    int64_t growth = 0;
    for (struct pair_set *set = nonbonded->sets; set < nonbonded->sets + nonbonded->set_count; set++) {
        const struct pair_list *list = &set->forces.list;
        struct search_report report;
        device_download(device, &report, set->report, sizeof report);
        device_zero(device, set->report, sizeof report);
        if (report.most_special + report.most_plain + report.inner_blocks == 0)
            continue;
        const int64_t before = set->entry_bytes;
        allocate_entries(
            nonbonded->domain, set,
            (struct list_room){with_headroom(list->special_capacity - 1, report.most_special),
                               with_headroom(list->capacity - list->special_capacity - 1, report.most_plain),
                               with_headroom(list->inner_capacity, report.inner_blocks)});
        growth += set->entry_bytes - before;
    }
    commons_publish(nonbonded->domain->commons, nonbonded->desk);
    return growth;
}

static void subtract_frozen_pairs(struct domain *domain, const struct pair_set *set, int count,
                                  struct pair_forces_args args)
{
    struct mirror *mirror = &args.list.mirror;
    struct point *kept = set->frozen_points + (size_t)(args.zone == CLUSTERS_BOUNDARY) * mirror->forces.capacity;
    struct keep_fixed_charges_args keep = {mirror->positions, args.list.global, 1,
                                           domain->atoms.map, set->frozen,      kept};
    TS_LAUNCH(domain->device, keep_fixed_charges, args.list.slot_count, &keep);
    mirror->positions = kept;
    args.charge_scale = -args.charge_scale;
    args.lj = NO_LJ;
    TS_LAUNCH(domain->device, pair_forces, count, &args);
}

void nonbonded_run_piece(struct nonbonded *nonbonded, const struct pair_set *set, struct pair_forces_args args,
                         struct pair_piece piece, struct pair_task task)
{
    struct device *device = nonbonded->domain->device;
    args.wanted = task.wanted;
    args.zone = piece.zone;
    args.young = task.young;
    args.first_cluster = (int)((int64_t)args.list.cluster_count * piece.index / piece.count);
    int count = (int)((int64_t)args.list.cluster_count * (piece.index + 1) / piece.count) - args.first_cluster;
    if (task.prune) {
        struct prune_pairs_args pruning = {args.list, args.first_cluster, args.zone,
                                           (float)(1 + set->plan.inner_buffer / set->plan.cutoff),
                                           (float)(1 + set->plan.young_buffer / set->plan.cutoff)};
        TS_LAUNCH(device, prune_pairs, count, &pruning);
    }
    TS_LAUNCH(device, pair_forces, count, &args);
    if (set->frozen && task.wanted != WANT_FORCES)
        subtract_frozen_pairs(nonbonded->domain, set, count, args);
}

void nonbonded_add_forces(struct nonbonded *nonbonded, int index, struct pair_piece piece, struct pair_task task)
{
    nonbonded_run_piece(nonbonded, &nonbonded->sets[index], nonbonded->sets[index].forces, piece, task);
}
