/* The units of quantum chemistry (CODATA 2018). */
#pragma once

#define ANGSTROMS_PER_BOHR 0.529177210903
#define EV_PER_HARTREE 27.211386245988
