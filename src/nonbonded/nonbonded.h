/* Short-range Lennard-Jones and Coulomb forces, on one list for both or on one for each. */
#pragma once

#include "domdec/domain.h"
#include "model/pair_physics.h"
#include "model/topology.h"
#include "nonbonded/pair_list.h"

/* Distances in Å. The buffers lie beyond the cutoff. */
struct list_plan {
    bool coulomb, lj;
    double cutoff, inner_buffer, outer_buffer;
    double young_buffer; /* At most the inner; enough for the first steps after a pruning. */
};

struct nonbonded_plan {
    int list_count;
    struct list_plan lists[MIRRORS];
    struct split_polynomial split;
    double longest_exclusion;
    /* No single atom moves further while a list lasts. Entries keep their periodic images only if this is under a
       quarter of the cell. */
    double wander;
};

enum { MOST_KERNEL_LJ_TYPES = 512, MOST_EXCLUSIONS_OF_ATOM = 256 };

struct nonbonded;

/* Whether the topology is within the limits above. */
bool nonbonded_accepts(const struct topology *topology, struct error *error);
bool atom_has_lj(const struct topology *topology, int atom);

/* Gives the domain's atoms their mirrors. `frozen` is NULL, or marks the atoms whose pairs are left out. */
struct nonbonded *nonbonded_create(struct domain *domain, const struct topology *topology,
                                   const struct nonbonded_physics *physics, const struct nonbonded_plan *plan,
                                   const bool *frozen);
void nonbonded_destroy(struct nonbonded *nonbonded);

/* A search or nonbonded_make_room changes it. */
const struct pair_list *nonbonded_list(const struct nonbonded *nonbonded, int index);

/* After domain_follow_layout. */
void nonbonded_follow_layout(struct nonbonded *nonbonded);

/* What a step computes on this rank's list, as last pruned. It waits for the device. */
struct list_load {
    int64_t pairs, clusters;
};
struct list_load nonbonded_load(const struct nonbonded *nonbonded, int index);

/* After domain_repartition. A list that does not fit raises FAULT_LIST_FULL; nonbonded_make_room then
   prepares for another try, collectively, and returns the bytes that it added. With one rank, nothing waits for the
   device. */
void nonbonded_search(struct nonbonded *nonbonded, int index);
int64_t nonbonded_make_room(struct nonbonded *nonbonded);

/* Whether charges have the soft cores of model/pair_physics.h. Only evaluations with energies heed it. */
void nonbonded_soften(struct nonbonded *nonbonded, bool soft_cores);

/* The pairs that some clusters list. */
struct pair_piece {
    enum cluster_zone zone;
    int index, count; /* Which of how many equal ranges of clusters. */
};

struct pair_task {
    bool prune; /* It must be set after a search. */
    bool young; /* The young buffer will do. */
    enum wanted wanted;
};
void nonbonded_add_forces(struct nonbonded *nonbonded, int index, struct pair_piece piece, struct pair_task task);

/* The energy and the diagonal of the virial that the LJ cutoff and switch remove, times the volume. */
struct lj_tail {
    double energy, virial;
};
struct lj_tail lj_tail_of(const struct topology *topology, const int *repeats, const struct nonbonded_physics *physics);
