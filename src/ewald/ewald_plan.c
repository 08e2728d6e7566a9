#include "ewald/ewald_plan.h"

#include "base/memory.h"
#include "device/fft.h"

#include <stdlib.h>

/* The least ratio of the promised error to the model's. docs/ewald.md lists the measurements behind it. */
#define MODEL_MARGIN 1.1

double pme_error(const struct charge_model *charges, const struct cell *cell, double cutoff,
                 const struct pme_request *request)
{
    double low = 0, high = 10, spacing = 0;
    for (int round = 0; round < 50; round++)
        *(erfc((low + high) / 2) / cutoff > request->tolerance ? &low : &high) = (low + high) / 2;
    for (int axis = 0; axis < 3; axis++)
        spacing += (request->size[axis] > 0 ? dvec3_length(cell->edge[axis]) / request->size[axis]
                    : request->spacing > 0  ? request->spacing
                                            : 1) /
                   3;
    struct split_transform *gaussian = TS_NEW(struct split_transform, 1);
    split_transform_gaussian(gaussian, high);
    struct zone_modes modes = zone_modes_of(window_b_spline(int_clamp(request->order, 3, MOST_WINDOW_ORDER)));
    const double finest = 0.01, coarsest = 100; /* Å. Beyond them the error is nil, or all of the force. */
    struct mesh_geometry geometry = mesh_geometry_cubic(fmin(fmax(spacing, finest), coarsest), cutoff);
    double weights[SPLIT_LONG];
    double mesh = mesh_force_error(charges, &(struct mesh_trial){gaussian, 1, &modes, &geometry}, weights);
    free(gaussian);
    /* Kolafa and Perram (1992), for the truncated pair sum. */
    return hypot(mesh, 2 * charges->strength / sqrt(cutoff) * exp(-high * high));
}

enum { BANDWIDTHS = 48 };

static double bandwidth_at(int index)
{
    return 7 + 0.3 * index;
}

struct ewald_planner {
    const struct charge_model *charges;
    const struct cell *cell;
    double accuracy;
    struct mesh_costs costs;
    struct split_transform parts[SPLIT_LONG];
    struct zone_modes *modes[MOST_MESH_ORDER + 1][BANDWIDTHS];
};

struct ewald_planner *ewald_planner_create(const struct charge_model *charges, const struct cell *cell, double accuracy,
                                           struct mesh_costs costs)
{
    struct ewald_planner *planner = TS_NEW(struct ewald_planner, 1);
    planner->charges = charges;
    planner->cell = cell;
    planner->accuracy = accuracy;
    planner->costs = costs;
    for (int part = 0; part < SPLIT_LONG; part++)
        split_transform_of_part(&planner->parts[part], part);
    return planner;
}

void ewald_planner_destroy(struct ewald_planner *planner)
{
    for (int order = 0; order <= MOST_MESH_ORDER; order++)
        for (int index = 0; index < BANDWIDTHS; index++)
            free(planner->modes[order][index]);
    free(planner);
}

struct search {
    struct ewald_planner *planner;
    struct ewald_plan *plan;
    int index; /* Of the window's bandwidth. */
};

/* The model is a mean over many modes. A small cell has few, so one strong mode can dominate its error. Measured errors
   also outgrow the model's on fine grids and with wide windows. */
static double margin_for(const struct cell *cell, const struct mesh_geometry *geometry, int order)
{
    const double small_volume = 20000, usual_points_per_cutoff = 4, per_order = 0.1;
    double fineness = geometry->cutoff / mesh_widest_spacing(geometry) / usual_points_per_cutoff;
    return (MODEL_MARGIN + per_order * (order - LEAST_MESH_ORDER)) * sqrt(fmax(fineness, 1)) *
           (1 + fmin(small_volume / cell_volume(cell), 2));
}

/* Moves the search and its plan to this window if that lowers the plan's error. */
static bool try_window(struct search *search, int index, const struct mesh_geometry *geometry)
{
    struct ewald_planner *planner = search->planner;
    struct ewald_plan plan = *search->plan;
    if (index < 0 || index >= BANDWIDTHS)
        return false;
    plan.window_bandwidth = bandwidth_at(index);
    struct zone_modes **modes = &planner->modes[plan.order][index];
    if (!*modes) {
        *modes = TS_NEW(struct zone_modes, 1);
        **modes = zone_modes_of(window_prolate(plan.order, plan.window_bandwidth));
    }
    struct mesh_trial trial = {planner->parts, plan.terms, *modes, geometry};
    plan.error = margin_for(planner->cell, geometry, plan.order) *
                 mesh_force_error(planner->charges, &trial, plan.split_weights);
    if (!(plan.error < search->plan->error))
        return false;
    *search->plan = plan;
    search->index = index;
    return true;
}

/* Walks downhill in the window's bandwidth from where the search stands. */
static double least_error(struct search *search, struct mesh_geometry geometry)
{
    int start = search->index;
    search->plan->error = INFINITY;
    try_window(search, start, &geometry);
    for (int direction = 1; direction >= -1 && search->index == start; direction -= 2)
        while (try_window(search, search->index + direction, &geometry))
            continue;
    return search->plan->error;
}

/* False if the grid is too large or too dear. */
static bool set_grid(const struct ewald_planner *planner, struct ewald_plan *plan, double spacing, double budget)
{
    double points = 1;
    for (int axis = 0; axis < 3; axis++) {
        double least = fmax(dvec3_length(planner->cell->edge[axis]) / spacing, 2 * plan->order);
        if (least > MOST_GRID_SIZE)
            return false;
        plan->size[axis] = fft_size_from(least);
        points *= plan->size[axis];
    }
    plan->cost = planner->costs.per_weight * pow(plan->order, 3) + planner->costs.per_point * points;
    return plan->cost < budget && points < INT32_MAX / 2;
}

/* A cubic mesh gives the spacing cheaply. The real one decides: a sheared cell needs it finer. */
static bool plan_order(struct ewald_planner *planner, struct ewald_plan *plan, double budget)
{
    const double accuracy = planner->accuracy, cutoff = plan->cutoff, finest = cutoff / 9;
    double fine = finest, coarse = cutoff / 2.5;
    struct search search = {planner, plan, (int)((2.3 * plan->order - bandwidth_at(0)) / 0.3)};
    if (!set_grid(planner, plan, coarse, budget) || least_error(&search, mesh_geometry_cubic(fine, cutoff)) > accuracy)
        return false;
    for (int round = 0; round < 7; round++) {
        double middle = sqrt(fine * coarse);
        *(least_error(&search, mesh_geometry_cubic(middle, cutoff)) <= accuracy ? &fine : &coarse) = middle;
    }
    while (fine > finest / 2 && set_grid(planner, plan, fine, budget)) {
        struct mesh_geometry geometry = mesh_geometry_of(planner->cell, plan->size, cutoff);
        if (least_error(&search, geometry) <= accuracy)
            return true;
        fine = 0.999 * mesh_widest_spacing(&geometry);
    }
    return false;
}

bool ewald_planner_try(struct ewald_planner *planner, double cutoff, int terms, double budget, struct ewald_plan *best)
{
    bool found = false;
    for (int order = LEAST_MESH_ORDER; order <= MOST_MESH_ORDER; order++) {
        struct ewald_plan plan = {.cutoff = cutoff, .terms = terms, .order = order};
        if (plan_order(planner, &plan, budget)) {
            *best = plan;
            budget = plan.cost;
            found = true;
        }
    }
    return found;
}
