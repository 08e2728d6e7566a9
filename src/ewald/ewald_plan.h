/* Choosing the split, the grid and the window that reach a force accuracy at least cost. Nothing here reads a clock. */
#pragma once

#include "base/error.h"
#include "ewald/mesh_error.h"

enum { LEAST_MESH_ORDER = 5, MOST_MESH_ORDER = 8, MOST_GRID_SIZE = 2048 };

/* The best accuracy that single precision allows, in kcal/mol/Å. */
#define FINEST_ACCURACY 1e-4

/* The estimated RMS force error of smooth PME, in kcal/mol/Å. */
double pme_error(const struct charge_model *charges, const struct cell *cell, double cutoff,
                 const struct pme_request *request);

struct ewald_plan {
    double cutoff, window_bandwidth, split_weights[SPLIT_LONG];
    int terms, order, size[3];
    double error; /* Estimated, with a margin. */
    double cost;  /* Of the mesh alone, in the unit of the costs. */
};

struct mesh_costs {
    double per_weight; /* Spreading and gathering one weight of every atom. */
    double per_point;  /* The transforms. */
};

/* Remembers the windows that it has tried. It borrows `charges` and `cell`. */
struct ewald_planner;
struct ewald_planner *ewald_planner_create(const struct charge_model *charges, const struct cell *cell, double accuracy,
                                           struct mesh_costs costs);
void ewald_planner_destroy(struct ewald_planner *planner);

/* The cheapest plan with this cutoff and length of polynomial; false if none costs less than `budget`. */
bool ewald_planner_try(struct ewald_planner *planner, double cutoff, int terms, double budget, struct ewald_plan *best);
