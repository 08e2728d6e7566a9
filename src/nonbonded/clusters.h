/* The kernels that sort a list's atoms into slots and clusters. */
#pragma once

#include "domdec/cell_sort.h"
#include "nonbonded/pair_list.h"

/* The home atoms or the halo. Both kernels run on its atoms. */
struct members {
    struct atoms atoms;
    int first_atom, first_slot;
    struct cell_sort sort;
    const int32_t *type_of; /* By atom of the topology; negative for atoms that are not in this list. */
};

struct sort_members_args {
    struct members members;
    const uint8_t *roles_here;
    int role;
};
TS_DECLARE_KERNEL(sort_members)

struct fill_slots_args {
    struct members members;
    struct pair_list list;
    int32_t *slots;
};
TS_DECLARE_KERNEL(fill_slots)

struct bound_clusters_args {
    struct pair_list list;
    const int32_t *home_members;
};
TS_DECLARE_KERNEL(bound_clusters)

/* What a search reports, in device memory. */
struct search_report {
    int32_t exclusions_met;
    int32_t most_special, most_plain; /* Entries that a cluster had no room for. */
    int32_t inner_blocks;             /* Likewise, for all clusters together. */
};

/* Runs on the clusters, once inner_starts has been summed up. */
struct check_room_args {
    struct pair_list list;
    struct search_report *report;
};
TS_DECLARE_KERNEL(check_room)
