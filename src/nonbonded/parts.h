/* The inside of struct nonbonded, for this folder only. */
#pragma once

#include "nonbonded/nonbonded.h"
#include "nonbonded/pair_tile.h"
#include "nonbonded/search.h"

/* The arrays of a struct pair_list, which lie in the domain's commons. The first ones are replaced when it grows. */
#define EACH_ENTRY_ARRAY(X) X(outer.slots) X(outer.marks) X(inner.slots) X(inner.marks)
#define EACH_COUNT_ARRAY(X) X(outer.counts) X(inner.counts) X(inner_blocks) X(inner_starts) X(young_counts)
#define EACH_SLOT_ARRAY(X) X(types) X(global) X(mirror.positions) X(mirror.forces.narrow) X(mirror.forces.wide)
#define EACH_LIST_ARRAY(X) EACH_ENTRY_ARRAY(X) EACH_COUNT_ARRAY(X) EACH_SLOT_ARRAY(X) X(clusters) X(spans)

/* One list and all that it takes to build and use it. */
struct pair_set {
    struct list_plan plan;
    struct pair_forces_args forces; /* Holds the list itself. */
    struct cell_sort home_sort, halo_sort;
    struct exclusion_table exclusions;
    struct search_report *report;
    int32_t *type_of;
    int members;          /* In the whole system. */
    double cluster_width; /* Å */
    int cluster_capacity;
    int64_t entry_bytes;
    bool *frozen;                /* NULL unless the list has charges of frozen atoms. */
    struct point *frozen_points; /* A copy of the mirror for each zone, since the zones run side by side. */
};

struct nonbonded {
    struct domain *domain;
    int set_count;
    float wander;
    struct pair_set sets[MIRRORS];
    struct desk *desk;
};

/* nonbonded.c. `args` are those of the set, or like them with another rank's list. */
void nonbonded_run_piece(struct nonbonded *nonbonded, const struct pair_set *set, struct pair_forces_args args,
                         struct pair_piece piece, struct pair_task task);

/* mutual_aid.c */
int desk_guests(const struct domain *domain);
struct desk *desk_create(struct commons *commons);
