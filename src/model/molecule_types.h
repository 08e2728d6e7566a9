/* Stores each type of molecule once, whatever file the system came from. */
#pragma once

#include "model/system.h"

/* The same system with a topology that has only the first of each set of like molecules, and repetitions that say where
   they repeat. Molecules are alike if all their terms and all that the system says of each atom are, names apart. Those
   whose atoms interleave, or that a term joins, count as one.
   False, with nothing made, unless that halves the topology. It zeroes the padding within the given system's terms. */
bool molecule_types_fold(struct system *system, struct system *folded);
