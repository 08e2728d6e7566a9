/* The inside of the engine, for this folder only. */
#pragma once

#include "bonded/applied.h"
#include "bonded/biases.h"
#include "bonded/bonded.h"
#include "device/lookout.h"
#include "engine/engine.h"
#include "engine/fallback.h"
#include "engine/plan.h"
#include "ewald/mesh.h"
#include "integrate/integrator.h"
#include "nonbonded/born.h"
#include "nonbonded/fixed_atoms.h"

/* What a checkpoint holds besides the atoms. It is part of the format: add to the end of it and of the format only. */
struct progress {
    int64_t step;
    int64_t on_step;  /* The velocities are those of this step, not of half a step before. */
    int64_t draws;    /* Of velocities on request, so that no two are alike. */
    struct cell cell; /* With three edges. */
    double hottest;   /* The highest temperature that has been asked for or met. */
    struct control_memory control;
    double line_step, conjugacy; /* The minimiser's next trial step, and its share of the last direction. */
};

enum { MOST_SEGMENT_STEPS = 256, GRAPHS = 256 };

/* What one step does. The low bits are enum control_action. */
enum step_flag {
    STEP_ACTIONS = 0x1f,
    STEP_SEARCH = 0x20,
    STEP_PRUNE = 0x40,
    STEP_MESH = 0x80,          /* The mesh's force acts in this step. */
    STEP_CELL_CHANGED = 0x100, /* Since the mesh was last used. */
    STEP_ON_STEP = 0x200,
    STEP_EVALUATED = 0x400, /* Forces and tallies are there already. */
    STEP_ODD = 0x800,
    STEP_YOUNG_LISTS = 0x1000,
};

/* Steps that are queued together. Those with the same flags queue the same work, so the GPU replays a recording. */
struct segment {
    int steps;
    uint16_t flags[MOST_SEGMENT_STEPS];
};

struct recording {
    struct segment segment;
    struct graph *graph;
};

/* The mesh of the fixed charges alone, with the opposite sign. The arrays are in device memory. */
struct frozen_mesh {
    struct mesh *mesh;
    bool *fixed;
    struct point *points;
};

/* For the log. */
struct balance_record {
    double imbalance_sum;
    int64_t reviews, moves;
};

struct engine {
    struct comm *comm;
    struct device *device;
    struct system system;       /* Folded, where that pays. */
    struct system unfolded;     /* On the root, if the above is folded. */
    const struct system *input; /* On the root: whichever of the two names every atom of a copy. */
    int *repeats;               /* By atom of the topology: how many simulated atoms it describes. */
    struct physics physics;
    bool periodic[3];
    struct progress progress;
    struct plan plan;
    struct meter meter;
    struct lookout *lookout;
    int64_t lists_run, last_list_timed, list_growths;
    struct balance_record balance;

    /* Made from the above, and made again whenever the plan or all positions change. */
    bool *fixed;
    struct groups groups;
    struct domain *domain;
    struct nonbonded *nonbonded;
    struct mesh *mesh;
    struct frozen_mesh frozen_mesh;
    struct born *born;
    struct bonded *bonded;
    struct applied_forces_args applied;
    struct biases biases;
    struct integrator *integrator;
    struct control_constants constants;
    double self_energy, background; /* The second times the volume, as is the tail. */
    struct lj_tail tail;
    int barostat_interval;
    struct dvec3 *exported; /* Device memory for all atoms in global order. */
    struct fallback fallback;
    int64_t device_bytes;
    struct recording *recordings;
    int recording_count;

    bool needs_search, cell_changed;
    bool soft_cores; /* During an iteration of the minimiser. */
    bool mixed;      /* The last blow-up may have left atoms at different steps. */
    bool searched;   /* At the current step. */
    bool evaluated;  /* Forces and `totals` are those of the current step. */
    struct tally_totals totals;
};

TS_INLINE bool engine_is_root(const struct engine *engine)
{
    return comm_rank(engine->comm) == ROOT;
}

/* assembly.c. States are of all atoms, in an allocation on the root; loading frees it. */
struct atom_state *engine_unload(struct engine *engine);
bool engine_load(struct engine *engine, struct atom_state *states, bool replan, struct error *error);
void engine_disassemble(struct engine *engine);
void engine_apply_physics(struct engine *engine);
void engine_upload_status(struct engine *engine, struct status status);

/* step.c. The first two only queue work. */
unsigned engine_step_flags(const struct engine *engine, int64_t step);
bool engine_queue_forces(struct engine *engine, unsigned flags, bool energies);
struct integrator_step engine_integrator_step(const struct engine *engine, unsigned flags);

/* advance.c */
bool engine_evaluate(struct engine *engine, bool cap_forces, struct error *error);
void engine_forget_forces(struct engine *engine);
void engine_forget_recordings(struct engine *engine);

/* balance.c. Collective, on arriving at a step that searches. */
void engine_balance(struct engine *engine);

/* faults.c. Waits for the device, learns the step that it reached, and deals with any fault. */
enum outcome { OUTCOME_DONE, OUTCOME_RETRY, OUTCOME_FAILED };
enum outcome engine_settle(struct engine *engine, struct error *error);
bool engine_has_fault(struct engine *engine);
bool engine_met_close_pairs(struct engine *engine);
void engine_upload_fault(struct engine *engine, enum fault fault);

/* fallback.c. The first only queues work. The second returns positions, cell and step to those that it kept. */
void engine_keep_positions(struct engine *engine);
bool engine_fall_back(struct engine *engine, struct error *error);

/* frozen.c. Frozen atoms are fixed ones whose terms with each other are left out; NULL if none are. */
const bool *engine_frozen_atoms(const struct engine *engine);
bool engine_accepts_frozen(const struct engine *engine, struct error *error);
void engine_create_frozen_mesh(struct engine *engine, const struct split *split, double factor);
void engine_destroy_frozen_mesh(struct engine *engine);
void engine_subtract_frozen_mesh(struct engine *engine, enum wanted wanted);

/* measure.c */
struct cell engine_user_cell(const struct engine *engine);
double engine_potential(const struct engine *engine, double energy[ENERGY_TERMS]);

/* engine.c */
void engine_scale_and_note_temperature(struct engine *engine, double factor);
bool engine_redraw(struct engine *engine, double temperature, int64_t draw, struct error *error);
