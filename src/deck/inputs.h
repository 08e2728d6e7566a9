/* Reads the files that a deck names into what a run starts from. */
#pragma once

#include "deck/entries.h"
#include "run/run.h"

struct inputs {
    const struct entries *entries; /* For messages, and to tell a default from a value that was set. */
    const struct request *request;
    struct run_setup setup; /* Without the seed. */
    struct bias_label *bias_labels;
};

/* Set the first two members, and zero the rest. Clear it after a failure too. */
bool inputs_read(struct inputs *inputs, struct error *error);
void inputs_clear(struct inputs *inputs);

/* Whether the cell can have the periodic features that are turned on. */
bool inputs_check_cell(const struct entries *entries, const struct cell *cell, struct error *error);

/* The parts of inputs_read that follow the topology, in its order. */
bool inputs_read_start(struct inputs *inputs, struct error *error);
bool inputs_read_atom_values(struct inputs *inputs, struct error *error);
bool inputs_read_biases(struct inputs *inputs, struct error *error);

/* Reads the PDB file of a keyword, or else that of `coordinates`. It must have the atoms of the topology. */
bool inputs_read_pdb(const struct inputs *inputs, const char *keyword, const char *path, struct pdb *pdb,
                     struct error *error);
