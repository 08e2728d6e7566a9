/* Chemical elements, by atomic number. */
#pragma once

#include "model/topology.h"

enum {
    HYDROGEN = 1,
    CARBON = 6,
    NITROGEN = 7,
    OXYGEN = 8,
    SILICON = 14,
    PHOSPHORUS = 15,
    SULFUR = 16,
    LAST_ELEMENT = 118
};

/* "Cl"; "" for 0 or a number out of range. */
const char *element_symbol(int element);

/* The standard atomic weight; 0 for 0 or a number out of range. */
double element_mass(int element);

/* In any case; 0 if there is no such symbol. */
int element_from_symbol(const char *symbol);

/* From names alone, for files without masses: CA is calcium only in a residue that is named like the ion. */
int element_from_name(const char *atom_name, const char *residue_name);

/* Sets the element of each atom with mass whose element is 0. Mass that was moved to hydrogens is first given back
   along the bonds and constraints, so these must be there. */
void elements_assign(struct topology *topology);
