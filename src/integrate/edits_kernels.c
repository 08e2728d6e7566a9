#include "integrate/edits.h"

/* The minimiser treats a force beyond this, in kcal/mol/Å, as if it were no larger. */
#define CLASH_FORCE 500.f

TS_INLINE void edit_velocities(const struct edit_groups_args *a, const struct term_batch *term, enum group_kind kind,
                               struct loaded_group *g)
{
    const struct group_mass mass = group_mass_of(kind, &g->rigid);
    struct random_stream stream = a->stream;
    for (int k = 0; k < group_size(kind); k++, stream.purpose += 256) {
        struct lane3 shifted = lane3_add(g->velocity[k], lane3_set(a->shift[0], a->shift[1], a->shift[2]));
        g->velocity[k] = a->edit == EDIT_DRAW_VELOCITIES ? lane3_scale(random_normal(stream, term->word[WORD_GLOBAL]),
                                                                       a->amount * sqrtf(g->rigid.inverse_mass[k]))
                                                         : lane3_scale(shifted, mass.of[k] > 0 ? a->amount : 0);
    }
    if (a->edit == EDIT_DRAW_VELOCITIES)
        rigid_project(kind, &g->rigid, g->velocity);
    float kinetic = 0;
    for (int k = 0; k < group_size(kind); k++) {
        group_store_velocity(&a->source, g, k, 1, g->velocity[k]);
        kinetic += mass.of[k] * lane3_dot(g->velocity[k], g->velocity[k]) / 2;
    }
    tally_add(a->source.atoms.tallies, TALLY_KINETIC_BEFORE, kinetic, 1);
    tally_add_vector(a->source.atoms.tallies, TALLY_MOMENTUM,
                     lane3_scale(group_mean(kind, &mass, g->velocity), mass.total), 1);
}

TS_INLINE void move(const struct edit_groups_args *a, const struct term_batch *term, enum group_kind kind,
                    const struct loaded_group *g)
{
    const struct atoms *atoms = &a->source.atoms;
    struct lane3 moves[LARGEST_GROUP], corrections[LARGEST_GROUP];
    for (int k = 0; k < group_size(kind); k++)
        moves[k] = lane3_scale(lane3_from_bits(lane_load_rows(atoms->directions, term->word[k])), a->amount);
    if (rigid_restore(kind, &g->rigid, moves, corrections)) {
        group_raise(&a->source, term, true, FAULT_CONSTRAINT, 0);
        return;
    }
    for (int k = 0; k < group_size(kind); k++)
        atoms_store_position(atoms, g->places[k], 1,
                             box_move(atoms->box, g->position[k], lane3_add(moves[k], corrections[k])));
}

TS_INLINE void descend(const struct edit_groups_args *a, const struct term_batch *term, enum group_kind kind,
                       const struct loaded_group *g)
{
    const struct atoms *atoms = &a->source.atoms;
    struct lane3 force[LARGEST_GROUP], descent[LARGEST_GROUP], direction[LARGEST_GROUP];
    float strongest = CLASH_FORCE, slope = 0, squared = 0, overlap = 0, longest = 0;
    struct group_forces forces;
    group_load_forces(&a->source, kind, g, 1, atoms->status->wide_used, &forces);
    for (int k = 0; k < group_size(kind); k++) {
        force[k] = lane3_add(forces.fast[k], forces.slow[k]);
        strongest = float_max(strongest, g->rigid.inverse_mass[k] > 0 ? sqrtf(lane3_dot(force[k], force[k])) : 0);
    }
    for (int k = 0; k < group_size(kind); k++)
        descent[k] = lane3_scale(force[k], g->rigid.inverse_mass[k] * CLASH_FORCE / strongest);
    rigid_project(kind, &g->rigid, descent);
    for (int k = 0; k < group_size(kind); k++) {
        direction[k] = lane3_from_bits(lane_load_rows(atoms->directions, term->word[k]));
        if (a->edit == EDIT_TURN)
            direction[k] = lane3_add_scaled(descent[k], a->amount, direction[k]);
    }
    rigid_project(kind, &g->rigid, direction);
    for (int k = 0; k < group_size(kind); k++) {
        slope -= lane3_dot(force[k], direction[k]);
        squared += lane3_dot(force[k], descent[k]);
        overlap += lane3_dot(force[k], g->velocity[k]);
        longest = float_max(longest, lane3_dot(direction[k], direction[k]));
        if (a->edit == EDIT_TURN) {
            lane_store_rows(atoms->directions, term->word[k], 1, lane3_as_bits(direction[k], 0));
            group_store_velocity(&a->source, g, k, 1, descent[k]);
        }
    }
    tally_add(atoms->tallies, TALLY_SLOPE, slope, 1);
    tally_add(atoms->tallies, TALLY_GRADIENT_SQUARED, squared, 1);
    tally_add(atoms->tallies, TALLY_GRADIENT_OVERLAP, overlap, 1);
    if (a->edit == EDIT_TURN && bits_from_float(longest) > *a->longest)
        atomic_max_int32(a->longest, bits_from_float(longest));
}

/* These are rare, so the kind is left a variable. */
TS_INLINE void edit_groups_item(const struct edit_groups_args *a, int item)
{
    const struct term_batch term = term_batch_at(&a->source.groups, item);
    if (term.live <= 0)
        return;
    enum group_kind kind = (enum group_kind)term.kind;
    struct loaded_group g;
    memset(&g, 0, sizeof g);
    group_load(&a->source, a->source.atoms.box, &term, kind, &g);
    if (a->edit == EDIT_MOVE)
        move(a, &term, kind, &g);
    else if (a->edit == EDIT_TURN || a->edit == EDIT_COMPARE)
        descend(a, &term, kind, &g);
    else
        edit_velocities(a, &term, kind, &g);
}

TS_KERNEL(edit_groups)
