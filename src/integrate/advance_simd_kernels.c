#define TS_KERNEL_BLOCKS 3
#include "integrate/dynamics.h"

/* No pair list survives an atom that moves this far in a step, in Å; hydrogen would be at some million K. */
#define LONGEST_MOVE 1.5f

/* The friction on each atom, and the random change of its velocity. */
struct bath {
    lane kept[LARGEST_GROUP];
    struct lane3 push[LARGEST_GROUP];
};

TS_INLINE void draw_bath(const struct advance_groups_args *a, const struct term_batch *term, enum group_kind kind,
                         int64_t step, struct bath *bath)
{
    lane noise[LARGEST_GROUP];
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        lane_mask hydrogen = (term->word[WORD_HYDROGENS] & 1 << k) != 0;
        bath->kept[k] = lane_select(hydrogen, lane_set(a->hydrogen.kept), lane_set(a->heavy.kept));
        noise[k] = lane_select(hydrogen, lane_set(a->hydrogen.noise), lane_set(a->heavy.noise));
    }
    for (int l = 0; a->friction_of && l < LANES; l++) {
        const struct atoms *atoms = &a->source.atoms;
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++) {
            struct friction own =
                a->friction_of[atom_in_topology(&atoms->map, atoms->coarse[ilane_at(term->word[k], l)].global)];
            lane_put(&bath->kept[k], l, own.kept);
            lane_put(&noise[k], l, own.noise);
        }
    }
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        struct random_stream stream = {a->seed, step, RANDOM_LANGEVIN + 256U * k};
        bath->push[k] = TS_ON_GPU || lane_any(noise[k] != 0.f)
                            ? lane3_scale(random_normal(stream, term->word[WORD_GLOBAL]), noise[k])
                            : lane3_zero();
    }
}

/* Both the velocities and their changes are kept from stretching constraints, so the friction is exact on the rest. */
TS_INLINE void apply_bath(enum group_kind kind, const struct bath *bath, struct loaded_group *g, struct lane3 *changes)
{
    rigid_project(kind, &g->rigid, g->velocity);
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        changes[k] = lane3_add_scaled(lane3_scale(g->velocity[k], bath->kept[k] - 1.f),
                                      lane_sqrt(g->rigid.inverse_mass[k]), bath->push[k]);
    rigid_project(kind, &g->rigid, changes);
}

/* Fractional coordinates follow the cell by themselves, so what is left is to keep the group's own size. */
TS_INLINE void follow_cell(const struct advance_groups_args *a, const struct box *box, enum group_kind kind,
                           struct loaded_group *g, struct lane3 *moves)
{
    const struct group_mass mass = group_mass_of(kind, &g->rigid);
    struct lane3 shrink = lane3_set(a->control->shrink[0], a->control->shrink[1], a->control->shrink[2]);
    struct lane3 pivot = lane3_add(group_pivot(&a->source, box, kind, g, &mass), group_mean(kind, &mass, moves));
    struct lane3 slowing = lane3_multiply(shrink, group_mean(kind, &mass, g->velocity));
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        moves[k] =
            lane3_add(moves[k], lane3_multiply(shrink, lane3_sub(lane3_add(g->rigid.offset[k], moves[k]), pivot)));
        g->velocity[k] = lane3_add(g->velocity[k], slowing);
    }
}

TS_INLINE void kick(const struct advance_groups_args *a, enum group_kind kind, const struct lane3 *force,
                    struct loaded_group *g)
{
    if (a->actions & (CONTROL_RESCALE | CONTROL_MOMENTUM)) {
        const float *shift = a->control->velocity_shift;
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++) {
            struct lane3 adjusted = lane3_scale(lane3_add(g->velocity[k], lane3_set(shift[0], shift[1], shift[2])),
                                                lane_set(a->control->velocity_scale));
            g->velocity[k] = lane3_select(g->rigid.inverse_mass[k] == 0.f, g->velocity[k], adjusted);
        }
    }
    float duration = a->kick.on_step ? a->kick.timestep / 2 : a->kick.timestep;
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        g->velocity[k] = lane3_add_scaled(g->velocity[k], duration * g->rigid.inverse_mass[k], force[k]);
}

TS_INLINE void take_forces(const struct advance_groups_args *a, enum group_kind kind, const struct loaded_group *g,
                           int live, bool wide, struct lane3 *force)
{
    if (TS_ON_GPU && a->forces) {
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++)
            force[k] = lane3_from_bits(lane_load_rows(a->forces, g->places[k].local));
    } else {
        struct group_forces forces;
        group_load_forces(&a->source, kind, g, live, wide, &forces);
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++) {
            atoms_clear_forces(&a->source.atoms, g->places[k], live);
            force[k] = kicking_force(&a->kick, &forces, k);
        }
    }
    if (wide) {
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++)
            atoms_wide_force(&a->source.atoms, g->places[k].local, live, true);
    }
}

/* After a store the compiler would load the box again, so all positions are ready before the first. */
TS_INLINE void store_group(const struct advance_groups_args *a, const struct box *box, enum group_kind kind,
                           struct loaded_group *g, const struct lane3 *moves, int live)
{
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        g->position[k] = box_move(box, g->position[k], moves[k]);
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        atoms_store_position(&a->source.atoms, g->places[k], live, g->position[k]);
        group_store_velocity(&a->source, g, k, live, g->velocity[k]);
    }
}

TS_INLINE void advance_group(const struct advance_groups_args *a, const struct term_batch *term, enum group_kind kind)
{
    const struct atoms *atoms = &a->source.atoms;
    const struct box *box = a->actions & CONTROL_CHANGES_CELL ? &a->control->previous_box : atoms->box;

    const float timestep = a->kick.timestep;
    struct loaded_group g;
    struct lane3 moves[LARGEST_GROUP], changes[LARGEST_GROUP], force[LARGEST_GROUP];
    struct bath bath;
    group_load(&a->source, box, term, kind, &g);
    if (a->langevin)
        draw_bath(a, term, kind, atoms->status->step[a->step_parity], &bath);
    wait_for_previous_kernel();
    const struct status now = *atoms->status;
    take_forces(a, kind, &g, term->live, now.wide_used, force);
    kick(a, kind, force, &g);

    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        changes[k] = lane3_zero();
    if (a->langevin)
        apply_bath(kind, &bath, &g, changes);
    lane squares = lane_set(0);
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        moves[k] = lane3_scale(lane3_add_scaled(g.velocity[k], lane_set(0.5f), changes[k]), lane_set(timestep));
        g.velocity[k] = lane3_add(g.velocity[k], changes[k]);
        squares += lane3_dot(moves[k], moves[k]);
    }
    lane_mask too_fast = (squares < LONGEST_MOVE * LONGEST_MOVE) == 0,
              broken = rigid_restore(kind, &g.rigid, moves, changes);
    if (now.fault || lane_any(too_fast | broken)) {
        group_raise(&a->source, term, too_fast, FAULT_SPEED, 1 + a->step_parity);
        group_raise(&a->source, term, broken, FAULT_CONSTRAINT, 1 + a->step_parity);
        return;
    }
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        moves[k] = lane3_add(moves[k], changes[k]);
        g.velocity[k] = lane3_add_scaled(g.velocity[k], lane_set(1 / timestep), changes[k]);
    }
    if (a->actions & CONTROL_CHANGES_CELL)
        follow_cell(a, box, kind, &g, moves);
    store_group(a, box, kind, &g, moves, term->live);
}

/* Once nothing reads the sums, a GPU clears them far faster in their own order than group by group. */
TS_INLINE void clear_all_forces(const struct atoms *atoms, int item, int items)
{
    force_clear_share(&atoms->forces, item, items);
    force_clear_share(&atoms->slow_forces, item, items);
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        if (m < atoms->mirror_count)
            force_clear_share(&atoms->mirrors[m].forces, item, items);
}

TS_INLINE void advance_groups_item(const struct advance_groups_args *a, int item)
{
    struct status *status = a->source.atoms.status;
    const struct term_batch term = term_batch_at(&a->source.groups, item);
    if (TS_ON_GPU && a->forces)
        clear_all_forces(&a->source.atoms, item, term_items(&a->source.groups));
    if (!TS_ON_GPU)
        group_prefetch_next(&a->source, &term, item);
    FOR_GROUP_KIND(advance_group, a, term);
    wait_for_previous_kernel();
    if (item == 0 && !status->fault)
        status->step[1 - a->step_parity] = status->step[a->step_parity] + 1;
}

TS_TERM_KERNEL(advance_groups, source.groups)
