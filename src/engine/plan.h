/* The numerical choices of a run: lists, buffers, the mesh, the domains. They follow from the physics and from one
   configuration by counting, never by timing, so every run of a deck makes the same ones. */
#pragma once

#include "domdec/domain.h"
#include "ewald/ewald_plan.h"
#include "model/groups.h"
#include "model/system.h"
#include "nonbonded/nonbonded.h"

/* Plain data. Checkpoints hold it as bytes, and drop it if PLAN_VERSION has changed: raise that with any change. */
enum { PLAN_VERSION = 4 };

struct plan {
    struct domain_plan domain;
    struct nonbonded_plan nonbonded;
    bool has_mesh;
    struct ewald_plan ewald;
    double accuracy;                                    /* That was asked for. */
    int prune_interval, search_interval, mesh_interval; /* In steps. */
    int young_steps;    /* After each pruning, that need only the lists' young buffers. 0 on a GPU. */
    double temperature; /* Up to which the buffers hold. */
    bool for_gpu;
    struct physics physics; /* That it was made for. */
    struct layout layout;   /* The only part that changes while the plan lasts. It is last, and mostly unused. */
};

TS_INLINE size_t plan_bytes(const struct plan *plan)
{
    return offsetof(struct plan, layout) + layout_bytes(&plan->layout);
}

struct plan_request {
    const struct system *system;
    const struct groups *groups;
    const struct physics *physics;
    const struct cell *cell; /* With three edges. */
    const bool *periodic;
    const struct atom_state *states; /* Of all atoms. */
    double temperature;
    int ranks;
    bool for_gpu;
};

bool plan_make(struct plan *plan, const struct plan_request *request, struct error *error);

/* Whether the plan is still good for other physics, a hotter system, or a changed cell. */
bool plan_suits_physics(const struct plan *plan, const struct physics *physics, double temperature);
bool plan_suits_cell(const struct plan *plan, const struct cell *cell);
bool plan_suits_survey(const struct plan *plan, const struct survey *survey);
