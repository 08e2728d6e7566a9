/* A piece of a classical system, cut out for a quantum calculation. Lengths are in Å. */
#pragma once

#include "base/error.h"
#include "model/topology.h"

/* A bond that the selection cuts gets a hydrogen, `length` from the inner atom towards the outer one. */
struct cap {
    int inner; /* Counts within the region. */
    int outer;
    double length;
};

/* Charges of one residue follow each other, and take the periodic image of its first. */
struct outer_charge {
    int atom, residue, element;
    double charge;
};

struct region {
    int *atoms;    /* The selected ones, without virtual sites. */
    int *elements; /* Of those atoms and then of the caps. */
    struct cap *caps;
    struct outer_charge *charges;
    int atom_count, cap_count, charge_count;
    double net_charge; /* Of the selection in the force field. */
};

/* The region in one frame. The caller provides arrays for all its atoms, caps and charges. */
struct embedding {
    struct dvec3 *positions, *charge_positions;
    double *charges;
    int *charge_elements, charge_count;
};

/* An atom beyond a cut bond would all but touch the cap, so its charge goes to its other neighbours, together with
   what the selection lacks to a whole charge. After a failure there is nothing to clear. */
bool region_create(struct region *region, const struct topology *topology, const int *atoms, int count,
                   struct error *error);
void region_clear(struct region *region);

/* Residues take the image nearest to the region's centre, and are left out if their first charge is farther than
   `cutoff` from all its atoms. */
void region_embed(const struct region *region, const struct dvec3 *all, const struct cell *cell, double cutoff,
                  struct embedding *embedding);

struct dvec3 mean_position(const struct dvec3 *positions, int count);
