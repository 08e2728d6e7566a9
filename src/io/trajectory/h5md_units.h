/* The `unit` attributes of H5MD files. */
#pragma once

#include "base/compiler.h"

/* What a value in a unit such as "nm ps-1", "0.001 nm" or "eV/Angstrom" is multiplied by to be in Å, ps and kcal/mol.
   False if the unit is unknown. */
bool h5md_unit_factor(const char *unit, double *factor);
