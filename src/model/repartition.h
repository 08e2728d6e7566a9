/* Hydrogen mass repartitioning (Hopkins et al. 2015), which allows a 4 fs step. */
#pragma once

#include "base/error.h"
#include "model/topology.h"

/* Gives each bonded hydrogen this mass, taken from the atom that it is bonded to, so a second call changes nothing.
   Water is left alone unless `water` is set. Fails, changing nothing, if an atom would be left too light. */
bool repartition_hydrogen_mass(struct topology *topology, double mass, bool water, struct error *error);
