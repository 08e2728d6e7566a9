/* Bonds, angles, torsions, correction maps and 1-4 pairs. */
#pragma once

#include "domdec/domain.h"
#include "model/physics.h"
#include "model/topology.h"

struct bonded;

/* Which terms do not count, by their index in the topology; NULL for none. */
struct omitted_terms {
    const bool *bonds, *angles, *urey_bradleys; /* Those that constraints replace. */
    const bool *frozen_atoms;                   /* A term of frozen atoms only is left out. */
};

bool bonded_accepts(const struct topology *topology, struct error *error);

/* The largest distance from the first atom of a term to another of it, for whole molecules. */
double bonded_extent(const struct topology *topology, const struct cell *cell, const struct dvec3 *positions);

struct bonded *bonded_create(struct domain *domain, const struct topology *topology,
                             const struct nonbonded_physics *physics, struct omitted_terms omitted);
void bonded_destroy(struct bonded *bonded);

/* After domain_repartition. */
void bonded_assign(struct bonded *bonded);
int bonded_term_count(const struct bonded *bonded);
void bonded_add_forces(struct bonded *bonded, enum wanted wanted);

/* Adds the part of the energy that does not depend on positions. */
void bonded_add_constants(const struct bonded *bonded, double energy[ENERGY_TERMS]);
