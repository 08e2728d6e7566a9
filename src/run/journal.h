/* All that the simulation has told the deck, kept in checkpoints so that a resumed deck can be told the same. */
#pragma once

#include "engine/engine.h"
#include "io/archive.h"

enum journal_entry { JOURNAL_ENERGIES = 1, JOURNAL_RESULT };

/* Writing, starts an entry. Reading, steps into the next entry only if it is of this kind and command. */
bool journal_enter(struct archive *journal, enum journal_entry kind, int64_t command);
void journal_energies(struct archive *journal, struct observables *observables);

/* Drops what was not read, and goes on to writing. */
void journal_go_live(struct archive *journal);
