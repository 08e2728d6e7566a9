/* Lennard-Jones types. */
#pragma once

#include "model/topology.h"

/* Far above any force field; it bounds the tables that readers allocate. */
enum { MOST_LJ_TYPES = 4096 };

/* Drops the types that no atom has and merges those that act alike, because pair kernels are faster with few. */
void lj_types_merge(struct topology *topology);
