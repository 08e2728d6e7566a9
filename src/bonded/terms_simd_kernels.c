/* The physics of bonded terms. A term is a chain of atoms; it sees the links between them and returns their forces. */
#include "bonded/terms.h"

enum { LONGEST_CHAIN = 5 };

struct chain {
    struct lane3 link[LONGEST_CHAIN - 1]; /* From each atom to the next. */
    struct lane3 force[LONGEST_CHAIN];
    lane energy, lj_energy;
};

/* Keeps collinear and coincident atoms finite. */
#define TINY 1e-20f

/* k (x + bend x^2)^2, where x is the excess length. */
TS_INLINE void bond_term(const struct term_batch *term, struct chain *chain)
{
    lane k = term_parameter(term, 2), length = lane_sqrt(lane3_dot(chain->link[0], chain->link[0]) + TINY);
    lane excess = length - lane_min(lane_max(length, term_parameter(term, 3)), term_parameter(term, 4));
    lane bent = term_parameter(term, 5) * excess, stretch = lane_fma(bent, excess, excess);
    chain->energy = k * stretch * stretch;
    chain->force[0] = lane3_scale(chain->link[0], 2.f * k * stretch * (1.f + 2.f * bent) / length);
    chain->force[1] = lane3_negate(chain->force[0]);
}

TS_INLINE void special_pair_term(const struct bonded_forces_args *a, const struct term_batch *term, struct chain *chain)
{
    struct lane3 d = lane3_scale(chain->link[0], lane_set(1 / a->cutoff));
    lane squared = pair_distance_squared(d), u = lane_saturate(squared), inverse = lane_rsqrt(squared),
         charges = term_parameter(term, 2);
    const struct pair_term none = {lane_set(0), lane_set(0)};
    struct pair_term coulomb =
        a->coulomb == COULOMB_MESH ? coulomb_plus(none, inverse) : cut_coulomb_term(a->coulomb, u, inverse);
    struct pair_term lj = lj_term(a->lj, &a->lj_switch, u, lane_max(inverse, lane_set(1)), term_parameter(term, 3),
                                  term_parameter(term, 4));
    if (a->tabulated)
        lj = tabulated_replace(a->tabulated, lj, u, inverse, term_parameter(term, 3), term_parameter(term, 4));
    chain->energy = charges * coulomb.energy * a->cutoff;
    chain->lj_energy = lj.energy * a->cutoff;
    chain->force[1] = lane3_scale(d, lane_fma(charges, coulomb.force, lj.force));
    chain->force[0] = lane3_negate(chain->force[1]);
}

TS_INLINE void angle_term(const struct term_batch *term, struct chain *chain)
{
    struct lane3 one = lane3_negate(chain->link[0]), other = chain->link[1], normal = lane3_cross(one, other);
    lane area = lane_sqrt(lane3_dot(normal, normal) + TINY), overlap = lane3_dot(one, other);
    lane one_squared = lane3_dot(one, one) + TINY, other_squared = lane3_dot(other, other) + TINY;
    lane inverse_lengths = lane_rsqrt(one_squared * other_squared), k = term_parameter(term, 3);
    lane_mask in_cosine = term->word[5] != 0;
    lane excess =
        lane_select(in_cosine, overlap * inverse_lengths, lane_atan2(area, overlap)) - term_parameter(term, 4);
    lane pull = 2.f * k * excess * lane_select(in_cosine, inverse_lengths, -1.f / area);
    chain->energy = k * excess * excess;
    chain->force[0] = lane3_scale(lane3_cross(one, normal), pull / one_squared);
    chain->force[2] = lane3_scale(lane3_cross(normal, other), pull / other_squared);
    chain->force[1] = lane3_negate(lane3_add(chain->force[0], chain->force[2]));
}

/* The torsion angle of three links and its gradient, in the form of Blondel and Karplus (1996), which has no poles. */
struct twist {
    lane cosine, sine;
    struct lane3 gradient[4];
};

TS_INLINE struct twist twist_of(const struct lane3 link[3])
{
    struct lane3 first = lane3_cross(link[0], link[1]), second = lane3_cross(link[1], link[2]);
    lane axis_squared = lane3_dot(link[1], link[1]) + TINY, inverse_axis = lane_rsqrt(axis_squared),
         axis = axis_squared * inverse_axis;
    lane inverse_first = lane_rsqrt(lane3_dot(first, first) + TINY),
         inverse_second = lane_rsqrt(lane3_dot(second, second) + TINY);
    struct twist twist;
    twist.cosine = lane3_dot(first, second) * inverse_first * inverse_second;
    twist.sine = axis * lane3_dot(link[0], second) * inverse_first * inverse_second;
    twist.gradient[0] = lane3_scale(first, -axis * inverse_first * inverse_first);
    twist.gradient[3] = lane3_scale(second, axis * inverse_second * inverse_second);
    struct lane3 lever = lane3_add_scaled(lane3_scale(twist.gradient[0], lane3_dot(link[0], link[1])),
                                          -lane3_dot(link[2], link[1]), twist.gradient[3]);
    lever = lane3_scale(lever, inverse_axis * inverse_axis);
    twist.gradient[1] = lane3_negate(lane3_add(twist.gradient[0], lever));
    twist.gradient[2] = lane3_sub(lever, twist.gradient[3]);
    return twist;
}

TS_INLINE void torsion_term(const struct term_batch *term, struct chain *chain)
{
    const struct twist twist = twist_of(chain->link);
    const lane k = term_parameter(term, 4);
    const ilane n = term->word[7];
    /* Turn from minus the phase by phi, n times, or once if the term is harmonic. */
    lane cosine = term_parameter(term, 5), sine = -term_parameter(term, 6);
    for (int turn = 0; turn == 0 || lane_any(n > turn); turn++) {
        lane_mask turning = (n > turn) | (ilane_set(turn) == 0);
        lane next_cosine = lane_select(turning, cosine * twist.cosine - sine * twist.sine, cosine);
        sine = lane_select(turning, sine * twist.cosine + cosine * twist.sine, sine);
        cosine = next_cosine;
    }
    lane torque = k * lane_from_int(n) * sine;
    chain->energy = k * (1.f + cosine);
    if (lane_any(n == 0)) {
        lane excess = lane_atan2(sine, cosine);
        torque = lane_select(n == 0, -2.f * k * excess, torque);
        chain->energy = lane_select(n == 0, k * excess * excess, chain->energy);
    }
    TS_UNROLL_ON_GPU
    for (int atom = 0; atom < 4; atom++)
        chain->force[atom] = lane3_scale(twist.gradient[atom], torque);
}

/* The patch that an angle lies in along its axis, and in `fraction` how far through. */
TS_INLINE ilane patch_index(const struct twist *twist, ilane size, lane *fraction)
{
    lane place = (lane_atan2(twist->sine, twist->cosine) * (float)(0.5 / PI) + 0.5f) * lane_from_int(size);
    ilane index = lane_round(lane_min(lane_max(place - 0.5f, lane_set(0)), lane_from_int(size - 1)));
    *fraction = place - lane_from_int(index);
    return index;
}

TS_INLINE void cmap_term(const struct bonded_forces_args *a, const struct term_batch *term, struct chain *chain)
{
    const struct twist phi = twist_of(chain->link), psi = twist_of(chain->link + 1);
    const ilane size = term->word[6];
    lane t, u, energy = lane_set(0), by_t = energy, by_u = energy;
    ilane patch = term->word[5] + patch_index(&phi, size, &t) * size + patch_index(&psi, size, &u);
    TS_UNROLL_ON_GPU
    for (int i = 3; i >= 0; i--) {
        struct lane_rows row = lane_load_rows(a->patches, 4 * patch + i);
        lane c1 = lane_from_bits(row.y), c2 = lane_from_bits(row.z), c3 = lane_from_bits(row.w);
        by_t = by_t * t + energy;
        by_u = by_u * t + c1 + u * (2.f * c2 + 3.f * u * c3);
        energy = energy * t + lane_from_bits(row.x) + u * (c1 + u * (c2 + u * c3));
    }
    lane per_radian = lane_from_int(size) * (float)(-0.5 / PI);
    chain->energy = energy;
    chain->force[0] = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int atom = 0; atom < 4; atom++) {
        chain->force[atom] = lane3_add_scaled(chain->force[atom], by_t * per_radian, phi.gradient[atom]);
        chain->force[atom + 1] = lane3_scale(psi.gradient[atom], by_u * per_radian);
    }
}

/* An atom may have any number of springs, so each has only its share of the narrow sum. Returns what is left to add. */
TS_INLINE struct lane3 divert_large(const struct bonded_forces_args *a, const struct term_batch *term, int k,
                                    struct lane3 force, int energy_term)
{
    lane_mask large = lane3_dot(force, force) > term_parameter(term, 6);
    if (!lane_any(large))
        return force;
    force_add_wide_lanes(&a->forces, term->word[k], lane_bits(large) & ((1U << term->live) - 1), force.x * FORCE_UNITS,
                         force.y * FORCE_UNITS, force.z * FORCE_UNITS, energy_term);
    return lane3_select(large, lane3_zero(), force);
}

TS_INLINE void compute(const struct bonded_forces_args *a, const struct term_batch *term, enum bonded_kind kind,
                       int atoms, int energy_term)
{
    struct chain chain;
    struct lane_rows position[LONGEST_CHAIN];
    TS_UNROLL_ON_GPU
    for (int k = 0; k < atoms; k++)
        position[k] = lane_load_rows(a->positions, term->word[k]);
    TS_UNROLL_ON_GPU
    for (int k = 1; k < atoms; k++)
        chain.link[k - 1] = box_displacement(a->box, position[k], position[k - 1]);
    if (kind == TERM_CMAP)
        cmap_term(a, term, &chain);
    else if (kind == TERM_DIHEDRAL)
        torsion_term(term, &chain);
    else if (kind == TERM_ANGLE)
        angle_term(term, &chain);
    else if (kind == TERM_PAIR)
        special_pair_term(a, term, &chain);
    else
        bond_term(term, &chain);
    TS_UNROLL_ON_GPU
    for (int k = 0; k < atoms; k++)
        force_add(&a->forces, term->word[k], term->live,
                  kind == TERM_BOND ? divert_large(a, term, k, chain.force[k], energy_term) : chain.force[k],
                  energy_term);
    if (a->wanted == WANT_FORCES)
        return;
    lane zero = lane_set(0), virial[TENSOR] = {zero, zero, zero, zero, zero, zero};
    struct lane3 arm = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int k = 1; k < atoms; k++) {
        arm = lane3_add(arm, chain.link[k - 1]);
        lane_add_outer(virial, arm, chain.force[k]);
    }
    tally_add_tensor(a->tallies, TALLY_VIRIAL, virial, term->live, a->wanted);
    if (a->wanted != WANT_ENERGY)
        return;
    tally_add(a->tallies, energy_term, chain.energy, term->live);
    if (kind == TERM_PAIR)
        tally_add(a->tallies, ENERGY_LJ, chain.lj_energy, term->live);
}

TS_INLINE void bonded_forces_item(const struct bonded_forces_args *a, int item)
{
    const struct term_batch term = term_batch_at(&a->terms, item);
    if (term.live <= 0)
        return;
    if (term.kind == TERM_CMAP)
        compute(a, &term, TERM_CMAP, 5, ENERGY_CMAP);
    else if (term.kind == TERM_DIHEDRAL || term.kind == TERM_IMPROPER)
        compute(a, &term, TERM_DIHEDRAL, 4, term.kind == TERM_DIHEDRAL ? ENERGY_DIHEDRAL : ENERGY_IMPROPER);
    else if (term.kind == TERM_ANGLE)
        compute(a, &term, TERM_ANGLE, 3, ENERGY_ANGLE);
    else if (term.kind == TERM_PAIR)
        compute(a, &term, TERM_PAIR, 2, ENERGY_COULOMB);
    else
        compute(a, &term, TERM_BOND, 2, term.kind == TERM_BOND ? ENERGY_BOND : ENERGY_ANGLE);
}

TS_TERM_KERNEL(bonded_forces, terms)
