/* A simulation as a deck sees it: its commands, with the log, output files and checkpoints that go with them.

       struct run *run = run_create(comm, device, &options);      all ranks
       if (comm_rank(comm) == ROOT)
           ok = evaluate_deck(run, error) && run_finish(run, error);
       return run_close(run, ok, error);                          all ranks; the others serve the root in here

   All other functions are for the root. The log goes to stdout.

   To resume, the deck is evaluated again from its top. Commands before the checkpoint then do nothing, but give the
   deck the same analysis results and callbacks as the first time, so that it takes the same path. */
#pragma once

#include "engine/engine.h"
#include "run/settings.h"

/* The exit status after a signal or --max-time: the run is unfinished, and --resume continues it. */
enum { RUN_STATUS_STOPPED = 75 };

struct run_options {
    bool resume;
    bool check_only;    /* `tessera check`: examine the system, take no step and write nothing. */
    int64_t max_steps;  /* Shortens each run and minimisation; negative for no limit. */
    double max_seconds; /* Counted from run_create; 0 for no limit. */
};

struct run;

/* Also catches SIGTERM, SIGINT and SIGUSR1. */
struct run *run_create(struct comm *comm, struct device *device, const struct run_options *options);

/* Waits for the files, frees the run and returns the root's exit status on all ranks: 0, RUN_STATUS_STOPPED, or 1
   with the root's error. `ok` is read on the root; false is no failure if run_has_ended. */
int run_close(struct run *run, bool ok, struct error *error);

/* True once a command has returned false because the deck must not go on, although nothing is wrong: the run was
   stopped at a checkpoint, or a check has reached a point that depends on results. Later commands fail too. */
bool run_has_ended(const struct run *run);

struct run_setup {
    struct system system; /* run_startup takes over the arrays of these two, even if it fails, and empties them. */
    struct frame start;   /* As for engine_create. Its step is firstTimestep. */
    struct physics physics;
    struct output_settings outputs;
    const struct bias_label *bias_labels; /* One for each bias of the system; copied. */
    double temperature;                   /* Velocities are drawn at this if `start` has none. */
    struct dvec3 strain_rate;
    bool seed_is_arbitrary; /* The deck gave none, so a resumed run takes that of its checkpoint. */
};

/* Adds to the text that H5MD files made from now on hold as their deck, unless it is there already. Also before the
   startup. */
void run_record_script(struct run *run, const char *text);

/* Once, before any command below unless it says otherwise. */
bool run_startup(struct run *run, struct run_setup *setup, struct error *error);

/* Between runs. Cheap if little changed. The seed stays that of the startup. */
bool run_configure(struct run *run, const struct physics *physics, const struct output_settings *outputs,
                   struct error *error);
bool run_set_step(struct run *run, int64_t step, struct error *error);

int64_t run_step(const struct run *run);
int run_atom_count(const struct run *run); /* Of all copies. */

/* `run [norepeat] N` and `minimize N`. All files are on disk when they return. */
bool run_dynamics(struct run *run, int64_t steps, bool repeat_first, struct error *error);
bool run_minimize(struct run *run, int64_t steps, struct error *error);

/* reinitvels and rescalevels. */
bool run_draw_velocities(struct run *run, double temperature, struct error *error);
bool run_scale_velocities(struct run *run, double factor, struct error *error);

/* `output [withforces|onlyforces] BASE`: BASE.coor, .vel and .xsc are the state, BASE.force the forces. */
enum { OUTPUT_STATE = 1, OUTPUT_FORCES = 2 };
bool run_output(struct run *run, const char *base, int what, struct error *error);

/* States kept in memory: `checkpoint` and `revert` (with the key ""), and checkpointStore, Load, Swap and Free.
   Loading a state leaves the step number as it is. */
enum state_action { STATE_STORE, STATE_LOAD, STATE_SWAP, STATE_FREE };
bool run_keep_state(struct run *run, enum state_action action, const char *key, struct error *error);

/* reinitatoms BASE reads BASE.coor, .vel and .xsc, as `output` wrote them. With NULL, the state of the startup. */
bool run_reinit_atoms(struct run *run, const char *base, struct error *error);

/* `coorfile read`: takes the positions, the velocities, or both, of all atoms. A frame without a cell keeps the
   present one. */
bool run_load_frame(struct run *run, const struct frame *frame, struct error *error);

/* `move` and `moveallby`, in their order. Rigid bonds are restored after the last. */
enum { ALL_ATOMS = -1 };
struct move {
    int atom;
    bool relative;
    struct dvec3 vector;
};
bool run_move_atoms(struct run *run, const struct move *moves, int count, struct error *error);

/* `reloadCharges`: one for each atom of the topology. `consForceConfig`: in place of all earlier constant forces. */
int run_topology_atom_count(const struct run *run);
bool run_set_charges(struct run *run, const double *charges, struct error *error);
bool run_set_constant_forces(struct run *run, const struct constant_force *forces, int count, struct error *error);

/* What `measure` offers: a radius, or x, y and z of a centre or of each listed atom, valid until the next command. */
enum measurement_kind { MEASURE_CENTRE, MEASURE_CENTRE_OF_MASS, MEASURE_GYRATION, MEASURE_POSITIONS };
struct measurement {
    enum measurement_kind kind;
    const int *atoms;
    int atom_count;
};
bool run_measure(struct run *run, const struct measurement *wanted, const double **values, struct error *error);

/* `analyze KIND NAME -every N ?-option value ...?`, without the first word. Also before the startup. */
bool run_analyze(struct run *run, int word_count, const char *const *words, struct error *error);

/* `analysis NAME`: the newest result, valid until the next command. Before the first, that of the present state. */
bool run_analysis(struct run *run, const char *name, const double **values, int *count, struct error *error);

/* Called with each ENERGY line. Of the functions here it may use run_analysis only. NULL removes it. Also before the
 * startup. */
typedef bool (*energy_callback)(void *context, const struct observables *observables, struct error *error);
void run_set_callback(struct run *run, energy_callback callback, void *context);

/* At the end of the deck, or at `exit`: the final files and checkpoint, or the verdict of a check. Also without a
   startup. */
bool run_finish(struct run *run, struct error *error);
