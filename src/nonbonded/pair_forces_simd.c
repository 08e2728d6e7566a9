/* The pair kernel on the CPU: a thread to a cluster, a lane to a partner. */
#include "nonbonded/pair_tile.h"

#include "base/memory.h"

#include <stdlib.h>

TS_INLINE void add_partners(const struct pair_forces_args *a, struct pair_variant variant,
                            const struct cluster_frame *frame, const struct cluster_atom *own,
                            const struct cluster_lj *own_lj, const int32_t *slots, const int32_t *marks, bool special,
                            int copy, struct tile_sums *sums)
{
    const struct pair_list *list = &a->list;
    ilane slot = ilane_load(slots), mark = special ? ilane_load(marks) : ilane_set(0);
    struct lane_rows position = lane_load_rows(list->mirror.positions, slot);
    struct partners j = {cluster_offset(frame, position, special, mark), lane_from_bits(position.w),
                         variant_has_lj(a, variant) ? ilane_gather(list->types, slot) : mark, mark};
    force_add_units(&list->mirror.forces, copy, slot, LANES, pair_tile(a, variant, own, own_lj, &j, special, sums),
                    ENERGY_LJ);
}

static void load_cluster(const struct pair_forces_args *a, const struct cluster_frame *frame, int cluster,
                         struct cluster_atom *own, struct cluster_lj *own_lj)
{
    for (int first = 0; first < CLUSTER; first += LANES)
        cluster_load(&a->list, frame, cluster, first, false, a->charge_scale, own);
    for (int member = 0; a->lj != NO_LJ && member < CLUSTER; member++)
        cluster_load_lj(a, cluster, member, 0, 1, own_lj);
}

static void add_own_forces(const struct pair_forces_args *a, int cluster, const struct cluster_atom *own, int copy,
                           struct tile_sums *sums)
{
    for (int first = 0; first < CLUSTER; first += LANES) {
        int live = int_min(CLUSTER - first, LANES);
        struct lane3 force = lane3_zero();
        for (int l = 0; l < live; l++) {
            force.x[l] = lane_sum(sums->own[first + l].x);
            force.y[l] = lane_sum(sums->own[first + l].y);
            force.z[l] = lane_sum(sums->own[first + l].z);
        }
        ilane member = ilane_count_from(first, live);
        force_add_units(&a->list.mirror.forces, copy, cluster_first_slot(cluster) + member, live, force, ENERGY_LJ);
        if (a->wanted != WANT_FORCES)
            lane_add_outer(sums->virial, lane3_from_bits(lane_load_rows(own, member)), force);
    }
    for (int k = 0; a->wanted != WANT_FORCES && k < TENSOR; k++)
        tally_add_alone(a->tallies, TALLY_VIRIAL + k, lane_sum(sums->virial[k]) * tile_energy_unit(a));
    tile_tally_energies(a, sums);
}

TS_INLINE void add_entries(const struct pair_forces_args *args, struct pair_variant variant, int cluster,
                           const struct cluster_frame *frame, const struct cluster_atom *__restrict__ own,
                           const struct cluster_lj *__restrict__ own_lj, int copy, struct tile_sums *__restrict__ sums)
{
    const struct pair_list *list = &args->list;
    const struct entry_counts counts = list->inner.counts[cluster];
    const int32_t *slots = list->inner.slots + (size_t)cluster * list->capacity;
    const int32_t *marks = list->inner.marks + (size_t)cluster * list->special_capacity;
    int at = 0;
    for (; at < counts.special; at += LANES)
        add_partners(args, variant, frame, own, own_lj, slots + at, marks + at, true, copy, sums);
    for (; at < counts.special + counts.plain; at += LANES)
        add_partners(args, variant, frame, own, own_lj, slots + at, NULL, false, copy, sums);
}

#define ENTRY_PARAMETERS \
    const struct pair_forces_args *args, int cluster, const struct cluster_frame *frame, \
        const struct cluster_atom *own, const struct cluster_lj *own_lj, int copy, struct tile_sums *sums

#define DEFINE(terms, lj) \
    static void entries_##terms##_##lj(ENTRY_PARAMETERS) \
    { \
        add_entries(args, (struct pair_variant){terms, lj, false}, cluster, frame, own, own_lj, copy, sums); \
    }
EACH_PAIR_VARIANT(DEFINE)

static void entries_general(ENTRY_PARAMETERS)
{
    add_entries(args, (struct pair_variant){0, NO_LJ, true}, cluster, frame, own, own_lj, copy, sums);
}

void TS_SIMD_NAME(pair_forces_cpu)(struct device *device, int count, const struct pair_forces_args *args)
{
    void (*entries)(ENTRY_PARAMETERS) = entries_general;
#define PICK(terms, lj) entries = pair_variant_serves(args, terms, lj) ? entries_##terms##_##lj : entries;
    EACH_PAIR_VARIANT(PICK)
#pragma omp parallel num_threads(device->threads) if (count > 0)
    {
        struct cluster_lj *own_lj = TS_NEW(struct cluster_lj, args->type_count);
        const int copy = thread_copy();
#pragma omp for schedule(guided, 16) nowait
        for (int cluster = args->first_cluster; cluster < args->first_cluster + count; cluster++) {
            const struct cluster_frame frame = cluster_frame_of(&args->list, cluster);
            struct cluster_atom own[CLUSTER];
            struct tile_sums sums;
            load_cluster(args, &frame, cluster, own, own_lj);
            tile_sums_clear(&sums);
            entries(args, cluster, &frame, own, own_lj, copy, &sums);
            add_own_forces(args, cluster, own, copy, &sums);
        }
        free(own_lj);
    }
}

TS_SIMD_DISPATCH(pair_forces)
