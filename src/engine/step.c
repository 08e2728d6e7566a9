/* What a step consists of, and on which streams. The mesh is the longest chain of small kernels, so it stays on the
   main stream with the update, and pairs and bonded terms run beside it. */
#include "engine/parts.h"

static bool every(int64_t step, int interval)
{
    return interval > 0 && step % interval == 0;
}

static unsigned control_actions(const struct engine *engine, int64_t step)
{
    const struct physics *physics = &engine->physics;
    const struct thermostat_physics *thermostat = &physics->thermostat;
    unsigned actions = 0;
    if (physics->barostat.kind != BAROSTAT_NONE && every(step, engine->barostat_interval))
        actions |= CONTROL_PRESSURE;
    if (physics->barostat.kind == BAROSTAT_PISTON && every(step + 1, engine->barostat_interval))
        actions |= CONTROL_PISTON_DRIFT;
    if (thermostat->rescaling != RESCALE_NONE && every(step, thermostat->rescale_interval))
        actions |= CONTROL_RESCALE;
    if (thermostat->rescaling == RESCALE_PERIODIC &&
        (actions & CONTROL_RESCALE || every(step, engine->plan.prune_interval)))
        actions |= CONTROL_SAMPLE;
    if (physics->zero_momentum && every(step, engine->plan.search_interval))
        actions |= CONTROL_MOMENTUM;
    return actions;
}

unsigned engine_step_flags(const struct engine *engine, int64_t step)
{
    const struct plan *plan = &engine->plan;
    bool current = step == engine->progress.step;
    unsigned flags = control_actions(engine, step) | (step % 2 ? STEP_ODD : 0);
    if (current ? engine->needs_search || (every(step, plan->search_interval) && !engine->searched)
                : every(step, plan->search_interval))
        flags |= STEP_SEARCH | STEP_PRUNE;
    if (every(step, plan->prune_interval))
        flags |= STEP_PRUNE;
    if (plan->has_mesh && every(step, plan->mesh_interval))
        flags |= STEP_MESH;
    for (int back = 1; back <= plan->mesh_interval; back++)
        flags |= control_actions(engine, step - back) & CONTROL_CHANGES_CELL ? STEP_CELL_CHANGED : 0;
    if (engine->cell_changed && step < engine->progress.step + plan->mesh_interval)
        flags |= STEP_CELL_CHANGED;
    if (current)
        flags |= (engine->progress.on_step ? STEP_ON_STEP : 0) | (engine->evaluated ? STEP_EVALUATED : 0);
    return flags;
}

struct integrator_step engine_integrator_step(const struct engine *engine, unsigned flags)
{
    return (struct integrator_step){(flags & STEP_ODD) != 0, (flags & STEP_ON_STEP) != 0,
                                    (flags & (STEP_SEARCH | STEP_EVALUATED)) != 0,
                                    flags & STEP_MESH ? (float)engine->plan.mesh_interval : 0, flags & STEP_ACTIONS};
}

static enum stream list_stream(int list)
{
    return list == 0 ? STREAM_PAIRS : STREAM_MORE_PAIRS;
}

/* Makes the side streams wait for the main one, or it for them. */
static void link_streams(const struct engine *engine, bool fork)
{
    for (int side = 0; side <= engine->plan.nonbonded.list_count; side++) {
        enum stream stream = side < engine->plan.nonbonded.list_count ? list_stream(side) : STREAM_HALO;
        device_order_streams(engine->device, fork ? stream : STREAM_MAIN, fork ? STREAM_MAIN : stream);
    }
    device_use_stream(engine->device, STREAM_MAIN);
}

static void queue_search(struct engine *engine)
{
    for (int list = 0; list < engine->plan.nonbonded.list_count; list++) {
        device_use_stream(engine->device, list_stream(list));
        nonbonded_search(engine->nonbonded, list);
    }
    device_use_stream(engine->device, STREAM_HALO);
    bonded_assign(engine->bonded);
    integrator_assign(engine->integrator);
}

/* Leaves the streams forked. False if a fault has to be settled first; one rank learns that only later. */
static bool start_step(struct engine *engine, unsigned flags)
{
    if (flags & STEP_SEARCH && !domain_repartition(engine->domain)) {
        if (!engine_has_fault(engine))
            engine_upload_fault(engine, FAULT_NO_ROOM);
        return false;
    }
    link_streams(engine, true);
    if (!(flags & STEP_SEARCH))
        return true;
    queue_search(engine);
    if (domain_is_alone(engine->domain))
        return true;
    link_streams(engine, false);
    return !engine_has_fault(engine);
}

/* It is the longest chain of a step without a mesh, so it takes the main stream unless it needs the halo. */
static void queue_implicit_solvent(struct engine *engine, unsigned flags, enum wanted wanted)
{
    enum stream stream = domain_is_alone(engine->domain) ? STREAM_MAIN : STREAM_HALO;
    if (flags & STEP_PRUNE)
        device_order_streams(engine->device, stream, list_stream(0));
    device_use_stream(engine->device, stream);
    born_add_forces(engine->born, flags & STEP_SEARCH, wanted);
    device_use_stream(engine->device, STREAM_HALO);
}

/* All that needs halo atoms. Their forces are packed at once, to travel back while home pairs are still computed. */
static void queue_halo_work(struct engine *engine, unsigned flags, enum wanted wanted)
{
    bool alone = domain_is_alone(engine->domain);
    if (!alone)
        domain_exchange_positions(engine->domain);
    for (int list = 0; !alone && list < engine->plan.nonbonded.list_count; list++)
        nonbonded_add_forces(engine->nonbonded, list, PAIRS_HALO, flags & STEP_PRUNE, wanted);
    bonded_add_forces(engine->bonded, wanted);
    if (engine->born)
        queue_implicit_solvent(engine, flags, wanted);
    if (!alone) {
        domain_pack_forces(engine->domain);
        domain_exchange_forces(engine->domain);
    }
    applied_add_forces(engine->domain, &engine->applied, &engine->physics.applied, (flags & STEP_ODD) != 0, wanted);
    biases_add_forces(engine->domain, &engine->biases, (flags & STEP_ODD) != 0, wanted);
}

static void queue_home_pairs(struct engine *engine, unsigned flags, enum wanted wanted)
{
    for (int list = 0; list < engine->plan.nonbonded.list_count; list++) {
        device_use_stream(engine->device, list_stream(list));
        nonbonded_add_forces(engine->nonbonded, list, PAIRS_HOME, flags & STEP_PRUNE, wanted);
    }
}

bool engine_queue_forces(struct engine *engine, unsigned flags, bool energies)
{
    struct device *device = engine->device;
    enum wanted wanted = energies ? WANT_ENERGY : flags & CONTROL_PRESSURE ? WANT_VIRIAL : WANT_FORCES;
    bool mesh = engine->mesh && (flags & STEP_MESH || wanted != WANT_FORCES);
    if (!start_step(engine, flags))
        return false;
    device_use_stream(device, STREAM_HALO);
    if (!domain_is_alone(engine->domain))
        domain_pack_positions(engine->domain);
    device_use_stream(device, STREAM_MAIN);
    if (mesh)
        mesh_spread(engine->mesh);
    queue_home_pairs(engine, flags, wanted);
    device_use_stream(device, STREAM_HALO);
    queue_halo_work(engine, flags, wanted);
    device_use_stream(device, STREAM_MAIN);
    if (mesh)
        mesh_add_forces(engine->mesh, flags & STEP_CELL_CHANGED, wanted);
    engine_subtract_frozen_mesh(engine, wanted);
    link_streams(engine, false);
    integrator_pass_site_forces(engine->integrator, wanted);
    if (energies || flags & CONTROL_NEEDS_TALLIES)
        integrator_observe(engine->integrator, engine_integrator_step(engine, flags), energies);
    return true;
}
