#define TS_KERNEL_BLOCKS 3
#include "integrate/dynamics.h"

/* Velocities half a step before, at, and half a step after the current positions. */
struct trial {
    struct lane3 force[LARGEST_GROUP], holding[LARGEST_GROUP]; /* The second is the constraints' force. */
    struct lane3 before[LARGEST_GROUP], now[LARGEST_GROUP], after[LARGEST_GROUP];
};

TS_INLINE void try_step(const struct observe_groups_args *a, const struct term_batch *term, enum group_kind kind,
                        struct loaded_group *g, const struct group_mass *mass, const struct group_forces *forces,
                        struct trial *trial)
{
    const float timestep = a->kick.timestep, duration = a->kick.on_step ? timestep / 2 : timestep;

    struct lane3 moves[LARGEST_GROUP], corrections[LARGEST_GROUP];

    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        struct lane3 fast = forces->fast[k], slow = forces->slow[k];
        struct lane3 acceleration =
            lane3_scale(lane3_add_scaled(fast, lane_set(a->kick.slow_weight), slow), g->rigid.inverse_mass[k]);
        trial->force[k] = lane3_add(fast, slow);
        trial->before[k] = g->velocity[k];
        trial->now[k] = lane3_add_scaled(g->velocity[k], lane_set(duration - timestep / 2), acceleration);
        trial->after[k] = lane3_add_scaled(g->velocity[k], lane_set(duration), acceleration);
        moves[k] = lane3_scale(trial->after[k], lane_set(timestep));
        /* The pressure wants the constraint force that balances the mesh's force counted once. */
        trial->holding[k] = lane3_scale(slow, (1 - a->kick.slow_weight) * g->rigid.inverse_mass[k]);
    }
    rigid_project(kind, &g->rigid, trial->now);
    struct lane3 unbalanced[LARGEST_GROUP];
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        unbalanced[k] = trial->holding[k];
    rigid_project(kind, &g->rigid, trial->holding);
    /* A clash can break a trial step that will never be taken. */
    lane_mask broken = rigid_restore(kind, &g->rigid, moves, corrections);
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        struct lane3 change = lane3_select(broken, lane3_zero(), lane3_scale(corrections[k], lane_set(1 / timestep)));
        trial->holding[k] = lane3_scale(
            lane3_add_scaled(lane3_sub(trial->holding[k], unbalanced[k]), lane_set(1 / duration), change), mass->of[k]);
        trial->after[k] = a->kick.on_step ? trial->now[k] : lane3_add(trial->after[k], change);
    }
}

TS_INLINE void tally_for_log(const struct observe_groups_args *a, int live, enum group_kind kind,
                             const struct loaded_group *g, const struct group_mass *mass, const struct trial *trial)
{
    const struct atoms *atoms = &a->source.atoms;
    lane zero = lane_set(0), tensor[TENSOR] = {zero, zero, zero, zero, zero, zero};
    struct lane3 first = box_from_origin(atoms->box, g->position[0], lane_load_rows(atoms->coarse, g->places[0].local)),
                 spin = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        struct lane3 arm = lane3_add(first, g->rigid.offset[k]);
        lane_add_outer(tensor, trial->before[k], lane3_scale(trial->before[k], 0.5f * mass->of[k]));
        lane_add_outer(tensor, trial->after[k], lane3_scale(trial->after[k], 0.5f * mass->of[k]));
        lane_add_outer(tensor, g->rigid.offset[k], trial->holding[k]);
        /* A fixed atom is held by a force that cancels all others. */
        lane_add_outer(tensor, arm, lane3_select(mass->of[k] == 0.f, lane3_negate(trial->force[k]), lane3_zero()));
        spin = lane3_add_scaled(spin, mass->of[k], lane3_cross(arm, trial->now[k]));
    }
    struct lane3 on_mobile = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        on_mobile = lane3_add(on_mobile, trial->holding[k]);
    lane_add_outer(tensor, first, lane3_select(mass->pinned, on_mobile, lane3_zero()));
    tally_add_tensor(atoms->tallies, TALLY_ATOMIC, tensor, live, WANT_ENERGY);
    tally_add(atoms->tallies, TALLY_KINETIC_NOW, kinetic_energy(kind, mass, trial->now), live);
    tally_add(atoms->tallies, TALLY_KINETIC_AFTER, kinetic_energy(kind, mass, trial->after), live);
    tally_add_vector(atoms->tallies, TALLY_ANGULAR_MOMENTUM, spin, live);
}

TS_INLINE void observe_group(const struct observe_groups_args *a, const struct term_batch *term, enum group_kind kind)
{
    struct loaded_group g;
    struct trial trial;
    const struct group_mass mass = group_load_observed(&a->source, term, kind, a->kick.on_step, &g);
    struct group_forces forces;
    group_load_forces(&a->source, kind, &g, term->live, a->source.atoms.status->wide_used, &forces);
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        group_raise(&a->source, term, (lane_abs(forces.fast[k].x + forces.slow[k].x) >= 0.f) == 0, FAULT_SUM, 0);
    try_step(a, term, kind, &g, &mass, &forces, &trial);
    if (a->velocities) {
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++)
            lane_store_rows(a->velocities, term->word[k], term->live,
                            lane3_as_bits(trial.now[k], g.rigid.inverse_mass[k]));
        return;
    }
    tally_for_log(a, term->live, kind, &g, &mass, &trial);
}

TS_INLINE void observe_groups_item(const struct observe_groups_args *a, int item)
{
    const struct term_batch term = term_batch_at(&a->source.groups, item);
    FOR_GROUP_KIND(observe_group, a, term);
}

TS_TERM_KERNEL(observe_groups, source.groups)
