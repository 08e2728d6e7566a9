/* The ligand of a map. */
#pragma once

#include "base/error.h"
#include "model/topology.h"

enum { MOST_PROBE_ATOMS = 64 };

/* Two atoms have a well of depth root_depth x root_depth kcal/mol, at radius + radius Å. */
struct well {
    double root_depth, radius;
};

/* A type of the force field, or without one, a well. */
struct probe_kind {
    char type[NAME_SIZE];
    struct well well;
};

/* Positions are taken from their mean. */
struct probe {
    int atom_count, kind_count;
    struct dvec3 positions[MOST_PROBE_ATOMS];
    int atom_kinds[MOST_PROBE_ATOMS];
    struct probe_kind kinds[MOST_PROBE_ATOMS];
};

/* The name of a gas, or a file with `x y z epsilon Rmin/2` or `x y z TYPE` on each line. */
bool probe_read(struct probe *probe, const char *name, struct error *error);

/* Where a probe's atom lies in orientation `index` of `count` that cover all rotations evenly. A single orientation is
   the probe's own. */
struct dvec3 probe_turned_atom(const struct probe *probe, int atom, int index, int count);
