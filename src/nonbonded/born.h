/* Generalized Born implicit solvent, in three passes over a pair list that holds every atom: the Born radii; the
   energy, with its derivatives by distances and by radii; and the forces that come from the radii. */
#pragma once

#include "nonbonded/nonbonded.h"

struct born;

bool born_accepts(const struct topology *topology, const struct nonbonded_physics *physics, struct error *error);

/* How far the list must reach, in Å, before any buffer. */
double born_reach(const struct topology *topology, const struct nonbonded_physics *physics);

/* It uses the first list. NULL without implicit solvent. */
struct born *born_create(struct domain *domain, const struct nonbonded *nonbonded, const struct topology *topology,
                         const struct nonbonded_physics *physics);
void born_destroy(struct born *born);

/* Collective, once the list is pruned and the halo has its positions. With one rank, nothing waits for the device. */
void born_add_forces(struct born *born, bool searched, enum wanted wanted);
