/* From the keywords that a deck has set to what it asks for. */
#pragma once

#include "deck/entries.h"

/* Checks each entry alone, and notes its faults: unbuilt features, values out of range, missing keywords and, if
   `with_files`, input files that cannot be read. */
void resolve_check_entries(struct entries *entries, bool with_files);

/* Fills the request, with the defaults that follow from other keywords, and notes keywords that conflict. The request
   must have been zeroed or resolved before, and is valid until an entry changes. */
void resolve_request(struct entries *entries, struct request *request);
void resolve_clear(struct request *request);

/* Logs the keywords that have no effect. */
void resolve_log_unused(const struct entries *entries);
