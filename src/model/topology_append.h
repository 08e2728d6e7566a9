/* Building a system from its molecules. */
#pragma once

#include "model/topology.h"

/* Adds a molecule's atoms, residues and terms after those present. LJ types and CMAP grids are not renumbered: the
   molecule refers to the tables of `topology`, whose other arrays must have grown only here or through TS_APPEND. */
void topology_append(struct topology *topology, const struct topology *molecule);
