/* Messages between device buffers, for this folder only. */
#pragma once

#include "domdec/domain.h"

/* Makes domain->outgoing and domain->incoming at least this long, with room in domain->sent_atoms to match.
   All three may lose what they hold. */
void exchange_reserve(struct domain *domain, size_t bytes);

/* Collective. Completes a route from the counts in domain->cursors, and leaves each cursor at its rank's first item. */
void exchange_plan(struct domain *domain, struct route route);

/* Collective. Sends domain->outgoing along the route, or back along it, into `to`. Waits for the current stream. */
void exchange_items(struct domain *domain, struct route route, bool backwards, void *to, size_t item_size);

/* Collective, and false on all ranks if one has no room for its atoms. */
bool exchange_has_room(struct domain *domain, int atom_count);
bool import_halo(struct domain *domain);
