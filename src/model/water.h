#pragma once

#include "model/topology.h"

/* Flags, in a new allocation, the atoms with mass of each molecule in which those are two hydrogens and an oxygen. */
bool *water_find_atoms(const struct topology *topology);
