/* The mechanics of one rigid group a lane. On the GPU `kind` is a constant, so all stays in registers. */
#pragma once

#include "base/lane.h"
#include "model/groups.h"

enum { MOST_CONSTRAINTS = LARGEST_GROUP - 1 };

struct rigid_group {
    struct lane3 offset[LARGEST_GROUP]; /* From the first atom: absolute positions would cost digits. */
    lane inverse_mass[LARGEST_GROUP];
    /* The lengths. For a water: from the centre of mass to the oxygen and to the H-H line, and half of H-H. */
    lane shape[MOST_CONSTRAINTS];
    lane factors[MOST_CONSTRAINTS][MOST_CONSTRAINTS]; /* L D L^T of the constraints' coupling, with 1 / D. */
};

/* Constraint c runs from its tail atom to its head. */
TS_INLINE int constraint_tail(enum group_kind kind, int c)
{
    return c == group_size(kind) - 1;
}

TS_INLINE int constraint_head(enum group_kind kind, int c)
{
    return int_min(c + 1, group_size(kind) - 1);
}

TS_INLINE struct lane3 across_constraint(enum group_kind kind, const struct lane3 *v, int c)
{
    return lane3_sub(v[constraint_head(kind, c)], v[constraint_tail(kind, c)]);
}

TS_INLINE void rigid_factorise(enum group_kind kind, struct rigid_group *g)
{
    lane pivot[MOST_CONSTRAINTS];
    TS_UNROLL_ON_GPU
    for (int c = 0; c < group_constraints(kind); c++) {
        TS_UNROLL_ON_GPU
        for (int e = 0; e <= c; e++) {
            int head = constraint_head(kind, c), tail = constraint_tail(kind, c);
            lane mobility = lane_set(0);
            if (head == constraint_head(kind, e))
                mobility += g->inverse_mass[head];
            if (tail == constraint_tail(kind, e))
                mobility += g->inverse_mass[tail];
            if (tail == constraint_head(kind, e))
                mobility -= g->inverse_mass[tail];
            lane entry =
                mobility * lane3_dot(across_constraint(kind, g->offset, c), across_constraint(kind, g->offset, e));
            TS_UNROLL_ON_GPU
            for (int k = 0; k < e; k++)
                entry -= g->factors[c][k] * g->factors[e][k] * pivot[k];
            if (e == c)
                pivot[c] = entry;
            g->factors[c][e] = e == c ? 1.f / entry : entry * g->factors[e][e];
        }
    }
}

/* Applies the impulses along the constraints that change each `across_constraint(v) . across_constraint(offset)` by
   minus its `excess`. Needs rigid_factorise. */
TS_INLINE void rigid_correct(enum group_kind kind, const struct rigid_group *g, lane *excess, struct lane3 *v)
{
    const int count = group_constraints(kind);
    TS_UNROLL_ON_GPU
    for (int c = 1; c < count; c++) {
        TS_UNROLL_ON_GPU
        for (int k = 0; k < c; k++)
            excess[c] -= g->factors[c][k] * excess[k];
    }
    TS_UNROLL_ON_GPU
    for (int c = count - 1; c >= 0; c--) {
        excess[c] *= g->factors[c][c];
        TS_UNROLL_ON_GPU
        for (int k = c + 1; k < count; k++)
            excess[c] -= g->factors[k][c] * excess[k];
        int head = constraint_head(kind, c), tail = constraint_tail(kind, c);
        struct lane3 along = across_constraint(kind, g->offset, c);
        v[head] = lane3_add_scaled(v[head], -excess[c] * g->inverse_mass[head], along);
        v[tail] = lane3_add_scaled(v[tail], excess[c] * g->inverse_mass[tail], along);
    }
}

/* Removes what would stretch a constraint. */
TS_INLINE void rigid_project(enum group_kind kind, const struct rigid_group *g, struct lane3 *v)
{
    lane excess[MOST_CONSTRAINTS] = {lane_set(0)};
    TS_UNROLL_ON_GPU
    for (int c = 0; c < group_constraints(kind); c++)
        excess[c] = lane3_dot(across_constraint(kind, v, c), across_constraint(kind, g->offset, c));
    rigid_correct(kind, g, excess, v);
}

/* SHAKE for all constraints at once, by Newton's method with the Jacobian of the old positions. A lane stops by
   itself, so its result does not depend on its neighbours. */
TS_INLINE lane_mask rigid_iterate(enum group_kind kind, const struct rigid_group *g, const struct lane3 *moves,
                                  struct lane3 *corrections)
{
    const float tolerance = 4e-6f; /* On the squared length, before a last correction that gains two more digits. */
    lane_mask active = lane_set(0) == 0.f;
    for (int round = 0; round < 100 && lane_any(active); round++) {
        lane excess[MOST_CONSTRAINTS] = {lane_set(0)}, worst = lane_set(0);
        TS_UNROLL_ON_GPU
        for (int c = 0; c < group_constraints(kind); c++) {
            struct lane3 change = lane3_add(across_constraint(kind, moves, c), across_constraint(kind, corrections, c));
            struct lane3 now = lane3_add(across_constraint(kind, g->offset, c), change);
            excess[c] =
                lane_select(active, 0.5f * lane_fma(-g->shape[c], g->shape[c], lane3_dot(now, now)), lane_set(0));
            worst += lane_select(lane_abs(excess[c]) < 0.5f * tolerance * g->shape[c] * g->shape[c], lane_set(0),
                                 lane_set(1));
        }
        rigid_correct(kind, g, excess, corrections);
        active = worst > 0.f;
    }
    return active;
}

/* SETTLE (Miyamoto and Kollman 1992). The corrections lie in the old plane of the molecule, so the heights above that
   plane fix two rotations, and the absence of a torque fixes the third. */
TS_INLINE lane_mask rigid_settle(const struct rigid_group *g, const struct lane3 *moves, struct lane3 *corrections)
{
    const lane to_oxygen = g->shape[0], to_line = g->shape[1], half_line = g->shape[2], hydrogen_share = g->shape[3];
    struct lane3 new_b = lane3_add(g->offset[1], lane3_sub(moves[1], moves[0])),
                 new_c = lane3_add(g->offset[2], lane3_sub(moves[2], moves[0]));
    struct lane3 a = lane3_scale(lane3_add(new_b, new_c), -hydrogen_share), b = lane3_add(a, new_b),
                 c = lane3_add(a, new_c);
    struct lane3 z = lane3_unit(lane3_cross(g->offset[1], g->offset[2])), x = lane3_unit(lane3_cross(a, z)),
                 y = lane3_cross(z, x);
    lane old_bx = lane3_dot(g->offset[1], x), old_by = lane3_dot(g->offset[1], y);
    lane old_cx = lane3_dot(g->offset[2], x), old_cy = lane3_dot(g->offset[2], y);
    lane bx = lane3_dot(b, x), by = lane3_dot(b, y), cx = lane3_dot(c, x), cy = lane3_dot(c, y);

    lane sin_phi = lane3_dot(a, z) / to_oxygen, cos_phi = lane_sqrt(1.f - sin_phi * sin_phi);
    lane half_rise = 0.5f * lane3_dot(lane3_sub(new_b, new_c), z) / cos_phi;
    lane tilted_x = -lane_sqrt(half_line * half_line - half_rise * half_rise);
    lane tilted_by = -to_line * cos_phi - half_rise * sin_phi, tilted_cy = -to_line * cos_phi + half_rise * sin_phi;

    lane alpha = tilted_x * (old_bx - old_cx) + old_by * tilted_by + old_cy * tilted_cy;
    lane beta = tilted_x * (old_cy - old_by) + old_bx * tilted_by + old_cx * tilted_cy;
    lane gamma = old_bx * by - bx * old_by + old_cx * cy - cx * old_cy, squares = alpha * alpha + beta * beta;
    lane sine = (alpha * gamma - beta * lane_sqrt(squares - gamma * gamma)) / squares,
         cosine = lane_sqrt(1.f - sine * sine);

    corrections[1] = lane3_add_scaled(lane3_scale(x, tilted_x * cosine - tilted_by * sine - bx),
                                      tilted_x * sine + tilted_by * cosine - by, y);
    corrections[2] = lane3_add_scaled(lane3_scale(x, -tilted_x * cosine - tilted_cy * sine - cx),
                                      -tilted_x * sine + tilted_cy * cosine - cy, y);
    corrections[0] = lane3_scale(lane3_add(corrections[1], corrections[2]), -g->inverse_mass[0] / g->inverse_mass[1]);
    return (cosine <= 2.f) == 0;
}

/* Finds what has to be added to the moves to keep the group rigid. True where that fails. */
TS_INLINE lane_mask rigid_restore(enum group_kind kind, const struct rigid_group *g, const struct lane3 *moves,
                                  struct lane3 *corrections)
{
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        corrections[k] = lane3_zero();
    if (kind == GROUP_SINGLE)
        return lane_set(0) != 0.f;
    return kind == GROUP_WATER ? rigid_settle(g, moves, corrections) : rigid_iterate(kind, g, moves, corrections);
}
