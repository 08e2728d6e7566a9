/* Forces from outside the system: position restraints, constant forces, an electric field and spherical walls. They
   act on home atoms, at positions that are continuous in time. */
#pragma once

#include "domdec/domain.h"
#include "model/physics.h"
#include "model/system.h"

/* Runs on the restraints, then the constant forces, then the home atoms if a field or a wall acts on them. */
struct applied_forces_args {
    struct atoms atoms;
    struct applied_physics physics;
    const struct restraint *restraints;
    const struct constant_force *constant_forces;
    int restraint_items, constant_force_items; /* Their counts, rounded up to whole warps. */
    int restraint_count, constant_force_count;
    bool periodic[3];
    int step_parity;
    enum wanted wanted;
};
TS_DECLARE_KERNEL(applied_forces)

struct applied_forces_args applied_create(struct domain *domain, const struct system *system);
void applied_destroy(struct domain *domain, struct applied_forces_args *applied);
void applied_add_forces(struct domain *domain, const struct applied_forces_args *applied,
                        const struct applied_physics *physics, int step_parity, enum wanted wanted);
