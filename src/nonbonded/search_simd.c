/* Building and pruning pair lists on the CPU: a thread to a cluster, a lane to a candidate. */
#include "nonbonded/search.h"

#include "base/memory.h"

#include <stdlib.h>

static void load_for_distances(const struct pair_list *list, const struct cluster_frame *frame, int cluster,
                               struct cluster_atom own[CLUSTER])
{
    for (int first = 0; first < CLUSTER; first += LANES)
        cluster_load(list, frame, cluster, first, true, 0, own);
}

static void search_cluster(const struct search_pairs_args *a, int cluster, int32_t *set)
{
    const struct pair_list *list = &a->list;
    const struct cluster_frame frame = cluster_frame_of(list, cluster);
    const struct scan scan = scan_around(a, cluster);
    struct cluster_atom own[CLUSTER];
    load_for_distances(list, &frame, cluster, own);
    memset(set, 0, 2 * sizeof *set * a->exclusions.set_size);
    for (int i = 0; i < CLUSTER; i++)
        exclusion_set_fill(&a->exclusions, set, i, list->global[cluster_first_slot(cluster) + i], 0, 1);

    struct entry_counts counts = {0, 0};
    int exclusions = 0;
    for (int index = 0; index < scan.runs; index++) {
        struct slot_run run = scan_run(a, &scan, cluster, index);
        for (int first = run.first; first < run.first + run.count; first += LANES) {
            int live = int_min(run.first + run.count - first, LANES);
            ilane images = {0};
            for (int l = 0; !scan.one_image && l < live; l++)
                images[l] = mark_image(a, cluster, first + l, run.image);
            struct lane3 x = cluster_offset(
                &frame, lane_load_rows(list->mirror.positions, ilane_count_from(first, live)), !scan.one_image, images);
            unsigned near = lane_bits(cluster_distance_squared(own, x) < a->reach * a->reach) & ((1U << live) - 1);
            for (; near; near &= near - 1) {
                int l = __builtin_ctz(near), slot = first + l;
                if (!cluster_lists(list, cluster, slot_cluster(slot)))
                    continue;
                int32_t mark =
                    images[l] | mark_pairs(a, scan.one_image, set, cluster, slot, list->global[slot], run.image);
                outer_store(list, cluster, mark ? counts.special++ : counts.plain++, slot, mark);
                exclusions += mark ? __builtin_popcount(mark_exclusions(mark)) : 0;
            }
        }
    }
    outer_finish(a, cluster, counts, exclusions);
}

void TS_SIMD_NAME(search_pairs_cpu)(struct device *device, int count, const struct search_pairs_args *args)
{
#pragma omp parallel num_threads(device->threads)
    {
        const struct search_pairs_args copy = *args;
        int32_t *set = TS_NEW(int32_t, 2 * (size_t)args->exclusions.set_size);
#pragma omp for schedule(dynamic, 32)
        for (int cluster = 0; cluster < count; cluster++)
            search_cluster(&copy, cluster, set);
        free(set);
    }
}

TS_SIMD_DISPATCH(search_pairs)

/* Appends the entries that stay to the inner list, which has `kept` so far; returns how many it then has. */
TS_INLINE int prune_entries(const struct prune_pairs_args *a, const struct cluster_frame *frame,
                            const struct cluster_atom *own, int cluster, bool special, int kept)
{
    const struct pair_list *list = &a->list;
    size_t slots_at = (size_t)cluster * list->capacity, marks_at = (size_t)cluster * list->special_capacity;
    const int32_t *slots = list->outer.slots + slots_at + (special ? 0 : list->special_capacity),
                  *marks = list->outer.marks + marks_at;
    int32_t *kept_slots = list->inner.slots + slots_at, *kept_marks = list->inner.marks + marks_at;
    int count = special ? list->outer.counts[cluster].special : list->outer.counts[cluster].plain;
    for (int at = 0; at < count; at += LANES) {
        struct lane_rows position = lane_load_rows(list->mirror.positions, ilane_load(slots + at));
        unsigned keep =
            lane_bits(prune_keeps(a, frame, own, position, special, special ? ilane_load(marks + at) : ilane_set(0)));
        keep &= (1U << int_min(count - at, LANES)) - 1;
        TS_UNROLL
        for (int l = 0; l < LANES; l++) {
            kept_slots[kept] = slots[at + l];
            if (special)
                kept_marks[kept] = marks[at + l];
            kept += (int)(keep >> l & 1);
        }
    }
    return kept;
}

static void prune_cluster(const struct prune_pairs_args *a, int cluster)
{
    const struct pair_list *list = &a->list;
    const struct cluster_frame frame = cluster_frame_of(list, cluster);
    struct cluster_atom own[CLUSTER];
    load_for_distances(list, &frame, cluster, own);
    int special = prune_entries(a, &frame, own, cluster, true, 0),
        total = prune_entries(a, &frame, own, cluster, false, special);
    for (int at = special; at % LIST_BLOCK; at++)
        list->inner.marks[(size_t)cluster * list->special_capacity + at] = 0;
    for (int at = total; at % LIST_BLOCK; at++)
        list->inner.slots[(size_t)cluster * list->capacity + at] = SPARE_SLOT;
    list->inner.counts[cluster] = (struct entry_counts){special, total - special};
}

void TS_SIMD_NAME(prune_pairs_cpu)(struct device *device, int count, const struct prune_pairs_args *args)
{
    const struct prune_pairs_args copy = *args;
#pragma omp parallel for schedule(dynamic, 64) num_threads(device->threads) firstprivate(copy)
    for (int item = 0; item < count; item++)
        prune_cluster(&copy, copy.first_cluster + item);
}

TS_SIMD_DISPATCH(prune_pairs)
