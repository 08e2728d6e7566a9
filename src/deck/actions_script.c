#include "deck/actions.h"

#include "run/energy_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool act_nothing(const struct call *call, struct error *error)
{
    return true;
}

bool act_print(const struct call *call, struct error *error)
{
    fputs("TCL:", stdout);
    for (int i = 0; i < call->count; i++)
        printf(" %s", call->words[i]);
    putchar('\n');
    return true;
}

bool act_stdout(const struct call *call, struct error *error)
{
    if (call->session->options->check_only)
        return true;
    int file = open(call->words[0], O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (file < 0)
        return error_set(error, "cannot write this file: %s", strerror(errno));
    printf("Info: The log continues in %s\n", call->words[0]);
    fflush(stdout);
    TS_REQUIRE(dup2(file, STDOUT_FILENO) == STDOUT_FILENO);
    close(file);
    return true;
}

static bool end_with_failure(struct session *session, struct error *error)
{
    char *place = session_place(session);
    error_prefix(error, "%s: ", place);
    free(place);
    return session_end(session, error);
}

bool act_exit(const struct call *call, struct error *error)
{
    if (call->session->in_callback)
        return error_set(error, "a callback cannot end the deck well; use `abort`, or call `exit` after `run`");
    if (call->count == 0 || !strcmp(call->words[0], "0"))
        return session_end(call->session, NULL);
    error_set(error, "the deck exited with status %s", call->words[0]);
    return end_with_failure(call->session, error);
}

bool act_abort(const struct call *call, struct error *error)
{
    error_set(error, "the deck aborted%s", call->count ? ":" : "");
    for (int i = 0; i < call->count; i++)
        error_append(error, " %s", call->words[i]);
    return end_with_failure(call->session, error);
}

bool act_count(const struct call *call, struct error *error)
{
    const struct deck_options *options = call->session->options;
    const int counts[] = {[COUNT_ZERO] = 0,
                          [COUNT_ONE] = 1,
                          [COUNT_RANKS] = options->ranks,
                          [COUNT_THREADS] = options->ranks * options->threads};
    Tcl_SetObjResult(call->session->interpreter, Tcl_NewIntObj(counts[call->command->variant]));
    return true;
}

bool act_ask(const struct call *call, struct error *error)
{
    const struct entries *entries = &call->session->entries;
    const struct keyword *keyword = keyword_find(call->words[0]);
    bool asks_truth = call->command->variant == ASK_IS_TRUE;
    if (asks_truth && (!keyword || keyword->type != TYPE_BOOLEAN))
        return error_set(error, "give a keyword that is on or off");
    bool answer = asks_truth ? entries_is_on(entries, keyword) : entries_find(entries, keyword) != NULL;
    Tcl_SetObjResult(call->session->interpreter, Tcl_NewIntObj(answer));
    return true;
}

static void append_labelled(Tcl_Obj *lists[2], const char *label, Tcl_Obj *value)
{
    Tcl_ListObjAppendElement(NULL, lists[0], Tcl_NewStringObj(label, -1));
    Tcl_ListObjAppendElement(NULL, lists[1], value);
}

static Tcl_Obj *vector_object(struct dvec3 vector)
{
    return list_of_reals((const double[]){vector.x, vector.y, vector.z}, 3);
}

static void list_observables(const struct observables *seen, Tcl_Obj *lists[2])
{
    const struct {
        const char *label;
        double value;
    } numbers[] = {
        {"BOND", seen->energy[ENERGY_BOND]},
        {"ANGLE", seen->energy[ENERGY_ANGLE]},
        {"DIHED", seen->energy[ENERGY_DIHEDRAL]},
        {"CROSS", seen->energy[ENERGY_CMAP]},
        {"IMPRP", seen->energy[ENERGY_IMPROPER]},
        {"ELECT", seen->energy[ENERGY_COULOMB]},
        {"VDW", seen->energy[ENERGY_LJ]},
        {"BOUNDARY", seen->energy[ENERGY_BOUNDARY]},
        {"MISC", seen->energy[ENERGY_MISC]},
        {"POTENTIAL", seen->potential},
        {"KINETIC", seen->kinetic},
        {"TOTAL", seen->potential + seen->kinetic},
        {"TEMP", seen->temperature},
        {"PRESSURE", mean_diagonal(seen->pressure)},
        {"GPRESSURE", mean_diagonal(seen->group_pressure)},
        {"VOLUME", cell_volume(&seen->cell)},
    };
    append_labelled(lists, "TS", Tcl_NewWideIntObj(seen->step));
    for (int i = 0; i < TS_COUNT(numbers); i++)
        append_labelled(lists, numbers[i].label, Tcl_NewDoubleObj(numbers[i].value));
    append_labelled(lists, "CELL_A", vector_object(seen->cell.edge[0]));
    append_labelled(lists, "CELL_B", vector_object(seen->cell.edge[1]));
    append_labelled(lists, "CELL_C", vector_object(seen->cell.edge[2]));
    append_labelled(lists, "CELL_O", vector_object(seen->cell.origin));
}

static bool call_back(void *context, const struct observables *observables, struct error *error)
{
    struct session *session = context;
    Tcl_Obj *lists[] = {Tcl_NewListObj(0, NULL), Tcl_NewListObj(0, NULL)};
    list_observables(observables, lists);
    Tcl_Obj *command = Tcl_DuplicateObj(session->callback);
    Tcl_ListObjAppendElement(NULL, command, lists[0]);
    Tcl_ListObjAppendElement(NULL, command, lists[1]);
    session->in_callback = true;
    int status = Tcl_EvalObjEx(session->interpreter, command, TCL_EVAL_GLOBAL);
    session->in_callback = false;
    if (status != TCL_OK)
        return error_set(error, "the callback failed: %s", Tcl_GetStringResult(session->interpreter));
    Tcl_ResetResult(session->interpreter);
    return true;
}

bool act_callback(const struct call *call, struct error *error)
{
    struct session *session = call->session;
    Tcl_Obj *procedure = Tcl_NewStringObj(call->words[0], -1);
    Tcl_IncrRefCount(procedure);
    int length = 0;
    if (Tcl_ListObjLength(NULL, procedure, &length) != TCL_OK) {
        Tcl_DecrRefCount(procedure);
        return call_misused(call, error);
    }
    if (session->callback)
        Tcl_DecrRefCount(session->callback);
    session->callback = procedure;
    run_set_callback(session->run, length ? call_back : NULL, session);
    return true;
}
