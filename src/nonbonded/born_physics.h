/* Generalized Born (OBC II: Onufriev, Bashford and Case 2004; with the cutoffs of Tanner et al. 2011), for every
   device. Lengths are in Å. */
#pragma once

#include "base/lane_extras.h"

struct born_constants {
    float limit; /* Nothing further from an atom descreens it. */
    float radius_offset, largest_radius;
    float delta, beta, gamma;
    float factor; /* Coulomb's constant. */
    float inverse_inner, inverse_outer, kappa;
    float cutoff_squared;
    float taper; /* 1 / cutoff^2 if pair energies fade towards the cutoff, else 0. */
};

struct descreening {
    lane integral, slope;
};

/* The integral of 1 / (4 pi x^4) over the part of a sphere of radius s, at distance r, that lies outside an atom of
   radius a and inside the limit; and its derivative by r. The shells from `low` to `high` cut the sphere. Far away
   the closed form cancels to a thousandth of its terms, and a series takes over. */
TS_INLINE struct descreening born_descreening(float limit, lane r, lane inverse, lane a, lane s)
{
    const float series[] = {1 / 3.f, 2 / 5.f, 3 / 7.f, 4 / 9.f, 5 / 11.f};
    const float series_slope[] = {-4 / 3.f, -12 / 5.f, -24 / 7.f, -40 / 9.f, -60 / 11.f};
    const lane zero = lane_set(0);
    lane_mask far = r > 4.f * s;
    lane ratio = s * inverse, x = ratio * ratio, scale = ratio * x * inverse;
    lane low = lane_max(a, lane_abs(r - s)), high = lane_select(far, lane_min(r + s, lane_set(limit)), r + s);
    lane_mask whole = far & (r + s < limit), cut = low < high;
    lane both = 1.f / (low * high), inverse_low = both * high, inverse_high = both * low;
    lane across = inverse_low - inverse_high, squares = across * (inverse_low + inverse_high);
    lane logarithm = 0.25f * inverse * lane_log(low * inverse_high);
    lane engulfed = lane_select(a < s - r, 1.f / a - inverse_low, zero);
    lane integral = 0.5f * across - 0.125f * r * (1.f - x) * squares + logarithm + engulfed;
    lane slope = -0.125f * (1.f + x) * squares - logarithm * inverse;
    struct descreening result = {
        lane_select(whole, scale * lane_polynomial(series, TS_COUNT(series), x), lane_select(cut, integral, zero)),
        lane_select(whole, scale * inverse * lane_polynomial(series_slope, TS_COUNT(series_slope), x),
                    lane_select(cut, slope, zero))};
    return result;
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

/* Of two atoms, given the products of their charges and of their Born radii. */
TS_INLINE struct polarisation born_polarisation(const struct born_constants *c, lane squared, lane charges, lane radii)
{
    lane quarter = 0.25f * squared, overlap = lane_exp(-quarter / radii);
    lane f_squared = lane_fma(radii, overlap, squared), inverse = lane_rsqrt(f_squared);
    lane solvent = c->inverse_outer * lane_exp(-c->kappa * f_squared * inverse);
    lane strength = lane_select(squared < c->cutoff_squared, -c->factor * charges, lane_set(0));
    lane rest = 1.f - squared * c->taper, weight = strength * rest * rest;
    lane response = (c->inverse_inner - solvent) * inverse;
    lane by_f_squared = 0.5f * weight * (c->kappa * solvent - response) * inverse * inverse;
    struct polarisation result = {weight * response,
                                  4.f * c->taper * strength * rest * response - by_f_squared * (2.f - 0.5f * overlap),
                                  by_f_squared * overlap * (radii + quarter)};
    return result;
}
