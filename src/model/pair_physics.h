/* Lennard-Jones and Coulomb between two atoms, for every kernel on every device and for the force tables.
   Lengths are in units of the cutoff: u = r^2, inverse = 1 / r. */
#pragma once

#include "base/lane.h"
#include "model/physics.h"
#include "model/topology.h"

/* The lengths of the Ewald polynomial that have their own kernels. */
enum { SPLIT_SHORT = 6, SPLIT_MEDIUM = 8, SPLIT_LONG = 11 };

/* The part of 1 / r that the mesh holds, as polynomials in u - centre. Unused coefficients are 0. */
struct split_polynomial {
    int terms;
    float force[SPLIT_LONG];      /* Its derivative over r. */
    float energy[SPLIT_LONG + 1]; /* The part itself. */
};

/* Long polynomials in u itself would lose too many digits to cancellation. */
TS_INLINE float split_centre(int terms)
{
    return terms > SPLIT_SHORT ? 0.5f : 0;
}

struct lj_switch {
    float start, steepness; /* u where it starts, and 1 / (1 - start). */
    float k12, k6;          /* 1 / (1 - r^6) and 1 / (1 - r^3) there. */
    float shift12, shift6;  /* 1 / r^6 and 1 / r^3 there. */
};

TS_INLINE struct lj_switch lj_switch_make(const struct nonbonded_physics *physics)
{
    double r = physics->lj == LJ_PLAIN ? 0.5 : physics->switch_distance / physics->cutoff, r3 = r * r * r;
    struct lj_switch made = {(float)(r * r),        (float)(1 / (1 - r * r)), (float)(1 / (1 - r3 * r3)),
                             (float)(1 / (1 - r3)), (float)(1 / (r3 * r3)),   (float)(1 / r3)};
    return made;
}

/* The force is per unit of displacement; positive repels. */
struct pair_term {
    lane force, energy;
};

/* Keeps atoms that coincide finite, and is far below the rounding of any real distance. */
TS_INLINE lane pair_distance_squared(struct lane3 d)
{
    return lane_fma(d.z, d.z, lane_fma(d.y, d.y, lane_fma(d.x, d.x, lane_set(1e-10f))));
}

/* The same, but at most 1. */
TS_INLINE lane pair_distance_saturated(struct lane3 d)
{
    return lane_fma_saturated(d.z, d.z, lane_fma(d.y, d.y, lane_fma(d.x, d.x, lane_set(1e-10f))));
}

/* Of 1 / r. Only force switching needs the third. */
struct inverse_powers {
    lane second, third, sixth;
};

TS_INLINE struct inverse_powers powers_of_inverse(lane inverse)
{
    lane second = lane_mul(inverse, inverse), third = lane_mul(second, inverse);
    struct inverse_powers powers = {second, third, lane_mul(third, third)};
    return powers;
}

/* Without the root, and so without the third. */
TS_INLINE struct inverse_powers even_inverse_powers(lane u)
{
    lane second = 1.f / u;
    struct inverse_powers powers = {second, lane_set(0), lane_mul(lane_mul(second, second), second)};
    return powers;
}

/* The energy is a / 12 r^12 - b / 6 r^6, and u is at most 1. */
TS_INLINE struct pair_term lj_term_of_powers(enum lj_form form, const struct lj_switch *s, lane u,
                                             struct inverse_powers powers, lane a, lane b)
{
    const lane zero = lane_set(0), one = lane_set(1);
    const lane inverse2 = powers.second, inverse3 = powers.third, inverse6 = powers.sixth;
    struct pair_term term;
    if (form == LJ_FORCE_SWITCH) {
        /* Steinbach and Brooks (1994). Of the plain and the switched factor, the smaller is the right one. */
        lane switched12 = lane_fma(inverse6, lane_set(s->k12), lane_set(-s->k12));
        lane switched6 = lane_fma(inverse3, lane_set(s->k6), lane_set(-s->k6));
        lane repulsion = lane_mul(lane_mul(a, inverse3), lane_min(inverse6, switched12));
        term.force = lane_mul(lane_fma(-b, lane_min(inverse3, switched6), repulsion), lane_mul(inverse3, inverse2));
        term.energy = lane_select(
            u < s->start,
            (a * inverse6 * inverse6 - a * s->shift12) * (1 / 12.f) - b * (inverse6 - s->shift6) * (1 / 6.f),
            a * switched12 * (inverse6 - 1.f) * (1 / 12.f) - b * switched6 * (inverse3 - 1.f) * (1 / 6.f));
        return term;
    }
    term.force = lane_mul(lane_mul(lane_fma(a, inverse6, -b), inverse6), inverse2);
    term.energy = lane_mul(lane_mul(lane_fma(a, inverse6, lane_mul(b, lane_set(-2))), inverse6), lane_set(1 / 12.f));
    if (form == LJ_PLAIN) {
        term.force = lane_select(u < one, term.force, zero);
        term.energy = lane_select(u < one, term.energy, zero);
        return term;
    }
    lane t = lane_fma_saturated(u, lane_set(-s->steepness), lane_set(s->steepness));
    lane factor = lane_mul(lane_mul(t, t), lane_fma(t, lane_set(-2), lane_set(3)));
    lane slope = lane_mul(lane_fma(-t, t, t), lane_set(12 * s->steepness));
    term.force = lane_fma(term.force, factor, lane_mul(term.energy, slope));
    term.energy *= factor;
    return term;
}

TS_INLINE struct pair_term lj_term(enum lj_form form, const struct lj_switch *s, lane u, lane inverse, lane a, lane b)
{
    return lj_term_of_powers(form, s, u, powers_of_inverse(inverse), a, b);
}

/* Minus the mesh's part, for unit charges and u at most 1. `terms` may exceed split->terms. */
TS_INLINE struct pair_term split_term(const struct split_polynomial *split, int terms, float centre, lane u)
{
    lane x = centre == 0 ? u : u - centre;
    struct pair_term term = {lane_polynomial(split->force, terms, x), -lane_polynomial(split->energy, terms + 1, x)};
    return term;
}

/* 1 / r added to `other`. With a split term as `other`, the sum is zero at u = 1. */
TS_INLINE struct pair_term coulomb_plus(struct pair_term other, lane inverse)
{
    struct pair_term term = {lane_fma(lane_mul(inverse, inverse), inverse, other.force), inverse + other.energy};
    return term;
}

/* An atom without Lennard-Jones terms, as many hydrogens are, would fall into an opposite charge that a clash has put
   beside it. So the minimiser sees charges as uniform spheres within this distance, in Å, which no pair reaches else.
 */
#define COULOMB_CORE 0.8

/* Takes the term as evaluated at the core's surface, for pairs that lie within it. */
TS_INLINE struct pair_term coulomb_within_core(struct pair_term at_surface, float core_squared, lane u)
{
    at_surface.energy += 0.5f * at_surface.force * lane_max(core_squared - u, lane_set(0));
    return at_surface;
}

/* Coulomb's law with a cutoff and no mesh, for unit charges and u at most 1. */
TS_INLINE struct pair_term cut_coulomb_term(enum coulomb_form form, lane u, lane inverse)
{
    lane inside = lane_select(u < 1.f, lane_set(1), lane_set(0)), rest = 1.f - u;
    bool shifted = form == COULOMB_SHIFTED;
    struct pair_term term = {inverse * inverse * inverse * (shifted ? rest * (1.f + 3.f * u) : inside),
                             inverse * (shifted ? rest * rest : inside)};
    return term;
}
