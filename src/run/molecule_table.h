/* The molecule of each atom, and which molecules are water. */
#pragma once

#include "model/topology.h"

struct molecule_table {
    int count;
    int *of_atom;
    bool *is_water;
};

void molecule_table_build(struct molecule_table *table, const struct topology *topology);
void molecule_table_clear(struct molecule_table *table);
