/* What the parts of the reference share. */
#pragma once

#include "reference/reference.h"

struct tally {
    const struct system *system;
    const struct topology *topology; /* Of all copies. */
    const struct physics *physics;
    const struct cell *cell;
    int64_t step;
    const bool *frozen; /* Terms whose atoms are all frozen are left out. */
    struct reference *sums;
};

/* Adds a force on an atom, and its virial about the point that `arm` starts from. */
void tally_force(const struct tally *tally, int atom, struct dvec3 arm, struct dvec3 force);

struct energy_slope {
    double energy, slope;
};

/* Adds an energy that depends on the length of `d`, the vector from atom i to an image of atom j. */
void tally_radial(const struct tally *tally, enum energy_term term, int i, int j, struct dvec3 d,
                  struct energy_slope value);

/* The nearest image of the vector from atom i to atom j. */
struct dvec3 tally_separation(const struct tally *tally, int i, int j);

/* Calls `visit` once for each pair i <= j and each image of j within `range`, but for an atom and itself. */
typedef void pair_visitor(const struct tally *tally, int i, int j, struct dvec3 d, void *context);
void tally_each_pair(const struct tally *tally, double range, pair_visitor *visit, void *context);

/* Minus the gradient of a function of a few points, which are restored afterwards. */
typedef double point_function(const struct dvec3 *r, const void *parameters);
struct dvec3 numerical_force(point_function *function, const void *parameters, struct dvec3 *r, int point);

double coulomb_prefactor(const struct nonbonded_physics *nonbonded);

/* The inverse length that splits the Ewald sum, and the distance at which its direct part has died away. */
struct ewald_split {
    double beta, range;
};
struct ewald_split ewald_split_of(const struct tally *tally);

void place_sites(const struct tally *tally);
void pass_site_forces_to_hosts(const struct tally *tally);
void tally_bonded(const struct tally *tally);
void tally_pairs(const struct tally *tally);
void tally_reciprocal_sum(const struct tally *tally);
void tally_born(const struct tally *tally);
void tally_applied(const struct tally *tally);
