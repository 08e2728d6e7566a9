#include "ewald/ewald_plan.h"

#include "base/memory.h"

#include <stdlib.h>

#define STRUCTURE_STEP 0.2

/* Measured errors were at most this multiple of the model's; docs/methods.md lists them. */
#define MODEL_MARGIN 1.0

struct charge_model charge_model_make(const struct topology *topology, const struct dvec3 *positions, double density,
                                      double factor)
{
    enum { BINS = 400 };
    const double bin_width = 0.02;
    double products[BINS] = {0}, squares = 0;
    for (int atom = 0; atom < topology->atom_count; atom++)
        squares += topology->atoms[atom].charge * topology->atoms[atom].charge;
    for (int i = 0; i < topology->exclusion_count; i++) {
        const int *pair = topology->exclusions[i].atoms;
        double bin = dvec3_length(dvec3_sub(positions[pair[0]], positions[pair[1]])) / bin_width;
        if (bin < BINS)
            products[(int)bin] += 2 * topology->atoms[pair[0]].charge * topology->atoms[pair[1]].charge;
    }
    struct charge_model model = {.strength = factor * squares / topology->atom_count * sqrt(density)};
    for (int point = 0; point < STRUCTURE_POINTS; point++) {
        double sum = squares;
        for (int bin = 0; bin < BINS; bin++) {
            double phase = (point + 1e-6) * STRUCTURE_STEP * (bin + 0.5) * bin_width;
            sum += products[bin] * sin(phase) / phase;
        }
        model.structure[point] = squares > 0 ? fmax(sum / squares, 0.1) : 1;
    }
    return model;
}

static double structure_at(const struct charge_model *charges, double k)
{
    return k / STRUCTURE_STEP < STRUCTURE_POINTS - 1 ? charges->structure[(int)(k / STRUCTURE_STEP + 0.5)] : 1;
}

enum { ZONE_POINTS = 6 };

/* The window at the points where the Brillouin zone is sampled. */
struct zone_modes {
    struct window_mode at[ZONE_POINTS];
};

static struct zone_modes zone_modes_of(struct window window)
{
    struct zone_modes modes;
    for (int point = 0; point < ZONE_POINTS; point++)
        modes.at[point] = window_mode_at(&window, PI * (point + 0.5) / ZONE_POINTS);
    return modes;
}

/* Hockney and Eastwood's squared error at one wave vector, for the best influence function and differentiated windows,
   with each alias weighted by how strongly the charges excite it. It lacks the factor (4 pi h)^2. */
static double error_at(const struct charge_model *charges, const struct split_transform *split, double cutoff,
                       double spacing, const struct window_mode *mode[3])
{
    double all = mode[0]->sum[0] * mode[1]->sum[0] * mode[2]->sum[0], gradient = 0;
    for (int axis = 0; axis < 3; axis++)
        gradient += all / mode[axis]->sum[0] * mode[axis]->sum[2];
    double overlap = 0, excited = all, excited_overlap = 0, exact = 0;
    for (int alias = 0; alias < 8; alias++) {
        double theta_squared = 0, weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            theta_squared += mode[axis]->theta[alias >> axis & 1] * mode[axis]->theta[alias >> axis & 1];
            weight *= mode[axis]->squared[alias >> axis & 1];
        }
        double k = sqrt(theta_squared) / spacing, value = split_transform_at(split, k * cutoff),
               structure = structure_at(charges, k);
        overlap += weight * value;
        excited += (structure - 1) * weight;
        excited_overlap += structure * weight * value;
        exact += structure * value * value / theta_squared;
    }
    double influence = overlap / (all * gradient);
    return influence * (influence * excited * gradient - 2 * excited_overlap) + exact;
}

static double mesh_error(const struct charge_model *charges, const struct split_transform *split,
                         const struct zone_modes *modes, double cutoff, double spacing)
{
    double sum = 0;
    for (int x = 0; x < ZONE_POINTS; x++)
        for (int y = 0; y <= x; y++)
            for (int z = 0; z <= y; z++) {
                const struct window_mode *mode[3] = {&modes->at[x], &modes->at[y], &modes->at[z]};
                sum += (x == z ? 1 : x == y || y == z ? 3 : 6) * error_at(charges, split, cutoff, spacing, mode);
            }
    double squared = 16 * PI * PI * fmax(sum, 0) / (ZONE_POINTS * ZONE_POINTS * ZONE_POINTS * spacing);
    /* What lies beyond the nearest aliases is simply missing. */
    const double step = (double)WAVE_RANGE / WAVE_INTERVALS;
    for (int row = (int)(2.4 * PI * cutoff / spacing / step); row < WAVE_INTERVALS; row++)
        squared += 8 * split->value[row] * split->value[row] * step / cutoff;
    return charges->strength * sqrt(squared);
}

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
    double mesh = mesh_error(charges, gaussian, &modes, cutoff, spacing);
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
    struct split *splits[SPLIT_LONG + 1][BANDWIDTHS];
    struct zone_modes *modes[MOST_MESH_ORDER + 1][BANDWIDTHS];
};

struct ewald_planner *ewald_planner_create(const struct charge_model *charges, const struct cell *cell, double accuracy,
                                           struct mesh_costs costs)
{
    struct ewald_planner planner = {.charges = charges, .cell = cell, .accuracy = accuracy, .costs = costs};
    return memory_duplicate(&planner, 1, sizeof planner);
}

void ewald_planner_destroy(struct ewald_planner *planner)
{
    for (int index = 0; index < BANDWIDTHS; index++) {
        for (int terms = 0; terms <= SPLIT_LONG; terms++)
            free(planner->splits[terms][index]);
        for (int order = 0; order <= MOST_MESH_ORDER; order++)
            free(planner->modes[order][index]);
    }
    free(planner);
}

struct search {
    struct ewald_planner *planner;
    double cutoff;
    int terms, order;
    int index[2]; /* Of the split's bandwidth, and of the window's. */
};

static double error_with(const struct search *search, int split_index, int window_index, double spacing)
{
    if (int_min(split_index, window_index) < 0 || int_max(split_index, window_index) >= BANDWIDTHS)
        return INFINITY;
    struct split **split = &search->planner->splits[search->terms][split_index];
    struct zone_modes **modes = &search->planner->modes[search->order][window_index];
    if (!*split) {
        *split = TS_NEW(struct split, 1);
        split_make(*split, bandwidth_at(split_index), search->terms);
    }
    if (!*modes) {
        *modes = TS_NEW(struct zone_modes, 1);
        **modes = zone_modes_of(window_prolate(search->order, bandwidth_at(window_index)));
    }
    return MODEL_MARGIN * mesh_error(search->planner->charges, &(*split)->transform, *modes, search->cutoff, spacing);
}

/* Walks downhill in both bandwidths from where the search stands. */
static double least_error(struct search *search, double spacing)
{
    int *index = search->index;
    double least = error_with(search, index[0], index[1], spacing);
    for (int direction = 0, failures = 0; failures < 4;) {
        int split = index[0] + (direction == 0) - (direction == 1),
            window = index[1] + (direction == 2) - (direction == 3);
        double error = error_with(search, split, window, spacing);
        if (error < least) {
            least = error, index[0] = split, index[1] = window, failures = 0;
        } else {
            direction = (direction + 1) % 4;
            failures++;
        }
    }
    return least;
}

/* Even, and with no prime factor above 7. */
static int fast_size(double least)
{
    for (int size = round_up((int)ceil(least), 2);; size += 2) {
        int rest = size;
        for (int prime = 2; prime <= 7; prime++)
            while (rest % prime == 0)
                rest /= prime;
        if (rest == 1)
            return size;
    }
}

static bool plan_order(struct search *search, struct ewald_plan *plan)
{
    const struct cell *cell = search->planner->cell;
    double accuracy = search->planner->accuracy, fine = search->cutoff / 9, coarse = search->cutoff / 2.5;
    search->index[0] = (int)((5 + search->terms - bandwidth_at(0)) / 0.3);
    search->index[1] = (int)((2.3 * search->order - bandwidth_at(0)) / 0.3);
    if (least_error(search, fine) > accuracy)
        return false;
    for (int round = 0; round < 7; round++)
        *(least_error(search, sqrt(fine * coarse)) <= accuracy ? &fine : &coarse) = sqrt(fine * coarse);
    double spacing = 0;
    for (int axis = 0; axis < 3; axis++) {
        plan->size[axis] = fast_size(fmax(dvec3_length(cell->edge[axis]) / fine, 2 * search->order));
        spacing = fmax(spacing, dvec3_length(cell->edge[axis]) / plan->size[axis]);
    }
    plan->error = least_error(search, spacing);
    plan->split_bandwidth = bandwidth_at(search->index[0]);
    plan->window_bandwidth = bandwidth_at(search->index[1]);
    return int_max(plan->size[0], int_max(plan->size[1], plan->size[2])) <= MOST_GRID_SIZE &&
           (double)plan->size[0] * plan->size[1] * plan->size[2] < INT32_MAX / 2;
}

bool ewald_planner_try(struct ewald_planner *planner, double cutoff, int terms, double budget, struct ewald_plan *best)
{
    bool found = false;
    for (int order = LEAST_MESH_ORDER; order <= MOST_MESH_ORDER; order++) {
        struct search search = {planner, cutoff, terms, order, {0, 0}};
        struct ewald_plan plan = {.cutoff = cutoff,
                                  .terms = terms,
                                  .order = order,
                                  .cost = planner->costs.per_weight * order * order * order};
        if (plan.cost >= budget || !plan_order(&search, &plan))
            continue;
        plan.cost += planner->costs.per_point * plan.size[0] * plan.size[1] * plan.size[2];
        if (plan.cost < budget) {
            *best = plan;
            budget = plan.cost;
            found = true;
        }
    }
    return found;
}
