/* Generalized Born (OBC II: Onufriev, Bashford and Case 2004; with the cutoffs of Tanner et al. 2011), for every
   device. Lengths are in Å. */
#pragma once

#include "base/lane_extras.h"

struct born_constants {
    float limit;     /* Nothing further from an atom descreens it. */
    bool near_limit; /* It is under five times the largest screening radius. */
    float radius_offset, largest_radius;
    float delta, beta, gamma;
    float factor; /* Coulomb's constant. */
    float inverse_inner, inverse_outer, kappa;
    float cutoff_squared;
    float taper; /* 1 / cutoff^2 if pair energies fade towards the cutoff, else 0. */
};

/* Of the shells around an atom of radius a, those from `low` to `high` cut a sphere of radius s at distance r. The
   limit spares spheres closer than 4 s, which `near_limit` says may reach it. */
struct shells {
    lane inverse_low, inverse_high;
    lane logarithm; /* Of low / high. */
    lane_mask any;
};

TS_INLINE struct shells born_shells(float limit, bool near_limit, lane r, lane a, lane s)
{
    lane low = lane_max(a, lane_abs(r - s)), high = lane_min(r + s, lane_set(limit));
    if (near_limit)
        high = lane_select(r > 4.f * s, high, r + s);
    lane both = 1.f / (low * high), inverse_high = both * low;
    struct shells shells = {both * high, inverse_high, lane_log(low * inverse_high), low < high};
    return shells;
}

/* The integral of 1 / (4 pi x^4) over the part of that sphere that lies outside the atom and inside the limit. Far
   away the terms cancel to a thousandth, which leaves an error of some 1e-9 in an atom's sum of about 0.3. */
TS_INLINE lane born_descreening(float limit, bool near_limit, lane r, lane inverse, lane a, lane s)
{
    const struct shells cut = born_shells(limit, near_limit, r, a, s);
    lane curvature = lane_fma(s * s, 0.125f * inverse, -0.125f * r);
    lane weight = lane_fma(curvature, cut.inverse_low + cut.inverse_high, lane_set(0.5f));
    lane integral = lane_fma(cut.inverse_low - cut.inverse_high, weight, 0.25f * inverse * cut.logarithm);
    integral = lane_select(r - s < -a, integral + (1.f / a - cut.inverse_low), integral);
    return lane_select(cut.any, integral, lane_set(0));
}

/* -8 times its derivative by r. */
TS_INLINE lane born_descreening_decline(float limit, bool near_limit, lane r, lane inverse, lane a, lane s)
{
    const struct shells cut = born_shells(limit, near_limit, r, a, s);
    lane squares = cut.inverse_low * cut.inverse_low - cut.inverse_high * cut.inverse_high;
    lane decline = lane_fma(inverse * inverse, lane_fma(s * s, squares, 2.f * cut.logarithm), squares);
    return lane_select(cut.any, decline, lane_set(0));
}

struct born_radius {
    float radius, growth; /* The second is d ln(radius) / d integral. */
};

/* Of an atom whose radius, less the offset, is a. */
TS_INLINE struct born_radius born_radius_of(const struct born_constants *c, float a, float integral)
{
    float psi = a * integral, full = a + c->radius_offset;
    float filled = tanhf(psi * (c->delta - psi * (c->beta - psi * c->gamma)));
    float inverse = 1 / a - filled / full;
    struct born_radius result = {c->largest_radius, 0};
    if (inverse * c->largest_radius > 1) {
        result.radius = 1 / inverse;
        result.growth =
            result.radius * (1 - filled * filled) * (c->delta - psi * (2 * c->beta - 3 * psi * c->gamma)) * a / full;
    }
    return result;
}

struct polarisation {
    lane energy;
    lane force;     /* Per unit of displacement; positive repels. */
    lane by_radius; /* dE / d ln(radius), which is the same for either atom. */
};

/* Of two atoms, given the products of their charges, times -factor, and of their Born radii. */
TS_INLINE struct polarisation born_polarisation(const struct born_constants *c, lane squared, lane charges, lane radii)
{
    lane quarter = 0.25f * squared, overlap = lane_exp(-quarter / radii);
    lane f_squared = lane_fma(radii, overlap, squared), inverse = lane_rsqrt(f_squared);
    lane solvent = c->inverse_outer * lane_exp(-c->kappa * f_squared * inverse);
    lane strength = lane_select(squared < c->cutoff_squared, charges, lane_set(0));
    lane rest = 1.f - squared * c->taper, weight = strength * rest * rest;
    lane response = (c->inverse_inner - solvent) * inverse;
    lane by_f_squared = 0.5f * weight * (c->kappa * solvent - response) * inverse * inverse;
    struct polarisation result = {weight * response,
                                  4.f * c->taper * strength * rest * response - by_f_squared * (2.f - 0.5f * overlap),
                                  by_f_squared * overlap * (radii + quarter)};
    return result;
}
