#include "run/report.h"

#include "io/structure/structure.h"
#include "run/analyses.h"
#include "run/bias_log.h"
#include "run/capture.h"
#include "run/joining.h"
#include "run/journal.h"
#include "run/outputs.h"
#include "run/resume.h"

#include <inttypes.h>

int64_t report_next_step(const struct run *run, int64_t step)
{
    const struct output_settings *outputs = &run->outputs;
    const int intervals[] = {outputs->energy_interval,        outputs->pressure_interval,
                             outputs->momentum_interval,      outputs->timing_interval,
                             outputs->restart_interval,       bias_log_interval(run, BIAS_SMD),
                             bias_log_interval(run, BIAS_TMD)};
    for (int i = 0; i < TS_COUNT(intervals); i++)
        step = next_multiple_before(run, intervals[i], step);
    for (int kind = 0; kind < SERIES_KINDS; kind++)
        step = next_multiple_before(run, outputs_interval(run, kind), step);
    return analyses_next_sample(run, step);
}

/* Also notes that the series is written. */
static bool take_turn(struct run *run, enum series_kind kind, enum occasion occasion)
{
    int interval = outputs_interval(run, kind);
    bool includes_start = kind == SERIES_H5MD || kind == SERIES_XST || kind == SERIES_COLVARS;
    bool due = includes_start ? is_due(run, interval, run->series_written[kind])
                              : occasion == AFTER_STEPS && is_multiple(run->step, interval);
    if (due)
        run->series_written[kind] = run->moment;
    return due;
}

static bool write_frames(struct run *run, enum occasion occasion, struct error *error)
{
    static const int needs[] = {[SERIES_DCD] = READ_POSITIONS,
                                [SERIES_VELOCITY_DCD] = READ_VELOCITIES,
                                [SERIES_FORCE_DCD] = READ_FORCES,
                                [SERIES_XTC] = READ_POSITIONS,
                                [SERIES_H5MD] = READ_POSITIONS};
    bool due[TS_COUNT(needs)];
    int arrays = 0;
    for (int kind = 0; kind < TS_COUNT(needs); kind++) {
        due[kind] = take_turn(run, kind, occasion);
        if (due[kind] && kind == SERIES_H5MD && run->team.shares) {
            joining_append_frame(run);
            due[kind] = false;
        }
        arrays |= due[kind] ? needs[kind] : 0;
    }
    if (arrays && !capture_frame(run, arrays, error))
        return capture_last_good(run, error);
    for (int kind = 0; kind < TS_COUNT(needs); kind++)
        if (due[kind])
            recorder_append_frame(run->recorder, kind);
    return true;
}

/* The lines that need a measurement. */
struct lines_due {
    bool energies, pressure, momenta, smd, tmd, colvars, strain_rate;
};

static struct lines_due find_lines_due(struct run *run, enum occasion occasion, bool minimizing)
{
    const struct output_settings *outputs = &run->outputs;
    bool logs = occasion != AT_QUIET_START;
    return (struct lines_due){
        .energies = logs && (minimizing || occasion == AT_START || is_multiple(run->step, outputs->energy_interval)),
        .pressure = logs && is_multiple(run->step, outputs->pressure_interval),
        .momenta = logs && is_multiple(run->step, outputs->momentum_interval),
        .smd = logs && is_multiple(run->step, bias_log_interval(run, BIAS_SMD)),
        .tmd = logs && is_multiple(run->step, bias_log_interval(run, BIAS_TMD)),
        .colvars = take_turn(run, SERIES_COLVARS, occasion),
    };
}

static bool pass_on_energies(struct run *run, struct observables *observables, struct error *error)
{
    if (run->h5md_is_open && run->thermo_written != run->moment) {
        struct frame now = {0};
        if (!team_read_frame(&run->team, 0, &now, error))
            return false;
        double row[THERMO_COLUMN_COUNT];
        energy_log_thermo_row(observables, row);
        recorder_append_row(run->recorder, run->thermo_handle, &now, row, THERMO_COLUMN_COUNT);
        double speed = timing_recent_speed(&run->timing, run->step);
        if (run->speed_handle >= 0)
            recorder_append_row(run->recorder, run->speed_handle, &now, &speed, 1);
        run->thermo_written = run->moment;
    }
    if (!run->callback)
        return true;
    journal_enter(&run->journal, JOURNAL_ENERGIES, run->place.command);
    journal_energies(&run->journal, observables);
    fflush(stdout);
    return run->callback(run->callback_context, observables, error);
}

static bool log_lines(struct run *run, struct lines_due due, struct observables *observables, bool minimizing,
                      struct error *error)
{
    energy_log_add(&run->log, observables);
    if (due.smd)
        bias_log_print(run, BIAS_SMD);
    if (due.tmd)
        bias_log_print(run, BIAS_TMD);
    if (due.colvars)
        recorder_append_text(run->recorder, SERIES_COLVARS, bias_log_colvars_line(run));
    if (due.momenta)
        energy_log_momenta(observables);
    if (due.pressure)
        energy_log_pressure(&run->log, observables);
    if (!due.energies)
        return true;
    energy_log_energies(&run->log, observables, &run->outputs, minimizing ? 1 : run->outputs.energy_interval);
    return pass_on_energies(run, observables, error);
}

static bool write_xst(struct run *run, bool has_strain_rate, struct dvec3 strain_rate, struct error *error)
{
    struct frame now = {0};
    if (!team_read_frame(&run->team, 0, &now, error))
        return false;
    struct extended_system extended = {run->step, now.cell, has_strain_rate, strain_rate};
    recorder_append_text(run->recorder, SERIES_XST, xsc_format_values(&extended));
    return true;
}

static bool flush_log(struct error *error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_set(error, "cannot write the log; check that the disk has room");
}

bool report_step(struct run *run, enum occasion occasion, bool minimizing, struct error *error)
{
    timing_hide_progress(&run->timing);
    struct lines_due due = find_lines_due(run, occasion, minimizing);
    bool xst = take_turn(run, SERIES_XST, occasion);
    due.strain_rate = xst && run->physics.barostat.kind == BAROSTAT_PISTON;
    bool measures = due.energies || due.pressure || due.momenta || due.smd || due.tmd || due.colvars || due.strain_rate;
    struct observables observables = {0};
    if (measures && !team_measure(&run->team, &observables, error)) {
        /* The minimiser caps forces, so it can part atoms whose true energy overflows. */
        if (!minimizing)
            return capture_last_good(run, error);
        printf("Warning: atoms overlap so far that step %" PRId64 " has no energies\n", run->step);
        measures = false;
    }
    if (!write_frames(run, occasion, error) ||
        (xst && !write_xst(run, due.strain_rate, observables.strain_rate, error)))
        return false;
    if (!analyses_sample(run, error) || (measures && !log_lines(run, due, &observables, minimizing, error)))
        return false;
    if (occasion == AFTER_STEPS && is_multiple(run->step, run->outputs.timing_interval))
        timing_log(&run->timing, run->step);
    if (occasion == AFTER_STEPS && is_multiple(run->step, run->outputs.restart_interval)) {
        if (!capture_restart(run, error) || !resume_write_checkpoint(run, error))
            return false;
    }
    return flush_log(error) && joining_settle(run, SHARES_AS_THEY_ARE, error) && recorder_poll(run->recorder, error);
}
