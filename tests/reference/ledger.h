/* What the parts of the reference share. */
#pragma once

#include "reference/reference.h"

struct ledger {
    const struct system *system;
    const struct topology *topology; /* Of all copies. */
    const struct physics *physics;
    const struct cell *cell;
    int64_t step;
    const bool *frozen; /* Terms whose atoms are all frozen are left out. */
    struct reference *sums;
};

/* Adds a force on an atom, and its virial about the point that `arm` starts from. */
void ledger_force(const struct ledger *ledger, int atom, struct dvec3 arm, struct dvec3 force);

struct energy_slope {
    double energy, slope;
};

/* Adds an energy that depends on the length of `d`, the vector from atom i to an image of atom j. */
void ledger_radial(const struct ledger *ledger, enum energy_term term, int i, int j, struct dvec3 d,
                   struct energy_slope value);

/* The nearest image of the vector from atom i to atom j. */
struct dvec3 ledger_separation(const struct ledger *ledger, int i, int j);

/* Calls `visit` once for each pair i <= j and each image of j within `range`, but for an atom and itself. */
typedef void pair_visitor(const struct ledger *ledger, int i, int j, struct dvec3 d, void *context);
void ledger_each_pair(const struct ledger *ledger, double range, pair_visitor *visit, void *context);

/* Minus the gradient of a function of a few points, which are restored afterwards. */
typedef double point_function(const struct dvec3 *r, const void *parameters);
struct dvec3 numerical_force(point_function *function, const void *parameters, struct dvec3 *r, int point);

double ledger_coulomb_factor(const struct nonbonded_physics *nonbonded);

/* The inverse length that splits the Ewald sum, and the distance at which its direct part has died away. */
struct classical_split {
    double beta, range;
};
struct classical_split ledger_split(const struct ledger *ledger);

void ledger_place_sites(const struct ledger *ledger);
void ledger_pass_site_forces(const struct ledger *ledger);
void ledger_bonded(const struct ledger *ledger);
void ledger_pairs(const struct ledger *ledger);
void ledger_reciprocal_sum(const struct ledger *ledger);
void ledger_born(const struct ledger *ledger);
void ledger_applied(const struct ledger *ledger);
