/* The text that a run was made from, for its H5MD file: the deck, and as Tcl comments all else that was evaluated. */
#pragma once

#include "deck/session.h"

/* Unzipped and with plain line ends. Release with free(). */
char *script_text_read(const char *path, struct error *error);

/* Hands the run the deck and the lines of the command line, and from now on each file that is sourced. */
void script_text_record(struct session *session);
