#include "analysis/orbital/column.h"

void TS_SIMD_NAME(field_tile)(const struct field_grid *grid, int tile)
{
    for (int y = 0; y < TILE_Y; y++)
        for (int z = 0; z < TILE_Z; z += LANES)
            field_column(grid, tile, y, z);
}
