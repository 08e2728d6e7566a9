/* The long-range part of the Ewald sum. Each rank spreads its home atoms; several share the transform as slabs.h says.
 */
#pragma once

#include "domdec/domain.h"
#include "ewald/ewald_plan.h"

struct mesh;

/* Collective. `factor` multiplies q q / r. `wander` is how far an atom may move between searches, in Å. */
struct mesh *mesh_create(struct domain *domain, const struct ewald_plan *plan, const struct split *split, double factor,
                         double wander);
void mesh_destroy(struct mesh *mesh);
void mesh_follow_layout(struct mesh *mesh);

/* From now on, reads the home atoms' positions and charges from this copy in device memory. */
void mesh_use_points(struct mesh *mesh, const struct point *points);

/* Collective, on one stream. `cell_changed` must be set on the first call too. The forces go to the slow sums if the
   atoms have them. The energy lacks the self and background terms.

   With several ranks, up to MESH_STAGES calls of mesh_advance may come between start and finish. Each waits for a
   message and sends the next, so that the caller can work while that travels. */
enum { MESH_STAGES = 3 };
void mesh_start(struct mesh *mesh, bool cell_changed, enum wanted wanted);
void mesh_advance(struct mesh *mesh);
void mesh_finish(struct mesh *mesh);

/* CPU only: whether advancing, or after the last stage finishing, would not have to wait. */
bool mesh_can_advance(const struct mesh *mesh);
