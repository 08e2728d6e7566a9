#pragma once

#include "model/topology.h"

/* Flags, in a new allocation, each molecule whose atoms with mass are two hydrogens and an oxygen. */
bool *water_find_molecules(const struct topology *topology, const int *molecule_of, int molecule_count);

/* The same for the atoms with mass of those molecules. */
bool *water_find_atoms(const struct topology *topology);
