/* The molecules that samples are made of. */
#pragma once

#include "reference/sample.h"

struct molecule {
    struct topology topology;
    struct dvec3 positions[32]; /* About the origin, with bonds and angles at their rest values. */
};

enum sample_ion { ION_AMMONIUM, ION_SODIUM, ION_CHLORIDE };

struct molecule molecule_of_solvent(enum sample_solvent solvent);
struct molecule molecule_of_ion(enum sample_ion ion);
struct molecule molecule_of_chain(bool lone_pairs);

/* Gives a topology the LJ table and the correction map that these molecules refer to. */
void add_sample_tables(struct topology *topology);
