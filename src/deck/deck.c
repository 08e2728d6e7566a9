#include "deck/deck.h"

#include "base/memory.h"
#include "deck/commands.h"
#include "deck/dispatch.h"
#include "deck/resolve.h"
#include "deck/script_text.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool enter_deck_folder(const char *path, struct error *error)
{
    char *copy = memory_format("%s", path);
    bool ok = chdir(dirname(copy)) == 0 || error_set(error, "cannot enter the folder of %s: %s", path, strerror(errno));
    free(copy);
    return ok;
}

static void open_interpreter(struct session *session)
{
    Tcl_FindExecutable(NULL);
    Tcl_SetSystemEncoding(NULL, "utf-8");
    session->interpreter = Tcl_CreateInterp();
    if (Tcl_Init(session->interpreter) != TCL_OK)
        puts("Warning: Tcl's script library was not found, so `package require` and `clock format` will fail; set "
             "TCL_LIBRARY to its folder");
    /* `puts` and the log share one stream, and must stay in order. */
    Tcl_Channel out = Tcl_GetStdChannel(TCL_STDOUT);
    if (out)
        Tcl_SetChannelOption(NULL, out, "-buffering", "none");
    dispatch_install(session);
    commands_install(session);
    script_text_record(session);
}

static void close_session(struct session *session)
{
    run_set_callback(session->run, NULL, NULL);
    if (session->callback)
        Tcl_DecrRefCount(session->callback);
    if (session->frames)
        trajectory_close(session->frames);
    if (session->interpreter)
        Tcl_DeleteInterp(session->interpreter);
    resolve_clear(&session->request);
    entries_clear(&session->entries);
    free((void *)session->started_on);
    free(session->moves);
    free(session->launch_folder);
    free(session->startup_folder);
    free(session->deck_text);
}

/* Tcl's own errors get a place and their trace. Faults that were gathered before may be the cause, so they come too. */
static bool report_script_error(struct session *session, struct error *error)
{
    Tcl_Interp *interpreter = session->interpreter;
    const char *code = Tcl_GetVar(interpreter, "errorCode", TCL_GLOBAL_ONLY);
    const char *trace = Tcl_GetVar(interpreter, "errorInfo", TCL_GLOBAL_ONLY);
    struct error fault;
    if (code && !strcmp(code, "TESSERA"))
        error_set(&fault, "%s", Tcl_GetStringResult(interpreter));
    else
        error_set(&fault, "%s:%d: %s", session->source, Tcl_GetErrorLine(interpreter),
                  trace ? trace : Tcl_GetStringResult(interpreter));
    entries_note_fault(&session->entries, &fault);
    return entries_report(&session->entries, error);
}

static bool check_status(struct session *session, int status, struct error *error)
{
    if (session->ended) {
        *error = session->failure;
        return session->exited;
    }
    return status == TCL_OK || report_script_error(session, error);
}

static bool evaluate_commands(struct session *session, const char *const *commands, struct error *error)
{
    session->source = "command line";
    for (; commands && *commands && !session->ended; commands++)
        if (!check_status(session, Tcl_EvalEx(session->interpreter, *commands, -1, TCL_EVAL_GLOBAL), error))
            return false;
    return true;
}

/* Tcl knows the lines inside procedures only of files that it reads itself, which it cannot do if they are zipped. */
static bool evaluate_file(struct session *session, struct error *error)
{
    const char *path = session->options->path, *slash = strrchr(path, '/'), *ending = strrchr(path, '.');
    if (session->ended)
        return true;
    session->source = path;
    int status = ending && !strcasecmp(ending, ".gz")
                     ? Tcl_EvalEx(session->interpreter, session->deck_text, -1, TCL_EVAL_GLOBAL)
                     : Tcl_EvalFile(session->interpreter, slash ? slash + 1 : path);
    return check_status(session, status, error);
}

bool deck_evaluate(const struct deck_options *options, struct run *run, struct error *error)
{
    struct session session = {.options = options, .run = run, .entries = {.deck_name = options->path}};
    session.launch_folder = getcwd(NULL, 0);
    if (!session.launch_folder)
        return error_set(error, "cannot find the current folder: %s", strerror(errno));
    session.deck_text = script_text_read(options->path, error);
    bool ok = session.deck_text && enter_deck_folder(options->path, error);
    if (ok) {
        open_interpreter(&session);
        ok = evaluate_commands(&session, options->before, error) && evaluate_file(&session, error) &&
             evaluate_commands(&session, options->after, error) && session_finish(&session, error);
    }
    free(session_go_home(&session));
    close_session(&session);
    return ok;
}
