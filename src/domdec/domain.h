/* Which rank owns which atom. An atom lives on the rank whose domain holds its anchor, and atoms that constraints or
   virtual sites tie together share an anchor. One rank is the same code with no neighbours. */
#pragma once

#include "comm/comm.h"
#include "domdec/atoms.h"
#include "domdec/census.h"
#include "domdec/channel.h"
#include "domdec/commons.h"
#include "domdec/layout.h"
#include "model/system.h"

/* Distances in Å. */
struct domain_plan {
    struct survey survey;

    double anchor_reach; /* From any atom to its anchor, at most. */
    double pair_reach;   /* Of the longest pair list. */
    double term_reach;   /* From the first atom of a bonded term to its others. */
    double headroom;     /* Room for atoms, as a multiple of the expected number. */
    bool slow_forces;
};

/* By rank. */
struct route {
    struct span *sent, *received;
    int sent_count, received_count;
};

/* Why a rank may need a foreign atom. The first are the pair lists. */
enum { ROLE_TERM = MIRRORS, ROLES };

struct domain {
    struct atoms atoms;
    struct comm *comm;
    struct device *device;
    struct meter *meter;
    struct commons *commons;
    struct domain_plan plan;
    const struct layout *layout;
    int topology_atoms;
    const int *repeats; /* By atom of the topology: how many simulated atoms it describes. */
    struct census census;
    struct route halo, migration;
    struct cell_sort sort;
    struct atom_state *staging; /* Home atoms on their way to their new places. In device memory, as is all below. */
    int32_t *anchor_of;         /* By atom of the topology. */
    /* With several ranks: */
    struct cut *cuts;
    struct neighbour *neighbours;
    int neighbour_count;
    uint8_t *roles_of; /* A bit for each role, by atom of the topology. */
    float reach[ROLES];
    uint8_t *roles_here; /* The same by local index, for halo atoms: those that this rank has them for. */
    int32_t *cursors;
    int32_t *sent_atoms; /* The home atom behind each entry of the other ranks' halos. */
    int sent_capacity;
    struct channel *at_search, *to_halos, *to_owners;
    void *outgoing, *from_owners, *from_halos, *pinned_sums;
    size_t outgoing_bytes, sum_bytes;
};

/* `states` has all atoms in global order, and is read on the root. `anchor_of` is in host memory. The domain borrows
   `meter`, `layout` and `repeats`. */
struct domain_setup {
    struct comm *comm;
    struct meter *meter;
    const struct domain_plan *plan;
    const struct layout *layout;
    const int32_t *anchor_of;
    const struct atom_state *states;
    const struct system *system;
    const int *repeats;
};

/* Both are collective. */
struct domain *domain_create(const struct domain_setup *setup);
void domain_destroy(struct domain *domain);

/* After the cuts of the layout have moved. A search must come next. */
void domain_follow_layout(struct domain *domain);

/* The occupied part of the rank's box, grown by `margin` Å across the faces that it shares with other ranks. */
struct region domain_region(const struct domain *domain, double margin);

/* From the next search on, the halo holds those atoms of the topology that are `needed` (in host memory), wherever they
   are within `reach` Å of a home atom. */
void domain_import(struct domain *domain, int role, const bool *needed, double reach);

/* How many ranks this one has found that it can write to directly. */
int domain_peer_count(const struct domain *domain);

void domain_add_to_census(struct domain *domain, struct census_entry entry);

/* Collective, once a search has made all its lists. With one rank, nothing waits for the device. */
void domain_take_census(struct domain *domain);

/* In the commons. Beyond the threads' copies there are that many more for guests from other ranks. */
struct force_sums domain_create_mirror_sums(const struct domain *domain, int capacity, const int32_t *global,
                                            int guests);

/* Zeroes every force sum and tally. Only needed when forces were computed and no update will use them. */
void domain_discard_forces(struct domain *domain);

/* Adds up the copies of CPU threads. It must come between any kernel that adds forces and one that reads them. */
void domain_fold_forces(struct domain *domain);

/* Collective. Migrates and sorts the home atoms, and imports a new halo. With one rank, nothing waits for the device.
   False on all ranks if one has run out of room; the atoms can then still be collected. */
bool domain_repartition(struct domain *domain);

/* Collective. Every rank gives one item for each home atom, in device memory; the root gets them in global order. */
void domain_collect(struct domain *domain, const void *items, size_t item_size, void *all);
void domain_collect_states(struct domain *domain, struct atom_state *all);

/* An ordinary step's messages, in this order and on one stream. They are collective, and for several ranks only. */
void domain_send_positions(struct domain *domain);
void domain_receive_positions(struct domain *domain);
void domain_send_forces(struct domain *domain);
void domain_receive_forces(struct domain *domain);

/* CPU only: whether receiving them would not have to wait. */
bool domain_has_positions(struct domain *domain);
bool domain_has_forces(struct domain *domain);

/* After those, and likewise. Raises FAULT_HALO unless every halo atom is a true copy, and replies find their owners. */
void domain_test_halo(struct domain *domain);

/* Collective sums over ranks of integers in device memory. With several ranks they wait for the current stream. */
void domain_sum_int32(struct domain *domain, int32_t *values, int count);
void domain_sum_int64(struct domain *domain, int64_t *values, int count);

TS_INLINE bool domain_is_alone(const struct domain *domain)
{
    return domain->layout->ranks == 1;
}
