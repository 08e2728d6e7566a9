#define TS_KERNEL_BLOCKS 5
#include "integrate/dynamics.h"

/* Constraints do not move a centre of mass, so this needs no trial step. */
TS_INLINE void tally_for_control(const struct observe_centres_args *a, int live, enum group_kind kind,
                                 const struct loaded_group *g, const struct group_mass *mass, struct lane3 pivot,
                                 const struct group_forces *forces)
{
    struct tallies *tallies = a->source.atoms.tallies;
    lane zero = lane_set(0), tensor[TENSOR] = {zero, zero, zero, zero, zero, zero};
    struct lane3 before = group_mean(kind, mass, g->velocity), net = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        lane_add_outer(tensor, lane3_sub(pivot, g->rigid.offset[k]), lane3_add(forces->fast[k], forces->slow[k]));
        net = lane3_add(net, kicking_force(&a->kick, forces, k));
    }
    lane per_force = lane_select(mass->pinned, zero, (a->kick.on_step ? 0 : a->kick.timestep) / mass->total);
    struct lane3 after = lane3_add_scaled(before, per_force, net);
    lane_add_outer(tensor, before, lane3_scale(before, 0.5f * mass->total));
    lane_add_outer(tensor, after, lane3_scale(after, 0.5f * mass->total));
    if (a->actions & CONTROL_PRESSURE)
        tally_add_tensor(tallies, TALLY_GROUP, tensor, live, a->wanted);
    if (a->actions & (CONTROL_SAMPLE | CONTROL_RESCALE))
        tally_add(tallies, TALLY_KINETIC_BEFORE, kinetic_energy(kind, mass, g->velocity), live);
    if (a->actions & CONTROL_MOMENTUM)
        tally_add_vector(tallies, TALLY_MOMENTUM, lane3_scale(before, mass->total), live);
}

TS_INLINE void observe_centre(const struct observe_centres_args *a, const struct term_batch *term, enum group_kind kind)
{
    struct loaded_group g;
    struct group_forces forces;
    const struct group_mass mass = group_load_observed(&a->source, term, kind, a->kick.on_step, &g);
    struct lane3 pivot = group_pivot(&a->source, a->source.atoms.box, kind, &g, &mass);
    wait_for_previous_kernel();
    let_next_kernel_start();
    group_load_forces(&a->source, kind, &g, term->live, a->source.atoms.status->wide_used, &forces);
    tally_for_control(a, term->live, kind, &g, &mass, pivot, &forces);
    if (!a->forces)
        return;
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        lane_store_rows(a->forces, term->word[k], term->live,
                        lane3_as_bits(kicking_force(&a->kick, &forces, k), lane_set(0)));
}

TS_INLINE void observe_centres_item(const struct observe_centres_args *a, int item)
{
    const struct term_batch term = term_batch_at(&a->source.groups, item);
    if (item == 0)
        *a->box_copy = *a->source.atoms.box;
    FOR_GROUP_KIND(observe_centre, a, term);
    wait_for_previous_kernel();
}

TS_TERM_KERNEL(observe_centres, source.groups)
