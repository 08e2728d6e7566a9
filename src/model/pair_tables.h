/* The user's tables of pair energies. */
#pragma once

#include "model/topology.h"

/* Adds a table and returns its number. It needs two points or more. For a cubic one, their forces are replaced by
   those of the natural spline through the energies. */
int pair_tables_add(struct topology *topology, const struct table_point *points, int count, bool cubic);

/* Below the first point the force is that point's; beyond the last, energy and force are 0. */
struct table_point pair_tables_at(const struct topology *topology, int table, double distance);
