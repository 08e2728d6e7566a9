/* Building and pruning pair lists on the GPU: a warp to a cluster, a lane to a candidate. Ballots compact the entries
   in the order of the scan, so a list does not depend on timing. */
#include "nonbonded/search.h"

enum { WARPS = 4 };

/* A hash table from a global index plus one to the atoms of the cluster that exclude it: set_size keys, then bits. */
TS_INLINE int exclusion_set_home(const struct exclusion_table *table, int global)
{
    return (int)((uint32_t)global * 0x9e3779b1U >> 12) & (table->set_size - 1);
}

/* Enters every `stride`-th partner of one atom of the cluster. */
TS_INLINE void exclusion_set_fill(const struct exclusion_table *table, int32_t *set, int member, int global, int start,
                                  int stride)
{
    if (global < 0)
        return;
    int atom = atom_in_topology(&table->map, global);
    for (int k = table->first[atom] + start, end = table->first[atom + 1]; k < end; k += stride) {
        int partner = global - atom + table->partners[k], at = exclusion_set_home(table, partner);
        for (int32_t held; (held = atomic_replace_int32(&set[at], 0, partner + 1)) != 0 && held != partner + 1;)
            at = (at + 1) & (table->set_size - 1);
        shared_add_int32(&set[table->set_size + at], 1 << member);
    }
}

TS_INLINE int exclusion_set_find(const struct exclusion_table *table, const int32_t *set, int global)
{
    for (int at = exclusion_set_home(table, global); set[at] != 0; at = (at + 1) & (table->set_size - 1))
        if (set[at] == global + 1)
            return set[table->set_size + at];
    return 0;
}

static __device__ int lanes_before(unsigned ballot)
{
    return __popc(ballot & ((1u << threadIdx.x % WARP) - 1));
}

static __device__ int inclusive_sum(int value)
{
    TS_UNROLL
    for (int step = 1; step < WARP; step *= 2) {
        int earlier = __shfl_up_sync(WHOLE_WARP, value, step);
        value += (int)(threadIdx.x % WARP) >= step ? earlier : 0;
    }
    return value;
}

/* The first lane whose `end` lies beyond `index`. */
static __device__ int lane_holding(int end, int index)
{
    int found = 0;
    TS_UNROLL
    for (int step = WARP / 2; step > 0; step /= 2)
        found += __shfl_sync(WHOLE_WARP, end, found + step - 1) <= index ? step : 0;
    return found;
}

TS_INLINE struct slot_run scan_run(const struct search_pairs_args *a, const struct scan *scan, int cluster, int index)
{
    const struct sort_axis *grid = a->sort.grid.axis;
    int columns = scan->axis[0].cells * scan->axis[1].cells, z_image = scan->first_z_image + index / columns;
    struct scan_row x = scan_row_at(grid[0], &scan->axis[0], index % columns / scan->axis[1].cells);
    struct scan_row y = scan_row_at(grid[1], &scan->axis[1], index % scan->axis[1].cells);
    return scan_column(a, scan, cluster, x, y, z_image);
}

TS_INLINE int32_t mark_image(const struct search_pairs_args *a, int cluster, int slot, int image)
{
    int32_t mark = 0;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        mark |= mark_image_along(a, (float)image_displacement(a, cluster, slot, image, axis), axis);
    return mark;
}

static __device__ __forceinline__ void search_cluster(const search_pairs_args &a, const scan &scan, bool one_image,
                                                      int cluster, const cluster_frame &frame, const cluster_atom *own,
                                                      const int32_t *set)
{
    const int lane = threadIdx.x % WARP;
    entry_counts counts = outer_start(&a, cluster);
    int exclusions = 0;
    for (int first_run = 0; first_run < scan.runs; first_run += WARP) {
        slot_run run = {0, 0, 0};
        if (first_run + lane < scan.runs)
            run = scan_run(&a, &scan, cluster, first_run + lane);
        /* The runs are laid end to end, so that short ones leave no lane idle. */
        int end = inclusive_sum(run.count), total = __shfl_sync(WHOLE_WARP, end, WARP - 1);
        for (int at = lane; at - lane < total; at += WARP) {
            int holder = lane_holding(end, at);
            int slot = at + __shfl_sync(WHOLE_WARP, run.first + run.count - end, holder);
            int image = one_image ? 0 : __shfl_sync(WHOLE_WARP, run.image, holder);
            bool taken = at < total && cluster_lists(&a.list, cluster, slot_cluster(slot));
            int32_t mark = 0;
            if (taken) {
                mark = one_image ? 0 : mark_image(&a, cluster, slot, image);
                int global = a.list.global[slot];
                lane3 x = cluster_offset(&frame, lane_load_rows(a.list.mirror.positions, slot), !one_image, mark);
                taken = cluster_distance_squared(own, x) < a.reach * a.reach;
                mark = taken ? mark | mark_pairs(&a, one_image, exclusion_set_find(&a.exclusions, set, global), cluster,
                                                 slot, image)
                             : 0;
            }
            unsigned special = __ballot_sync(WHOLE_WARP, mark != 0),
                     plain = __ballot_sync(WHOLE_WARP, taken) & ~special;
            if (taken)
                outer_store(&a.list, cluster,
                            (mark ? counts.special : counts.plain) + lanes_before(mark ? special : plain), slot, mark);
            counts.special += __popc(special);
            counts.plain += __popc(plain);
            exclusions += __popc(mark_exclusions(mark));
        }
    }
    exclusions = inclusive_sum(exclusions);
    if (lane == WARP - 1)
        outer_finish(&a, cluster, counts, exclusions);
}

static __global__ void __launch_bounds__(WARPS *WARP, 6)
    search_pairs_kernel(int count, const __grid_constant__ search_pairs_args a)
{
    TS_DYNAMIC_SHARED(int32_t, sets);
    __shared__ cluster_atom own[WARPS][CLUSTER];
    __shared__ scan scans[WARPS];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, cluster = blockIdx.x * (blockDim.x / WARP) + warp;
    if (cluster >= count || search_skips(&a, cluster))
        return;
    int32_t *set = sets + 2 * a.exclusions.set_size * warp;
    for (int at = lane; at < 2 * a.exclusions.set_size; at += WARP)
        set[at] = 0;
    const cluster_frame frame = cluster_frame_of(&a.list, cluster);
    if (lane < CLUSTER)
        cluster_load(&a.list, &frame, cluster, lane, true, 0, own[warp]);
    if (lane == 0)
        scans[warp] = scan_around(&a, cluster);
    __syncwarp();
    int member = lane % CLUSTER;
    exclusion_set_fill(&a.exclusions, set, member, a.list.global[cluster_first_slot(cluster) + member], lane / CLUSTER,
                       WARP / CLUSTER);
    __syncwarp();
    if (scans[warp].one_image)
        search_cluster(a, scans[warp], true, cluster, frame, own[warp], set);
    else
        search_cluster(a, scans[warp], false, cluster, frame, own[warp], set);
}

void search_pairs_gpu(struct device *device, int count, const search_pairs_args *args)
{
    size_t set_bytes = 2 * sizeof(int32_t) * args->exclusions.set_size;
    int warps = warps_that_fit(WARPS, set_bytes);
    TS_LAUNCH_BLOCKS(device, search_pairs_kernel, divide_up(count, warps), warps * WARP, warps * set_bytes, count,
                     *args);
}

static __device__ __forceinline__ void store_inner(const pair_list &list, int cluster, int32_t *slots, int index,
                                                   int slot)
{
    slots[index] = slot;
    if (index < LIST_BLOCK)
        list.first_blocks[(size_t)cluster * LIST_BLOCK + index] = slot;
}

/* Appends the entries that stay to the inner list, which has `kept` so far; returns how many it then has. */
static __device__ __forceinline__ int prune_entries(const prune_pairs_args &a, const cluster_frame &frame,
                                                    const cluster_atom *own, int cluster, bool special, int count,
                                                    int32_t *kept_slots, int kept)
{
    const pair_list &list = a.list;
    const size_t marks_at = (size_t)cluster * list.special_capacity;
    const int32_t *slots = list.outer.slots + (size_t)cluster * list.capacity + (special ? 0 : list.special_capacity);

    const int lane = threadIdx.x % WARP;
    int slot = slots[lane], next_slot = slots[lane + WARP];
    lane_rows position = lane_load_rows(list.mirror.positions, slot);
    for (int at = lane; at - lane < count; at += WARP) {
        int later_slot = slots[at + 2 * WARP];
        lane_rows next_position = lane_load_rows(list.mirror.positions, next_slot);
        int32_t mark = special ? list.outer.marks[marks_at + at] : 0;
        bool keep = prune_keeps(&a, &frame, own, position, special, mark) && at < count;
        unsigned keeping = __ballot_sync(WHOLE_WARP, keep);
        if (keep) {
            store_inner(list, cluster, kept_slots, kept + lanes_before(keeping), slot);
            if (special)
                list.inner.marks[marks_at + kept + lanes_before(keeping)] = mark;
        }
        kept += __popc(keeping);
        slot = next_slot, next_slot = later_slot, position = next_position;
    }
    return kept;
}

static __global__ void __launch_bounds__(WARPS *WARP)
    prune_pairs_kernel(int count, const __grid_constant__ prune_pairs_args a)
{
    __shared__ cluster_atom own[WARPS][CLUSTER];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, item = blockIdx.x * WARPS + warp,
              cluster = a.first_cluster + item;
    if (item >= count || !cluster_is_in(&a.list, cluster, a.zone))
        return;
    const entry_counts outer = a.list.outer.counts[cluster];
    int32_t *kept_slots = inner_slots_of(&a.list, cluster);
    const cluster_frame frame = cluster_frame_of(&a.list, cluster);
    if (lane < CLUSTER)
        cluster_load(&a.list, &frame, cluster, lane, true, 0, own[warp]);
    __syncwarp();
    int special = prune_entries(a, frame, own[warp], cluster, true, outer.special, kept_slots, 0);
    int total = prune_entries(a, frame, own[warp], cluster, false, outer.plain, kept_slots, special);
    if (special + lane < round_up(special, LIST_BLOCK))
        a.list.inner.marks[(size_t)cluster * a.list.special_capacity + special + lane] = 0;
    if (total + lane < round_up(total, LIST_BLOCK))
        store_inner(a.list, cluster, kept_slots, total + lane, SPARE_SLOT);
    if (lane == 0) {
        entry_counts inner = {special, total - special};
        a.list.inner.counts[cluster] = inner;
    }
}

void prune_pairs_gpu(struct device *device, int count, const prune_pairs_args *args)
{
    TS_LAUNCH_BLOCKS(device, prune_pairs_kernel, divide_up(count, WARPS), WARPS * WARP, 0, count, *args);
}
