#include "integrate/sites.h"

struct site_geometry {
    struct lane_rows first_host;
    struct lane3 bond[2];   /* From the first host to the others. */
    struct lane3 offset;    /* From the first host to the site. */
    struct lane3 axis[3];   /* Unit vectors, as far as the kind has them. */
    lane inverse_length[2]; /* Of what the first two were made from. */
};

TS_INLINE struct site_geometry site_geometry_of(const struct atoms *atoms, const struct term_batch *term)
{
    const lane p0 = term_parameter(term, 4), p1 = term_parameter(term, 5), p2 = term_parameter(term, 6);
    struct site_geometry g;
    memset(&g, 0, sizeof g);
    g.first_host = lane_load_rows(atoms->positions, term->word[1]);
    g.bond[0] = box_displacement(atoms->box, lane_load_rows(atoms->positions, term->word[2]), g.first_host);
    g.bond[1] = box_displacement(atoms->box, lane_load_rows(atoms->positions, term->word[3]), g.first_host);
    if (term->kind == SITE_TERM_LINEAR) {
        g.offset = lane3_add_scaled(lane3_add_scaled(lane3_scale(g.bond[0], p0), p1, g.bond[1]), p2,
                                    lane3_cross(g.bond[0], g.bond[1]));
        return g;
    }
    struct lane3 along = term->kind == SITE_TERM_ALONG
                             ? lane3_add_scaled(g.bond[0], p1, lane3_sub(g.bond[1], g.bond[0]))
                             : lane3_add_scaled(g.bond[0], term_parameter(term, 7), g.bond[1]);
    g.inverse_length[0] = lane_rsqrt(lane3_dot(along, along));
    g.axis[0] = lane3_scale(along, g.inverse_length[0]);
    if (term->kind == SITE_TERM_ALONG) {
        g.offset = lane3_add_scaled(lane3_scale(g.axis[0], p0), p2, g.bond[0]);
        return g;
    }
    struct lane3 across = lane3_add_scaled(g.bond[1], -lane3_dot(g.bond[1], g.axis[0]), g.axis[0]);
    g.inverse_length[1] = lane_rsqrt(lane3_dot(across, across));
    g.axis[1] = lane3_scale(across, g.inverse_length[1]);
    g.axis[2] = lane3_cross(g.axis[1], g.axis[0]);
    g.offset = lane3_add_scaled(lane3_add_scaled(lane3_scale(g.axis[0], p0), p1, g.axis[1]), p2, g.axis[2]);
    return g;
}

TS_INLINE void place_sites_item(const struct place_sites_args *a, int item)
{
    const struct term_batch term = term_batch_at(&a->sites, item);
    if (term.live <= 0)
        return;
    const struct site_geometry g = site_geometry_of(&a->atoms, &term);
    struct lane_rows position = box_move(a->atoms.box, g.first_host, g.offset);
    position.w = lane_load_rows(a->atoms.positions, term.word[0]).w;
    atoms_store_position(&a->atoms, atoms_places(&a->atoms, term.word[0]), term.live, position);
}

TS_TERM_KERNEL(place_sites, sites)

/* From the force on a unit vector to that on the vector it was made from. */
TS_INLINE struct lane3 through_unit(struct lane3 force, struct lane3 unit, lane inverse_length)
{
    return lane3_scale(lane3_add_scaled(force, -lane3_dot(force, unit), unit), inverse_length);
}

/* The chain rule, run backwards through site_geometry_of. */
TS_INLINE void forces_on_bonds(const struct term_batch *term, const struct site_geometry *g, struct lane3 force,
                               struct lane3 on_bond[2])
{
    const lane p0 = term_parameter(term, 4), p1 = term_parameter(term, 5), p2 = term_parameter(term, 6);
    if (term->kind == SITE_TERM_LINEAR) {
        on_bond[0] = lane3_add_scaled(lane3_scale(force, p0), p2, lane3_cross(g->bond[1], force));
        on_bond[1] = lane3_add_scaled(lane3_scale(force, p1), p2, lane3_cross(force, g->bond[0]));
    } else if (term->kind == SITE_TERM_ALONG) {
        struct lane3 on_along = through_unit(lane3_scale(force, p0), g->axis[0], g->inverse_length[0]);
        on_bond[0] = lane3_add_scaled(lane3_scale(force, p2), 1.f - p1, on_along);
        on_bond[1] = lane3_scale(on_along, p1);
    } else {
        struct lane3 on_second = lane3_add_scaled(lane3_scale(force, p1), p2, lane3_cross(g->axis[0], force));
        struct lane3 on_first = lane3_add_scaled(lane3_scale(force, p0), p2, lane3_cross(force, g->axis[1]));
        struct lane3 on_across = through_unit(on_second, g->axis[1], g->inverse_length[1]);
        lane axial = lane3_dot(on_across, g->axis[0]);
        on_first = lane3_add_scaled(lane3_add_scaled(on_first, -lane3_dot(g->bond[1], g->axis[0]), on_across), -axial,
                                    g->bond[1]);
        on_bond[0] = through_unit(on_first, g->axis[0], g->inverse_length[0]);
        on_bond[1] =
            lane3_add_scaled(lane3_add_scaled(on_across, -axial, g->axis[0]), term_parameter(term, 7), on_bond[0]);
    }
}

TS_INLINE void pass_force(const struct pass_site_forces_args *a, const struct term_batch *term,
                          const struct site_geometry *g, struct lane3 force, const struct force_sums *sums)
{
    struct lane3 on_bond[2];
    forces_on_bonds(term, g, force, on_bond);
    force_add(sums, term->word[1], term->live, lane3_sub(force, lane3_add(on_bond[0], on_bond[1])), ENERGY_COULOMB);
    force_add(sums, term->word[2], term->live, on_bond[0], ENERGY_COULOMB);
    force_add(sums, term->word[3], term->live, on_bond[1], ENERGY_COULOMB);
    if (a->wanted == WANT_FORCES)
        return;
    lane zero = lane_set(0), virial[TENSOR] = {zero, zero, zero, zero, zero, zero};
    lane_add_outer(virial, g->bond[0], on_bond[0]);
    lane_add_outer(virial, g->bond[1], on_bond[1]);
    lane_add_outer(virial, g->offset, lane3_negate(force));
    tally_add_tensor(a->atoms.tallies, TALLY_VIRIAL, virial, term->live, a->wanted);
}

TS_INLINE void pass_site_forces_item(const struct pass_site_forces_args *a, int item)
{
    const struct term_batch term = term_batch_at(&a->sites, item);
    if (term.live <= 0)
        return;
    const struct atoms *atoms = &a->atoms;
    const struct site_geometry g = site_geometry_of(atoms, &term);
    const struct atom_places places = atoms_places(atoms, term.word[0]);

    struct lane3 fast = atoms_narrow_force(atoms, places, term.live),
                 slow = atoms_slow_force(atoms, places.local, term.live);
    atoms_clear_forces(atoms, places, term.live);
    if (atoms->status->wide_used)
        fast = lane3_add(fast, atoms_wide_force(atoms, places.local, term.live, true));
    pass_force(a, &term, &g, fast, &atoms->forces);
    if (atoms->slow_forces.narrow)
        pass_force(a, &term, &g, slow, &atoms->slow_forces);
}

TS_TERM_KERNEL(pass_site_forces, sites)
