/* Heavier hydrogens vibrate more slowly, and so allow longer steps (Hopkins et al. 2015). */
#pragma once

#include "base/error.h"
#include "model/topology.h"

/* Gives each hydrogen outside water this mass, at the cost of the atom that it is bonded to, and counts them. */
bool hydrogen_mass_repartition(struct topology *topology, double mass, int *count, struct error *error);
