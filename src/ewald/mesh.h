/* The long-range part of the Ewald sum. Each rank spreads its home atoms; all ranks sum the grid and transform it. */
#pragma once

#include "domdec/domain.h"
#include "ewald/ewald_plan.h"

struct mesh;

/* `factor` multiplies q q / r. */
struct mesh *mesh_create(struct domain *domain, const struct ewald_plan *plan, const struct split *split,
                         double factor);
void mesh_destroy(struct mesh *mesh);

/* From now on, reads the home atoms' positions and charges from this copy in device memory. */
void mesh_use_points(struct mesh *mesh, const struct point *points);

void mesh_spread(struct mesh *mesh);

/* Collective, after mesh_spread. The forces go to the slow sums if the atoms have them. `cell_changed` must be set on
   the first call too. The energy lacks the self and background terms. */
void mesh_add_forces(struct mesh *mesh, bool cell_changed, enum wanted wanted);
