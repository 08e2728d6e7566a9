/* Building and pruning pair lists on the CPU: a thread to a cluster, a lane to a candidate. */
#include "nonbonded/search.h"

#include "base/memory.h"
#include "device/deal.h"

#include <stdlib.h>

static void load_for_distances(const struct pair_list *list, const struct cluster_frame *frame, int cluster,
                               struct cluster_atom own[CLUSTER])
{
    for (int first = 0; first < CLUSTER; first += LANES)
        cluster_load(list, frame, cluster, first, true, 0, own);
}

struct searcher {
    struct search_pairs_args args;
    uint8_t *excluded;   /* By slot: the atoms of the cluster that exclude it. */
    uint8_t *needs_mark; /* A bit a slot: it has such atoms, or is the cluster's own. */
    int exclusions;      /* Met so far. */
    /* Of the cluster at hand. */
    int cluster;
    struct cluster_frame frame;
    struct cluster_atom own[CLUSTER];
    struct entry_counts counts;
    struct slot_span span;
};

/* Enters the cluster's exclusions in the tables, or takes them out again. */
static void note_exclusions(const struct searcher *s, bool enter)
{
    const struct search_pairs_args *a = &s->args;
    const struct exclusion_table *table = &a->exclusions;
    const int first = cluster_first_slot(s->cluster);
    s->needs_mark[first / 8] = enter ? UINT8_MAX : 0;
    for (int i = 0; i < CLUSTER && a->list.global[first + i] >= 0; i++) {
        const int global = a->list.global[first + i], atom = global % table->topology_atoms;
        for (int k = table->first[atom], end = table->first[atom + 1]; k < end; k++) {
            int local = atoms_find(a->atoms, global - atom + table->partners[k], a->atoms->count);
            unsigned slot = local < 0 ? SPARE_SLOT : a->slots[local];
            s->excluded[slot] = enter ? s->excluded[slot] | 1 << i : 0;
            s->needs_mark[slot / 8] = enter ? s->needs_mark[slot / 8] | 1 << slot % 8 : 0;
        }
    }
}

TS_INLINE ilane mark_images(const struct searcher *s, const ilane position[3], int image)
{
    ilane mark = ilane_set(0);
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int32_t middle = s->args.sort.grid.axis[axis].centre;
        float start =
            (float)image_turns(image, axis) * 0x1p32f - (float)wrapping_sub(point_at(s->frame.centre, axis), middle);
        lane units = lane_from_int(ilane_wrapping_sub(position[axis], ilane_set(middle))) + start;
        mark |= mark_image_along(&s->args, units, axis);
    }
    return mark;
}

/* For what is rare: entries with exclusions, the cluster's own, and those of a list that is nearly full. */
static void store_singly(struct searcher *s, bool one_image, int first, unsigned chosen, ilane images, int image)
{
    for (; chosen; chosen &= chosen - 1) {
        int l = __builtin_ctz(chosen), slot = first + l;
        int32_t mark = images[l] | mark_pairs(&s->args, one_image, s->excluded[slot], s->cluster, slot, image);
        outer_store(&s->args.list, s->cluster, mark ? s->counts.special++ : s->counts.plain++, slot, mark);
        s->exclusions += __builtin_popcount(mark_exclusions(mark));
    }
}

/* A bit for each of the LANES slots from `first` on whose pairs the cluster lists. */
static unsigned listed_lanes(const struct searcher *s, int first)
{
    unsigned listed = 0;
    for (int other = slot_cluster(first); cluster_first_slot(other) < first + LANES; other++)
        if (cluster_lists(&s->args.list, s->cluster, other))
            listed |= ((1U << CLUSTER) - 1) << (cluster_first_slot(other) - first / CLUSTER * CLUSTER);
    return listed >> first % CLUSTER;
}

/* The cluster lists either all of the slots, or none, unless they lie across one of the two ends of what it lists. */
TS_INLINE bool lists_alike(const struct searcher *s, int first, int end)
{
    int low = slot_cluster(first), high = slot_cluster(end - 1);
    return cluster_lists(&s->args.list, s->cluster, low) == cluster_lists(&s->args.list, s->cluster, high) &&
           !(low < s->cluster && s->cluster <= high);
}

TS_INLINE void widen_span(struct searcher *s, int first, unsigned near)
{
    const struct pair_list *list = &s->args.list;
    const int own = cluster_first_slot(s->cluster);
    const int ends[2] = {first + __builtin_ctz(near), first + 31 - __builtin_clz(near)};
    for (int k = 0; k < 2; k++) {
        int slot = ends[k] + (ends[k] < own ? CLUSTER * list->cluster_count : 0);
        s->span = (struct slot_span){int_min(s->span.first, slot), int_max(s->span.end, slot + 1)};
    }
}

TS_INLINE void search_run(struct searcher *s, bool one_image, struct slot_run run)
{
    const struct pair_list *list = &s->args.list;
    const int end = run.first + run.count;
    const bool lists_all = lists_alike(s, run.first, end);
    int32_t *slots = list->outer.slots + (size_t)s->cluster * list->capacity;
    int32_t *marks = list->outer.marks + (size_t)s->cluster * list->special_capacity;
    for (int first = run.first; first < end; first += LANES) {
        ilane v[4], slot = ilane_count_from(0, LANES) + first;
        lane_load_run(list->mirror.positions + first, v);
        ilane images = one_image ? ilane_set(0) : mark_images(s, v, run.image);
        struct lane3 x = cluster_offset(&s->frame, (struct lane_rows){v[0], v[1], v[2], v[3]}, !one_image, images);
        unsigned near = lane_bits((cluster_distance_squared(s->own, x) < s->args.reach * s->args.reach) & (slot < end));
        if (!lists_all)
            near &= listed_lanes(s, first);
        const uint8_t *bits = s->needs_mark + first / 8;
        unsigned single = near & (bits[0] | bits[1] << 8 | bits[2] << 16) >> first % 8;
        if (!lists_all && near)
            widen_span(s, first, near);
        if (list->special_capacity + s->counts.plain + LANES > list->capacity ||
            (!one_image && s->counts.special + LANES > list->special_capacity)) {
            single = near;
        } else {
            unsigned imaged = one_image ? 0 : near & ~single & lane_bits(images != 0);
            s->counts.plain +=
                ilane_store_chosen(slots + list->special_capacity + s->counts.plain, slot, near & ~single & ~imaged);
            if (!one_image) {
                ilane_store_chosen(marks + s->counts.special, images, imaged);
                s->counts.special += ilane_store_chosen(slots + s->counts.special, slot, imaged);
            }
        }
        if (single)
            store_singly(s, one_image, first, single, images, run.image);
    }
    if (lists_all) {
        widen_span(s, run.first, 1);
        widen_span(s, end - 1, 1);
    }
}

/* Half the rows of columns around a cluster belong to clusters that list it instead. */
static bool row_is_listed(const struct searcher *s, int x)
{
    const struct cell_sort *sort = &s->args.sort;
    const int cells = sort->grid.axis[1].count * sort->grid.axis[2].count;
    const int first = s->args.first_slot + sort->starts[x * cells],
              end = s->args.first_slot + sort->starts[(x + 1) * cells];
    return first < end &&
           (!lists_alike(s, first, end) || cluster_lists(&s->args.list, s->cluster, slot_cluster(first)));
}

TS_INLINE bool column_is_empty(const struct cell_sort *sort, int x, int y)
{
    const int32_t *starts = sort->starts + (size_t)sort_column(&sort->grid, x, y) * sort->grid.axis[2].count;
    return starts[0] == starts[sort->grid.axis[2].count];
}

static void search_cluster(struct searcher *s, int cluster)
{
    const struct search_pairs_args *a = &s->args;
    struct slot_span *span = &a->list.spans[2 * cluster + searches_halo(a)];
    *span = s->span = (struct slot_span){INT32_MAX, 0};
    if (search_skips(a, cluster))
        return;
    const struct scan scan = scan_around(a, cluster);
    s->cluster = cluster;
    s->frame = cluster_frame_of(&a->list, cluster);
    s->counts = outer_start(a, cluster);
    load_for_distances(&a->list, &s->frame, cluster, s->own);
    note_exclusions(s, true);
    for (int i = 0; i < scan.axis[0].cells; i++) {
        const struct scan_row x = scan_row_at(a->sort.grid.axis[0], &scan.axis[0], i);
        for (int j = 0, rows = row_is_listed(s, x.cell) ? scan.axis[1].cells : 0; j < rows; j++) {
            const struct scan_row y = scan_row_at(a->sort.grid.axis[1], &scan.axis[1], j);
            if (column_is_empty(&a->sort, x.cell, y.cell))
                continue;
            for (int z_image = scan.first_z_image; z_image < scan.first_z_image + scan.z_images; z_image++) {
                struct slot_run run = scan_column(a, &scan, cluster, x, y, z_image);
                if (run.count > 0 && scan.one_image)
                    search_run(s, true, run);
                else if (run.count > 0)
                    search_run(s, false, run);
            }
        }
    }
    note_exclusions(s, false);
    *span = s->span;
    outer_finish(a, cluster, s->counts, 0);
}

void TS_SIMD_NAME(search_pairs_cpu)(struct device *device, int count, const struct search_pairs_args *args)
{
    const int slots = args->list.mirror.forces.capacity;
    TS_NEW_GAPS(gaps, device->threads);
#pragma omp parallel num_threads(device->threads)
    {
        struct searcher s = {
            .args = *args, .excluded = TS_NEW(uint8_t, slots), .needs_mark = TS_NEW(uint8_t, slots / 8 + 2)};
        struct deal deal = deal_join(gaps, 0, count, 3);
        for (struct stretch clusters; deal_next(&deal, &clusters);)
            for (int cluster = clusters.first; cluster < clusters.end; cluster++)
                search_cluster(&s, cluster);
        atomic_add_int32(&args->report->exclusions_met, s.exclusions);
        free(s.excluded);
        free(s.needs_mark);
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
        ilane v[4], mark = special ? ilane_load(marks + at) : ilane_set(0);
        __builtin_prefetch(slots + list->capacity + at);
        __builtin_prefetch(kept_slots + list->capacity + kept, 1);
        lane_load_listed(list->mirror.positions, slots + at, v);
        unsigned keep =
            lane_bits(prune_keeps(a, frame, own, (struct lane_rows){v[0], v[1], v[2], v[3]}, special, mark));
        keep &= (1U << int_min(count - at, LANES)) - 1;
        if (special)
            ilane_store_chosen(kept_marks + kept, mark, keep);
        kept += ilane_store_chosen(kept_slots + kept, ilane_load(slots + at), keep);
    }
    return kept;
}

/* Fills the rest of the block in which `count` words end. */
TS_INLINE void pad_block(int32_t *words, int count, int32_t value)
{
    const int start = count / LIST_BLOCK * LIST_BLOCK;
    TS_UNROLL
    for (int at = 0; at < LIST_BLOCK; at += LANES) {
        ilane *vector = (ilane *)(words + start + at);
        *vector = ilane_select(ilane_count_from(0, LANES) < count - start - at, *vector, ilane_set(value));
    }
}

static void prune_cluster(const struct prune_pairs_args *a, int cluster)
{
    const struct pair_list *list = &a->list;
    const struct cluster_frame frame = cluster_frame_of(list, cluster);
    struct cluster_atom own[CLUSTER];
    load_for_distances(list, &frame, cluster, own);
    int special = prune_entries(a, &frame, own, cluster, true, 0),
        total = prune_entries(a, &frame, own, cluster, false, special);
    pad_block(list->inner.marks + (size_t)cluster * list->special_capacity, special, 0);
    pad_block(list->inner.slots + (size_t)cluster * list->capacity, total, SPARE_SLOT);
    list->inner.counts[cluster] = (struct entry_counts){special, total - special};
}

void TS_SIMD_NAME(prune_pairs_cpu)(struct device *device, int count, const struct prune_pairs_args *args)
{
    const struct prune_pairs_args copy = *args;
    TS_NEW_GAPS(gaps, device->threads);
#pragma omp parallel num_threads(device->threads) firstprivate(copy) if (count > 0)
    {
        struct deal deal = deal_join(gaps, copy.first_cluster, count, 8);
        for (struct stretch clusters; deal_next(&deal, &clusters);)
            for (int cluster = clusters.first; cluster < clusters.end; cluster++)
                if (cluster_is_in(&copy.list, cluster, copy.zone))
                    prune_cluster(&copy, cluster);
    }
}

TS_SIMD_DISPATCH(prune_pairs)
