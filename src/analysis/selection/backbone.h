/* The amino acids of a frame, with their torsions and secondary structure. */
#pragma once

#include "analysis/selection/context.h"

struct amino_acid {
    int first_atom, end_atom;
    struct dvec3 n, ca, c, o;
    int chain; /* Counts up wherever a peptide bond is missing. */
    bool proline;
};

struct backbone {
    struct amino_acid *residues;
    int count;
};

/* The context must have a topology and positions. Release `residues` with free(). */
struct backbone backbone_find(const struct selection_context *context);

/* Whether both residues exist, and peptide bonds lead from one to the other. */
bool backbone_joins(const struct backbone *backbone, int first, int last);

/* In degrees; 0 at the end of a chain. */
double backbone_phi(const struct backbone *backbone, int residue);
double backbone_psi(const struct backbone *backbone, int residue);

/* One of H, G, I, E, B, T and C for each residue. Release with free(). */
char *backbone_structure(const struct backbone *backbone);
