/* What goes into a checkpoint, and how a deck that is evaluated again finds its way back to one. */
#pragma once

#include "run/state.h"

/* Before the engine is made. With --resume, reads the newest good checkpoint, and takes its seed if the deck's is
 * arbitrary. */
bool resume_prepare(struct run *run, const struct frame *start, bool seed_is_arbitrary, struct error *error);

/* Without --resume, moves earlier checkpoints to backups: after the inputs have proved good, before any output. */
bool resume_start_over(struct run *run, struct error *error);
void resume_clear(struct resumption *resumption);

/* The numbers are hashed into checkpoints. */
enum command_kind {
    COMMAND_STARTUP = 1,
    COMMAND_CONFIGURE = 2,
    COMMAND_SET_STEP = 3,
    COMMAND_DYNAMICS = 4,
    COMMAND_MINIMIZE = 5,
    COMMAND_DRAW_VELOCITIES = 6,
    COMMAND_SCALE_VELOCITIES = 7,
    COMMAND_KEEP_STATE = 8,
    COMMAND_REINIT_ATOMS = 9,
    COMMAND_LOAD_FRAME = 10,
    COMMAND_ANALYZE = 11,
    COMMAND_MOVE = 12,
    COMMAND_CHANGE_SYSTEM = 13,
};

enum course {
    COURSE_FAILED,
    COURSE_PERFORM,
    COURSE_SKIP,    /* The command lies before the checkpoint, or the deck is only being checked. */
    COURSE_ARRIVED, /* The checkpoint was written during or after this command, and has now been restored. */
};

/* Every command that changes the simulation starts with this. `details` is a hash of its arguments. */
enum course resume_begin_command(struct run *run, enum command_kind kind, uint64_t details, struct error *error);

/* A command that can fail once it has begun passes its result through this. */
bool resume_end_command(struct run *run, bool ok);

/* Before the command changes the engine, so that a failure cannot pass for the state before it. */
void resume_leave_state(struct run *run);

/* After the deck has failed: keeps the steps of its finished commands, and adds to the error how to go on. */
void resume_rescue(struct run *run, struct error *error);

/* Says that the checkpoint is of another deck, and ends the run. Returns false. */
bool resume_refuse(struct run *run, const char *difference, struct error *error);

/* Queues a checkpoint of the present step, which implies engine_sync. */
bool resume_write_checkpoint(struct run *run, struct error *error);
