#include "analysis/orbital/column.h"

/* A block is a tile and a warp a row of it, so no warp diverges on the mask. */
static __global__ void __launch_bounds__(TILE_Y *TILE_Z)
    field_tiles_kernel(const __grid_constant__ struct field_grid grid)
{
    field_column(&grid, blockIdx.x, threadIdx.x / TILE_Z, threadIdx.x % TILE_Z);
}

void field_tiles_gpu(struct device *device, int count, const struct field_tiles_args *args)
{
    TS_LAUNCH_BLOCKS(device, field_tiles_kernel, count, TILE_Y * TILE_Z, 0, args->grid);
}
