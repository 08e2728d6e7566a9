#include "run/capture.h"

#include "base/memory.h"
#include "run/bias_log.h"
#include "run/outputs.h"

#include <inttypes.h>
#include <stdlib.h>

static bool read_frame(struct run *run, int arrays, bool is_state, struct error *error)
{
    if (!team_read_frame(&run->team, arrays, recorder_next_frame(run->recorder), error))
        return false;
    if (arrays & READ_POSITIONS)
        recorder_wrap(run->recorder, wrapping_of(&run->outputs), is_state);
    return true;
}

bool capture_frame(struct run *run, int arrays, struct error *error)
{
    return read_frame(run, arrays, false, error);
}

static bool claim_snapshot(struct run *run, const struct snapshot *snapshot, bool once_only, struct error *error)
{
    bool ok = true;
    for (int file = 0; file < SNAPSHOT_FILES; file++) {
        for (int old = 0; ok && (snapshot->files & 1 << file) && old <= (int)snapshot->keeps_old; old++) {
            char *path = snapshot_path(snapshot->base, file, old);
            ok = once_only ? claims_move_aside(&run->claims, path, error) : claims_take(&run->claims, path, error);
            free(path);
        }
    }
    return ok;
}

static bool queue_snapshot(struct run *run, struct snapshot snapshot, bool once_only, struct error *error)
{
    bool is_state = (snapshot.files & SNAPSHOT_STATE) == SNAPSHOT_STATE;
    bool has_colvars = is_state && bias_log_has_colvars(run);
    snapshot.files |= has_colvars ? 1 << SNAPSHOT_COLVARS : 0;
    snapshot.has_strain_rate = is_state && run->physics.barostat.kind == BAROSTAT_PISTON;
    if (snapshot.has_strain_rate || has_colvars) {
        struct observables observables;
        if (!team_measure(&run->team, &observables, error))
            return false;
        snapshot.strain_rate = observables.strain_rate;
    }
    int arrays = (snapshot.files & 1 << SNAPSHOT_COOR ? READ_POSITIONS : 0) |
                 (snapshot.files & 1 << SNAPSHOT_VEL ? READ_VELOCITIES : 0) |
                 (snapshot.files & 1 << SNAPSHOT_FORCE ? READ_FORCES : 0);
    if (!read_frame(run, arrays, true, error) || !claim_snapshot(run, &snapshot, once_only, error))
        return false;
    snapshot.colvars_state = has_colvars ? bias_log_colvars_state(run) : NULL;
    recorder_write_snapshot(run->recorder, &snapshot);
    return true;
}

bool capture_snapshot(struct run *run, struct snapshot snapshot, struct error *error)
{
    /* A failure in the background would be final, whereas a deck may catch this one. */
    return outputs_examine_folder(snapshot.base, error) && queue_snapshot(run, snapshot, false, error);
}

bool capture_restart(struct run *run, struct error *error)
{
    const struct output_settings *outputs = &run->outputs;
    char *base = outputs->keep_restarts ? memory_format("%s.%" PRId64, outputs->restart_prefix, run->step)
                                        : memory_format("%s", outputs->restart_prefix);
    struct snapshot snapshot = {
        .base = base, .files = SNAPSHOT_STATE, .binary = outputs->binary_restart, .keeps_old = !outputs->keep_restarts};
    bool ok = queue_snapshot(run, snapshot, outputs->keep_restarts, error);
    free(base);
    return ok;
}

bool capture_last_good(struct run *run, struct error *error)
{
    run->blown_up = true;
    char *base = memory_format("%s.last-good", run->first_prefix);
    struct snapshot snapshot = {.base = base, .files = 1 << SNAPSHOT_COOR | 1 << SNAPSHOT_XSC, .binary = true};
    struct error second;
    if (capture_snapshot(run, snapshot, &second) && outputs_flush(run, &second))
        error_append(error, "\nThe last good frame, of step %lld, is in %s.coor and %s.xsc", (long long)run->step, base,
                     base);
    else
        error_append(error, "\nThe last good frame could not be saved: %s", second.message);
    free(base);
    return false;
}
