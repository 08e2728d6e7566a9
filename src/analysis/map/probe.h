/* The ligand of a map, and the Lennard-Jones parameters of the atoms that it meets. */
#pragma once

#include "analysis/insitu.h"
#include "analysis/selection.h"

enum { MOST_PROBE_ATOMS = 64 };

/* Two atoms have a well of depth root_depth x root_depth kcal/mol, at radius + radius Å. */
struct well {
    float root_depth, radius;
} __attribute__((aligned(8)));

/* Positions are taken from their mean. */
struct probe {
    int atom_count;
    struct dvec3 positions[MOST_PROBE_ATOMS];
    struct well wells[MOST_PROBE_ATOMS];
};

/* "oxygen", "xenon", or a file with x y z epsilon Rmin/2 on each line. */
bool probe_read(struct probe *probe, const char *name, struct error *error);

/* Where a probe's atom lies in orientation `index` of `count` that cover all rotations evenly. A single orientation is
   the probe's own. */
struct dvec3 probe_turned_atom(const struct probe *probe, int atom, int index, int count);

/* For all atoms, from the files of the option --parameters or else from the topology. Only `needed` atoms must have
   parameters. Release with free(). */
struct well *wells_of_atoms(const struct analysis_setup *setup, const struct selection *needed, struct error *error);
