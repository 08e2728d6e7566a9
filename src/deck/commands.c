#include "deck/actions.h"

#include "base/memory.h"

#include <stdlib.h>

/* In each, the help comes first after the named arguments, and then any other members. */
// clang-format off
#define COMMAND(word, arguments, function, low, high, ...) \
    {.name = (word), .usage = (arguments), .act = (function), .fewest = (low), .most = (high), .help = __VA_ARGS__}
#define UNBUILT(word, feature) {.name = (word), .most = -1, .help = (feature)}
// clang-format on
#define NEEDS_ATOMS .needs_atoms = true

const struct deck_command deck_commands[] = {
    COMMAND("run", "?norepeat? STEPS", act_run, 1, 2,
            "Dynamics. `run 0` gives the energies of the present state; `norepeat` leaves out those of the first step",
            NEEDS_ATOMS),
    COMMAND("minimize", "STEPS", act_minimize, 1, 1,
            "Minimisation by conjugate gradients. Its iterations count as steps, and it leaves the atoms at rest",
            NEEDS_ATOMS),
    COMMAND("startup", "", act_nothing, 0, 0, "Read the files and check the keywords now", NEEDS_ATOMS),
    COMMAND("reinitvels", "TEMPERATURE", act_reinitvels, 1, 1, "Draw new velocities", NEEDS_ATOMS),
    COMMAND("rescalevels", "FACTOR", act_rescalevels, 1, 1, "Multiply all velocities", NEEDS_ATOMS),
    COMMAND("output", "?withforces|onlyforces? BASE", act_output, 1, 2,
            "Write BASE.coor, .vel and .xsc, or BASE.force, or all four", NEEDS_ATOMS),
    COMMAND("reinitatoms", "?BASE?", act_reinitatoms, 0, 1,
            "Load BASE.coor, .vel and .xsc, or else the state of the startup", NEEDS_ATOMS),
    COMMAND("checkpoint", "", act_keep_state, 0, 0, "Keep the state in memory", NEEDS_ATOMS, .variant = STATE_STORE),
    COMMAND("revert", "", act_keep_state, 0, 0, "Return to that state", NEEDS_ATOMS, .variant = STATE_LOAD),
    COMMAND("checkpointStore", "KEY", act_keep_state, 1, 1, "Keep the state in memory under a key", NEEDS_ATOMS,
            .variant = STATE_STORE),
    COMMAND("checkpointLoad", "KEY", act_keep_state, 1, 1, "Return to that state", NEEDS_ATOMS, .variant = STATE_LOAD),
    COMMAND("checkpointSwap", "KEY", act_keep_state, 1, 1, "Exchange it with the present one", NEEDS_ATOMS,
            .variant = STATE_SWAP),
    COMMAND("checkpointFree", "KEY", act_keep_state, 1, 1, "Forget it", NEEDS_ATOMS, .variant = STATE_FREE),
    COMMAND("coorfile", "open FORMAT FILE|read|skip|close", act_coorfile, 1, 3,
            "Load the frames of a trajectory one by one. `read` and `skip` give 0, or -1 at its end", NEEDS_ATOMS),
    COMMAND("move", "ATOM to|by VECTOR", act_move, 3, 3,
            "Move an atom, numbered from 1. Rigid bonds are restored after the last of several moves", NEEDS_ATOMS,
            .moves = true),
    COMMAND("moveallby", "VECTOR", act_move_all, 1, 1, "Move all atoms", NEEDS_ATOMS, .moves = true),
    COMMAND("measure", "SCRIPT", act_measure, 1, 1,
            "Evaluate a script that uses the next four commands. They work outside it too", NEEDS_ATOMS),
    COMMAND("centerOfNumber", "", act_measure_shape, 0, 0, "The mean position of all atoms", NEEDS_ATOMS,
            .variant = MEASURE_CENTRE),
    COMMAND("centerOfMass", "", act_measure_shape, 0, 0, "Their centre of mass", NEEDS_ATOMS,
            .variant = MEASURE_CENTRE_OF_MASS),
    COMMAND("radiusOfGyration", "", act_measure_shape, 0, 0, "Their radius of gyration", NEEDS_ATOMS,
            .variant = MEASURE_GYRATION),
    COMMAND("loadCoords", "ARRAY ?ATOMS?", act_load_coordinates, 1, 2,
            "Fill an array with the positions of all atoms, or of those listed, numbered from 1", NEEDS_ATOMS),
    COMMAND("reloadCharges", "FILE", act_reload_charges, 1, 1,
            "Take new charges from a text file with one number for each atom", NEEDS_ATOMS),
    COMMAND("consForceConfig", "ATOMS FORCES", act_constant_forces, 2, 2,
            "Replace the forces of `constantForce`: a list of atoms, numbered from 0, and a list of vectors",
            NEEDS_ATOMS),
    COMMAND("analyze", "KIND NAME -every STEPS ?-option value ...?", act_analyze, 2, 1000,
            "Analyse during the run, into the H5MD file"),
    COMMAND("analysis", "NAME", act_analysis, 1, 1, "The newest result of that analysis", NEEDS_ATOMS),
    COMMAND("callback", "PROCEDURE", act_callback, 1, 1,
            "At each ENERGY line, call the procedure with a list of labels and a list of values"),
    COMMAND("isset", "KEYWORD", act_ask, 1, 1, "Whether the deck has set a keyword", .variant = ASK_IS_SET),
    COMMAND("istrue", "KEYWORD", act_ask, 1, 1, "Whether a switch is on", .variant = ASK_IS_TRUE),
    COMMAND("print", "?WORD ...?", act_print, 0, -1, "Write a `TCL:` line to the log"),
    COMMAND("stdout", "FILE", act_stdout, 1, 1, "Append the rest of the log to a file"),
    COMMAND("exit", "?STATUS?", act_exit, 0, 1, "End the deck here. A status other than 0 is a failure"),
    COMMAND("abort", "?WORD ...?", act_abort, 0, -1, "Fail with a message"),
    COMMAND("numPes", "", act_count, 0, 0, "The threads of all ranks", .variant = COUNT_THREADS),
    COMMAND("numNodes", "", act_count, 0, 0, "The ranks", .variant = COUNT_RANKS),
    COMMAND("numReplicas", "", act_count, 0, 0, "Always 1", .variant = COUNT_ONE),
    COMMAND("myReplica", "", act_count, 0, 0, "Always 0", .variant = COUNT_ZERO),
    COMMAND("replicaBarrier", "", act_nothing, 0, 0, "Returns at once, as there is one replica"),
    UNBUILT("replicaSend", "replicas"),
    UNBUILT("replicaRecv", "replicas"),
    UNBUILT("replicaSendrecv", "replicas"),
    UNBUILT("replicaEval", "replicas"),
    UNBUILT("replicaAtomSend", "replicas"),
    UNBUILT("replicaAtomRecv", "replicas"),
    UNBUILT("replicaAtomSendrecv", "replicas"),
    UNBUILT("replicaDcdFile", "replicas"),
    UNBUILT("cv", "Colvars scripting; `colvarsConfig` reads a configuration file"),
    {0},
};

Tcl_Obj *list_of_reals(const double *values, int count)
{
    Tcl_Obj *list = Tcl_NewListObj(0, NULL);
    for (int i = 0; i < count; i++)
        Tcl_ListObjAppendElement(NULL, list, Tcl_NewDoubleObj(values[i]));
    return list;
}

bool call_misused(const struct call *call, struct error *error)
{
    return error_set(error, "write it as `%s%s%s`", call->command->name, call->command->usage[0] ? " " : "",
                     call->command->usage);
}

static bool perform(const struct call *call, struct error *error)
{
    const struct deck_command *command = call->command;
    struct session *session = call->session;
    if (call->count < command->fewest || (command->most >= 0 && call->count > command->most))
        return call_misused(call, error);
    if (session->in_callback && command->act != act_analysis && (command->needs_atoms || command->act == act_analyze))
        return error_set(error,
                         "a callback cannot use this command; keep the values in a variable, and act after `run`");
    if (command->needs_atoms && !session->in_callback && !(command->moves && session->started) &&
        !session_ready(session))
        return false;
    return command->act(call, error) || (run_has_ended(session->run) && session_end(session, error));
}

struct binding {
    struct session *session;
    const struct deck_command *command;
};

static int handle_command(ClientData context, Tcl_Interp *interpreter, int count, Tcl_Obj *const *objects)
{
    const struct binding *binding = context;
    const char **words = TS_NEW(const char *, count);
    struct call call = {.session = binding->session, .command = binding->command, .words = words};
    for (; call.count < count - 1; call.count++) {
        words[call.count] = Tcl_GetString(objects[call.count + 1]);
        if (call.command->most >= 0 && words[call.count][0] == '#')
            break;
    }
    struct error error = {""};
    char *line = session_join(count, objects);
    int status = TCL_OK;
    if (!call.command->act) {
        error_set(&error, "tessera does not have %s", call.command->help);
        status = session_refuse(call.session, call.command->name, &error);
    } else if (!perform(&call, &error)) {
        status = session_fail(call.session, line, &error);
    }
    free(line);
    free((void *)words);
    return status;
}

/* The vector arithmetic that NAMD gives its scripts. */
static const char vector_procedures[] = "proc vecadd {u args} {\n"
                                        "    foreach v $args { set u [lmap a $u b $v { expr {$a + $b} }] }\n"
                                        "    return $u\n"
                                        "}\n"
                                        "proc vecsub {u v} { lmap a $u b $v { expr {$a - $b} } }\n"
                                        "proc vecscale {factor v} {\n"
                                        "    if {[llength $factor] > 1} { lassign [list $factor $v] v factor }\n"
                                        "    lmap a $v { expr {$factor * $a} }\n"
                                        "}\n"
                                        "proc vecdot {u v} { tcl::mathop::+ {*}[lmap a $u b $v { expr {$a * $b} }] }\n"
                                        "proc veclength {v} { expr {sqrt([vecdot $v $v])} }\n";

void commands_install(struct session *session)
{
    TS_REQUIRE(Tcl_Eval(session->interpreter, vector_procedures) == TCL_OK);
    for (const struct deck_command *command = deck_commands; command->name; command++) {
        struct binding *binding = TS_NEW(struct binding, 1);
        *binding = (struct binding){session, command};
        Tcl_CreateObjCommand(session->interpreter, command->name, handle_command, binding, free);
    }
}
