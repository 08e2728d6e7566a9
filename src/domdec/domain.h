/* Which rank owns which atom. An atom lives on the rank whose domain holds its anchor, and atoms that constraints or
   virtual sites tie together share an anchor. One rank is the same code with no neighbours. */
#pragma once

#include "comm/comm.h"
#include "domdec/atoms.h"
#include "domdec/layout.h"

/* Distances in Å. */
struct domain_plan {
    struct survey survey;
    struct layout layout;
    double anchor_reach; /* From any atom to its anchor, at most. */
    double pair_reach;   /* Of the longest pair list. */
    double term_reach;   /* From the first atom of a bonded term to its others. */
    double headroom;     /* Room for atoms, as a multiple of the expected number. */
    bool slow_forces;
};

/* What is sent to each rank lies from first[rank] to first[rank + 1]. */
struct route {
    int32_t *first_sent, *first_received;
};

struct domain {
    struct atoms atoms;
    struct comm *comm;
    struct device *device;
    struct domain_plan plan;
    struct layout *layout; /* In device memory, as is all below but the routes. */
    int32_t *anchor_of;    /* By atom of the topology. */
    struct cell_sort sort;
    struct atom_state *staging; /* Home atoms on their way to their new places. */
    /* With several ranks: */
    struct neighbour *neighbours;
    int neighbour_count;
    int32_t *cursors;
    int32_t *sent_atoms; /* The home atom behind each entry of the other ranks' halos. */
    uint8_t *in_pairs;   /* By local index: whether a halo atom is here for pairs, and not only for bonded terms. */
    struct route halo, scratch_route;
    void *outgoing, *incoming, *pinned[2], *pinned_sums;
    size_t buffer_bytes, sum_bytes;
};

/* Collective. `states` has all atoms in global order, and is read on the root. `anchor_of` is in host memory. */
struct domain *domain_create(struct comm *comm, struct device *device, const struct domain_plan *plan,
                             const int32_t *anchor_of, int topology_atoms, const struct atom_state *states, int total);
void domain_destroy(struct domain *domain);

struct force_sums domain_create_sums(const struct domain *domain, int capacity, const int32_t *global,
                                     int global_stride);

/* Zeroes every force sum and tally. Only needed when forces were computed and no update will use them. */
void domain_discard_forces(struct domain *domain);

/* Collective. Migrates and sorts the home atoms, and imports a new halo. With one rank, nothing waits for the device.
   False on all ranks if one has run out of room; the atoms can then still be collected. */
bool domain_repartition(struct domain *domain);

/* Collective. Every rank gives one item for each home atom, in device memory; the root gets them in global order. */
void domain_collect(struct domain *domain, const void *items, size_t item_size, void *all);
void domain_collect_states(struct domain *domain, struct atom_state *all);

/* The halves of an ordinary step's two messages. `pack` only queues work; the other half is collective, and waits for
   the current stream. */
void domain_pack_positions(struct domain *domain);
void domain_exchange_positions(struct domain *domain);
void domain_pack_forces(struct domain *domain);
void domain_exchange_forces(struct domain *domain);

/* Collective sums over ranks of integers in device memory. With several ranks they wait for the current stream. */
void domain_sum_int32(struct domain *domain, int32_t *values, int count);
void domain_sum_int64(struct domain *domain, int64_t *values, int count);

TS_INLINE bool domain_is_alone(const struct domain *domain)
{
    const int *domains = domain->plan.layout.domains;
    return domains[0] * domains[1] * domains[2] == 1;
}
