/* Moves whole molecules into the cell, for output. */
#pragma once

#include "model/frame.h"
#include "model/topology.h"

struct wrapping {
    bool all, water, nearest;
};

/* Starts zeroed, and is filled at the first frame that needs it. */
struct molecule_table {
    int count;
    int *of_atom, *sizes;
    bool *is_water;
    struct dvec3 *shifts;
};

/* The frame may hold several copies of the topology. */
void wrap_molecules(struct molecule_table *table, const struct topology *topology, struct wrapping wrapping,
                    struct frame *frame);
void molecule_table_clear(struct molecule_table *table);

/* Fills the table now. */
void molecule_table_build(struct molecule_table *table, const struct topology *topology);
