/* Evaluates a deck: a Tcl script in which every keyword is a command. For the root rank only. */
#pragma once

#include "run/run.h"

struct deck_options {
    const char *path;
    const char *const *before, *const *after; /* Tcl commands around the deck; each list ends with NULL. */
    int ranks, threads;                       /* For numNodes and numPes. */
    bool check_only;
};

/* Changes to the deck's folder, runs the deck to its end and finishes the run. */
bool deck_evaluate(const struct deck_options *options, struct run *run, struct error *error);
