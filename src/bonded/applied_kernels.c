#include "bonded/applied.h"

#include "bonded/outside_force.h"

struct push {
    struct dvec3 force;
    double energy;
};

TS_INLINE void apply(const struct applied_forces_args *a, int atom, struct push push, struct dvec3 arm,
                     enum energy_term term)
{
    outside_force_add(&a->atoms, atom, push.force, arm, term, a->wanted);
    if (a->wanted != WANT_FORCES)
        tally_add(a->atoms.tallies, term, (float)push.energy, 1);
}

TS_INLINE struct dvec3 position_of(const struct applied_forces_args *a, int atom)
{
    return box_unwrapped(&a->atoms.box->cell, a->atoms.positions[atom], a->atoms.coarse[atom]);
}

/* k (|d| - radius)^exponent, beyond the radius. */
TS_INLINE struct push beyond(struct dvec3 d, double radius, double k, int exponent)
{
    double length = dvec3_length(d), depth = length - radius, per_depth = k;
    struct push push = {{0, 0, 0}, 0};
    if (depth <= 0)
        return push;
    for (int power = 1; power < exponent; power++)
        per_depth *= depth;
    push.force = dvec3_scale(d, -exponent * per_depth / length);
    push.energy = per_depth * depth;
    return push;
}

TS_INLINE void restrain(const struct applied_forces_args *a, const struct restraint *restraint)
{
    int atom = atoms_find(&a->atoms, restraint->atom, a->atoms.home_count);
    if (atom < 0)
        return;
    const struct box *box = a->atoms.box;
    struct dvec3 anchor = dvec3_add_scaled(restraint->reference, (double)a->atoms.status->step[a->step_parity],
                                           a->physics.restraint_velocity);
    struct dvec3 direct = dvec3_sub(position_of(a, atom), anchor), d = direct;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const float *normal = box->reciprocal[axis];
        double turns = rint(dvec3_dot(direct, dvec3_make(normal[0], normal[1], normal[2])) / TURN);
        d = dvec3_add_scaled(d, a->periodic[axis] ? -turns : 0, box->cell.edge[axis]);
    }
    bool held[3];
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        held[axis] = a->physics.restrained_axis[axis] && !restraint->free_axis[axis];
    struct push push = beyond(dvec3_make(d.x * held[0], d.y * held[1], d.z * held[2]), 0,
                              restraint->k * a->physics.restraint_scaling, a->physics.restraint_exponent);
    apply(a, atom, push, dvec3_sub(dvec3_add(anchor, d), box->cell.origin), ENERGY_BOUNDARY);
}

TS_INLINE void push_uniformly(const struct applied_forces_args *a, int atom, struct dvec3 force, bool has_virial)
{
    struct dvec3 arm = dvec3_sub(position_of(a, atom), a->atoms.box->cell.origin);
    struct push push = {force, -dvec3_dot(force, arm)};
    apply(a, atom, push, dvec3_scale(arm, has_virial), ENERGY_MISC);
}

TS_INLINE void push_by_field_and_walls(const struct applied_forces_args *a, int atom)
{
    const struct cell *cell = &a->atoms.box->cell;
    struct dvec3 field = a->physics.electric_field, position = position_of(a, atom);
    if (a->physics.field_normalised) {
        /* Voltages across the cell. They do no work when the cell changes. */
        struct dvec3 voltage = field;
        field = dvec3_make(0, 0, 0);
        for (int axis = 0; axis < 3; axis++) {
            struct dvec3 normal = cell_reciprocal(cell, axis);
            field = dvec3_add_scaled(field, dvec3_at(voltage, axis) / (a->periodic[axis] ? 1 : dvec3_length(normal)),
                                     normal);
        }
    }
    if (dvec3_dot(field, field) > 0)
        push_uniformly(a, atom, dvec3_scale(field, a->atoms.positions[atom].charge), !a->physics.field_normalised);
    for (const struct spherical_wall *wall = a->physics.walls; wall < a->physics.walls + 2; wall++)
        if (wall->k != 0)
            apply(a, atom, beyond(dvec3_sub(position, a->physics.wall_centre), wall->radius, wall->k, wall->exponent),
                  dvec3_sub(position, cell->origin), ENERGY_BOUNDARY);
}

TS_INLINE void applied_forces_item(const struct applied_forces_args *a, int item)
{
    int constant = item - a->restraint_items, home_atom = constant - a->constant_force_items;
    if (item < a->restraint_count) {
        restrain(a, &a->restraints[item]);
    } else if (home_atom >= 0) {
        push_by_field_and_walls(a, home_atom);
    } else if (constant >= 0 && constant < a->constant_force_count) {
        int atom = atoms_find(&a->atoms, a->constant_forces[constant].atom, a->atoms.home_count);
        if (atom >= 0)
            push_uniformly(a, atom, dvec3_scale(a->constant_forces[constant].force, a->physics.constant_force_scaling),
                           true);
    }
}

TS_KERNEL(applied_forces)
