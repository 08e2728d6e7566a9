/* Between the home atoms and the grid, which is stored with the third edge running fastest. */
#pragma once

#include "device/kernel.h"
#include "domdec/atoms.h"

enum { WINDOW_WIDTH = 8 };

/* Units in one e. A grid point holds 128 e. */
#define CHARGE_UNITS 16777216.f

struct mesh_grid {
    int size[3], order;
    float per_turn[3]; /* Points along the cell's edges; more than `size` if this is only a brick of the grid. */
    float window[WINDOW_WIDTH][WINDOW_WIDTH]; /* As in struct window, with zeros beyond the order. */
    int tile_points;                          /* GPU: the room for the brick of the grid that a block's atoms touch. */
    float *padded;                            /* CPU: padded_points for each thread. */
};

/* Adds to `charges`, which is zero between steps. */
struct spread_charges_args {
    struct mesh_grid grid;
    const struct point *positions;
    int32_t *charges;
};
TS_DECLARE_KERNEL(spread_charges)

struct gather_forces_args {
    struct mesh_grid grid;
    const struct point *positions;
    const float *potential;
    const struct box *box;
    struct force_sums forces;
};
TS_DECLARE_KERNEL(gather_forces)

/* The first grid point that an atom touches, and the argument of the window's polynomials. */
struct grid_place {
    int point;
    float s;
};

/* From how far a coordinate lies through its interval of the grid, in 2^-32. */
TS_INLINE lane window_argument(ilane fraction)
{
    return lane_from_int(ilane_wrapping_sub(fraction, ilane_set(INT32_MIN))) * 0x1p-31f;
}

TS_INLINE struct grid_place grid_place_of(int32_t coordinate, int size)
{
    uint64_t scaled = (uint64_t)(uint32_t)coordinate * (uint32_t)size;
    struct grid_place place = {(int)(scaled >> 32), lane_at(window_argument(ilane_set((int32_t)(uint32_t)scaled)), 0)};
    return place;
}

/* From the derivatives of the potential by the three s to the force on a charge. */
TS_INLINE struct lane3 mesh_force(const struct gather_forces_args *a, lane charge, struct lane3 gradient)
{
    const float *per_turn = a->grid.per_turn;
    gradient = lane3_multiply(gradient, lane3_set(per_turn[0], per_turn[1], per_turn[2]));
    return lane3_scale(matrix_combine(a->box->reciprocal, gradient), charge * -0x1p-31f);
}

/* A CPU thread holds a plane as a sheet: strips of WINDOW_WIDTH points along the third edge, which start `step` apart
   and so overlap enough for any window to lie within one. A strip has a row for each point along the second edge,
   and more in place of wrapping. */
struct sheet_layout {
    int step, strips, rows;
    int flat_stride, flat_points; /* Of a plain plane with room after each line. */
};

TS_INLINE int sheet_step(int order)
{
    return WINDOW_WIDTH + 1 - order;
}

TS_INLINE struct sheet_layout sheet_layout_of(const struct mesh_grid *grid)
{
    const int widest_vector = 16, step = sheet_step(grid->order),
              stride = round_up(grid->size[2] + widest_vector, widest_vector);
    struct sheet_layout layout = {step, divide_up(grid->size[2], step), grid->size[1] + grid->order - 1, stride,
                                  stride * grid->size[1]};
    return layout;
}

TS_INLINE size_t padded_points(const struct mesh_grid *grid)
{
    const struct sheet_layout layout = sheet_layout_of(grid);
    return layout.flat_points + (size_t)grid->size[0] * layout.strips * layout.rows * WINDOW_WIDTH;
}
