/* As in NAMD, `move` and `loadCoords` number atoms from 1, and `consForceConfig` from 0. */
#include "deck/actions.h"

#include "base/memory.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

static bool parse_vector(const char *text, struct dvec3 *vector, struct error *error)
{
    struct value value;
    if (!value_parse(&(struct keyword){.type = TYPE_VECTOR}, text, &value, error))
        return error_append(error, " as one list, such as {0 0 1}");
    *vector = dvec3_make(value.numbers[0], value.numbers[1], value.numbers[2]);
    return true;
}

static bool parse_atom(const struct call *call, const char *text, int first_number, int *atom, struct error *error)
{
    int number = 0, last_number = first_number + run_atom_count(call->session->run) - 1;
    if (!text_to_int(text, &number) || number < first_number || number > last_number)
        return error_set(error, "there is no atom %.40s; this command numbers them from %d to %d", text, first_number,
                         last_number);
    *atom = number - first_number;
    return true;
}

/* Release the words with Tcl_Free. */
static bool split_list(const char *text, int *count, const char ***words, struct error *error)
{
    return Tcl_SplitList(NULL, text, count, words) == TCL_OK || error_set(error, "`%.60s` is no Tcl list", text);
}

/* Release the atoms with free(), after a failure too. */
static bool parse_atoms(const struct call *call, const char *text, int first_number, int **atoms, int *count,
                        struct error *error)
{
    const char **words = NULL;
    if (!split_list(text, count, &words, error))
        return false;
    *atoms = TS_NEW(int, *count);
    bool ok = true;
    for (int i = 0; ok && i < *count; i++)
        ok = parse_atom(call, words[i], first_number, &(*atoms)[i], error);
    Tcl_Free((char *)words);
    return ok;
}

static bool queue_move(const struct call *call, struct move move, struct error *error)
{
    if (!parse_vector(call->words[call->count - 1], &move.vector, error))
        return false;
    TS_APPEND(call->session->moves, call->session->move_count, move);
    return true;
}

bool act_move(const struct call *call, struct error *error)
{
    struct move move = {.relative = !strcmp(call->words[1], "by")};
    if (!move.relative && strcmp(call->words[1], "to") != 0)
        return call_misused(call, error);
    return parse_atom(call, call->words[0], 1, &move.atom, error) && queue_move(call, move, error);
}

bool act_move_all(const struct call *call, struct error *error)
{
    return queue_move(call, (struct move){.atom = ALL_ATOMS, .relative = true}, error);
}

bool act_measure(const struct call *call, struct error *error)
{
    Tcl_Interp *interpreter = call->session->interpreter;
    return Tcl_EvalEx(interpreter, call->words[0], -1, 0) == TCL_OK ||
           error_set(error, "%s", Tcl_GetStringResult(interpreter));
}

bool act_measure_shape(const struct call *call, struct error *error)
{
    const struct measurement wanted = {.kind = call->command->variant};
    const double *values = NULL;
    if (!run_measure(call->session->run, &wanted, &values, error))
        return false;
    Tcl_SetObjResult(call->session->interpreter, list_of_reals(values, wanted.kind == MEASURE_GYRATION ? 1 : 3));
    return true;
}

bool act_load_coordinates(const struct call *call, struct error *error)
{
    struct session *session = call->session;
    int *atoms = NULL, count = 0;
    for (int atom = 0; call->count == 1 && atom < run_atom_count(session->run); atom++)
        TS_APPEND(atoms, count, atom);
    const double *values = NULL;
    bool ok = (call->count == 1 || parse_atoms(call, call->words[1], 1, &atoms, &count, error)) &&
              run_measure(session->run, &(struct measurement){MEASURE_POSITIONS, atoms, count}, &values, error);
    for (int i = 0; ok && i < count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", atoms[i] + 1);
        ok = Tcl_SetVar2Ex(session->interpreter, call->words[0], number, list_of_reals(values + (size_t)3 * i, 3), 0) ||
             error_set(error, "%s cannot be an array; unset it, or choose another name", call->words[0]);
    }
    free(atoms);
    return ok;
}

bool act_reload_charges(const struct call *call, struct error *error)
{
    struct run *run = call->session->run;
    double *charges = charges_read(call->words[0], run_topology_atom_count(run), error);
    bool ok = charges && run_set_charges(run, charges, error);
    free(charges);
    return ok;
}

bool act_constant_forces(const struct call *call, struct error *error)
{
    if (!call->session->request.applied.constant_force)
        return error_set(error, "it needs `constantForce on`");
    const char **vectors = NULL;
    int *atoms = NULL, count = 0, vector_count = 0;
    bool ok = parse_atoms(call, call->words[0], 0, &atoms, &count, error) &&
              split_list(call->words[1], &vector_count, &vectors, error) &&
              (vector_count == count ||
               error_set(error, "it lists %d atoms and %d forces; give one force for each", count, vector_count));
    struct constant_force *forces = TS_NEW(struct constant_force, count);
    for (int i = 0; ok && atoms && vectors && i < count; i++) {
        forces[i].atom = atoms[i];
        ok = parse_vector(vectors[i], &forces[i].force, error);
    }
    ok = ok && run_set_constant_forces(call->session->run, forces, count, error);
    Tcl_Free((char *)vectors);
    free(forces);
    free(atoms);
    return ok;
}
