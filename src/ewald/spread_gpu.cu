/* Spreading and gathering on the GPU, a thread to an atom. The atoms of a block lie close together, so the block keeps
   the brick of the grid that they touch in shared memory. A block whose brick is too large works on the grid itself. */
#include "ewald/spread.h"

enum { BLOCK = 128 };

struct brick {
    int low[3], size[3];
    bool fits;
};

/* Also makes each point relative to the brick, if that fits. All threads must call. */
static __device__ __forceinline__ brick find_brick(const mesh_grid &grid, point first, grid_place place[3])
{
    __shared__ int bounds[BLOCK / WARP][6];
    int relative[3], origin[3];
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int size = grid.size[axis];
        origin[axis] = grid_place_of(point_at(first, axis), size).point;
        int apart = place[axis].point - origin[axis];
        relative[axis] = apart + (2 * apart < -size ? size : 2 * apart >= size ? -size : 0);
        /* Negate here: ptxas 13.0 drops a negation from a chain of integer max on sm_90. */
        int low = warp_min(relative[axis]), high = -warp_min(-relative[axis]);
        if (threadIdx.x % WARP == 0)
            bounds[threadIdx.x / WARP][axis] = low, bounds[threadIdx.x / WARP][axis + 3] = high;
    }
    __syncthreads();
    brick found;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int low = 0, high = 0;
        TS_UNROLL
        for (int warp = 0; warp < BLOCK / WARP; warp++)
            low = min(low, bounds[warp][axis]), high = max(high, bounds[warp][axis + 3]);
        relative[axis] -= low;
        found.low[axis] = origin[axis] + low + (origin[axis] + low < 0 ? grid.size[axis] : 0);
        found.size[axis] = high - low + grid.order;
    }
    found.fits = (float)found.size[0] * (float)found.size[1] * (float)found.size[2] <= (float)grid.tile_points;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        place[axis].point = found.fits ? relative[axis] : place[axis].point;
    return found;
}

/* For an index below three times the size. */
static __device__ __forceinline__ int wrapped(int index, int size)
{
    index -= index >= size ? size : 0;
    return index - (index >= size ? size : 0);
}

/* Adds the brick to `charges`, or without them, loads it from `potential`. */
static __device__ __forceinline__ void transfer_brick(const mesh_grid &grid, const brick &brick, int32_t *tile,
                                                      int32_t *charges, const float *potential, bool spreading)
{
    const int plane = brick.size[1] * brick.size[2], grid_plane = grid.size[1] * grid.size[2];
    for (int at = threadIdx.x; at < plane; at += BLOCK) {
        int y = (int)(((float)at + 0.5f) / (float)brick.size[2]), z = at - y * brick.size[2];
        int index = brick.low[0] * grid_plane + wrapped(brick.low[1] + y, grid.size[1]) * grid.size[2] +
                    wrapped(brick.low[2] + z, grid.size[2]);
#pragma unroll 4
        for (int x = 0; x < brick.size[0]; x++) {
            if (!spreading)
                tile[x * plane + at] = bits_from_float(__ldcg(potential + index));
            else if (tile[x * plane + at] != 0)
                atomicAdd(charges + index, tile[x * plane + at]);
            index += grid_plane - (index + grid_plane >= grid.size[0] * grid_plane ? grid.size[0] * grid_plane : 0);
        }
    }
}

struct weight {
    float value, slope;
};

static __device__ __forceinline__ weight weight_at(const mesh_grid &grid, int order, int k, float s)
{
    weight found = {grid.window[order - 1][k] * s + grid.window[order - 2][k], grid.window[order - 1][k]};
    TS_UNROLL
    for (int m = order - 3; m >= 0; m--) {
        found.slope = found.slope * s + found.value;
        found.value = found.value * s + grid.window[m][k];
    }
    return found;
}

struct axis_weights {
    float value[WINDOW_WIDTH], slope[WINDOW_WIDTH];
};

static __device__ __forceinline__ axis_weights weights_at(const mesh_grid &grid, int order, float s)
{
    axis_weights weights;
    TS_UNROLL
    for (int k = 0; k < order; k++) {
        weight one = weight_at(grid, order, k, s);
        weights.value[k] = one.value, weights.slope[k] = one.slope;
    }
    return weights;
}

/* Where the point (i, j, k) past an atom's first lies: in the brick, or else in the grid. */
static __device__ __forceinline__ int point_index(const mesh_grid &grid, const brick &brick, bool in_brick,
                                                  const grid_place place[3], int i, int j, int k)
{
    if (in_brick)
        return ((place[0].point + i) * brick.size[1] + place[1].point + j) * brick.size[2] + place[2].point + k;
    return (wrapped(place[0].point + i, grid.size[0]) * grid.size[1] + wrapped(place[1].point + j, grid.size[1])) *
               grid.size[2] +
           wrapped(place[2].point + k, grid.size[2]);
}

static __device__ __forceinline__ void spread_atom(const mesh_grid &grid, int order, const brick &brick, bool in_brick,
                                                   const grid_place place[3], float charge, int32_t *sums)
{
    axis_weights y = weights_at(grid, order, place[1].s), z = weights_at(grid, order, place[2].s);
#pragma unroll 1
    for (int i = 0; i < order; i++) {
        float plane = charge * CHARGE_UNITS * weight_at(grid, order, i, place[0].s).value;
        TS_UNROLL
        for (int j = 0; j < order; j++) {
            float row = plane * y.value[j];
            TS_UNROLL
            for (int k = 0; k < order; k++)
                atomicAdd(sums + point_index(grid, brick, in_brick, place, i, j, k), round_to_int32(row * z.value[k]));
        }
    }
}

static __device__ __forceinline__ lane3 gather_atom(const mesh_grid &grid, int order, const brick &brick, bool in_brick,
                                                    const grid_place place[3], const float *potential)
{
    axis_weights y = weights_at(grid, order, place[1].s), z = weights_at(grid, order, place[2].s);
    lane3 gradient = lane3_zero();
#pragma unroll 1
    for (int i = 0; i < order; i++) {
        const weight x = weight_at(grid, order, i, place[0].s);
        lane3 plane = lane3_zero();
        TS_UNROLL
        for (int j = 0; j < order; j++) {
            float value = 0, slope = 0;
            TS_UNROLL
            for (int k = 0; k < order; k++) {
                float at_point = potential[point_index(grid, brick, in_brick, place, i, j, k)];
                value += at_point * z.value[k];
                slope += at_point * z.slope[k];
            }
            plane =
                lane3_make(plane.x + value * y.value[j], plane.y + value * y.slope[j], plane.z + slope * y.value[j]);
        }
        gradient =
            lane3_make(gradient.x + plane.x * x.slope, gradient.y + plane.y * x.value, gradient.z + plane.z * x.value);
    }
    return gradient;
}

/* Threads past the last atom stand in for it, without its charge. */
static __device__ __forceinline__ float load_atom(const mesh_grid &grid, const point *positions, int count,
                                                  grid_place place[3], brick *found)
{
    int atom = blockIdx.x * BLOCK + threadIdx.x;
    point position = positions[min(atom, count - 1)];
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        place[axis] = grid_place_of(point_at(position, axis), grid.size[axis]);
    *found = find_brick(grid, positions[blockIdx.x * BLOCK], place);
    return atom < count ? position.charge : 0;
}

template <int order>
static __global__ void __launch_bounds__(BLOCK)
    spread_charges_kernel(int count, const __grid_constant__ spread_charges_args a)
{
    TS_DYNAMIC_SHARED(int32_t, tile);
    let_next_kernel_start();
    for (int at = threadIdx.x; at < a.grid.tile_points / 4; at += BLOCK)
        ((int4 *)tile)[at] = make_int4(0, 0, 0, 0);
    grid_place place[3];
    brick brick;
    float charge = load_atom(a.grid, a.positions, count, place, &brick);
    if (!brick.fits) {
        if (charge != 0)
            spread_atom(a.grid, order, brick, false, place, charge, a.charges);
        return;
    }
    if (charge != 0)
        spread_atom(a.grid, order, brick, true, place, charge, tile);
    __syncthreads();
    transfer_brick(a.grid, brick, tile, a.charges, NULL, true);
}

template <int order>
static __global__ void __launch_bounds__(BLOCK, order <= 6 ? 8 : 5)
    gather_forces_kernel(int count, const __grid_constant__ gather_forces_args a)
{
    TS_DYNAMIC_SHARED(int32_t, tile);
    grid_place place[3];
    brick brick;
    float charge = load_atom(a.grid, a.positions, count, place, &brick);
    let_next_kernel_start();
    wait_for_previous_kernel();
    if (brick.fits)
        transfer_brick(a.grid, brick, tile, NULL, a.potential, false);
    __syncthreads();
    if (charge == 0)
        return;
    lane3 gradient = brick.fits ? gather_atom(a.grid, order, brick, true, place, (const float *)tile)
                                : gather_atom(a.grid, order, brick, false, place, a.potential);
    force_add(&a.forces, blockIdx.x * BLOCK + threadIdx.x, 1, mesh_force(&a, charge, gradient), ENERGY_COULOMB);
}

#define LAUNCH_FOR_ORDER(kernel) \
    int order = args->grid.order; \
    auto chosen = order == 5 ? kernel<5> : order == 6 ? kernel<6> : order == 7 ? kernel<7> : kernel<8>; \
    TS_LAUNCH_BLOCKS(device, chosen, divide_up(count, BLOCK), BLOCK, args->grid.tile_points * sizeof(int32_t), count, \
                     *args)

void spread_charges_gpu(struct device *device, int count, const spread_charges_args *args)
{
    LAUNCH_FOR_ORDER(spread_charges_kernel);
}

void gather_forces_gpu(struct device *device, int count, const gather_forces_args *args)
{
    device_overlap_next(device);
    LAUNCH_FOR_ORDER(gather_forces_kernel);
}
