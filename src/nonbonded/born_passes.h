/* The kernels of implicit solvent. They work on the slots and the inner entries of a pair list. */
#pragma once

#include "device/kernel.h"
#include "model/pair_physics.h"
#include "nonbonded/born_physics.h"
#include "nonbonded/pair_list.h"

/* Units of the sums: in 1/Å of a descreening integral, which stays below 32, and in 1 kcal/mol of dE / d ln(radius),
   which stays below 8,192. */
#define INTEGRAL_UNITS 67108864.f
#define BY_RADIUS_UNITS 262144.f

struct __attribute__((aligned(16))) born_atom {
    float offset_radius, screen_radius;
    float born_radius;
    float chain; /* d ln(radius) / d integral after the first pass; dE / d integral after the second. */
};

/* An integer for each slot, with a copy of all for each CPU thread. Zero before each pass. */
struct born_sums {
    int32_t *values;
    int capacity, copies;
};

enum born_pass { PASS_DESCREEN, PASS_POLARISE, PASS_CHAIN };

/* Runs on `width` items for each cluster, which share its entries out. The width is a multiple of a team. */
struct born_pairs_args {
    struct pair_list list;
    struct born_constants constants;
    struct born_atom *atoms;
    struct born_sums sums;
    struct tallies *tallies;
    enum wanted wanted;
    int width;
};

struct born_descreen_args {
    struct born_pairs_args pairs;
};
TS_DECLARE_KERNEL(born_descreen)

struct born_polarise_args {
    struct born_pairs_args pairs;
};
TS_DECLARE_KERNEL(born_polarise)

struct born_chain_args {
    struct born_pairs_args pairs;
};
TS_DECLARE_KERNEL(born_chain)

enum born_stage {
    STAGE_ENTER,  /* After a search: gives each slot its atom's sizes. */
    STAGE_FOLD,   /* Gathers the sums in their first copy. */
    STAGE_RADIUS, /* After the first pass. */
    STAGE_CHAIN,  /* After the second. It adds each atom's energy with itself. */
};

/* Runs on slots. */
struct born_slots_args {
    struct born_pairs_args pairs;
    enum born_stage stage;
    const struct born_atom *sizes; /* By atom of the topology. */
    struct atom_map map;
};
TS_DECLARE_KERNEL(born_slots)
