/* Moves whole molecules into the cell, for output. */
#pragma once

#include "model/frame.h"
#include "model/system.h"
#include "run/settings.h"

struct wrapping {
    bool all, water, nearest;
};

static inline struct wrapping wrapping_of(const struct output_settings *outputs)
{
    return (struct wrapping){outputs->wrap_all, outputs->wrap_water, outputs->wrap_nearest};
}

static inline bool wrapping_equals(struct wrapping one, struct wrapping other)
{
    return one.all == other.all && one.water == other.water && one.nearest == other.nearest;
}

/* For each atom of the topology, the first atom of its molecule, or -1 if that stays where it is. Release with free().
 */
int *wrap_find_leaders(const struct topology *topology, struct wrapping wrapping);

/* The same for a state that a later run may start from. Molecules under a bias stay, or its variable would jump. */
int *wrap_spare_biased(const struct system *system, const int *leaders);

/* `leaders` counts among the given atoms. */
void wrap_molecules(const int *leaders, int count, bool nearest, const struct cell *cell, struct dvec3 *positions);
