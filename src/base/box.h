/* Positions as 32-bit fractions of the cell, and the cell as kernels see it. One turn is 2^32 and the cell's origin is
   0, so a wrapping subtraction gives the nearest image. */
#pragma once

#include "base/cell.h"
#include "base/lane.h"

#define TURN 4294967296.0

struct __attribute__((aligned(16))) point {
    int32_t x, y, z;
    float charge;
};

/* Where an atom lay at the last search, in 1/256 of a turn and never wrapped. It tells which image a point means. */
struct __attribute__((aligned(16))) coarse_point {
    int32_t x, y, z;
    int32_t global; /* The atom's index in the whole system. */
};

struct box {
    float edge[3][3];       /* Å per unit, one edge a row. */
    float reciprocal[3][3]; /* Units per Å. */
    float sheared[3][3];    /* `edge`, turned so that the third lies along z and the second in the yz plane. */
    int32_t skewed;         /* Whether `edge` has entries off its diagonal. */
    struct cell cell;       /* With three edges. */
};

TS_INLINE void box_set(struct box *box, const struct cell *cell)
{
    const struct cell own = *cell;
    const struct dvec3 normal[3] = {cell_reciprocal(&own, 0), cell_reciprocal(&own, 1), cell_reciprocal(&own, 2)};
    const struct vec3 across = vec3_from(normal[0]), along = vec3_from(own.edge[2]),
                      between = vec3_cross(along, across);
    const struct vec3 frame[3] = {across, vec3_scale(between, vec3_dot(between, vec3_from(own.edge[1])) < 0 ? -1 : 1),
                                  along};
    int32_t skewed = 0;
    TS_UNROLL
    for (int row = 0; row < 3; row++) {
        TS_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            box->edge[row][axis] = (float)(dvec3_at(own.edge[row], axis) / TURN);
            box->reciprocal[row][axis] = (float)(dvec3_at(normal[row], axis) * TURN);
            box->sheared[row][axis] = vec3_dot(vec3_from(own.edge[row]), frame[axis]) *
                                      reciprocal_root(vec3_dot(frame[axis], frame[axis])) * 0x1p-32f;
            skewed |= row != axis && dvec3_at(own.edge[row], axis) != 0;
        }
    }
    box->skewed = skewed;
    box->cell = own;
}

TS_INLINE int32_t point_at(struct point point, int axis)
{
    return axis == 0 ? point.x : axis == 1 ? point.y : point.z;
}

TS_INLINE int32_t wrapping_sub(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

/* The unwrapped coordinate, in units. */
TS_INLINE int64_t unwrap_coordinate(int32_t fine, int32_t coarse)
{
    int64_t near = (int64_t)coarse * (1 << 24);
    return near + wrapping_sub(fine, (int32_t)(uint32_t)near);
}

TS_INLINE struct dvec3 box_unwrapped(const struct cell *cell, struct point point, struct coarse_point coarse)
{
    struct dvec3 position = cell->origin;
    position = dvec3_add_scaled(position, (double)unwrap_coordinate(point.x, coarse.x) / TURN, cell->edge[0]);
    position = dvec3_add_scaled(position, (double)unwrap_coordinate(point.y, coarse.y) / TURN, cell->edge[1]);
    return dvec3_add_scaled(position, (double)unwrap_coordinate(point.z, coarse.z) / TURN, cell->edge[2]);
}

TS_INLINE struct lane3 matrix_row(const float matrix[3][3], int row)
{
    return lane3_set(matrix[row][0], matrix[row][1], matrix[row][2]);
}

/* The sum of the rows, weighted by the components of v. */
TS_INLINE struct lane3 matrix_combine(const float matrix[3][3], struct lane3 v)
{
    struct lane3 sum = lane3_scale(matrix_row(matrix, 0), v.x);
    return lane3_add_scaled(lane3_add_scaled(sum, v.y, matrix_row(matrix, 1)), v.z, matrix_row(matrix, 2));
}

/* In units. */
TS_INLINE struct lane3 points_difference(struct lane_rows to, struct lane_rows from)
{
    return lane3_make(lane_from_int(ilane_wrapping_sub(to.x, from.x)), lane_from_int(ilane_wrapping_sub(to.y, from.y)),
                      lane_from_int(ilane_wrapping_sub(to.z, from.z)));
}

/* In Å. */
TS_INLINE struct lane3 box_displacement(const struct box *box, struct lane_rows to, struct lane_rows from)
{
    return matrix_combine(box->edge, points_difference(to, from));
}

TS_INLINE struct lane_rows box_move(const struct box *box, struct lane_rows point, struct lane3 by)
{
    point.x = ilane_wrapping_add(point.x, lane_round(lane3_dot(matrix_row(box->reciprocal, 0), by)));
    point.y = ilane_wrapping_add(point.y, lane_round(lane3_dot(matrix_row(box->reciprocal, 1), by)));
    point.z = ilane_wrapping_add(point.z, lane_round(lane3_dot(matrix_row(box->reciprocal, 2), by)));
    return point;
}

TS_INLINE ilane coarse_in_units(ilane coarse)
{
    return (((coarse & 255) ^ 128) - 128) * (1 << 24);
}

/* The unwrapped position relative to the cell's origin, in single precision. */
TS_INLINE struct lane3 box_from_origin(const struct box *box, struct lane_rows point, struct lane_rows coarse)
{
    struct lane_rows near = {coarse_in_units(coarse.x), coarse_in_units(coarse.y), coarse_in_units(coarse.z), coarse.w};
    struct lane3 far = lane3_make(lane_from_int(coarse.x), lane_from_int(coarse.y), lane_from_int(coarse.z));
    return matrix_combine(box->edge, lane3_add_scaled(points_difference(point, near), lane_set(1 << 24), far));
}
