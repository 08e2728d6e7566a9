/* The kernels of the halo. A rank imports each foreign atom at most once, whatever images it needs of it. */
#pragma once

#include "domdec/domain.h"

/* Which of a rank's atoms a neighbour pairs with its own. Of two ranks, exactly one computes each pair. */
enum pair_share { SHARE_NONE, SHARE_ALL, SHARE_LOWER_HALF };

/* A neighbour's domain, in units. */
struct neighbour {
    int32_t rank;
    int32_t centre[3];
    float half_width[3];
    enum pair_share share;
    int32_t split_axis, split; /* The lower half lies below `split`. */
};

struct halo_entry {
    struct point position;
    int32_t global, roles;
};

struct select_halo_args {
    struct atoms atoms;
    const struct neighbour *neighbours;
    int neighbour_count;
    const uint8_t *roles_of;
    float reach[ROLES];
    int32_t *cursors, *sent_atoms;
    struct halo_entry *entries; /* NULL: only count. */
};
TS_DECLARE_KERNEL(select_halo)

struct admit_halo_args {
    struct atoms atoms;
    const struct halo_entry *entries;
    uint8_t *roles_here;
};
TS_DECLARE_KERNEL(admit_halo)

struct pack_positions_args {
    const struct point *positions;
    const int32_t *sent_atoms;
    int count;
    struct point *packed;
};
TS_DECLARE_KERNEL(pack_positions)

struct unpack_positions_args {
    struct atoms atoms;
    const struct point *packed;
    const uint8_t *roles_here;
};
TS_DECLARE_KERNEL(unpack_positions)

/* The sums, shifted right as far as it takes to fit. Only a clash loses bits, and keeps 30. */
struct __attribute__((aligned(16))) packed_force {
    int32_t x, y, z, shift;
};

struct pack_forces_args {
    struct atoms atoms;
    int first_atom;
    struct packed_force *packed;
    const uint8_t *roles_here;
};
TS_DECLARE_KERNEL(pack_forces)

struct unpack_forces_args {
    struct force_sums forces;
    const int32_t *sent_atoms;
    int count;
    const struct packed_force *packed;
};
TS_DECLARE_KERNEL(unpack_forces)

/* A stamp is a hash of an atom's global index and position. */
struct stamp_atoms_args {
    struct atoms atoms;
    const int32_t *which;     /* NULL: the halo. */
    const uint32_t *expected; /* Or NULL. */
    uint32_t *stamps;
    const uint8_t *roles_here;
};
TS_DECLARE_KERNEL(stamp_atoms)
