#include "deck/session.h"

#include "base/memory.h"
#include "deck/inputs.h"
#include "deck/resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

bool session_end(struct session *session, const struct error *failure)
{
    if (!session->ended) {
        session->exited = !failure;
        if (failure)
            session->failure = *failure;
    }
    session->ended = true;
    Tcl_CancelEval(session->interpreter, NULL, NULL, TCL_CANCEL_UNWIND);
    return false;
}

static bool enter_folder(struct session *session, struct error *error)
{
    const struct entry *folder = entries_find(&session->entries, keyword_named("cwd"));
    if (!folder || chdir(folder->text) == 0)
        return true;
    error_set(error, "cannot enter this folder: %s", strerror(errno));
    return entry_blame(folder, error);
}

/* A folder that has vanished shows when its files are opened. */
char *session_go_home(const struct session *session)
{
    char *folder = getcwd(NULL, 0);
    if (folder && session->startup_folder && strcmp(folder, session->startup_folder) != 0 &&
        chdir(session->startup_folder) == 0)
        return folder;
    free(folder);
    return NULL;
}

void session_go_back(char *folder)
{
    if (folder && chdir(folder) != 0)
        printf("Warning: cannot return to %s: %s\n", folder, strerror(errno));
    free(folder);
}

static bool resolve(struct session *session, struct error *error)
{
    resolve_check_entries(&session->entries, !session->started);
    resolve_request(&session->entries, &session->request);
    return entries_report(&session->entries, error);
}

static void remember_switches(struct session *session)
{
    struct keyword_cursor cursor = {0};
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));)
        if (keyword->change == CHANGE_IF_STARTED_ON && entries_is_on(&session->entries, keyword))
            TS_APPEND(session->started_on, session->started_on_count, keyword);
}

static bool start_up(struct session *session, struct error *error)
{
    if (!enter_folder(session, error) || !resolve(session, error))
        return false;
    session->startup_folder = getcwd(NULL, 0);
    resolve_log_unused(&session->entries);
    remember_switches(session);
    bool seed_is_arbitrary = !entries_have(&session->entries, "seed");
    if (seed_is_arbitrary) {
        uint32_t bits = 0;
        TS_REQUIRE(getentropy(&bits, sizeof bits) == 0);
        session->request.physics.seed = bits >> 1;
    }
    struct inputs inputs = {.entries = &session->entries, .request = &session->request};
    bool ok = inputs_read(&inputs, error);
    inputs.setup.seed_is_arbitrary = seed_is_arbitrary;
    session->seed = inputs.setup.physics.seed;
    session->coupling_period = inputs.setup.physics.thermostat.rescale_period;
    session->colvars_interval = inputs.setup.outputs.colvars_interval;
    session->start_cell = inputs.setup.start.cell;
    session->started =
        ok && (run_startup(session->run, &inputs.setup, error) || entries_blame(&session->entries, NULL, error));
    inputs_clear(&inputs);
    return session->started;
}

static bool reconfigure(struct session *session, struct error *error)
{
    struct request *request = &session->request;
    if (!resolve(session, error) || !inputs_check_cell(&session->entries, &session->start_cell, error))
        return false;
    request->physics.seed = session->seed;
    request->outputs.colvars_interval = session->colvars_interval;
    if (request->bath.coupled)
        request->physics.thermostat.rescale_period = session->coupling_period;
    return run_configure(session->run, &request->physics, &request->outputs, error) &&
           (!session->step_changed || run_set_step(session->run, request->start.step, error));
}

bool session_ready(struct session *session)
{
    struct error error;
    bool ok = session->started ? !session->changed || reconfigure(session, &error) : start_up(session, &error);
    ok = ok && (session->move_count == 0 || run_move_atoms(session->run, session->moves, session->move_count, &error) ||
                entries_blame(&session->entries, NULL, &error));
    session->move_count = 0;
    session->changed = session->step_changed = false;
    return ok || session_end(session, &error);
}

static bool run_to_last_step(struct session *session, struct error *error)
{
    int64_t steps = session->request.last_step - run_step(session->run);
    if (!entries_have(&session->entries, "numsteps"))
        steps = 0;
    if (steps < 0) {
        error_set(error, "this is the last step, not a count, and the deck starts at step %lld; give a later step",
                  (long long)run_step(session->run));
        return entries_blame(&session->entries, "numsteps", error);
    }
    return session->request.minimization ? run_minimize(session->run, steps, error)
                                         : run_dynamics(session->run, steps, true, error);
}

bool session_finish(struct session *session, struct error *error)
{
    free(session_go_home(session));
    if (session->exited && !session->started)
        return entries_report(&session->entries, error) && run_finish(session->run, error);
    if (!session_ready(session)) {
        *error = session->failure;
        return false;
    }
    return (session->has_run || session->exited || run_to_last_step(session, error)) && run_finish(session->run, error);
}

/* The innermost frame that has a file: a procedure's line in its own file, or a line of a sourced file. Without
   one, the line of the outermost command. */
static const char find_place[] = "::apply {{} {\n"
                                 "    for {set level [info frame]} {$level > 0} {incr level -1} {\n"
                                 "        set frame [info frame $level]\n"
                                 "        if {[dict exists $frame file]} {\n"
                                 "            return [dict get $frame file]:[dict get $frame line]\n"
                                 "        }\n"
                                 "    }\n"
                                 "    return :[dict get [info frame 1] line]\n"
                                 "}}";

char *session_place(const struct session *session)
{
    Tcl_Interp *interpreter = session->interpreter;
    const char *place = session->source;
    if (Tcl_EvalEx(interpreter, find_place, -1, 0) == TCL_OK)
        place = Tcl_GetStringResult(interpreter);
    size_t length = strlen(session->launch_folder);
    if (!strncmp(place, session->launch_folder, length) && place[length] == '/')
        place += length + 1;
    char *copy = memory_format("%s%s", place[0] == ':' ? session->source : "", place);
    Tcl_ResetResult(interpreter);
    return copy;
}

static void locate(const struct session *session, const char *words, struct error *error)
{
    char *place = session_place(session);
    error_prefix(error, "%s: %.200s: ", place, words);
    free(place);
}

int session_fail(struct session *session, const char *words, struct error *error)
{
    if (session->ended)
        return TCL_ERROR;
    locate(session, words, error);
    Tcl_SetObjResult(session->interpreter, Tcl_NewStringObj(error->message, -1));
    Tcl_SetErrorCode(session->interpreter, "TESSERA", NULL);
    return TCL_ERROR;
}

int session_refuse(struct session *session, const char *words, struct error *error)
{
    if (session->started)
        return session_fail(session, words, error);
    locate(session, words, error);
    entries_note_fault(&session->entries, error);
    return TCL_OK;
}

char *session_join(int count, Tcl_Obj *const *words)
{
    Tcl_DString joined;
    Tcl_DStringInit(&joined);
    for (int i = 0; i < count && Tcl_GetString(words[i])[0] != '#'; i++) {
        Tcl_DStringAppend(&joined, " ", i > 0);
        Tcl_DStringAppend(&joined, Tcl_GetString(words[i]), -1);
    }
    char *text = memory_format("%s", Tcl_DStringValue(&joined));
    Tcl_DStringFree(&joined);
    return text;
}
