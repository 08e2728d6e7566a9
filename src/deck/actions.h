/* What the commands of commands.c do. */
#pragma once

#include "deck/commands.h"

enum count_kind { COUNT_ZERO, COUNT_ONE, COUNT_RANKS, COUNT_THREADS };
enum { ASK_IS_SET, ASK_IS_TRUE };

/* On the simulation, in actions_run.c. */
bool act_run(const struct call *call, struct error *error);
bool act_minimize(const struct call *call, struct error *error);
bool act_reinitvels(const struct call *call, struct error *error);
bool act_rescalevels(const struct call *call, struct error *error);
bool act_reinitatoms(const struct call *call, struct error *error);
bool act_output(const struct call *call, struct error *error);
bool act_keep_state(const struct call *call, struct error *error);
bool act_coorfile(const struct call *call, struct error *error);
bool act_analyze(const struct call *call, struct error *error);
bool act_analysis(const struct call *call, struct error *error);

/* On single atoms, in actions_atoms.c. */
bool act_move(const struct call *call, struct error *error);
bool act_move_all(const struct call *call, struct error *error);
bool act_measure(const struct call *call, struct error *error);
bool act_measure_shape(const struct call *call, struct error *error);
bool act_load_coordinates(const struct call *call, struct error *error);
bool act_reload_charges(const struct call *call, struct error *error);
bool act_constant_forces(const struct call *call, struct error *error);

/* On the script, in actions_script.c. */
bool act_nothing(const struct call *call, struct error *error);
bool act_print(const struct call *call, struct error *error);
bool act_stdout(const struct call *call, struct error *error);
bool act_exit(const struct call *call, struct error *error);
bool act_abort(const struct call *call, struct error *error);
bool act_count(const struct call *call, struct error *error);
bool act_ask(const struct call *call, struct error *error);
bool act_callback(const struct call *call, struct error *error);

/* A Tcl list of the numbers. */
Tcl_Obj *list_of_reals(const double *values, int count);

/* Sets the error to the command's usage, and returns false. */
bool call_misused(const struct call *call, struct error *error);
