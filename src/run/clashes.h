/* Finds atoms that overlap, from the Lennard-Jones table alone, so also where the engine's sums would overflow. */
#pragma once

#include "base/error.h"
#include "model/topology.h"

/* kcal/mol/Å. Thermal forces stay below about 150; this one moves a carbon 0.14 Å in its first step of 2 fs. */
#define CLASH_FORCE 2000.0
enum { LISTED_CLASHES = 5 };

struct clash {
    int atoms[2];
    double distance, force;
    bool across_cell;
};

struct clashes {
    int64_t count, across_cell;
    struct clash worst[LISTED_CLASHES]; /* The strongest first; unused ones have no force. */
};

bool clashes_find(const struct topology *topology, const struct dvec3 *positions, const struct cell *cell,
                  struct clashes *clashes, struct error *error);
