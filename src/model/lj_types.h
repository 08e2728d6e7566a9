/* Lennard-Jones types. */
#pragma once

#include "model/topology.h"

/* Far above any force field; it bounds the tables that readers allocate. */
enum { MOST_LJ_TYPES = 4096 };

/* The pair whose energy has its minimum, -depth, at this distance. */
static inline struct lj_pair lj_pair_of_well(double depth, double distance)
{
    double sixth = pow(distance, 6);
    return (struct lj_pair){depth * sixth * sixth, 2 * depth * sixth, 0};
}

/* Drops the types that no atom has and merges those that act alike, because pair kernels are faster with few. */
void lj_types_merge(struct topology *topology);
