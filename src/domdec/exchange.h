/* Messages between device buffers, for this folder only. */
#pragma once

#include "domdec/domain.h"

/* Makes domain->outgoing at least this long. It may lose what it holds. */
void exchange_reserve(struct domain *domain, size_t bytes);

/* Collective. Completes a route from the counts in domain->cursors, of which each rank has `sorts`, and leaves each
   cursor at its first item. */
void exchange_plan(struct domain *domain, struct route *route, int sorts);

/* Collective, for a search. Sends domain->outgoing along the route, and returns what arrives. */
const void *exchange_items(struct domain *domain, const struct route *route, size_t item_size);

/* Collective, and false on all ranks if one has no room for its atoms. */
bool exchange_has_room(struct domain *domain, int atom_count);
bool import_halo(struct domain *domain);
