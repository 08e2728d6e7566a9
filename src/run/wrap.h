/* Moves whole molecules into the cell, for output. */
#pragma once

#include "model/frame.h"
#include "model/system.h"

struct wrapping {
    bool all, water, nearest;
};

static inline bool wrapping_equals(struct wrapping one, struct wrapping other)
{
    return one.all == other.all && one.water == other.water && one.nearest == other.nearest;
}

struct molecule_table {
    int count;
    int *of_atom;
    bool *is_water;
};

void molecule_table_build(struct molecule_table *table, const struct topology *topology);
void molecule_table_clear(struct molecule_table *table);

/* For each atom of the topology, the first atom of its molecule, or -1 if that stays where it is. Release with free().
 */
int *wrap_find_leaders(const struct topology *topology, struct wrapping wrapping);

/* The same for a state that a later run may start from. Molecules under a bias stay, or its variable would jump. */
int *wrap_spare_biased(const struct system *system, const int *leaders);

/* `leaders` counts among the given atoms. */
void wrap_molecules(const int *leaders, int count, bool nearest, const struct cell *cell, struct dvec3 *positions);
