/* The pair kernel on the GPU: a warp to a cluster, a lane to a partner. */
#include "nonbonded/pair_tile.h"

#include "base/lane_extras.h"

enum { WARPS = 2, PAIR_BLOCKS = 12 };

/* For each partner type, the coefficients with the cluster's atoms. The padding spreads types over the GPU's banks. */
struct __attribute__((aligned(16))) cluster_lj {
    struct lj_coefficients with[CLUSTER], padding[2];
};

TS_INLINE void cluster_load_lj(const struct pair_forces_args *a, int cluster, int member, int first_type, int stride,
                               struct cluster_lj *own_lj)
{
    const struct lj_coefficients *row =
        a->lj_table + (size_t)a->list.types[cluster_first_slot(cluster) + member] * a->type_count;
    for (int type = first_type; type < a->type_count; type += stride)
        own_lj[type].with[member] = row[type];
}

TS_INLINE void tile_row(const struct pair_forces_args *a, struct pair_variant variant, struct cluster_atom atom, int i,
                        lane repulsion, lane attraction, const struct partners *j, bool special, struct tile_sums *sums,
                        struct lane3 *on_partner)
{
    struct lane3 d = lane3_sub(lane3_set(atom.x, atom.y, atom.z), j->x);
    lane squared = row_distance_squared(d, i, j, special);
    lane force =
        row_force(a, variant, squared, lane_rsqrt(squared), atom.w, i, repulsion, attraction, j, special, sums);
    sums->own[i] = lane3_add_scaled(sums->own[i], force, d);
    *on_partner = lane3_add_scaled(*on_partner, -force, d);
}

/* Adds to the sums, and returns the force on the partners. */
TS_INLINE struct lane3 pair_tile(const struct pair_forces_args *a, struct pair_variant variant,
                                 const struct cluster_atom *own, const struct cluster_lj *own_lj,
                                 const struct partners *j, bool special, struct tile_sums *sums)
{
    struct lane3 on_partner = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int i = 0; i < CLUSTER; i += 2) {
        struct lane_rows two = {j->type, j->type, j->type, j->type};
        if (variant_has_lj(a, variant))
            two = lane_load_rows(&own_lj->with[i], j->type * (int)(sizeof *own_lj / 16));
        tile_row(a, variant, own[i], i, lane_from_bits(two.x), lane_from_bits(two.y), j, special, sums, &on_partner);
        tile_row(a, variant, own[i + 1], i + 1, lane_from_bits(two.z), lane_from_bits(two.w), j, special, sums,
                 &on_partner);
    }
    if (a->wanted != WANT_FORCES)
        lane_add_outer(sums->virial, j->x, on_partner);
    return on_partner;
}

/* Lane l ends with the force on atom l % 8. */
static __device__ __forceinline__ lane3 transposed_sum(const lane3 own[CLUSTER])
{
    float x[CLUSTER], y[CLUSTER], z[CLUSTER];
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++)
        x[i] = own[i].x, y[i] = own[i].y, z[i] = own[i].z;
    return lane3_make(lane_team_sums(x, 0), lane_team_sums(y, 0), lane_team_sums(z, 0));
}

/* Summed as floats, in a fixed order, so that a warp converts and adds each component only once. The first two
   exchanges deal the components out, to lanes 0, 1 and 2. */
static __device__ __forceinline__ void tally_components(const pair_forces_args &a, const float virial[TENSOR],
                                                        int first)
{
    const int lane = threadIdx.x % WARP;
    const bool takes_y = lane & 1, takes_z = lane & 2;
    const float x = virial[first], y = virial[first + 1];
    const float xy = (takes_y ? y : x) + __shfl_xor_sync(WHOLE_WARP, takes_y ? x : y, 1);
    const float z = virial[first + 2] + __shfl_xor_sync(WHOLE_WARP, virial[first + 2], 1);
    float sum = (takes_z ? z : xy) + __shfl_xor_sync(WHOLE_WARP, takes_z ? xy : z, 2);
    TS_UNROLL
    for (int distance = 4; distance < WARP; distance *= 2)
        sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
    if (lane < 3)
        tally_add_alone(a.tallies, TALLY_VIRIAL + first + lane, lane_mul(sum, tile_energy_unit(&a)));
}

/* The loads of the coming two blocks of entries are in flight while one is computed. */
struct pipeline {
    const int32_t *slots;
    int slot, next_slot, type;
    lane_rows position;
};

static __device__ __forceinline__ void add_partners(const pair_forces_args &a, pair_variant variant,
                                                    const cluster_frame &frame, const cluster_atom *own,
                                                    const cluster_lj *own_lj, bool special, int32_t mark, pipeline &p,
                                                    tile_sums &sums)
{
    const int slot = p.slot;
    const partners j = {cluster_offset(&frame, p.position, special, mark), lane_from_bits(p.position.w), p.type, mark};
    p.slots += WARP;
    p.slot = p.next_slot;
    p.next_slot = __ldcs(p.slots + WARP);
    p.position = lane_load_rows(a.list.mirror.positions, p.slot);
    if (variant_has_lj(&a, variant))
        p.type = a.list.types[p.slot];
    lane3 force = pair_tile(&a, variant, own, own_lj, &j, special, &sums);
    force_add_units(&a.list.mirror.forces, 0, slot, slot != SPARE_SLOT, force, ENERGY_LJ);
}

template <int split_terms, int lj, bool general>
static __global__ void __launch_bounds__(WARPS *WARP, general ? 8 : PAIR_BLOCKS)
    pair_forces_kernel(int count, const __grid_constant__ pair_forces_args a)
{
    TS_DYNAMIC_SHARED(cluster_lj, all_lj);
    __shared__ cluster_atom all_own[WARPS][CLUSTER];
    const pair_variant variant = {split_terms, lj, general};
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, item = blockIdx.x * (blockDim.x / WARP) + warp;
    const int cluster = a.first_cluster + item;
    if (item >= count || !cluster_is_in(&a.list, cluster, a.zone))
        return;
    cluster_atom *own = all_own[warp];
    cluster_lj *own_lj = all_lj + warp * a.type_count;
    pipeline p;
    p.slots = inner_slots_of(&a.list, cluster) + lane;
    p.slot = __ldcs(a.list.first_blocks + (size_t)cluster * LIST_BLOCK + lane);
    p.next_slot = __ldcs(p.slots + WARP);
    const entry_counts counts = a.list.inner.counts[cluster];
    const cluster_frame frame = cluster_frame_of(&a.list, cluster);
    if (lane < CLUSTER)
        cluster_load(&a.list, &frame, cluster, lane, false, a.charge_scale, own);
    p.position = lane_load_rows(a.list.mirror.positions, p.slot);
    p.type = variant_has_lj(&a, variant) ? a.list.types[p.slot] : 0;
    if (variant_has_lj(&a, variant))
        cluster_load_lj(&a, cluster, lane % CLUSTER, lane / CLUSTER, WARP / CLUSTER, own_lj);
    __syncwarp();

    tile_sums sums;
    tile_sums_clear(&sums);
    int left = counts.special + counts.plain;
#pragma unroll 1
    for (int at = 0; at < counts.special; at += WARP, left -= WARP)
        add_partners(a, variant, frame, own, own_lj, true,
                     a.list.inner.marks[(size_t)cluster * a.list.special_capacity + at + lane], p, sums);
#pragma unroll 1
    for (; left > 0; left -= WARP)
        add_partners(a, variant, frame, own, own_lj, false, 0, p, sums);

    lane3 force = transposed_sum(sums.own);
    if (lane < CLUSTER) {
        force_add_units(&a.list.mirror.forces, 0, cluster_first_slot(cluster) + lane, 1, force, ENERGY_LJ);
        if (a.wanted != WANT_FORCES)
            lane_add_outer(sums.virial, lane3_from_bits(lane_load_rows(own, lane)), force);
    }
    __syncwarp();
    if (a.wanted == WANT_FORCES)
        return;
    tally_components(a, sums.virial, 0);
    if (general) {
        tally_components(a, sums.virial, 3);
        tile_tally_energies(&a, &sums);
    }
}

void pair_forces_gpu(struct device *device, int count, const pair_forces_args *args)
{
    auto kernel = pair_forces_kernel<0, NO_LJ, true>;
#define PICK(terms, lj) kernel = pair_variant_serves(args, terms, lj) ? pair_forces_kernel<terms, lj, false> : kernel;
    EACH_PAIR_VARIANT(PICK)
    size_t lj_bytes = args->lj == NO_LJ ? 0 : args->type_count * sizeof(cluster_lj);
    int warps = warps_that_fit(WARPS, lj_bytes);
    TS_LAUNCH_BLOCKS(device, kernel, divide_up(count, warps), warps * WARP, warps * lj_bytes, count, *args);
}
