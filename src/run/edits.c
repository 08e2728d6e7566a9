/* Commands that change or write the state between runs. */
#include "base/memory.h"
#include "run/capture.h"
#include "run/fingerprint.h"
#include "run/outputs.h"
#include "run/resume.h"

#include <stdlib.h>
#include <string.h>

bool run_configure(struct run *run, const struct physics *physics, const struct output_settings *outputs,
                   struct error *error)
{
    if (!run_accepts_commands(run, error) || !outputs_configure(run, outputs, error))
        return false;
    struct physics next;
    memcpy(&next, physics, sizeof next);
    next.seed = run->physics.seed;
    /* Padding can only make equal settings look different, which costs a needless call. */
    if (memcmp(&next, &run->physics, sizeof next) == 0) // NOLINT(*-suspicious-memory-comparison,cert-*)
        return true;
    if (!team_call(&run->team, (struct call_scalars){.kind = CALL_CONFIGURE}, (struct call_data){.physics = &next},
                   error))
        return false;
    uint64_t hash = fingerprint_physics(&next);
    bool counts = hash != fingerprint_physics(&run->physics);
    memcpy(&run->physics, &next, sizeof next);
    return !counts || resume_begin_command(run, COMMAND_CONFIGURE, hash, error) != COURSE_FAILED;
}

bool run_set_step(struct run *run, int64_t step, struct error *error)
{
    enum course course = resume_begin_command(run, COMMAND_SET_STEP, step, error);
    if (course == COURSE_FAILED)
        return false;
    if (course == COURSE_PERFORM && step != run->step) {
        team_set_step(&run->team, step);
        run->moment++;
    }
    run->step = step;
    return true;
}

static bool call_with_number(struct run *run, enum call_kind kind, double number, struct error *error)
{
    resume_leave_state(run);
    return team_call(&run->team, (struct call_scalars){.kind = kind, .number = number}, (struct call_data){0}, error);
}

static bool change_velocities(struct run *run, enum command_kind command, enum call_kind call, double number,
                              struct error *error)
{
    enum course course = resume_begin_command(run, command, fingerprint_real(0, number), error);
    if (course != COURSE_PERFORM)
        return course != COURSE_FAILED;
    return resume_end_command(run, call_with_number(run, call, number, error));
}

bool run_draw_velocities(struct run *run, double temperature, struct error *error)
{
    return change_velocities(run, COMMAND_DRAW_VELOCITIES, CALL_DRAW_VELOCITIES, temperature, error);
}

bool run_scale_velocities(struct run *run, double factor, struct error *error)
{
    return change_velocities(run, COMMAND_SCALE_VELOCITIES, CALL_SCALE_VELOCITIES, factor, error);
}

bool run_output(struct run *run, const char *base, int what, struct error *error)
{
    if (!run_accepts_commands(run, error))
        return false;
    struct snapshot snapshot = {.base = base, .binary = run->outputs.binary_output};
    snapshot.files = (what & OUTPUT_STATE ? SNAPSHOT_STATE : 0) | (what & OUTPUT_FORCES ? 1 << SNAPSHOT_FORCE : 0);
    return is_dry(run) || (capture_snapshot(run, snapshot, error) && recorder_flush(run->recorder, error));
}

static void note_new_positions(struct run *run)
{
    run->moment++;
    run->blown_up = false;
}

static struct kept_state *find_state(struct run *run, const char *key)
{
    for (int i = 0; i < run->kept_state_count; i++)
        if (strcmp(run->kept_states[i].key, key) == 0)
            return &run->kept_states[i];
    return NULL;
}

static bool load_state(struct run *run, const struct kept_state *state, struct error *error)
{
    resume_leave_state(run);
    if (!team_restore(&run->team, state->bytes, state->size, error))
        return false;
    team_set_step(&run->team, run->step);
    note_new_positions(run);
    return true;
}

static bool keep_state(struct run *run, enum state_action action, const char *key, struct error *error)
{
    struct kept_state *state = find_state(run, key);
    if (!state && action != STATE_STORE)
        return key[0] ? error_set(error, "no state is stored under the key %s; use checkpointStore first", key)
                      : error_set(error, "there is no state to revert to; use checkpoint first");
    if (action == STATE_LOAD)
        return load_state(run, state, error);
    if (action == STATE_FREE) {
        free(state->key);
        free(state->bytes);
        *state = run->kept_states[--run->kept_state_count];
        return true;
    }
    if (!state) {
        TS_APPEND(run->kept_states, run->kept_state_count, (struct kept_state){.key = memory_format("%s", key)});
        state = &run->kept_states[run->kept_state_count - 1];
    }
    struct kept_state earlier = *state;
    team_save(&run->team, &state->bytes, &state->size);
    bool ok = action == STATE_STORE || load_state(run, &earlier, error);
    free(earlier.bytes);
    return ok;
}

bool run_keep_state(struct run *run, enum state_action action, const char *key, struct error *error)
{
    enum course course = resume_begin_command(run, COMMAND_KEEP_STATE, fingerprint_text(action, key), error);
    return course == COURSE_PERFORM ? resume_end_command(run, keep_state(run, action, key, error))
                                    : course != COURSE_FAILED;
}

static bool set_frame(struct run *run, struct frame frame, struct error *error)
{
    if (frame.atom_count != run_atom_count(run))
        return error_set(error, "the frame has %d atoms, but the system has %d", frame.atom_count, run_atom_count(run));
    struct frame now = {0};
    if (!team_read_frame(&run->team, 0, &now, error))
        return false;
    frame.step = now.step;
    frame.time = now.time;
    if (cell_periodic_axes(&frame.cell) == 0 || cell_periodic_axes(&now.cell) == 0)
        frame.cell = now.cell;
    else if (dvec3_length(frame.cell.origin) == 0) /* Trajectories store no origin. */
        frame.cell.origin = now.cell.origin;
    resume_leave_state(run);
    if (!team_call(&run->team, (struct call_scalars){.kind = CALL_SET_FRAME}, (struct call_data){.source = &frame},
                   error))
        return false;
    if (frame.positions)
        note_new_positions(run);
    return true;
}

bool run_load_frame(struct run *run, const struct frame *frame, struct error *error)
{
    enum course course = resume_begin_command(run, COMMAND_LOAD_FRAME, fingerprint_frame(frame), error);
    return course == COURSE_PERFORM ? resume_end_command(run, set_frame(run, *frame, error)) : course != COURSE_FAILED;
}

static bool return_to_start(struct run *run, struct error *error)
{
    struct frame frame = run->start;
    if (run->start_velocities) {
        frame.velocities = TS_NEW(struct dvec3, frame.atom_count);
        for (int i = 0; i < frame.atom_count; i++)
            frame.velocities[i] = run->start_velocities[i % run->system.topology.atom_count];
    }
    bool ok = set_frame(run, frame, error) &&
              (frame.velocities || call_with_number(run, CALL_DRAW_VELOCITIES, run->start_temperature, error));
    free(frame.velocities);
    if (ok)
        team_set_strain_rate(&run->team, run->start_strain_rate);
    return ok;
}

static bool load_snapshot(struct run *run, const char *base, struct error *error)
{
    struct snapshot snapshot = {.base = base, .binary = run->outputs.binary_output};
    struct frame frame;
    bool ok = snapshot_read(&snapshot, run_atom_count(run), &frame, error) && set_frame(run, frame, error);
    frame_clear(&frame);
    if (ok)
        team_set_strain_rate(&run->team, snapshot.strain_rate);
    return ok;
}

bool run_reinit_atoms(struct run *run, const char *base, struct error *error)
{
    enum course course = resume_begin_command(run, COMMAND_REINIT_ATOMS, fingerprint_text(0, base ? base : ""), error);
    if (course != COURSE_PERFORM)
        return course != COURSE_FAILED;
    return resume_end_command(run, base ? load_snapshot(run, base, error) : return_to_start(run, error));
}

bool run_move_atoms(struct run *run, const struct move *moves, int count, struct error *error)
{
    uint64_t hash = 0;
    for (const struct move *move = moves; move < moves + count; move++) {
        hash = fingerprint_integer(fingerprint_integer(hash, move->atom), move->relative);
        for (int axis = 0; axis < 3; axis++)
            hash = fingerprint_real(hash, dvec3_at(move->vector, axis));
    }
    enum course course = resume_begin_command(run, COMMAND_MOVE, hash, error);
    if (course != COURSE_PERFORM)
        return course != COURSE_FAILED;
    struct frame frame = {0};
    if (!team_read_frame(&run->team, READ_POSITIONS, &frame, error))
        return resume_end_command(run, false);
    for (const struct move *move = moves; move < moves + count; move++) {
        int first = move->atom == ALL_ATOMS ? 0 : move->atom,
            end = move->atom == ALL_ATOMS ? frame.atom_count : first + 1;
        for (int atom = first; atom < end; atom++)
            frame.positions[atom] = dvec3_add_scaled(move->vector, move->relative, frame.positions[atom]);
    }
    bool ok = set_frame(run, frame, error);
    frame_clear(&frame);
    return resume_end_command(run, ok);
}

/* A checkpoint holds no system, so a resumed deck makes these changes again on its way there. */
static bool change_system(struct run *run, struct error *error)
{
    return team_call(&run->team, (struct call_scalars){.kind = CALL_CHANGE_SYSTEM},
                     (struct call_data){.system = &run->system}, error) &&
           resume_begin_command(run, COMMAND_CHANGE_SYSTEM, fingerprint_system(&run->system), error) != COURSE_FAILED;
}

bool run_set_charges(struct run *run, const double *charges, struct error *error)
{
    struct topology *topologies[] = {&run->system.topology, &run->all_atoms};
    if (!run_accepts_commands(run, error))
        return false;
    for (int i = 0; i < TS_COUNT(topologies); i++)
        for (int atom = 0; atom < topologies[i]->atom_count; atom++)
            topologies[i]->atoms[atom].charge = charges[atom % run_topology_atom_count(run)];
    return change_system(run, error);
}

bool run_set_constant_forces(struct run *run, const struct constant_force *forces, int count, struct error *error)
{
    if (!run_accepts_commands(run, error))
        return false;
    free(run->system.constant_forces);
    run->system.constant_forces = memory_duplicate(forces, count, sizeof *forces);
    run->system.constant_force_count = count;
    return change_system(run, error);
}
