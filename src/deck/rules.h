/* What involves several keywords at once. */
#pragma once

#include "deck/entries.h"

/* Completes a request whose keywords have been stored, and notes the conflicts among them as faults. */
void rules_apply(struct entries *entries, struct request *request);

/* Logs the keywords that other keywords override. */
void rules_log_unused(const struct entries *entries);

/* Whether another keyword of the deck takes this one's place. */
bool rules_override(const struct entries *entries, const struct keyword *keyword);
