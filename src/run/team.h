/* The engine's collective calls, made by the root alone while the other ranks follow in team_serve. */
#pragma once

#include "run/shares.h"

struct team {
    struct comm *comm;
    struct device *device;
    struct engine *engine; /* For the calls that are not collective. */
    struct shares *shares; /* While an H5MD file in parts is open. */
    int32_t signal;        /* One that any rank had caught by the last step. */
};

/* Each stands for the function of that name in the engine or the shares. */
enum call_kind {
    CALL_CREATE,
    CALL_CONFIGURE,
    CALL_CHANGE_SYSTEM,
    CALL_SET_STEP,
    CALL_SET_FRAME,
    CALL_SET_STRAIN_RATE,
    CALL_DRAW_VELOCITIES,
    CALL_SCALE_VELOCITIES,
    CALL_ADVANCE,
    CALL_MINIMIZE,
    CALL_MEASURE,
    CALL_READ_FRAME,
    CALL_DEVICE_POSITIONS,
    CALL_SAVE,
    CALL_RESTORE,
    CALL_ACCOUNT,
    CALL_PEAK_MEMORY, /* The largest of any rank but the root. */
    CALL_OPEN_SHARES,
    CALL_APPEND_SHARES,
    CALL_SETTLE_SHARES,
    CALL_CLOSE_SHARES,
    CALL_DESTROY, /* Also ends team_serve. */
};

/* What every rank gets. */
struct call_scalars {
    enum call_kind kind;
    int arrays;
    enum shares_goal goal;
    int64_t step;
    size_t size;
    double number; /* A temperature or a factor. */
    struct dvec3 rate;
};

/* What stays on the root. Those that are not const are results. */
struct call_data {
    const struct system *system;
    const struct physics *physics;
    const struct frame *source;
    const void *bytes;
    const struct atom_set *needed;
    const struct shares_setup *shares;
    struct frame *frame;
    struct observables *observables;
    const struct dvec3 **device_positions;
    void **saved_bytes;
    size_t *saved_size;
    int *unwritten, *megabytes;
};

bool team_call(struct team *team, struct call_scalars scalars, struct call_data data, struct error *error);
void team_serve(struct team *team);

/* The calls that several commands make. */
bool team_read_frame(struct team *team, int arrays, struct frame *frame, struct error *error);
bool team_measure(struct team *team, struct observables *observables, struct error *error);
bool team_restore(struct team *team, const void *bytes, size_t size, struct error *error);
void team_save(struct team *team, void **bytes, size_t *size);
void team_set_step(struct team *team, int64_t step);
void team_set_strain_rate(struct team *team, struct dvec3 rate);

/* A signal that the root has caught by now, or another rank by the last step; else 0. */
int team_signal(const struct team *team);
