/* What the mesh's error model knows about the charges. docs/ewald.md has the formulas. */
#pragma once

#include "base/box.h"
#include "model/topology.h"

enum { STRUCTURE_POINTS = 64 };

/* The charge structure factor every 0.1 / Å; it is 1 for charges placed at random. */
struct structure_factor {
    double at[STRUCTURE_POINTS];
};

struct charge_model {
    double strength; /* Coulomb factor x mean q^2 x the root of the density of atoms. */
    struct structure_factor structure;
};

struct charge_request {
    const struct topology *topology;
    const struct dvec3 *positions; /* Of one copy of the topology, with whole molecules. */
    const struct cell *cell;
    const struct point *points; /* Of all copies, `stride` bytes apart. */
    size_t stride;
    int count;
    double density, factor; /* Atoms per Å^3, and what multiplies q q / r. */
};

struct charge_model charge_model_make(const struct charge_request *request);

double structure_at(const struct structure_factor *structure, double k);
