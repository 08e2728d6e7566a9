/* What the CPU's and the GPU's pair search share: which runs of slots a cluster must look at, and how a partner that
   it finds there is marked. */
#pragma once

#include "nonbonded/clusters.h"

/* Each atom's excluded partners, earlier and later, as indices in the topology. */
struct exclusion_table {
    const int32_t *first, *partners;
    struct atom_map map;
    int set_size; /* A power of two, well above the partners of any eight atoms. */
};

/* Both run on `count` clusters. Reaches are in cutoffs. A search takes one pass over the home atoms, and with several
   ranks a second that appends from the halo. */
struct search_pairs_args {
    struct pair_list list;
    struct cell_sort sort; /* Of this pass's atoms. */
    int first_slot;
    struct point haven;       /* No halo atom lies in this box, */
    float haven_half_size[3]; /* in units. */
    struct exclusion_table exclusions;
    float reach;
    float wander; /* How far one atom may move while the list lasts, in Å. */
    struct search_report *report;
    const struct atoms *atoms; /* In host memory. With the slot of each, for the CPU. */
    const int32_t *slots;
};
TS_DECLARE_KERNEL(search_pairs)

struct prune_pairs_args {
    struct pair_list list;
    int first_cluster;
    enum cluster_zone zone;
    float reach, young_reach;
};
TS_DECLARE_KERNEL(prune_pairs)

/* Of two home clusters, the one that lists their pairs is at most half the cycle of clusters behind the other. The
   walk through the columns makes that about half of each cluster's neighbours. Halo atoms are always listed. */
TS_INLINE bool cluster_lists(const struct pair_list *list, int cluster, int other)
{
    int clusters = list->cluster_count, ahead = other - cluster + (other < cluster ? clusters : 0);
    return other >= clusters || 2 * ahead < clusters + (cluster < other);
}

TS_INLINE int floor_divide(int value, int divisor)
{
    return (value - int_wrap(value, divisor)) / divisor;
}

/* One axis of the box around a cluster, in slices of the sorting grid. Cells are numbered on through the images. */
struct scan_axis {
    int whole; /* The centre lies at whole + fraction. */
    float fraction, half_size;
    int first_cell, cells;
};

struct scan {
    struct scan_axis axis[3];
    float sheared[3][3]; /* In cutoffs per slice. */
    float reach;
    int first_z_image, z_images, runs;
    bool one_image; /* Wrapping gives the only image in reach of every partner, with room to spare. */
};

TS_INLINE float units_per_length(const struct box *box, int axis)
{
    const float *normal = box->reciprocal[axis];
    return sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
}

/* A plain entry must never wander across the half turn, where wrapping would give its other image. */
TS_INLINE float plain_limit(const struct search_pairs_args *a, int axis)
{
    return 0x1p31f - a->wander * units_per_length(a->list.box, axis);
}

TS_INLINE bool searches_halo(const struct search_pairs_args *a)
{
    return a->first_slot > cluster_first_slot(0);
}

/* From the cluster's centre to the furthest partner along an axis, in units. */
TS_INLINE float cluster_span(const struct search_pairs_args *a, const struct cluster *bounds, int axis)
{
    return bounds->half_size[axis] + 1.001f * a->reach / a->list.inverse_cutoff * units_per_length(a->list.box, axis);
}

TS_INLINE bool search_skips(const struct search_pairs_args *a, int cluster)
{
    bool skips = searches_halo(a);
    for (int axis = 0; skips && axis < 3; axis++) {
        const struct cluster *bounds = &a->list.clusters[cluster];
        float off_centre = fabsf((float)wrapping_sub(point_at(bounds->centre, axis), point_at(a->haven, axis)));
        skips = off_centre + cluster_span(a, bounds, axis) < a->haven_half_size[axis];
    }
    return skips;
}

/* The entries that the cluster has from an earlier pass. */
TS_INLINE struct entry_counts outer_start(const struct search_pairs_args *a, int cluster)
{
    const struct entry_counts none = {0, 0};
    return searches_halo(a) ? a->list.outer.counts[cluster] : none;
}

TS_INLINE int scan_cell(struct sort_axis grid, int slice)
{
    int image = floor_divide(slice, grid.per_turn);
    return image * grid.count + int_clamp(slice - image * grid.per_turn - sort_axis_skipped(grid), 0, grid.count - 1);
}

TS_INLINE struct scan scan_around(const struct search_pairs_args *a, int cluster)
{
    const struct cluster bounds = a->list.clusters[cluster];
    const struct box *box = a->list.box;
    struct scan scan;
    scan.reach = 1.001f * a->reach;
    scan.one_image = true;
    TS_UNROLL
    for (int k = 0; k < 3; k++) {
        struct sort_axis grid = a->sort.grid.axis[k];
        struct scan_axis *axis = &scan.axis[k];

        float slices_per_unit = (float)grid.per_turn * 0x1p-32f;
        float span = cluster_span(a, &bounds, k);
        uint64_t centre = (uint64_t)sort_axis_coordinate(grid, point_at(bounds.centre, k)) * (uint32_t)grid.per_turn;
        axis->whole = (int)(centre >> 32);
        axis->fraction = (float)(uint32_t)centre * 0x1p-32f;
        axis->half_size = bounds.half_size[k] * slices_per_unit;
        axis->first_cell = scan_cell(grid, axis->whole + (int)floorf(axis->fraction - span * slices_per_unit));
        axis->cells =
            scan_cell(grid, axis->whole + (int)floorf(axis->fraction + span * slices_per_unit)) - axis->first_cell + 1;
        scan.one_image = scan.one_image && span < plain_limit(a, k) && axis->cells <= grid.count;
        TS_UNROLL
        for (int c = 0; c < 3; c++)
            scan.sheared[k][c] = box->sheared[k][c] * a->list.inverse_cutoff / slices_per_unit;
    }
    int z_cells = a->sort.grid.axis[2].count;
    scan.first_z_image = floor_divide(scan.axis[2].first_cell, z_cells);
    scan.z_images = floor_divide(scan.axis[2].first_cell + scan.axis[2].cells - 1, z_cells) - scan.first_z_image + 1;
    scan.runs = scan.axis[0].cells * scan.axis[1].cells * scan.z_images;
    return scan;
}

/* A row of cells along one axis, and the range of displacements from the cluster to its atoms. */
struct scan_row {
    int cell, image;
    float middle, half_range;
};

TS_INLINE struct scan_row scan_row_at(struct sort_axis grid, const struct scan_axis *axis, int index)
{
    struct scan_row row;
    row.image = floor_divide(axis->first_cell + index, grid.count);
    row.cell = axis->first_cell + index - row.image * grid.count;
    int low = row.cell == 0 ? 0 : row.cell + sort_axis_skipped(grid);
    int high = row.cell == grid.count - 1 ? grid.per_turn : row.cell + sort_axis_skipped(grid) + 1;
    row.middle = (float)(low + high + 2 * (row.image * grid.per_turn - axis->whole)) / 2 - axis->fraction;
    row.half_range = (float)(high - low) / 2 + axis->half_size;
    return row;
}

/* The slots of one column, in one periodic image, that may be in reach. The image has a signed byte for each axis. */
struct slot_run {
    int first, count, image;
};

TS_INLINE struct slot_run scan_column(const struct search_pairs_args *a, const struct scan *scan, int cluster,
                                      struct scan_row x, struct scan_row y, int z_image)
{
    const struct sort_axis *grid = a->sort.grid.axis;
    struct slot_run run = {0, 0, (x.image & 255) | (y.image & 255) << 8 | (z_image & 255) << 16};

    /* Interval arithmetic on the triangular cell gives the least distance across the column, and so the heights. */
    const float(*m)[3] = scan->sheared;
    float gap_x = float_max(fabsf(m[0][0]) * (fabsf(x.middle) - x.half_range), 0);
    float gap_y = float_max(
        fabsf(m[0][1] * x.middle + m[1][1] * y.middle) - fabsf(m[0][1]) * x.half_range - m[1][1] * y.half_range, 0);
    float room = scan->reach * scan->reach - gap_x * gap_x - gap_y * gap_y;
    if (!(room > 0))
        return run;
    float middle = scan->axis[2].fraction - (m[0][2] * x.middle + m[1][2] * y.middle) / m[2][2];
    float half = scan->axis[2].half_size +
                 (sqrtf(room) + fabsf(m[0][2]) * x.half_range + fabsf(m[1][2]) * y.half_range) / m[2][2];
    int base = scan->axis[2].whole - z_image * grid[2].per_turn;
    int low = base + (int)floorf(middle - half), high = base + (int)floorf(middle + half);
    if (high < 0 || low >= grid[2].per_turn)
        return run;
    int column = sort_column(&a->sort.grid, x.cell, y.cell), skipped = sort_axis_skipped(grid[2]);
    int one = sort_cell(&a->sort.grid, column, int_clamp(low - skipped, 0, grid[2].count - 1));
    int other = sort_cell(&a->sort.grid, column, int_clamp(high - skipped, 0, grid[2].count - 1));
    run.first = a->first_slot + a->sort.starts[int_min(one, other)];
    int end = a->first_slot + a->sort.starts[int_max(one, other) + 1];
    int first_cluster = slot_cluster(run.first), last_cluster = slot_cluster(end - 1);
    if (cluster_lists(&a->list, cluster, first_cluster) || cluster_lists(&a->list, cluster, last_cluster) ||
        (first_cluster < cluster && cluster < last_cluster))
        run.count = end - run.first;
    return run;
}

TS_INLINE int image_turns(int image, int axis)
{
    return ((image >> 8 * axis & 255) ^ 128) - 128;
}

/* From the cluster's centre to the given image of a slot, in units. */
TS_INLINE int64_t image_displacement(const struct search_pairs_args *a, int cluster, int slot, int image, int axis)
{
    struct sort_axis grid = a->sort.grid.axis[axis];
    int64_t turns = image_turns(image, axis);
    return turns * ((int64_t)1 << 32) + sort_axis_coordinate(grid, point_at(a->list.mirror.positions[slot], axis)) -
           sort_axis_coordinate(grid, point_at(a->list.clusters[cluster].centre, axis));
}

/* One axis of the image part of a mark, from that displacement; needed only without scan.one_image. */
TS_INLINE ilane mark_image_along(const struct search_pairs_args *a, lane units, int axis)
{
    ilane half_turns = ilane_select(lane_abs(units) < plain_limit(a, axis), ilane_set(0), lane_round(units * 0x1p-31f));
    return (half_turns & ((1 << IMAGE_BITS) - 1)) << (MARK_IMAGE + IMAGE_BITS * axis);
}

/* The rest of the mark of a partner that is in reach, and that the atoms with a bit in `excluded` exclude. */
TS_INLINE int32_t mark_pairs(const struct search_pairs_args *a, bool one_image, int excluded, int cluster, int slot,
                             int image)
{
    const int all = (1 << CLUSTER) - 1;
    int first = cluster_first_slot(cluster), turn = 0;
    bool own = slot_cluster(slot) == cluster;
    for (int axis = 0; !one_image && (own || excluded) && axis < 3; axis++) {
        int64_t units = image_displacement(a, cluster, slot, image, axis);
        int32_t centre = point_at(a->list.clusters[cluster].centre, axis);
        if (turn == 0 && units != (int32_t)units)
            turn = units > 0 ? 1 : -1;
        /* An exclusion removes only the nearest image. */
        for (int i = 0; i < CLUSTER; i++) {
            int64_t apart = units - wrapping_sub(point_at(a->list.mirror.positions[first + i], axis), centre);
            if (apart != (int32_t)apart)
                excluded &= ~(1 << i);
        }
    }
    /* A cluster meets itself once: each pair in the central image, and all pairs in half of the other images. */
    int skipped = !own || turn > 0 ? 0 : turn < 0 ? all : all << (slot - first) & all;
    return skipped << MARK_SKIPPED | (excluded & ~skipped) << MARK_EXCLUDED;
}

TS_INLINE int mark_exclusions(int32_t mark)
{
    return mark >> MARK_EXCLUDED & ((1 << CLUSTER) - 1);
}

/* Stores the entry if there is room; `index` counts the cluster's entries of the same sort. */
TS_INLINE void outer_store(const struct pair_list *list, int cluster, int index, int slot, int32_t mark)
{
    int at = mark ? index : list->special_capacity + index;
    if (at >= (mark ? list->special_capacity : list->capacity))
        return;
    list->outer.slots[(size_t)cluster * list->capacity + at] = slot;
    if (mark)
        list->outer.marks[(size_t)cluster * list->special_capacity + at] = mark;
}

TS_INLINE void outer_finish(const struct search_pairs_args *a, int cluster, struct entry_counts counts, int exclusions)
{
    /* The CPU's pruning stores whole vectors, of up to half a block. */
    a->list.inner_blocks[cluster] = (counts.special + counts.plain + LIST_BLOCK / 2) / LIST_BLOCK + 1;
    if (counts.special >= a->list.special_capacity || counts.plain >= a->list.capacity - a->list.special_capacity) {
        status_raise(a->list.mirror.forces.status, FAULT_LIST_FULL, -1, 0);
        atomic_max_int32(&a->report->most_special, counts.special);
        atomic_max_int32(&a->report->most_plain, counts.plain);
        counts.special = counts.plain = 0;
    }
    const struct entry_counts before = outer_start(a, cluster);
    if (searches_halo(a) && counts.special + counts.plain > before.special + before.plain)
        a->list.clusters[cluster].zone = CLUSTERS_BOUNDARY;
    a->list.outer.counts[cluster] = counts;
    if (exclusions > 0)
        atomic_add_int32(&a->report->exclusions_met, exclusions);
}

/* Excluded pairs always stay, because the mesh has to be corrected for them at any distance. */
TS_INLINE lane_mask prune_keeps(const struct prune_pairs_args *a, const struct cluster_frame *frame,
                                const struct cluster_atom *own, struct lane_rows position, bool special, ilane mark)
{
    lane_mask near =
        cluster_distance_squared(own, cluster_offset(frame, position, special, mark)) < a->reach * a->reach;
    return special ? near | ((mark >> MARK_EXCLUDED & ((1 << CLUSTER) - 1)) != 0) : near;
}
