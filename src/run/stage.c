/* The loop behind `run` and `minimize`. */
#include "run/analyses.h"
#include "run/capture.h"
#include "run/check.h"
#include "run/outputs.h"
#include "run/report.h"
#include "run/resume.h"
#include "run/signals.h"

#include <inttypes.h>

static const double SIGNAL_SECONDS = 0.25;
static const double USABLE_TIME = 0.99; /* The rest of --max-time is for the checkpoint. */
static const int64_t MAX_STEP = INT64_C(1) << 60;

struct stage {
    bool minimizing, repeats_first;
    int64_t steps;
};

/* NULL to go on. */
static const char *reason_to_stop(const struct run *run)
{
    if (team_signal(&run->team))
        return signals_name(team_signal(&run->team));
    double limit = USABLE_TIME * run->options.max_seconds;
    return limit > 0 && timing_now() - run->timing.created >= limit ? "--max-time" : NULL;
}

static bool wants_checkpoint(const struct run *run)
{
    double minutes = run->outputs.checkpoint_minutes;
    return reason_to_stop(run) || (minutes > 0 && timing_now() - run->resumption.last_written >= 60 * minutes);
}

/* Clocks and signals differ from run to run, so they may only choose among steps at which saving changes no bit. */
static bool checkpoint_if_wanted(struct run *run, struct error *error)
{
    if (!wants_checkpoint(run) || engine_next_sync(run->team.engine) != run->step)
        return true;
    const char *reason = reason_to_stop(run);
    if (!resume_write_checkpoint(run, error))
        return false;
    if (!reason)
        return true;
    if (!outputs_close(run, error))
        return false;
    error_set(error, "Stopped by %s at step %" PRId64 ". The same command with --resume continues from %s", reason,
              run->step, run->resumption.path);
    return run_end(run, PHASE_STOPPED, error);
}

static int64_t next_stop(const struct run *run, int64_t last_step)
{
    int64_t stop = report_next_step(run, last_step);
    if (wants_checkpoint(run)) {
        int64_t sync = engine_next_sync(run->team.engine);
        stop = sync > run->step && sync < stop ? sync : stop;
    }
    /* Equal stretches, so that no short one is left over. */
    int64_t distance = stop - run->step, stretches = (distance + run->stretch - 1) / run->stretch;
    return run->step + distance / stretches;
}

static void adapt_stretch(struct run *run, int64_t steps, double seconds)
{
    const double most_growth = 8;
    double fitting = fmin((double)steps * SIGNAL_SECONDS / seconds, most_growth * (double)run->stretch);
    run->stretch = llround(fmin(fmax(fitting, 1), INT32_MAX));
}

static bool take_steps(struct run *run, bool minimizing, int64_t last_step, struct error *error)
{
    struct call_scalars call = {.kind = minimizing ? CALL_MINIMIZE : CALL_ADVANCE};
    call.step = minimizing ? run->step + 1 : next_stop(run, last_step);
    timing_show_progress(&run->timing, run->step);
    resume_leave_state(run);
    double started = timing_now();
    bool ok = team_call(&run->team, call, (struct call_data){0}, error);
    int64_t steps = engine_step(run->team.engine) - run->step;
    run->step += steps;
    run->moment += steps;
    run->place.steps_done += steps;
    if (!ok)
        return capture_last_good(run, error);
    if (!minimizing)
        adapt_stretch(run, steps, timing_now() - started);
    return true;
}

static bool perform(struct run *run, const struct stage *stage, bool resumed, struct error *error)
{
    int64_t last_step = run->step + stage->steps - run->place.steps_done;
    run->place.finished = false;
    run->stepping = true;
    bool ok = outputs_examine(run, error) && outputs_open(run, error) &&
              (resumed || report_step(run, stage->repeats_first ? AT_START : AT_QUIET_START, stage->minimizing, error));
    timing_begin_stage(&run->timing, run->step, last_step, stage->minimizing ? 0 : run->physics.timestep);
    ok = ok && checkpoint_if_wanted(run, error);
    while (ok && run->step < last_step)
        ok = take_steps(run, stage->minimizing, last_step, error) &&
             report_step(run, AFTER_STEPS, stage->minimizing, error) &&
             (run->step == last_step || checkpoint_if_wanted(run, error));
    timing_end_stage(&run->timing, ok ? run->step : run->timing.first_step);
    run->stepping = false;
    if (!ok) {
        analyses_collect(run);
        return false;
    }
    analyses_summarise(run);
    return outputs_flush(run, error);
}

static bool run_stage(struct run *run, struct stage stage, struct error *error)
{
    const char *name = stage.minimizing ? "minimize" : "run";
    if (run->options.max_steps >= 0 && stage.steps > run->options.max_steps)
        stage.steps = run->options.max_steps;
    if (stage.steps < 0 || stage.steps > MAX_STEP || run->step > MAX_STEP)
        return error_set(error, "%s cannot take %" PRId64 " steps from step %" PRId64, name, stage.steps, run->step);
    enum course course = resume_begin_command(run, stage.minimizing ? COMMAND_MINIMIZE : COMMAND_DYNAMICS, 0, error);
    if (course == COURSE_FAILED)
        return false;
    if (course == COURSE_SKIP) {
        run->step += stage.steps;
        run->place.steps_done = stage.steps;
        return !run->options.check_only || check_stage(run, stage.minimizing, stage.steps, error);
    }
    if (stage.steps < run->place.steps_done)
        return resume_refuse(run, "it lies beyond the end of this command", error);
    if (run->place.finished && stage.steps == run->place.steps_done)
        return true;
    printf("TCL: %s for %" PRId64 " steps\n", stage.minimizing ? "Minimizing" : "Running",
           stage.steps - run->place.steps_done);
    if (!stage.minimizing && stage.steps > 0)
        check_timestep(run);
    return resume_end_command(run, perform(run, &stage, course == COURSE_ARRIVED, error));
}

bool run_dynamics(struct run *run, int64_t steps, bool repeat_first, struct error *error)
{
    return run_stage(run, (struct stage){.steps = steps, .repeats_first = repeat_first}, error);
}

bool run_minimize(struct run *run, int64_t steps, struct error *error)
{
    return run_stage(run, (struct stage){.steps = steps, .minimizing = true, .repeats_first = true}, error);
}
