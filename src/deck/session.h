/* The state that the deck's commands share, and its life cycle: keywords are collected until the first command that
   needs atoms, which starts the run up. */
#pragma once

#include "deck/deck.h"
#include "deck/entries.h"
#include "io/trajectory/trajectory.h"

#include <tcl.h>

struct session {
    const struct deck_options *options;
    struct run *run;
    Tcl_Interp *interpreter;
    char *launch_folder, *startup_folder, *deck_text;
    const char *source; /* What is being evaluated: the deck or the command line. */
    struct entries entries;
    struct request request; /* As last resolved. */
    bool started, changed, step_changed, has_run;
    const struct keyword **started_on; /* The switches of CHANGE_IF_STARTED_ON that were. */
    int started_on_count;
    struct cell start_cell;
    uint64_t seed; /* These three were settled at the startup, not by a keyword. */
    double coupling_period;
    int colvars_interval;

    struct move *moves; /* They wait for the next other command, so that a molecule can be moved atom by atom. */
    int move_count;

    Tcl_Obj *callback;
    bool in_callback;
    struct trajectory *frames; /* Of `coorfile`. */
    int64_t next_frame;

    bool ended, exited; /* Nothing more is evaluated: after `exit`, or else because of `failure`. */
    struct error failure;
};

/* Starts the run up, or hands it the moves and the keywords that changed. A failure ends the session. */
bool session_ready(struct session *session);

/* The run knows its files by paths from the folder of the startup, which a deck may leave with `cd`. The first goes
   there, and returns the folder that it left, or NULL. The second goes back to that, and frees it. */
char *session_go_home(const struct session *session);
void session_go_back(char *folder);

/* Unwinds the script, whatever it catches. Without a failure, the deck has ended well. Returns false. */
bool session_end(struct session *session, const struct error *failure);

/* What is left to do after the last line: `numsteps`, and the final files. */
bool session_finish(struct session *session, struct error *error);

/* "file:line" of the command that is being evaluated. Release with free(). */
char *session_place(const struct session *session);

/* Hands an error to Tcl, behind the place and `words`, and returns TCL_ERROR. */
int session_fail(struct session *session, const char *words, struct error *error);

/* Notes a fault for the startup's message, and returns TCL_OK; after the startup it fails at once. */
int session_refuse(struct session *session, const char *words, struct error *error);

/* The words with blanks between them, up to the first that starts a comment. Release with free(). */
char *session_join(int count, Tcl_Obj *const *words);
