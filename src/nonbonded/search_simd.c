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
        const int global = a->list.global[first + i], atom = atom_in_topology(&table->map, global);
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

static void search_share(const void *context, struct crew_member worker)
{
    const struct launch *launch = context;
    const struct search_pairs_args *args = launch->args;
    const int slots = args->list.mirror.forces.capacity;
    struct searcher s = {
        .args = *args, .excluded = TS_NEW(uint8_t, slots), .needs_mark = TS_NEW(uint8_t, slots / 8 + 2)};
    struct deal deal = deal_join(worker, launch->shared, 0, launch->count, 3);
    for (struct stretch clusters; deal_next(&deal, &clusters);)
        for (int cluster = clusters.first; cluster < clusters.end; cluster++)
            search_cluster(&s, cluster);
    atomic_add_int32(&args->report->exclusions_met, s.exclusions);
    free(s.excluded);
    free(s.needs_mark);
}

void TS_SIMD_NAME(search_pairs_cpu)(struct device *device, int count, const struct search_pairs_args *args)
{
    launch_dealt(device->crew, device->threads, search_share, count, args, sizeof *args);
}

TS_SIMD_DISPATCH(search_pairs)

/* Starts the inner list with the special entries that stay, and returns their number. */
TS_INLINE int prune_special(const struct prune_pairs_args *a, const struct cluster_frame *frame,
                            const struct cluster_atom *own, int cluster)
{
    const struct pair_list *list = &a->list;
    const size_t marks_at = (size_t)cluster * list->special_capacity;
    const int32_t *slots = list->outer.slots + (size_t)cluster * list->capacity, *marks = list->outer.marks + marks_at;
    int32_t *kept_slots = inner_slots_of(list, cluster), *kept_marks = list->inner.marks + marks_at;
    const int count = list->outer.counts[cluster].special;
    int kept = 0;
    for (int at = 0; at < count; at += LANES) {
        ilane v[4], mark = ilane_load(marks + at);
        prefetch_to_read(slots + list->capacity + at);
        prefetch_to_read(marks + list->special_capacity + at);
        prefetch_to_write(kept_slots + list->inner_blocks[cluster] * LIST_BLOCK + at);
        prefetch_to_write(kept_marks + list->special_capacity + at);
        lane_load_listed(list->mirror.positions, slots + at, v);
        unsigned keep = lane_bits(prune_keeps(a, frame, own, (struct lane_rows){v[0], v[1], v[2], v[3]}, true, mark));
        keep &= (1U << int_min(count - at, LANES)) - 1;
        ilane_store_chosen(kept_marks + kept, mark, keep);
        kept += ilane_store_chosen(kept_slots + kept, ilane_load(slots + at), keep);
    }
    return kept;
}

/* Appends the plain entries within the young reach to the `*young` that the inner list has, and then the others that
   stay. Returns how many it then has. Three short loops overlap better than one long one. */
TS_INLINE int prune_plain(const struct prune_pairs_args *a, const struct cluster_frame *frame,
                          const struct cluster_atom *own, int cluster, int32_t *later, int *young)
{
    enum { BATCH = 512 };
    const struct pair_list *list = &a->list;
    const int32_t *slots = list->outer.slots + (size_t)cluster * list->capacity + list->special_capacity;
    int32_t *kept = inner_slots_of(list, cluster), *next_kept = kept + list->inner_blocks[cluster] * LIST_BLOCK;
    const float reach = a->reach * a->reach, young_reach = a->young_reach * a->young_reach;
    int early = *young, late = 0;
    for (int left = list->outer.counts[cluster].plain; left > 0; left -= BATCH, slots += BATCH) {
        const int vectors = divide_up(int_min(left, BATCH), LANES);
        struct lane3 x[BATCH / LANES];
        lane squared[BATCH / LANES];
        for (int k = 0; k < vectors; k++) {
            ilane v[4];
            prefetch_to_read(slots + list->capacity + k * LANES);
            lane_load_listed(list->mirror.positions, slots + k * LANES, v);
            x[k] = cluster_offset(frame, (struct lane_rows){v[0], v[1], v[2], v[3]}, false, v[3]);
        }
        for (int k = 0; k < vectors; k++)
            squared[k] = cluster_distance_squared(own, x[k]);
        const lane_mask live = ilane_count_from(0, LANES) < left - (vectors - 1) * LANES;
        squared[vectors - 1] = lane_select(live, squared[vectors - 1], lane_set(reach));
        for (int k = 0; k < vectors; k++) {
            const unsigned near = lane_bits(squared[k] < young_reach), within = lane_bits(squared[k] < reach);
            const ilane slot = ilane_load(slots + k * LANES);
            prefetch_to_write(next_kept + early + late);
            early += ilane_store_chosen(kept + early, slot, near);
            late += ilane_store_chosen(later + late, slot, within & ~near);
        }
    }
    memcpy(kept + early, later, late * sizeof *later);
    *young = early;
    return early + late;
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

static void prune_cluster(const struct prune_pairs_args *a, int cluster, int32_t *later)
{
    const struct pair_list *list = &a->list;
    const struct cluster_frame frame = cluster_frame_of(list, cluster);
    struct cluster_atom own[CLUSTER];
    load_for_distances(list, &frame, cluster, own);
    int special = prune_special(a, &frame, own, cluster), young = special;
    int total = prune_plain(a, &frame, own, cluster, later, &young);
    list->young_counts[cluster] = young;
    pad_block(list->inner.marks + (size_t)cluster * list->special_capacity, special, 0);
    pad_block(inner_slots_of(list, cluster), total, SPARE_SLOT);
    list->inner.counts[cluster] = (struct entry_counts){special, total - special};
}

static void prune_share(const void *context, struct crew_member worker)
{
    const struct launch *launch = context;
    const struct prune_pairs_args copy = *(const struct prune_pairs_args *)launch->args;
    int32_t *later = memory_reserve(copy.list.capacity, sizeof *later);
    struct deal deal = deal_join(worker, launch->shared, copy.first_cluster, launch->count, 8);
    for (struct stretch clusters; deal_next(&deal, &clusters);)
        for (int cluster = clusters.first; cluster < clusters.end; cluster++)
            if (cluster_is_in(&copy.list, cluster, copy.zone))
                prune_cluster(&copy, cluster, later);
    free(later);
}

void TS_SIMD_NAME(prune_pairs_cpu)(struct device *device, int count, const struct prune_pairs_args *args)
{
    launch_dealt(device->crew, device->threads, prune_share, count, args, sizeof *args);
}

TS_SIMD_DISPATCH(prune_pairs)
