#include "deck/actions.h"

#include "base/memory.h"
#include "deck/table.h"

#include <stdlib.h>
#include <string.h>

/* A command's number is parsed as a keyword's would be. */
static bool parse_last_word(const struct call *call, struct keyword form, struct value *value, struct error *error)
{
    return value_parse(&form, call->words[call->count - 1], value, error) && value_check_range(&form, value, error);
}

static bool take_steps(const struct call *call, bool minimizing, struct error *error)
{
    struct session *session = call->session;
    struct value steps;
    if (!parse_last_word(call, (struct keyword){.type = TYPE_STEP, NOT_NEGATIVE}, &steps, error))
        return false;
    if (!session->has_run && entries_have(&session->entries, "numsteps"))
        printf("Info: numsteps has no effect in a deck that calls %s\n", call->command->name);
    session->has_run = true;
    char *away = session_go_home(session);
    bool ok = minimizing ? run_minimize(session->run, steps.whole, error)
                         : run_dynamics(session->run, steps.whole, call->count == 1, error);
    session_go_back(away);
    return ok;
}

bool act_minimize(const struct call *call, struct error *error)
{
    return take_steps(call, true, error);
}

bool act_run(const struct call *call, struct error *error)
{
    if (call->count == 2 && strcmp(call->words[0], "norepeat"))
        return call_misused(call, error);
    return take_steps(call, call->session->request.minimization, error);
}

bool act_reinitvels(const struct call *call, struct error *error)
{
    struct value temperature;
    return parse_last_word(call, (struct keyword){.type = TYPE_REAL, .unit = "K", NOT_NEGATIVE}, &temperature, error) &&
           run_draw_velocities(call->session->run, temperature.numbers[0], error);
}

bool act_rescalevels(const struct call *call, struct error *error)
{
    struct value factor;
    return parse_last_word(call, (struct keyword){.type = TYPE_REAL}, &factor, error) &&
           run_scale_velocities(call->session->run, factor.numbers[0], error);
}

bool act_reinitatoms(const struct call *call, struct error *error)
{
    return run_reinit_atoms(call->session->run, call->count ? call->words[0] : NULL, error);
}

bool act_output(const struct call *call, struct error *error)
{
    int what = OUTPUT_STATE;
    if (call->count == 2 && !strcmp(call->words[0], "withforces"))
        what = OUTPUT_STATE | OUTPUT_FORCES;
    else if (call->count == 2 && !strcmp(call->words[0], "onlyforces"))
        what = OUTPUT_FORCES;
    else if (call->count == 2)
        return call_misused(call, error);
    const char *typed = call->words[call->count - 1];
    char *away = session_go_home(call->session);
    char *base = away && typed[0] != '/' ? memory_format("%s/%s", away, typed) : memory_format("%s", typed);
    bool ok = run_output(call->session->run, base, what, error);
    free(base);
    session_go_back(away);
    return ok;
}

bool act_keep_state(const struct call *call, struct error *error)
{
    return run_keep_state(call->session->run, call->command->variant, call->count ? call->words[0] : "", error);
}

static bool open_frames(struct session *session, const char *path, struct error *error)
{
    if (session->frames)
        return error_set(error, "a file is open already; call `coorfile close` first");
    struct trajectory *frames = trajectory_open((char *const *)&path, 1, ALL_FRAMES, error);
    if (!frames)
        return false;
    if (trajectory_atom_count(frames) != run_atom_count(session->run)) {
        error_set(error, "it has %d atoms, but the system has %d", trajectory_atom_count(frames),
                  run_atom_count(session->run));
        trajectory_close(frames);
        return false;
    }
    session->frames = frames;
    session->next_frame = 0;
    return true;
}

static bool pass_frame(struct session *session, bool load, struct error *error)
{
    bool at_end = session->next_frame == trajectory_frame_count(session->frames), ok = true;
    if (!at_end && load) {
        struct frame frame = {0};
        ok = trajectory_read(session->frames, session->next_frame, &frame, error) &&
             run_load_frame(session->run, &frame, error);
        frame_clear(&frame);
    }
    session->next_frame += !at_end;
    Tcl_SetObjResult(session->interpreter, Tcl_NewIntObj(at_end ? -1 : 0));
    return ok;
}

bool act_coorfile(const struct call *call, struct error *error)
{
    struct session *session = call->session;
    const char *verb = call->words[0];
    if (!strcmp(verb, "open") && call->count == 3)
        return open_frames(session, call->words[2], error);
    if (call->count != 1 || (strcmp(verb, "read") && strcmp(verb, "skip") && strcmp(verb, "close")))
        return call_misused(call, error);
    if (!session->frames)
        return error_set(error, "no file is open; call `coorfile open dcd FILE` first");
    if (strcmp(verb, "close"))
        return pass_frame(session, !strcmp(verb, "read"), error);
    trajectory_close(session->frames);
    session->frames = NULL;
    return true;
}

bool act_analyze(const struct call *call, struct error *error)
{
    return run_analyze(call->session->run, call->count, call->words, error);
}

bool act_analysis(const struct call *call, struct error *error)
{
    const double *values = NULL;
    int count = 0;
    char *away = session_go_home(call->session);
    bool ok = run_analysis(call->session->run, call->words[0], &values, &count, error);
    session_go_back(away);
    if (ok)
        Tcl_SetObjResult(call->session->interpreter, list_of_reals(values, count));
    return ok;
}
