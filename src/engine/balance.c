/* Moves the cuts between ranks by counted work. No clock takes part, so every run of a deck moves them alike. */
#include "engine/parts.h"

#include "base/memory.h"

#include <stdlib.h>

/* Of a step, in ns; only their ratios matter. They are estimates, from profiles on one AVX2 core and from the kernel
   times of one rank on an H100. */
struct work_weights {
    double pair, cluster, term, home_atom, halo_atom;
};
static const struct work_weights cpu_weights = {0.95, 120, 20, 125, 22}, gpu_weights = {1.2e-3, 0.3, 0.1, 0.45, 0.1};

static double work_here(const struct engine *engine)
{
    const struct work_weights *weights = engine->device->is_gpu ? &gpu_weights : &cpu_weights;
    const struct atoms *atoms = &engine->domain->atoms;
    double work = weights->term * bonded_term_count(engine->bonded) + weights->home_atom * atoms->home_count +
                  weights->halo_atom * (atoms->count - atoms->home_count);
    for (int list = 0; list < engine->plan.nonbonded.list_count; list++) {
        struct list_load load = nonbonded_load(engine->nonbonded, list);
        double length = engine->plan.nonbonded.lists[list].coulomb && engine->plan.nonbonded.lists[list].lj ? 1.4 : 1;
        work += length * weights->pair * (double)load.pairs + weights->cluster * (double)load.clusters;
    }
    return work;
}

/* The most work on a rank, over the mean, less one. */
static double imbalance_of(struct comm *comm, double work)
{
    int64_t total = llround(work);
    float most = (float)work;
    comm_sum_int64(comm, &total, 1);
    comm_max_float(comm, &most, 1);
    return total > 0 ? most / ((double)total / comm_size(comm)) - 1 : 0;
}

static void move_cuts(struct engine *engine, double work)
{
    const struct atoms *atoms = &engine->domain->atoms;
    struct point *positions = TS_NEW(struct point, atoms->home_count);
    device_download(engine->device, positions, atoms->positions, atoms->home_count * sizeof *positions);
    layout_balance(&engine->plan.layout, &engine->plan.domain.survey, engine->comm,
                   (struct point_array){positions, sizeof *positions, atoms->home_count}, work);
    free(positions);
    domain_follow_layout(engine->domain);
    nonbonded_follow_layout(engine->nonbonded);
    mesh_follow_layout(engine->mesh);
    mesh_follow_layout(engine->frozen_mesh.mesh);
    engine->needs_search = true;
}

void engine_balance(struct engine *engine)
{
    const double picoseconds = 1000;
    if (domain_is_alone(engine->domain))
        return;
    meter_enter(&engine->meter, PHASE_SEARCH);
    double work = picoseconds * work_here(engine), imbalance = imbalance_of(engine->comm, work);
    engine->balance.imbalance_sum += imbalance;
    engine->balance.reviews++;
    /* Few atoms fluctuate by more than any cut could follow. */
    double noise = 2 / sqrt((double)system_atom_count(&engine->system) / comm_size(engine->comm));
    if (imbalance > fmax(0.02, noise)) {
        move_cuts(engine, work);
        engine->balance.moves++;
    }
    meter_enter(&engine->meter, PHASE_NONE);
}
