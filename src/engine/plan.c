#include "engine/plan.h"

#include "base/memory.h"
#include "bonded/bonded.h"
#include "nonbonded/born.h"

#include <stdlib.h>

/* Times are in ns, fitted to timings on an H100 and on one Zen core with AVX2. Pairs bear their pruning and search. */
struct device_costs {
    double per_pair_instruction, per_list, per_member, per_weight, per_grid_point, per_point_sent;
    double prune_period, search_period; /* fs */
    double shortest_cutoff;             /* Å, of Coulomb pairs */
};
static const struct device_costs gpu_costs = {5.5e-5, 4000, 0.25, 1.6e-3, 0.04, 0.05, 20, 100, 7};
static const struct device_costs cpu_costs = {0.028, 0, 20, 0.15, 5, 5, 20, 100, 5.5};

/* A plan serves cells from this much smaller to this much larger than its own, along each edge. */
#define CELL_SHRINKAGE 0.97
#define CELL_GROWTH 1.015

struct planner {
    const struct plan_request *request;
    const struct topology *topology;
    const struct nonbonded_physics *physics;
    struct device_costs costs;
    struct dvec3 *positions; /* Of the first copy. */
    double atoms, lj_share, charged_share;
    double heavy_speed, hydrogen_speed; /* Thermal, along one axis, of the lightest; Å/fs. */
    struct plan *plan;
};

static double thermal_speed(double temperature, double mass)
{
    return sqrt(BOLTZMANN * temperature / mass) / FS_PER_TIME_UNIT;
}

static void count_atoms(struct planner *planner)
{
    const struct topology *topology = planner->topology;
    double lightest[2] = {INFINITY, INFINITY};
    for (int atom = 0; atom < topology->atom_count; atom++) {
        const struct atom *one = &topology->atoms[atom];
        planner->lj_share += (double)atom_has_lj(topology, atom) / topology->atom_count;
        planner->charged_share += (double)(one->charge != 0) / topology->atom_count;
        if (one->mass > 0)
            lightest[atom_is_hydrogen(one)] = fmin(lightest[atom_is_hydrogen(one)], one->mass);
    }
    /* A carbon that has lent mass to its hydrogens still drags them along. */
    double heavy = isinf(lightest[1]) ? lightest[0] : isinf(lightest[0]) ? lightest[1] : fmax(lightest[0], 16);
    planner->heavy_speed = thermal_speed(planner->plan->temperature, heavy);
    planner->hydrogen_speed = thermal_speed(planner->plan->temperature, lightest[1]);
}

/* How far an atom goes along one axis while a list lasts, as an RMS in Å. Heavy atoms fly freely for that long;
   hydrogens also swing about them, as far as their bonds allow. */
static double travel(const struct planner *planner, int steps, bool hydrogens)
{
    double time = (steps - 1) * planner->request->physics->timestep;
    double swing = fmin(0.75 * planner->hydrogen_speed * time, 0.35 * sqrt(planner->plan->temperature / 300));
    return hypot(planner->heavy_speed * time, hydrogens ? swing : 0);
}

/* A buffer is a multiple of the RMS change of a pair's distance. Missed LJ pairs bias the pressure, and nearly all of
   that comes from heavy atoms. Missed Coulomb pairs heat the system: the multiples keep DHFR's drift under 1e-5
   kJ/mol/ps an atom. Without a mesh the force at the cutoff is far steeper. */
static double buffer_for(const struct planner *planner, const struct list_plan *list, int steps, bool outer)
{
    double lj = list->lj ? 2.4 : 0, coulomb = planner->physics->coulomb != COULOMB_MESH ? 3.5 : outer ? 3.2 : 2.6;
    return sqrt(2) *
               fmax(lj * travel(planner, steps, false), list->coulomb ? coulomb * travel(planner, steps, true) : 0) +
           0.02;
}

/* Returns the cost of a step. */
static double plan_list(const struct planner *planner, struct list_plan *list, bool coulomb, bool lj, double cutoff,
                        int terms)
{
    *list = (struct list_plan){coulomb, lj, cutoff, 0, 0, 0};
    list->inner_buffer = buffer_for(planner, list, planner->plan->prune_interval, false);
    list->young_buffer = buffer_for(planner, list, int_max(planner->plan->young_steps, 1), false);
    list->outer_buffer = buffer_for(planner, list, planner->plan->search_interval, true);
    double share = fmax(coulomb ? planner->charged_share : 0, lj ? planner->lj_share : 0);
    double density = fmax(share, 1e-9) * planner->plan->domain.survey.density;
    double entries = 2 * PI / 3 * pow(cutoff + list->inner_buffer + 0.38 * cbrt(8 / density), 3) * density + 30;
    double instructions = 19 + (coulomb ? 3 + terms : 0) + (lj ? (planner->physics->lj == LJ_PLAIN ? 8 : 12) : 0);
    const struct device_costs *costs = &planner->costs;
    return costs->per_list +
           share * planner->atoms * (costs->per_member + costs->per_pair_instruction * entries * instructions);
}

/* One list if the cutoffs agree and that is cheaper, else two. Returns the cost of a step. */
static double plan_lists(const struct planner *planner, struct nonbonded_plan *plan, double coulomb_cutoff, int terms)
{
    double cutoff = planner->physics->cutoff;
    bool charged = planner->charged_share > 0, lj = planner->lj_share > 0;
    struct list_plan both;
    double together =
        plan_list(planner, &both, charged, lj || !charged, lj || !charged ? cutoff : coulomb_cutoff, terms);
    double apart = plan_list(planner, &plan->lists[0], true, false, coulomb_cutoff, terms) +
                   plan_list(planner, &plan->lists[1], false, true, cutoff, terms);
    plan->list_count = charged && lj && (coulomb_cutoff != cutoff || apart < together) ? 2 : 1;
    if (plan->list_count == 1)
        plan->lists[0] = both;
    return plan->list_count == 1 ? together : apart;
}

/* Implicit solvent shares one list with the other pair terms, and may need it longer. */
static void plan_born_list(const struct planner *planner, struct nonbonded_plan *plan)
{
    double cutoff = planner->physics->cutoff, further = born_reach(planner->topology, planner->physics) - cutoff;
    plan->list_count = 1;
    plan_list(planner, &plan->lists[0], true, true, cutoff, SPLIT_SHORT);
    plan->lists[0].inner_buffer += further;
    plan->lists[0].young_buffer += further;
    plan->lists[0].outer_buffer += further;
}

/* A rank sends its slab of the grid and its brick, which is its box with a margin. */
static double share_of_grid_sent(const struct plan_request *request)
{
    const double margins = 22, volume = cell_volume(request->cell);
    return 1.0 / request->ranks + fmin(pow(cbrt(volume / request->ranks) + margins, 3) / volume, 1);
}

static bool plan_mesh(const struct planner *planner, struct error *error)
{
    const struct plan_request *request = planner->request;
    const struct nonbonded_physics *physics = planner->physics;
    struct plan *plan = planner->plan;
    struct charge_model charges = charge_model_make(&(struct charge_request){
        planner->topology, planner->positions, request->cell, &request->states->position, sizeof *request->states,
        system_atom_count(request->system), plan->domain.survey.density, coulomb_factor(physics)});
    plan->accuracy =
        fmax(physics->ewald_accuracy > 0 ? physics->ewald_accuracy
                                         : pme_error(&charges, request->cell, physics->cutoff, &physics->pme),
             FINEST_ACCURACY);
    /* A small system does not fill a GPU, so its step lasts as long as the mesh's chain of kernels. */
    double per_point =
        planner->costs.per_grid_point + (request->for_gpu ? 0.25 * fmin(1, pow(30000 / planner->atoms, 2)) : 0);
    if (request->ranks > 1)
        per_point = per_point / request->ranks + planner->costs.per_point_sent * share_of_grid_sent(request);
    struct mesh_costs costs = {planner->costs.per_weight * planner->atoms / plan->mesh_interval,
                               per_point / plan->mesh_interval};
    double least = INFINITY, shortest = fmin(plan->nonbonded.longest_exclusion, 20);
    const double cutoffs[] = {physics->coulomb_cutoff > 0 ? physics->coulomb_cutoff : physics->cutoff,
                              10,
                              9,
                              8,
                              7,
                              6.75,
                              6.5,
                              6.25,
                              6,
                              5.75,
                              5.5};
    const int lengths[] = {SPLIT_SHORT, SPLIT_MEDIUM, SPLIT_LONG};
    struct ewald_planner *ewald = ewald_planner_create(&charges, request->cell, plan->accuracy, costs);
    for (int choice = 0; choice < (physics->coulomb_cutoff > 0 ? 1 : TS_COUNT(cutoffs)) &&
                         (choice == 0 || cutoffs[choice] >= planner->costs.shortest_cutoff);
         choice++)
        for (int length = 0; length < TS_COUNT(lengths); length++) {
            struct nonbonded_plan lists = plan->nonbonded;
            struct ewald_plan mesh;
            double cutoff = fmax(cutoffs[choice], shortest),
                   pairs = plan_lists(planner, &lists, cutoff, lengths[length]);
            if (ewald_planner_try(ewald, cutoff, lengths[length], least - pairs, &mesh)) {
                least = pairs + mesh.cost;
                plan->nonbonded = lists;
                plan->ewald = mesh;
            }
        }
    ewald_planner_destroy(ewald);
    return !isinf(least) ||
           error_set(
               error,
               "no mesh reaches a force error of %g kcal/mol/A in this cell; raise ewaldAccuracy or coulombCutoff",
               plan->accuracy);
}

/* Bonded neighbours may straighten out during the run. */
static bool measure_reaches(const struct planner *planner, struct error *error)
{
    const struct topology *topology = planner->topology;
    const struct plan_request *request = planner->request;
    struct plan *plan = planner->plan;
    const struct exclusion *farthest = NULL;
    double longest = 0, anchor = 0;
    for (const struct exclusion *pair = topology->exclusions; pair < topology->exclusions + topology->exclusion_count;
         pair++) {
        struct dvec3 d = dvec3_sub(planner->positions[pair->atoms[0]], planner->positions[pair->atoms[1]]);
        double length = dvec3_length(d) > longest ? dvec3_length(cell_wrap(request->cell, d)) : 0;
        if (length > longest)
            longest = length, farthest = pair;
    }
    for (int atom = 0; atom < topology->atom_count; atom++) {
        double length =
            dvec3_length(dvec3_sub(planner->positions[atom], planner->positions[request->groups->anchor_of[atom]]));
        anchor = fmax(anchor, fmin(length, 5));
    }
    plan->nonbonded.longest_exclusion = longest + 1.5;
    plan->domain.anchor_reach = anchor + (topology->site_count > 0 ? 1 : 0.2);
    plan->domain.term_reach = bonded_extent(topology, request->cell, planner->positions) + 1.5;
    return !plan->has_mesh || !farthest || longest < 18 ||
           error_set(error,
                     "%s and %s are bonded neighbours but lie %.1f A apart; check that the coordinates and the cell "
                     "belong to this structure",
                     topology_label(topology, farthest->atoms[0]).text,
                     topology_label(topology, farthest->atoms[1]).text, longest);
}

static void plan_intervals(struct plan *plan, const struct physics *physics, const struct device_costs *costs)
{
    /* Impulses further apart than this resonate with bonds to hydrogen, in fs. */
    const double longest_impulse = 4.01;
    plan->prune_interval = int_clamp((int)(costs->prune_period / physics->timestep + 0.01), 1, 20);
    plan->search_interval = plan->prune_interval * (int)(costs->search_period / costs->prune_period);
    /* A pair costs implicit solvent ten times as much, so a thinner buffer pays for more pruning. */
    if (physics->nonbonded.implicit.on && plan->prune_interval % 2 == 0)
        plan->prune_interval /= 2;
    plan->mesh_interval = plan->has_mesh ? int_max(physics->mesh_interval, 1) : 1;
    while (plan->mesh_interval > 1 &&
           (plan->mesh_interval * physics->timestep > longest_impulse || physics->mesh_interval % plan->mesh_interval))
        plan->mesh_interval--;
}

static void shorten_intervals_for_cell(const struct planner *planner)
{
    const struct cell *cell = planner->request->cell;
    const double rarest = 6; /* Standard deviations. */
    struct plan *plan = planner->plan;
    double quarter = fmin(cell_width(cell, 0), fmin(cell_width(cell, 1), cell_width(cell, 2))) / 4;
    while (plan->search_interval > 1 && rarest * travel(planner, plan->search_interval, true) > quarter) {
        if (plan->search_interval == plan->prune_interval)
            plan->search_interval = plan->prune_interval /= 2;
        else
            plan->search_interval -= plan->prune_interval;
    }
    plan->nonbonded.wander = rarest * travel(planner, plan->search_interval, true);
}

static bool plan_forces(struct planner *planner, struct error *error)
{
    struct plan *plan = planner->plan;
    const struct plan_request *request = planner->request;
    count_atoms(planner);
    plan->has_mesh = planner->physics->coulomb == COULOMB_MESH && planner->charged_share > 0;
    plan_intervals(plan, request->physics, &planner->costs);
    shorten_intervals_for_cell(planner);
    plan->young_steps = request->for_gpu ? 0 : plan->prune_interval / 2;
    if (!measure_reaches(planner, error))
        return false;
    if (planner->physics->implicit.on)
        plan_born_list(planner, &plan->nonbonded);
    else if (!plan->has_mesh)
        plan_lists(planner, &plan->nonbonded, planner->physics->cutoff, SPLIT_SHORT);
    else if (!plan_mesh(planner, error))
        return false;
    for (const struct list_plan *list = plan->nonbonded.lists;
         list < plan->nonbonded.lists + plan->nonbonded.list_count; list++)
        plan->domain.pair_reach = fmax(plan->domain.pair_reach, list->cutoff + list->outer_buffer);
    for (int axis = 0; axis < 3; axis++)
        if (cell_width(request->cell, axis) < fmax(plan->domain.pair_reach / 5, 2 * (plan->domain.anchor_reach + 1)))
            return error_set(error,
                             "the cell is only %.2f A wide across cellBasisVector%d, too narrow for this cutoff; check "
                             "the cell, or use replicate",
                             cell_width(request->cell, axis), axis + 1);
    return true;
}

bool plan_make(struct plan *plan, const struct plan_request *request, struct error *error)
{
    const struct topology *topology = &request->system->topology;
    int total = system_atom_count(request->system);
    const struct point_array points = {&request->states->position, sizeof *request->states, total};
    memset(plan, 0, sizeof *plan);
    plan->temperature = request->temperature;

    plan->for_gpu = request->for_gpu;
    plan->physics = *request->physics;
    plan->domain.headroom = 1.3;
    plan->domain.survey = survey_atoms(request->cell, request->periodic, points);
    struct planner planner = {.request = request,
                              .topology = topology,
                              .physics = &request->physics->nonbonded,
                              .costs = request->for_gpu ? gpu_costs : cpu_costs,
                              .positions = TS_NEW(struct dvec3, topology->atom_count),
                              .atoms = (double)total / request->ranks,
                              .plan = plan};
    for (int atom = 0; atom < topology->atom_count; atom++)
        planner.positions[atom] =
            box_unwrapped(request->cell, request->states[atom].position, request->states[atom].coarse);
    bool ok = plan_forces(&planner, error);
    free(planner.positions);
    plan->domain.slow_forces = plan->mesh_interval > 1;
    return ok && layout_plan(&plan->layout, &plan->domain.survey, request->ranks, points, error);
}

static bool same_solvent(const struct implicit_solvent *a, const struct implicit_solvent *b)
{
    return a->on == b->on &&
           (!a->on || (a->alpha_cutoff == b->alpha_cutoff && a->dielectric == b->dielectric &&
                       a->ion_concentration == b->ion_concentration && a->temperature == b->temperature &&
                       a->radius_offset == b->radius_offset && a->alpha_max == b->alpha_max && a->delta == b->delta &&
                       a->beta == b->beta && a->gamma == b->gamma));
}

static bool same_nonbonded(const struct nonbonded_physics *a, const struct nonbonded_physics *b)
{
    const struct pme_request *p = &a->pme, *q = &b->pme;
    return a->cutoff == b->cutoff && a->switch_distance == b->switch_distance && a->lj == b->lj &&
           a->coulomb == b->coulomb && a->dielectric == b->dielectric && a->scaling == b->scaling &&
           a->ewald_accuracy == b->ewald_accuracy && a->coulomb_cutoff == b->coulomb_cutoff && a->tables == b->tables &&
           same_solvent(&a->implicit, &b->implicit) && p->tolerance == q->tolerance && p->spacing == q->spacing &&
           p->order == q->order && !memcmp(p->size, q->size, sizeof p->size);
}

bool plan_suits_physics(const struct plan *plan, const struct physics *physics, double temperature)
{
    const struct physics *own = &plan->physics;
    return same_nonbonded(&own->nonbonded, &physics->nonbonded) && own->timestep == physics->timestep &&
           own->mesh_interval == physics->mesh_interval && own->rigid == physics->rigid &&
           own->fixed_atoms == physics->fixed_atoms && own->fixed_atom_forces == physics->fixed_atom_forces &&
           temperature < 1.2 * plan->temperature;
}

bool plan_suits_cell(const struct plan *plan, const struct cell *cell)
{
    const struct cell *own = &plan->domain.survey.cell;
    for (int axis = 0; axis < 3; axis++)
        if (cell_width(cell, axis) < CELL_SHRINKAGE * cell_width(own, axis) ||
            dvec3_length(cell->edge[axis]) > CELL_GROWTH * dvec3_length(own->edge[axis]))
            return false;
    return true;
}

bool plan_suits_survey(const struct plan *plan, const struct survey *survey)
{
    const struct region *own = &plan->domain.survey.occupied, *now = &survey->occupied;
    for (int axis = 0; axis < 3; axis++) {
        double moved = fmax(fabs(now->low[axis] - own->low[axis]), fabs(now->high[axis] - own->high[axis]));
        if (moved > fmax(5 / dvec3_length(survey->cell.edge[axis]), 0.1 * (own->high[axis] - own->low[axis])))
            return false;
    }
    return true;
}
