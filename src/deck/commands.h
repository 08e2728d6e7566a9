/* The commands of a deck. Their table drives Tcl and docs/keywords.md. */
#pragma once

#include "deck/session.h"

/* `words` are those after the command's name. */
struct call {
    struct session *session;
    const struct deck_command *command;
    const char *const *words;
    int count;
};

struct deck_command {
    const char *name, *usage;
    const char *help;                                          /* Of a command that is not built: what it would do. */
    bool (*act)(const struct call *call, struct error *error); /* NULL if it is not built. */
    int fewest, most; /* Words; `most` is -1 for any number, among which # starts no comment. */
    bool needs_atoms; /* It starts the run up. */
    bool moves;       /* It only adds to the session's moves. */
    int variant;      /* For commands that share a function. */
};

/* Ends with an entry without a name. */
extern const struct deck_command deck_commands[];

void commands_install(struct session *session);
