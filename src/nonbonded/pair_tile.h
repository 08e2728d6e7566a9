/* The forces between a cluster and one partner a lane: the inner loop of the CPU's and the GPU's pair kernel. Lengths
   are in cutoffs, and charges and LJ coefficients are scaled so that forces come out in FORCE_UNITS. */
#pragma once

#include "device/kernel.h"
#include "domdec/tabulated.h"
#include "nonbonded/force_table.h"
#include "nonbonded/pair_list.h"

enum { NO_LJ = -1, NO_MESH = -1 };

/* Runs on those of `count` clusters from first_cluster on that are in the zone. */
struct pair_forces_args {
    struct pair_list list;
    int first_cluster;
    int first_copy; /* Of the force sums; not 0 for a guest from another rank. */
    enum cluster_zone zone;
    enum wanted wanted;
    bool has_coulomb, young;
    enum coulomb_form coulomb;
    float charge_scale;
    struct split_polynomial split;
    int lj; /* An enum lj_form, or NO_LJ. */
    struct lj_switch lj_switch;
    int type_count;
    const struct lj_coefficients *lj_table; /* type_count x type_count; type 0 has none. */
    const struct table_row *force_table;    /* NULL for the analytic forms. */
    const struct tabulated_row *tabulated;  /* The user's tables, or NULL. */
    float core_squared;                     /* Of COULOMB_CORE. */
    bool soft_cores;                        /* For the minimiser. */
    struct tallies *tallies;
};
TS_DECLARE_KERNEL(pair_forces)

/* Constants that a kernel is compiled for. The general kernel reads the arguments instead. It alone has energies
   and tables, and it gives the same forces to the last bit. */
struct pair_variant {
    int split_terms; /* 0: no Coulomb; NO_MESH: Coulomb that ends at the cutoff. */
    int lj;
    bool general;
};

#define WITH_EACH_LJ(X, terms) X(terms, LJ_PLAIN) X(terms, LJ_ENERGY_SWITCH) X(terms, LJ_FORCE_SWITCH)
#define WITH_EACH_SPLIT(X, terms) X(terms, NO_LJ) WITH_EACH_LJ(X, terms)
#define EACH_PAIR_VARIANT(X) \
    WITH_EACH_LJ(X, 0) \
    WITH_EACH_LJ(X, NO_MESH) \
    WITH_EACH_SPLIT(X, SPLIT_SHORT) WITH_EACH_SPLIT(X, SPLIT_MEDIUM) WITH_EACH_SPLIT(X, SPLIT_LONG)

TS_INLINE bool pair_variant_serves(const struct pair_forces_args *a, int split_terms, int lj)
{
    int terms = !a->has_coulomb ? 0 : a->coulomb == COULOMB_MESH ? a->split.terms : NO_MESH;
    return a->wanted != WANT_ENERGY && !a->force_table && !a->tabulated && split_terms == terms && lj == a->lj;
}

TS_INLINE bool variant_has_lj(const struct pair_forces_args *a, struct pair_variant variant)
{
    return (variant.general ? a->lj : variant.lj) != NO_LJ;
}

struct partners {
    struct lane3 x;
    lane charge;
    ilane type, mark;
};

struct tile_sums {
    struct lane3 own[CLUSTER];
    lane virial[TENSOR], coulomb, lj;
};

TS_INLINE void tile_sums_clear(struct tile_sums *sums)
{
    TS_UNROLL
    for (int i = 0; i < CLUSTER; i++)
        sums->own[i] = lane3_zero();
    TS_UNROLL
    for (int k = 0; k < TENSOR; k++)
        sums->virial[k] = lane_set(0);
    sums->coulomb = sums->lj = lane_set(0);
}

/* For unit charges. An excluded pair gets minus the mesh's part, which beyond the cutoff is all of 1 / r. */
TS_INLINE struct pair_term tile_coulomb(const struct pair_forces_args *a, struct pair_variant variant, lane u,
                                        lane inverse, bool special, lane_mask excluded)
{
    const lane zero = lane_set(0);
    if (variant.general ? a->coulomb != COULOMB_MESH : variant.split_terms == NO_MESH)
        return cut_coulomb_term(a->coulomb, u, special ? lane_select(excluded, zero, inverse) : inverse);
    struct pair_term smooth = !variant.general
                                  ? split_term(&a->split, variant.split_terms, split_centre(variant.split_terms), u)
                              : a->force_table ? tabulated_split_term(a->force_table, u)
                                               : split_term(&a->split, SPLIT_LONG, split_centre(a->split.terms), u);
    if (!special)
        return coulomb_plus(smooth, inverse);
    lane_mask inside = u < 1.f;
    smooth.force = lane_select(inside, smooth.force, zero);
    smooth.energy = lane_select(inside, smooth.energy, zero);
    return coulomb_plus(
        smooth, lane_select(inside, lane_select(excluded, zero, inverse), lane_select(excluded, -inverse, zero)));
}

/* Notes the pairs that are `close`, and gives them soft cores if those are wanted. */
TS_INLINE struct pair_term tile_soften(const struct pair_forces_args *a, struct pair_term term, lane u, lane_mask close)
{
    if (!lane_any(close))
        return term;
    a->list.mirror.forces.status->close_pairs = 1;
    if (!a->soft_cores)
        return term;
    const struct pair_variant general = {0, NO_LJ, true};
    const lane surface = lane_set(a->core_squared);
    struct pair_term soft =
        coulomb_within_core(tile_coulomb(a, general, surface, lane_rsqrt(surface), false, close), a->core_squared, u);
    struct pair_term chosen = {lane_select(close, soft.force, term.force),
                               lane_select(close, soft.energy, term.energy)};
    return chosen;
}

/* A row is one atom of the cluster with the partners. Every term is zero at the cutoff, so a pair beyond it, or one to
   skip, is put there instead of tested. In a special row the distance may still exceed the cutoff. */
TS_INLINE lane row_distance_squared(struct lane3 d, int i, const struct partners *j, bool special)
{
    lane_mask skipped = (j->mark & 1 << (MARK_SKIPPED + i)) != 0;
    return special ? lane_select(skipped, lane_set(1), pair_distance_squared(d)) : pair_distance_saturated(d);
}

/* Per unit of displacement. Adds the energies to the sums. */
TS_INLINE lane row_force(const struct pair_forces_args *a, struct pair_variant variant, lane squared, lane inverse,
                         lane charge, int i, lane repulsion, lane attraction, const struct partners *j, bool special,
                         struct tile_sums *sums)
{
    const bool has_coulomb = variant.general ? a->has_coulomb : variant.split_terms != 0,
               has_lj = variant_has_lj(a, variant);
    const lane zero = lane_set(0);
    lane_mask excluded = (j->mark & 1 << (MARK_EXCLUDED + i)) != 0;
    lane u = special ? lane_saturate(squared) : squared, force = zero;
    if (has_lj) {
        const enum lj_form form = (enum lj_form)(variant.general ? a->lj : variant.lj);
        /* A CPU's divider works beside its multipliers, which are what it is short of. */
        const bool even = !TS_ON_GPU && !has_coulomb && form != LJ_FORCE_SWITCH;
        struct pair_term lj =
            variant.general && a->force_table
                ? tabulated_lj_term(a->force_table, u, inverse, repulsion, attraction)
                : lj_term_of_powers(form, &a->lj_switch, u, even ? even_inverse_powers(u) : powers_of_inverse(inverse),
                                    repulsion, attraction);
        if (variant.general && a->tabulated)
            lj = tabulated_replace(a->tabulated, lj, u, inverse, repulsion, attraction);
        lane_mask off = excluded | (u >= 1.f);
        force = special ? lane_select(off, zero, lj.force) : lj.force;
        if (variant.general)
            sums->lj += lane_select(off, zero, lj.energy);
    }
    if (has_coulomb) {
        struct pair_term coulomb = tile_coulomb(a, variant, u, inverse, special, excluded);
        lane charges = lane_mul(charge, j->charge);
        if (variant.general)
            coulomb = tile_soften(a, coulomb, u, (u < a->core_squared) & (excluded == 0) & (charges != 0.f));
        force = has_lj ? lane_fma(charges, coulomb.force, force) : lane_mul(charges, coulomb.force);
        if (variant.general)
            sums->coulomb += lane_select(excluded | (u < 1.f), charges * coulomb.energy, zero);
    }
    return force;
}

/* In kcal/mol, of the energies and the virial in tile_sums. */
TS_INLINE float tile_energy_unit(const struct pair_forces_args *a)
{
    return 1 / (a->list.inverse_cutoff * FORCE_UNITS);
}

TS_INLINE void tile_tally_energies(const struct pair_forces_args *a, const struct tile_sums *sums)
{
    if (a->wanted != WANT_ENERGY)
        return;
    tally_add(a->tallies, ENERGY_COULOMB, sums->coulomb * tile_energy_unit(a), LANES);
    tally_add(a->tallies, ENERGY_LJ, sums->lj * tile_energy_unit(a), LANES);
}
