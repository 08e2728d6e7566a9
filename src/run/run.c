/* The life of a run: creation, startup, finish. */
#include "base/memory.h"
#include "run/analyses.h"
#include "run/capture.h"
#include "run/check.h"
#include "run/fingerprint.h"
#include "run/joining.h"
#include "run/outputs.h"
#include "run/resume.h"
#include "run/signals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_STRETCH = 10 };

struct run *run_create(struct comm *comm, struct device *device, const struct run_options *options)
{
    struct run *run = TS_NEW(struct run, 1);
    run->options = *options;
    run->team = (struct team){.comm = comm, .device = device};
    run->timing = timing_start(comm_size(comm) * device->threads);
    run->moment = 1;
    run->stretch = FIRST_STRETCH;
    if (!options->check_only)
        signals_catch();
    return run;
}

static void destroy(struct run *run)
{
    recorder_destroy(run->recorder);
    claims_clear(&run->claims);
    resume_clear(&run->resumption);
    for (int i = 0; i < run->kept_state_count; i++) {
        free(run->kept_states[i].key);
        free(run->kept_states[i].bytes);
    }
    free(run->kept_states);
    free(run->journal.bytes);
    free(run->result);
    free(run->deck_text);
    free(run->bias_labels);
    free(run->start_velocities);
    frame_clear(&run->start);
    topology_clear(&run->all_atoms);
    system_clear(&run->system);
    free(run);
}

static void log_peak_memory(struct run *run)
{
    int others = 0;
    team_call(&run->team, (struct call_scalars){.kind = CALL_PEAK_MEMORY}, (struct call_data){.megabytes = &others},
              NULL);
    printf("Info: Peak host memory: %.0f MB on rank 0, and at most %d MB on any other\n", ceil(timing_peak_megabytes()),
           others);
}

static int32_t conclude(struct run *run, bool ok, struct error *error)
{
    if (run_has_ended(run))
        printf("Info: %s\n", run->ending.message);
    if (run->phase == PHASE_CHECK_ENDED)
        ok = check_verdict(run, error);
    if (!ok && run->phase != PHASE_STOPPED) {
        resume_rescue(run, error);
        return EXIT_FAILURE;
    }
    if (!run->options.check_only && run->team.engine)
        team_call(&run->team, (struct call_scalars){.kind = CALL_ACCOUNT}, (struct call_data){0}, error);
    if (comm_size(run->team.comm) > 1)
        log_peak_memory(run);
    if (!run->options.check_only)
        timing_log_totals(&run->timing);
    if (run->phase == PHASE_STOPPED)
        return RUN_STATUS_STOPPED;
    if (!run->options.check_only)
        printf("End of program\n");
    return EXIT_SUCCESS;
}

int run_close(struct run *run, bool ok, struct error *error)
{
    struct comm *comm = run->team.comm;
    int32_t status = EXIT_SUCCESS;
    if (comm_rank(comm) == ROOT) {
        status = conclude(run, ok, error);
        fflush(stdout);
        analyses_clear(run);
        struct error after_the_first; /* Only a failure leaves the parts open. */
        joining_close(run, &after_the_first);
        team_call(&run->team, (struct call_scalars){.kind = CALL_DESTROY}, (struct call_data){0}, error);
    } else {
        team_serve(&run->team);
    }
    /* The files come first: a launcher ends the root as soon as another rank exits with a failure. */
    destroy(run);
    comm_broadcast(comm, &status, sizeof status);
    if (status == EXIT_FAILURE)
        comm_broadcast(comm, error, sizeof *error);
    return status;
}

bool run_has_ended(const struct run *run)
{
    return run->phase == PHASE_STOPPED || run->phase == PHASE_CHECK_ENDED;
}

bool run_accepts_commands(const struct run *run, struct error *error)
{
    if (run->phase != PHASE_LIVE)
        return error_set(error, "%s", run->ending.message);
    return !run->stepping || error_set(error, "a callback cannot use this command, because a run is under way");
}

bool run_end(struct run *run, enum run_phase phase, const struct error *error)
{
    run->phase = phase;
    run->ending = *error;
    return false;
}

const struct topology *run_all_atoms(struct run *run)
{
    if (system_copies(&run->system) == 1)
        return &run->system.topology;
    if (!run->all_atoms.atoms)
        run->all_atoms = topology_replicate(&run->system.topology, system_copies(&run->system));
    return &run->all_atoms;
}

int64_t run_step(const struct run *run)
{
    return run->step;
}

int run_atom_count(const struct run *run)
{
    return system_atom_count(&run->system);
}

int run_topology_atom_count(const struct run *run)
{
    return run->system.topology.atom_count;
}

void run_set_callback(struct run *run, energy_callback callback, void *context)
{
    run->callback = callback;
    run->callback_context = context;
}

void run_record_script(struct run *run, const char *text)
{
    char *earlier = run->deck_text;
    if (earlier && strstr(earlier, text))
        return;
    run->deck_text = memory_format("%s%s", earlier ? earlier : "", text);
    free(earlier);
}

static void adopt(struct run *run, struct run_setup *setup)
{
    run->system = setup->system;
    setup->system = (struct system){0};
    memcpy(&run->physics, &setup->physics, sizeof run->physics);
    memcpy(run->first_prefix, setup->outputs.prefix, sizeof run->first_prefix);
    run->bias_labels = memory_duplicate(setup->bias_labels, run->system.bias_count, sizeof *run->bias_labels);
    run->start_temperature = setup->start.velocities ? 0 : setup->temperature;
    run->start_strain_rate = setup->strain_rate;
    run->step = setup->start.step;
}

static bool prepare_files(struct run *run, const struct run_setup *setup, struct error *error)
{
    if (!outputs_configure(run, &setup->outputs, error))
        return false;
    if (run->options.check_only)
        return true;
    run->recorder = recorder_create(&run->system, run_atom_count(run));
    return outputs_examine(run, error) && claims_lock(&run->claims, run->first_prefix, error) &&
           resume_prepare(run, &setup->start, setup->seed_is_arbitrary, error);
}

static bool start_engine(struct run *run, const struct frame *start, struct error *error)
{
    struct team *team = &run->team;
    struct call_data data = {.system = &run->system, .physics = &run->physics, .source = start};
    if (!team_call(team, (struct call_scalars){.kind = CALL_CREATE}, data, error))
        return false;
    if (engine_step(team->engine) != run->step)
        team_set_step(team, run->step);
    if (dvec3_length(run->start_strain_rate) > 0)
        team_set_strain_rate(team, run->start_strain_rate);
    struct call_scalars draw = {.kind = CALL_DRAW_VELOCITIES, .number = run->start_temperature};
    if (run->start_temperature > 0 && !team_call(team, draw, (struct call_data){0}, error))
        return false;
    engine_describe(team->engine, stdout);
    return team_read_frame(team, READ_POSITIONS, &run->start, error);
}

bool run_startup(struct run *run, struct run_setup *setup, struct error *error)
{
    TS_REQUIRE(!run->started);
    run->started = true;
    adopt(run, setup);
    bool ok = prepare_files(run, setup, error) && start_engine(run, &setup->start, error);
    run->start_velocities = setup->start.velocities;
    setup->start.velocities = NULL;
    frame_clear(&setup->start);
    uint64_t hash = fingerprint_real(fingerprint_physics(&run->physics), run->start_temperature);
    ok = ok && resume_begin_command(run, COMMAND_STARTUP, hash, error) != COURSE_FAILED && analyses_start(run, error) &&
         resume_start_over(run, error);
    fflush(stdout);
    return ok || run_end(run, PHASE_FAILED, error);
}

bool run_finish(struct run *run, struct error *error)
{
    if (!run_accepts_commands(run, error))
        return false;
    if (run->options.check_only)
        return check_verdict(run, error);
    if (!run->started)
        return true;
    if (run->resumption.replaying)
        return resume_refuse(run, "the deck ends before it reaches the checkpoint", error);
    if (run->blown_up)
        return error_set(error, "the deck ends with a system that has blown up, so there are no final files");
    if (run->place.finished) {
        printf("Info: This run had already finished, at step %" PRId64 "\n", run->step);
        return outputs_close(run, error);
    }
    struct snapshot final = {
        .base = run->outputs.prefix, .files = SNAPSHOT_STATE, .binary = run->outputs.binary_output};
    if (!capture_snapshot(run, final, error) || !outputs_close(run, error))
        return false;
    run->place.finished = true;
    if (!resume_write_checkpoint(run, error) || !recorder_flush(run->recorder, error))
        return false;
    printf("Info: The state at step %" PRId64 " is in %s.coor, .vel and .xsc\n", run->step, run->outputs.prefix);
    return true;
}
