/* Wavefunction files. */
#pragma once

#include "model/wavefunction.h"

/* Reads a Molden file, a formatted checkpoint or a GAMESS log, told apart by content, and finds the convention under
   which its orbitals are orthonormal. After a failure there is nothing to clear. */
bool wavefunction_read(const char *path, struct wavefunction *wavefunction, struct error *error);

/* Sets the convention. Fails if none makes the orbitals orthonormal. */
bool wavefunction_find_convention(struct wavefunction *wavefunction, struct error *error);
