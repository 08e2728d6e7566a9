/* What a step consists of, and on which streams. The mesh is the longest chain of small kernels, so it stays on the
   main stream with the update, and pairs and bonded terms run beside it. */
#include "engine/parts.h"

#include "device/idle.h"
#include "nonbonded/mutual_aid.h"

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
    if (step % plan->prune_interval < plan->young_steps)
        flags |= STEP_YOUNG_LISTS;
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
}

/* What is queued from here on goes to this stream, and is timed as this phase. */
static void enter(struct engine *engine, enum stream stream, enum phase phase)
{
    meter_enter(&engine->meter, PHASE_NONE);
    device_use_stream(engine->device, stream);
    meter_enter(&engine->meter, phase);
}

static void join_streams(struct engine *engine, enum phase next)
{
    enter(engine, STREAM_MAIN, PHASE_NONE);
    link_streams(engine, false);
    enter(engine, STREAM_MAIN, next);
}

static void queue_search(struct engine *engine)
{
    for (int list = 0; list < engine->plan.nonbonded.list_count; list++) {
        enter(engine, list_stream(list), PHASE_SEARCH);
        nonbonded_search(engine->nonbonded, list);
    }
    enter(engine, STREAM_HALO, PHASE_SEARCH);
    bonded_assign(engine->bonded);
    integrator_assign(engine->integrator);
}

/* Leaves the streams forked. False if a rank has no room for its atoms. */
static bool start_step(struct engine *engine, unsigned flags)
{
    enter(engine, STREAM_MAIN, flags & STEP_SEARCH ? PHASE_SEARCH : PHASE_NONE);
    if (flags & STEP_SEARCH && !domain_repartition(engine->domain)) {
        if (!engine_has_fault(engine))
            engine_upload_fault(engine, FAULT_NO_ROOM);
        return false;
    }
    link_streams(engine, true);
    if (!(flags & STEP_SEARCH))
        return true;
    queue_search(engine);
    if (domain_is_alone(engine->domain)) {
        engine_keep_positions(engine); /* Several ranks stop before each search, and keep them there. */
        return true;
    }
    /* The halo's stream needs the lists' slots. */
    join_streams(engine, PHASE_NONE);
    link_streams(engine, true);
    return true;
}

struct step {
    struct engine *engine;
    unsigned flags;
    enum wanted wanted;
    struct mesh *mesh; /* NULL if the step goes without. */
};

static struct pair_task pair_task_of(const struct step *step)
{
    return (struct pair_task){step->flags & STEP_PRUNE, step->flags & STEP_YOUNG_LISTS, step->wanted};
}

static void queue_pairs(const struct step *step, struct pair_piece piece)
{
    struct engine *engine = step->engine;
    for (int list = 0; list < engine->plan.nonbonded.list_count; list++) {
        enter(engine, piece.zone == CLUSTERS_BOUNDARY ? STREAM_BOUNDARY : list_stream(list), PHASE_PAIRS);
        nonbonded_add_forces(engine->nonbonded, list, piece, pair_task_of(step));
    }
}

static void queue_halo(const struct step *step, void (*message)(struct domain *))
{
    enter(step->engine, STREAM_HALO, PHASE_HALO);
    message(step->engine->domain);
}

static void start_mesh(const struct step *step)
{
    if (!step->mesh)
        return;
    enter(step->engine, STREAM_MAIN, PHASE_MESH);
    mesh_start(step->mesh, step->flags & STEP_CELL_CHANGED, step->wanted);
}

static void queue_mesh(const struct step *step, void (*stage)(struct mesh *))
{
    if (!step->mesh)
        return;
    enter(step->engine, STREAM_MAIN, PHASE_MESH);
    stage(step->mesh);
}

/* Implicit solvent is the longest chain of a step without a mesh, so it takes the main stream unless it needs the
   halo. */
static void queue_bonded_and_solvent(const struct step *step)
{
    struct engine *engine = step->engine;
    enter(engine, STREAM_HALO, PHASE_BONDED);
    bonded_add_forces(engine->bonded, step->wanted);
    if (!engine->born)
        return;
    enum stream stream = domain_is_alone(engine->domain) ? STREAM_MAIN : STREAM_HALO;
    if (step->flags & STEP_PRUNE)
        device_order_streams(engine->device, stream, list_stream(0));
    enter(engine, stream, PHASE_PAIRS);
    born_add_forces(engine->born, step->flags & STEP_SEARCH, step->wanted);
}

static void queue_applied(const struct step *step)
{
    struct engine *engine = step->engine;
    const int parity = (step->flags & STEP_ODD) != 0;
    enter(engine, STREAM_HALO, PHASE_BONDED);
    applied_add_forces(engine->domain, &engine->applied, &engine->physics.applied, parity, step->wanted);
    biases_add_forces(engine->domain, &engine->biases, parity, step->wanted);
}

/* The CPU's threads go from one of these kernels to the next without waiting for each other. Pairs come last, as they
   are dealt out and so even out the rest. */
static void overlap_on_cpu(const struct step *step)
{
    struct crew *crew = step->engine->device->crew;
    crew_begin_overlap(crew);
    start_mesh(step);
    queue_bonded_and_solvent(step);
    queue_pairs(step, (struct pair_piece){CLUSTERS_ALL, 0, 1});
    crew_end_overlap(crew);
}

static void queue_forces_alone(const struct step *step)
{
    const struct engine *engine = step->engine;
    if (engine->device->crew && !engine->born && !(step->flags & STEP_PRUNE) && step->wanted == WANT_FORCES) {
        overlap_on_cpu(step);
    } else {
        start_mesh(step);
        queue_pairs(step, (struct pair_piece){CLUSTERS_ALL, 0, 1});
        queue_bonded_and_solvent(step);
    }
    queue_applied(step);
    queue_mesh(step, mesh_finish);
}

/* All is queued at once, and a GPU's streams run what they can. Interior pairs fill the time that messages take. */
static void exchange_in_order(const struct step *step)
{
    struct device *device = step->engine->device;
    queue_pairs(step, (struct pair_piece){CLUSTERS_INTERIOR, 0, 1});
    queue_halo(step, domain_send_positions);
    start_mesh(step);
    queue_halo(step, domain_receive_positions);
    device_order_streams(device, STREAM_BOUNDARY, STREAM_HALO);
    queue_pairs(step, (struct pair_piece){CLUSTERS_BOUNDARY, 0, 1});
    if (step->engine->born)
        device_order_streams(device, STREAM_HALO, STREAM_BOUNDARY);
    queue_bonded_and_solvent(step);
    for (int stage = 0; stage < MESH_STAGES; stage++)
        queue_mesh(step, mesh_advance);
    enter(step->engine, STREAM_HALO, PHASE_NONE);
    device_order_streams(device, STREAM_HALO, STREAM_BOUNDARY);
    queue_halo(step, domain_send_forces);
    queue_mesh(step, mesh_finish);
}

/* How far a CPU rank is in its step. */
struct agenda {
    bool has_positions, has_bonded, has_sent, has_spread;
    int mesh_messages; /* Still to come. */
};

/* What no other rank can do for this one, as far as its messages have come. False if there is nothing. */
static bool do_own_duty(const struct step *step, struct agenda *agenda)
{
    struct engine *engine = step->engine;
    if (!agenda->has_positions && domain_has_positions(engine->domain)) {
        queue_halo(step, domain_receive_positions);
        aid_open_boundary(engine->nonbonded);
        agenda->has_positions = true;
    } else if (!agenda->has_spread) {
        start_mesh(step);
        agenda->has_spread = true;
    } else if (agenda->mesh_messages > 0 && mesh_can_advance(step->mesh)) {
        queue_mesh(step, --agenda->mesh_messages > 0 ? mesh_advance : mesh_finish);
    } else if (agenda->has_positions && !agenda->has_bonded) {
        queue_bonded_and_solvent(step);
        agenda->has_bonded = true;
    } else {
        return false;
    }
    return true;
}

/* Others wait for the boundary's forces, so the interior comes last. */
static bool do_own_pairs(const struct step *step, struct agenda *agenda)
{
    struct nonbonded *nonbonded = step->engine->nonbonded;
    struct pair_piece piece;
    if (!aid_take_own(nonbonded, CLUSTERS_BOUNDARY, &piece)) {
        if (agenda->has_bonded && !agenda->has_sent && aid_collect(nonbonded)) {
            queue_halo(step, domain_send_forces);
            agenda->has_sent = true;
            return true;
        }
        if (!aid_take_own(nonbonded, CLUSTERS_INTERIOR, &piece))
            return false;
    }
    queue_pairs(step, piece);
    return true;
}

/* The CPU does by hand what streams do. So ranks need only have equal work in all, not in each phase; and a rank that
   is late has pairs left, which the others can take. Sums are integers, which makes the order harmless. */
static void exchange_as_messages_arrive(const struct step *step)
{
    struct engine *engine = step->engine;
    struct nonbonded *nonbonded = engine->nonbonded;
    struct agenda agenda = {.mesh_messages = step->mesh ? MESH_STAGES + 1 : 0};
    queue_halo(step, domain_send_positions);
    aid_open_interior(nonbonded, pair_task_of(step));
    for (;;) {
        if (aid_give(nonbonded, AID_THOSE_BEHIND) || do_own_duty(step, &agenda) || do_own_pairs(step, &agenda))
            continue;
        if (agenda.has_sent && agenda.mesh_messages == 0 && domain_has_forces(engine->domain) && aid_collect(nonbonded))
            return;
        enter(engine, STREAM_MAIN, PHASE_WAITING);
        if (!aid_give(nonbonded, AID_ANYONE))
            idle_briefly(true);
    }
}

static void queue_forces_among_ranks(const struct step *step)
{
    const struct engine *engine = step->engine;
    (engine->device->is_gpu || engine->born ? exchange_in_order : exchange_as_messages_arrive)(step);
    queue_halo(step, domain_receive_forces);
    if (engine->physics.test_halo)
        queue_halo(step, domain_test_halo);
    queue_applied(step);
}

/* Several ranks must all learn of a search's fault before any moves an atom. They ask only once the forces are done,
   and their unequal searches evened out. One rank learns of it later, and its update does nothing meanwhile. */
static bool search_was_sound(struct engine *engine)
{
    enter(engine, STREAM_MAIN, PHASE_SEARCH);
    domain_take_census(engine->domain);
    const bool sound = domain_is_alone(engine->domain) || !engine_has_fault(engine);
    enter(engine, STREAM_MAIN, PHASE_UPDATE);
    return sound;
}

static bool finish_forces(const struct step *step, bool energies)
{
    struct engine *engine = step->engine;
    enter(engine, STREAM_MAIN, engine->frozen_mesh.mesh ? PHASE_MESH : PHASE_NONE);
    engine_subtract_frozen_mesh(engine, step->wanted);
    join_streams(engine, PHASE_UPDATE);
    if (step->flags & STEP_SEARCH && !search_was_sound(engine))
        return false;
    domain_fold_forces(engine->domain);
    integrator_pass_site_forces(engine->integrator, step->wanted);
    if (energies || step->flags & CONTROL_NEEDS_TALLIES)
        integrator_observe(engine->integrator, engine_integrator_step(engine, step->flags), energies);
    meter_count_step(&engine->meter);
    return true;
}

bool engine_queue_forces(struct engine *engine, unsigned flags, bool energies)
{
    enum wanted wanted = energies ? WANT_ENERGY : flags & CONTROL_PRESSURE ? WANT_VIRIAL : WANT_FORCES;
    const struct step step = {engine, flags, wanted, flags & STEP_MESH || wanted != WANT_FORCES ? engine->mesh : NULL};
    bool sound = start_step(engine, flags);
    if (sound) {
        (domain_is_alone(engine->domain) ? queue_forces_alone : queue_forces_among_ranks)(&step);
        sound = finish_forces(&step, energies);
    }
    enter(engine, STREAM_MAIN, PHASE_NONE);
    return sound;
}
