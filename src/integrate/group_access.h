/* Between a rank's arrays and the registers of the threads that each take one rigid group. */
#pragma once

#include "domdec/term_lists.h"
#include "integrate/rigid.h"

/* The words of a group's term that follow its atoms. */
enum { WORD_SHAPE = LARGEST_GROUP, WORD_HYDROGENS, WORD_GLOBAL };

struct __attribute__((aligned(16))) group_shape {
    float value[MOST_CONSTRAINTS];
};

/* What every kernel on groups takes. It runs on term_items(&groups). */
struct group_source {
    struct atoms atoms;
    struct term_ranges groups;
    const struct group_shape *shapes;
};

struct loaded_group {
    struct rigid_group rigid;
    struct atom_places places[LARGEST_GROUP];
    struct lane_rows position[LARGEST_GROUP];
    struct lane3 velocity[LARGEST_GROUP];
};

TS_INLINE void group_load(const struct group_source *source, const struct box *box, const struct term_batch *term,
                          enum group_kind kind, struct loaded_group *g)
{
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        g->places[k] = atoms_places(&source->atoms, term->word[k]);
        g->position[k] = lane_load_rows(source->atoms.positions, term->word[k]);
        struct lane_rows motion = lane_load_rows(source->atoms.velocities, term->word[k]);
        g->velocity[k] = lane3_from_bits(motion);
        g->rigid.inverse_mass[k] = lane_from_bits(motion.w);
        g->rigid.offset[k] = k == 0 ? lane3_zero() : box_displacement(box, g->position[k], g->position[0]);
    }
    if (kind == GROUP_SINGLE)
        return;
    lane *shape = g->rigid.shape;
    struct lane_rows row = lane_load_rows(source->shapes, term->word[WORD_SHAPE]);
    shape[0] = lane_from_bits(row.x), shape[1] = lane_from_bits(row.y), shape[2] = lane_from_bits(row.z),
    shape[3] = lane_from_bits(row.w);
    rigid_factorise(kind, &g->rigid);
}

/* Asks for the rows of the batch after this one. Much of the CPU's update is otherwise spent waiting for them.
   Neighbours mostly share cache lines, so every other group is enough. */
TS_INLINE void group_prefetch_next(const struct group_source *source, const struct term_batch *term, int item)
{
    const struct atoms *atoms = &source->atoms;
    const int end = int_min(item + 2 * LANES, source->groups.first[term->kind] + source->groups.count[term->kind]);
    for (int k = 0; k < group_size((enum group_kind)term->kind); k++)
        for (int next = item + LANES; next < end; next += 2) {
            const int local = source->groups.terms[next].atom[k];
            prefetch_to_write(atoms->positions + local);
            prefetch_to_write(atoms->velocities + local);
            prefetch_to_write(atoms->forces.narrow + (size_t)4 * local);
            TS_UNROLL
            for (int m = 0; m < MIRRORS; m++) {
                const int slot = atoms->slots[m][local];
                if (slot == SPARE_SLOT)
                    continue;
                prefetch_to_write(atoms->mirrors[m].positions + slot);
                prefetch_to_write(atoms->mirrors[m].forces.narrow + (size_t)4 * slot);
            }
        }
}

/* The forces on a group, with the mesh's apart if it skips steps. What is rare branches once for the whole group, so
   that a GPU has all the usual loads in flight together. */
struct group_forces {
    struct lane3 fast[LARGEST_GROUP], slow[LARGEST_GROUP];
};

TS_INLINE void group_load_forces(const struct group_source *source, enum group_kind kind, const struct loaded_group *g,
                                 int live, bool wide, struct group_forces *forces)
{
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        forces->fast[k] = atoms_narrow_force(&source->atoms, g->places[k], live);
        forces->slow[k] = lane3_zero();
    }
    if (source->atoms.slow_forces.narrow) {
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++)
            forces->slow[k] = atoms_slow_force(&source->atoms, g->places[k].local, live);
    }

    if (wide) {
        TS_UNROLL_ON_GPU
        for (int k = 0; k < group_size(kind); k++)
            forces->fast[k] =
                lane3_add(forces->fast[k], atoms_wide_force(&source->atoms, g->places[k].local, live, false));
    }
}

TS_INLINE void group_store_velocity(const struct group_source *source, const struct loaded_group *g, int k, int live,
                                    struct lane3 velocity)
{
    lane_store_rows(source->atoms.velocities, g->places[k].local, live,
                    lane3_as_bits(velocity, g->rigid.inverse_mass[k]));
}

/* Masses and the centre of mass. A group with a fixed atom is pinned: it neither moves nor scales as a whole. */
struct group_mass {
    lane of[LARGEST_GROUP], total;
    lane_mask pinned;
};

TS_INLINE struct group_mass group_mass_of(enum group_kind kind, const struct rigid_group *g)
{
    struct group_mass mass;
    mass.total = lane_set(1e-20f);
    mass.pinned = lane_set(0) != 0.f;
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++) {
        mass.pinned = mass.pinned | (g->inverse_mass[k] == 0.f);
        mass.of[k] = lane_select(g->inverse_mass[k] == 0.f, lane_set(0), 1.f / g->inverse_mass[k]);
        mass.total += mass.of[k];
    }
    return mass;
}

/* As a measurement sees a group: on-step velocities may not stretch its constraints. */
TS_INLINE struct group_mass group_load_observed(const struct group_source *source, const struct term_batch *term,
                                                enum group_kind kind, bool on_step, struct loaded_group *g)
{
    group_load(source, source->atoms.box, term, kind, g);
    if (on_step)
        rigid_project(kind, &g->rigid, g->velocity);
    return group_mass_of(kind, &g->rigid);
}

/* Weighted by mass; zero for a pinned group. */
TS_INLINE struct lane3 group_mean(enum group_kind kind, const struct group_mass *mass, const struct lane3 *v)
{
    struct lane3 sum = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        sum = lane3_add_scaled(sum, mass->of[k], v[k]);
    return lane3_scale(sum, lane_select(mass->pinned, lane_set(0), 1.f / mass->total));
}

TS_INLINE lane kinetic_energy(enum group_kind kind, const struct group_mass *mass, const struct lane3 *v)
{
    lane sum = lane_set(0);
    TS_UNROLL_ON_GPU
    for (int k = 0; k < group_size(kind); k++)
        sum += 0.5f * mass->of[k] * lane3_dot(v[k], v[k]);
    return sum;
}

/* The point that carries the group along when the cell is strained, relative to the first atom: the centre of mass,
   or for a pinned group the cell's origin. */
TS_OUTLINE struct lane3 group_pivot(const struct group_source *source, const struct box *box, enum group_kind kind,
                                    const struct loaded_group *g, const struct group_mass *mass)
{
    struct lane3 centre = group_mean(kind, mass, g->rigid.offset);
    if (!lane_any(mass->pinned))
        return centre;
    struct lane3 first = box_from_origin(box, g->position[0], lane_load_rows(source->atoms.coarse, g->places[0].local));
    return lane3_select(mass->pinned, lane3_negate(first), centre);
}

TS_OUTLINE void group_raise(const struct group_source *source, const struct term_batch *term, lane_mask where,
                            enum fault fault, int detail)
{
    if (lane_any(where))
        for (int l = 0; l < LANES; l++)
            if (lane_bits(where) >> l & 1)
                status_raise(source->atoms.status, fault, ilane_at(term->word[WORD_GLOBAL], l), detail);
}

/* Calls function(arguments, &term, kind) with the kind as a constant, for the CPU only if it is water. */
#define FOR_GROUP_KIND(function, arguments, term) \
    ((term).live <= 0                ? (void)0 \
     : (term).kind == GROUP_WATER    ? function(arguments, &(term), GROUP_WATER) \
     : !TS_ON_GPU                    ? function(arguments, &(term), (enum group_kind)(term).kind) \
     : (term).kind == GROUP_SINGLE   ? function(arguments, &(term), GROUP_SINGLE) \
     : (term).kind == GROUP_STAR1    ? function(arguments, &(term), GROUP_STAR1) \
     : (term).kind == GROUP_STAR2    ? function(arguments, &(term), GROUP_STAR2) \
     : (term).kind == GROUP_STAR3    ? function(arguments, &(term), GROUP_STAR3) \
     : (term).kind == GROUP_TRIANGLE ? function(arguments, &(term), GROUP_TRIANGLE) \
                                     : function(arguments, &(term), GROUP_STAR4))
