/* A cluster pair list in device memory. Atoms are sorted into slots and cut into clusters of eight. Each cluster lists
   single partner slots, so a tile is 8 x 1 and a warp or a vector takes one partner a lane.

   An entry is special if it needs a mark: excluded pairs, pairs that another entry holds, or a periodic image other
   than the one that wrapping gives. The outer list lasts from one search to the next; the inner is pruned from it. */
#pragma once

#include "domdec/atoms.h"

enum { CLUSTER = 8, LIST_BLOCK = 32 };

/* A mark has a bit for each atom of the cluster in its two low bytes, then three signed 5-bit counts of half turns. */
enum { MARK_SKIPPED = 0, MARK_EXCLUDED = 8, MARK_IMAGE = 16, IMAGE_BITS = 5 };

enum cluster_zone { CLUSTERS_INTERIOR, CLUSTERS_BOUNDARY, CLUSTERS_ALL };

struct __attribute__((aligned(16))) cluster {
    struct point centre; /* Of the bounding box at the search. Offsets from it keep their meaning until the next. */
    float half_size[3];  /* In units. */
    int32_t zone;        /* CLUSTERS_BOUNDARY if it lists halo atoms, else CLUSTERS_INTERIOR. */
};

/* Home slots from `first` up to `end`, which may run on past the last of them and round to the first again. */
struct slot_span {
    int32_t first, end;
};

struct __attribute__((aligned(8))) entry_counts {
    int32_t special, plain;
};

/* Cluster c has its marks from c * special_capacity on. */
struct entries {
    int32_t *slots, *marks;
    struct entry_counts *counts;
};

struct pair_list {
    struct mirror mirror;
    int32_t *types, *global; /* By slot. Padding has no charge, type 0 and index -1. */
    struct cluster *clusters;
    int cluster_count, slot_count;  /* Clusters hold the home atoms. The slots of the halo follow theirs. */
    int special_capacity, capacity; /* Multiples of LIST_BLOCK. */
    struct entries outer;           /* A cluster has `capacity` slots; the plain entries start at special_capacity. */
    struct entries inner;           /* Plain entries follow at once; the last block is filled with the spare slot. */
    /* Clusters differ twofold in their entries, so each has only the inner blocks that its outer entries can fill. */
    int32_t *inner_blocks, *inner_starts;
    int inner_capacity;    /* In blocks. */
    int32_t *first_blocks; /* GPU: a copy of each cluster's, which a warp can load without knowing its start. */
    float inverse_cutoff;
    const struct box *box;
    struct slot_span *spans; /* CPU: two for each cluster, which hold its home and its halo partners. */
    int32_t *young_counts;   /* CPU: the inner entries that lie within the young buffer, which come first. */
};

/* The first eight slots hold only the spare one. */
TS_INLINE int cluster_first_slot(int cluster)
{
    return (cluster + 1) * CLUSTER;
}

TS_INLINE int slot_cluster(int slot)
{
    return slot / CLUSTER - 1;
}

TS_INLINE int32_t *inner_slots_of(const struct pair_list *list, int cluster)
{
    return list->inner.slots + (size_t)list->inner_starts[cluster] * LIST_BLOCK;
}

TS_INLINE bool cluster_is_in(const struct pair_list *list, int cluster, enum cluster_zone zone)
{
    return zone == CLUSTERS_ALL || list->clusters[cluster].zone == (int32_t)zone;
}

/* Turns the position of an atom into its offset from a cluster's centre, in cutoffs. */
struct cluster_frame {
    struct point centre;
    float edge[3][3];
    int32_t skewed;
};

TS_INLINE struct cluster_frame cluster_frame_of(const struct pair_list *list, int cluster)
{
    struct cluster_frame frame;
    frame.centre = list->clusters[cluster].centre;
    frame.skewed = list->box->skewed;
    TS_UNROLL
    for (int k = 0; k < 9; k++)
        frame.edge[k / 3][k % 3] = list->box->edge[k / 3][k % 3] * list->inverse_cutoff;
    return frame;
}

TS_INLINE lane image_offset(ilane coordinate, int32_t centre, ilane mark, int axis)
{
    const int sign = 1 << (IMAGE_BITS - 1);
    ilane half_turns = ((mark >> (MARK_IMAGE + IMAGE_BITS * axis) & (2 * sign - 1)) ^ sign) - sign;
    ilane near = ilane_wrapping_sub(coordinate, ilane_set(centre)) ^ (-(half_turns & 1) & INT32_MIN);
    return lane_fma(lane_from_int(half_turns), lane_set(0x1p31f), lane_from_int(near));
}

/* `mark` is read only if `special`. */
TS_INLINE struct lane3 cluster_offset(const struct cluster_frame *frame, struct lane_rows position, bool special,
                                      ilane mark)
{
    struct point c = frame->centre;
    struct lane_rows centre = {ilane_set(c.x), ilane_set(c.y), ilane_set(c.z), position.w};
    struct lane3 units =
        special ? lane3_make(image_offset(position.x, c.x, mark, 0), image_offset(position.y, c.y, mark, 1),
                             image_offset(position.z, c.z, mark, 2))
                : points_difference(position, centre);
    if (frame->skewed)
        return matrix_combine(frame->edge, units);
    return lane3_multiply(units, lane3_set(frame->edge[0][0], frame->edge[1][1], frame->edge[2][2]));
}

struct __attribute__((aligned(16))) cluster_atom {
    float x, y, z, w;
};

/* Fills own[first] and the LANES - 1 after it, as far as the cluster goes. For forces, w is the charge times
   `charge_scale`. For distances, an atom at x is stored as -2 x and x^2. */
TS_INLINE void cluster_load(const struct pair_list *list, const struct cluster_frame *frame, int cluster, int first,
                            bool for_distances, float charge_scale, struct cluster_atom own[CLUSTER])
{
    int live = int_min(CLUSTER - first, LANES);
    ilane member = ilane_count_from(first, live);
    struct lane_rows position = lane_load_rows(list->mirror.positions, cluster_first_slot(cluster) + member);
    struct lane3 x = cluster_offset(frame, position, false, member);
    lane_store_rows(own, member, live,
                    for_distances ? lane3_as_bits(lane3_scale(x, lane_set(-2)), lane3_dot(x, x))
                                  : lane3_as_bits(x, lane_from_bits(position.w) * charge_scale));
}

/* The squared distance from x to the nearest atom of a cluster that was loaded for distances. */
TS_INLINE lane cluster_distance_squared(const struct cluster_atom own[CLUSTER], struct lane3 x)
{
    lane nearest = lane_set(0);
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++) {
        struct cluster_atom atom = own[i];
        lane partial = lane_fma(x.z, lane_set(atom.z),
                                lane_fma(x.y, lane_set(atom.y), lane_fma(x.x, lane_set(atom.x), lane_set(atom.w))));
        nearest = i == 0 ? partial : lane_min(nearest, partial);
    }
    return nearest + lane3_dot(x, x);
}
