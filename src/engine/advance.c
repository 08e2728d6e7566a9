/* Running steps. The host queues whole segments without waiting, and looks at the device only at a stop: where the
   caller wants one, or where the plan or the velocities are due for a change. */
#include "engine/parts.h"

#include <stdlib.h>

/* Searches between two looks at a cell or a temperature that may change, and at most between any two stops. */
enum { SEARCHES_PER_REVIEW = 4, SEARCHES_PER_STOP = 40 };

void engine_forget_recordings(struct engine *engine)
{
    for (int i = 0; i < engine->recording_count; i++)
        device_destroy_graph(engine->recordings[i].graph);
    engine->recording_count = 0;
}

void engine_forget_forces(struct engine *engine)
{
    if (engine->evaluated)
        domain_discard_forces(engine->domain);
    engine->evaluated = false;
}

bool engine_evaluate(struct engine *engine, bool cap_forces, struct error *error)
{
    while (!engine->evaluated) {
        unsigned flags = engine_step_flags(engine, engine->progress.step);
        if (cap_forces)
            device_upload(engine->device, &engine->domain->atoms.status->cap_forces, &(int32_t){1}, sizeof(int32_t));
        nonbonded_soften(engine->nonbonded, engine->soft_cores);
        engine_queue_forces(engine, flags, true);
        nonbonded_soften(engine->nonbonded, false);
        enum outcome outcome = engine_settle(engine, error);
        if (outcome == OUTCOME_FAILED)
            return false;
        if (outcome == OUTCOME_RETRY)
            continue;
        device_download(engine->device, &engine->totals, &engine->domain->atoms.tallies->total, sizeof engine->totals);
        if (cap_forces)
            device_zero(engine->device, &engine->domain->atoms.status->cap_forces, sizeof(int32_t));
        engine->searched = engine->searched || flags & STEP_SEARCH;
        engine->needs_search = engine->cell_changed = false;
        engine->evaluated = true;
    }
    return true;
}

static bool queue_segment(struct engine *engine, const struct segment *segment)
{
    for (int i = 0; i < segment->steps; i++) {
        unsigned flags = segment->flags[i];
        if (!(flags & STEP_EVALUATED) && !engine_queue_forces(engine, flags, false))
            return false;
        meter_enter(&engine->meter, PHASE_UPDATE);
        integrator_advance(engine->integrator, engine_integrator_step(engine, flags));
        meter_enter(&engine->meter, PHASE_NONE);
    }
    return true;
}

/* Timing slows a GPU, so it times the life of a run's second list, and then of ever fewer. */
static void begin_list(struct engine *engine)
{
    engine->meter.sampling = ++engine->lists_run > 3 * engine->last_list_timed + 1;
    if (engine->meter.sampling)
        engine->last_list_timed = engine->lists_run;
}

/* A segment is recorded when it comes for the second time. With several ranks, every search changes the sizes of all
   launches, so they never record. */
static bool launch_segment(struct engine *engine, const struct segment *segment)
{
    if (!engine->device->is_gpu || !domain_is_alone(engine->domain) || engine->meter.sampling)
        return queue_segment(engine, segment);
    struct recording *recording = engine->recordings, *end = recording + engine->recording_count;
    while (recording < end &&
           (recording->segment.steps != segment->steps ||
            memcmp(recording->segment.flags, segment->flags, segment->steps * sizeof *segment->flags) != 0))
        recording++;
    if (recording == end) {
        if (engine->recording_count < GRAPHS)
            engine->recordings[engine->recording_count++] = (struct recording){*segment, NULL};
        return queue_segment(engine, segment);
    }
    if (!recording->graph) {
        device_begin_graph(engine->device);
        queue_segment(engine, segment);
        recording->graph = device_end_graph(engine->device);
    }
    device_launch_graph(engine->device, recording->graph);
    return true;
}

static int64_t next_multiple(int64_t step, int64_t interval)
{
    return (step / interval + 1) * interval;
}

/* Steps behind a fault are wasted. Several ranks stop before each search anyway. */
static bool is_past_a_fault(struct engine *engine)
{
    return domain_is_alone(engine->domain) && lookout_sees(engine->lookout, &engine->domain->atoms.status->fault);
}

/* A segment is the whole life of a list. Around a stop it ends at the next pruning, which keeps their variety small. */
static void queue_until(struct engine *engine, int64_t stop)
{
    const struct plan *plan = &engine->plan;
    lookout_reset(engine->lookout);
    for (int64_t step = engine->progress.step; step < stop;) {
        if (step % plan->search_interval == 0 && step > engine->progress.step && is_past_a_fault(engine))
            return;
        if (step % plan->search_interval == 0)
            begin_list(engine);
        bool whole = step % plan->search_interval == 0 && step + plan->search_interval <= stop;
        int64_t end = next_multiple(step, whole ? plan->search_interval : plan->prune_interval);
        struct segment segment = {0};
        for (; step < end && step < stop; step++)
            segment.flags[segment.steps++] = (uint16_t)engine_step_flags(engine, step);
        if (!launch_segment(engine, &segment))
            return;
    }
}

static bool is_fully_periodic(const struct engine *engine)
{
    return engine->periodic[0] && engine->periodic[1] && engine->periodic[2];
}

static int review_interval(const struct engine *engine)
{
    bool changing = engine->physics.barostat.kind != BAROSTAT_NONE || !is_fully_periodic(engine) ||
                    !engine->physics.thermostat.langevin;
    return engine->plan.search_interval * (changing ? SEARCHES_PER_REVIEW : SEARCHES_PER_STOP);
}

static bool review_plan(struct engine *engine, struct error *error)
{
    if (!engine->physics.thermostat.langevin)
        engine_scale_and_note_temperature(engine, 1);
    bool suits = plan_suits_cell(&engine->plan, &engine->progress.cell) &&
                 plan_suits_physics(&engine->plan, &engine->physics, engine->progress.hottest);
    if (suits && is_fully_periodic(engine))
        return true;
    struct atom_state *states = engine_unload(engine);
    if (suits && engine_is_root(engine)) {
        struct survey survey =
            survey_atoms(&engine->progress.cell, engine->periodic,
                         (struct point_array){&states->position, sizeof *states, system_atom_count(&engine->system)});
        suits = plan_suits_survey(&engine->plan, &survey);
    }
    comm_broadcast(engine->comm, &suits, sizeof suits);
    if (!suits)
        return engine_load(engine, states, true, error);
    free(states);
    return true;
}

static bool reassign_velocities(struct engine *engine, struct error *error)
{
    const struct thermostat_physics *thermostat = &engine->physics.thermostat;
    int64_t round = engine->progress.step / thermostat->reassign_interval;
    double temperature = thermostat->reassign_temperature + (double)round * thermostat->reassign_increment;
    if (thermostat->reassign_increment > 0 && thermostat->reassign_hold > 0)
        temperature = fmin(temperature, thermostat->reassign_hold);
    if (thermostat->reassign_increment < 0)
        temperature = fmax(temperature, thermostat->reassign_hold);
    return engine_redraw(engine, temperature, 0, error);
}

struct stint {
    struct engine *engine;
    int64_t step;
    struct error *error;
};

static bool run_stint(void *context)
{
    const struct stint *stint = context;
    struct engine *engine = stint->engine;
    struct error *error = stint->error;
    const int64_t step = stint->step;
    int reassign = engine->physics.thermostat.reassign_interval;
    while (engine->progress.step < step) {
        int64_t from = engine->progress.step, stop = next_multiple(from, review_interval(engine));
        if (reassign > 0 && next_multiple(from, reassign) < stop)
            stop = next_multiple(from, reassign);
        if (!domain_is_alone(engine->domain) && next_multiple(from, engine->plan.search_interval) < stop)
            stop = next_multiple(from, engine->plan.search_interval);
        engine_keep_positions(engine);
        queue_until(engine, stop < step ? stop : step);
        enum outcome outcome = engine_settle(engine, error);
        if (outcome == OUTCOME_FAILED && engine->mixed && engine->domain)
            engine_fall_back(engine, error);
        if (outcome == OUTCOME_FAILED)
            return false;
        if (outcome == OUTCOME_RETRY)
            continue;
        if (engine->progress.step % engine->plan.search_interval == 0)
            engine_balance(engine);
        if (engine->progress.step % review_interval(engine) == 0 && !review_plan(engine, error))
            return false;
        if (reassign > 0 && engine->progress.step % reassign == 0 && !reassign_velocities(engine, error))
            return false;
    }
    return true;
}

bool engine_advance(struct engine *engine, int64_t step, struct error *error)
{
    return crew_shift(engine->device->crew, run_stint, &(struct stint){engine, step, error});
}

int64_t engine_next_sync(const struct engine *engine)
{
    int64_t step = engine->progress.step;
    bool here = engine->needs_search || engine->searched || step % engine->plan.search_interval == 0;
    return here ? step : next_multiple(step, engine->plan.search_interval);
}

void engine_sync(struct engine *engine)
{
    if (engine->searched && !engine->needs_search)
        return;
    engine_forget_forces(engine);
    engine->needs_search = true;
}
