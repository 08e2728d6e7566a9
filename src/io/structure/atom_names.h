/* Turns the name fields of successive atoms, as psf and pdb files spell them, into atoms with counted residues. */
#pragma once

#include "io/text.h"
#include "model/topology.h"

struct atom_names {
    const char *name, *type, *residue_name, *segment;
    const char *residue_id; /* 52, 52A, or a number that overflowed its columns in any style. */
};

/* Starts zeroed. */
struct residue_counter {
    char id[NAME_SIZE]; /* As the file spelled it. */
    int first_atom;
};

/* Appends an atom that has only its names and residue set. */
bool atom_names_append(const struct text *text, const struct atom_names *names, struct residue_counter *counter,
                       struct topology *topology, struct error *error);
