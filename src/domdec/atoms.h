/* A rank's atoms in device memory, as kernels see them. Home atoms come first, in an order that is a function of their
   positions alone, and then the halo. Every search renumbers them. */
#pragma once

#include "base/force_sums.h"
#include "base/tally.h"
#include "model/atom_map.h"

/* Velocities are half a step behind the positions. */
struct __attribute__((aligned(16))) motion {
    float x, y, z;
    float inverse_mass; /* 0 for a virtual site. */
};

/* All that moves with an atom from rank to rank, or into a checkpoint. */
struct atom_state {
    struct point position;
    struct coarse_point coarse;
    struct motion velocity, direction; /* The second is the minimiser's. */
};

/* A pair list keeps the positions of its atoms in its own order, and sums its own forces. */
struct mirror {
    struct point *positions;
    struct force_sums forces;
};

enum { MIRRORS = 2 };

struct atoms {
    int home_count, count, capacity;
    struct atom_map map;
    struct point *positions;
    struct coarse_point *coarse;
    struct motion *velocities, *directions;
    int32_t *directory; /* See atoms_find. */
    uint32_t directory_mask;
    struct force_sums forces;
    struct force_sums slow_forces; /* The mesh's when it skips steps; else without arrays. */
    int mirror_count;
    /* Past mirror_count, one repeats the first with no atom in it, so that a GPU can load from all without a branch. */
    struct mirror mirrors[MIRRORS];
    int32_t *slots[MIRRORS]; /* Of each atom in each mirror. One that is not in it has the spare slot. */
    struct box *box;
    struct status *status;
    struct tallies *tallies;
};

/* Slot 0 of a mirror has no charge and no LJ type, and belongs to no atom. */
enum { SPARE_SLOT = 0 };

/* The directory has a local index for each global one, stale for atoms that are not here. On a rank that has few of
   all atoms it is a hash table instead, with a mask, of local indices plus one. Runs of atoms stay together in it. */
enum { DIRECTORY_RUN = 16 };

TS_INLINE uint32_t directory_home(int global)
{
    uint32_t mixed = (uint32_t)global / DIRECTORY_RUN * 0x9e3779b1U;
    return (mixed ^ mixed >> 15) * DIRECTORY_RUN + (uint32_t)global % DIRECTORY_RUN;
}

TS_INLINE void atoms_enter(const struct atoms *atoms, int global, int local)
{
    if (!atoms->directory_mask) {
        atoms->directory[global] = local;
        return;
    }
    for (uint32_t at = directory_home(global);
         atomic_replace_int32(&atoms->directory[at & atoms->directory_mask], 0, local + 1) != 0;)
        at += DIRECTORY_RUN + 1;
}

/* The local index, or -1 if the atom is not among the first `among`. */
TS_INLINE int atoms_find(const struct atoms *atoms, int global, int among)
{
    if (!atoms->directory_mask) {
        int local = atoms->directory[global];
        return local < among && atoms->coarse[local].global == global ? local : -1;
    }
    for (uint32_t at = directory_home(global);; at += DIRECTORY_RUN + 1) {
        int local = atoms->directory[at & atoms->directory_mask] - 1;
        if (local < 0 || (local < among && atoms->coarse[local].global == global))
            return local;
    }
}

/* An atom's index and its slots. */
struct atom_places {
    ilane local, slot[MIRRORS];
};

TS_INLINE struct atom_places atoms_places(const struct atoms *atoms, ilane local)
{
    struct atom_places places = {local, {local, local}};
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        if (TS_ON_GPU || m < atoms->mirror_count)
            places.slot[m] = ilane_gather(atoms->slots[m], local);
    return places;
}

/* The CPU's lanes store blindly, so there the spare slot is written and has to be kept without charge. */
TS_INLINE void atoms_mirror_position(const struct atoms *atoms, struct atom_places places, int live,
                                     struct lane_rows position)
{
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++) {
        if (m >= atoms->mirror_count || !lane_any(places.slot[m] != SPARE_SLOT))
            continue;
        struct lane_rows mirrored = position;
        mirrored.w = ilane_select(places.slot[m] != SPARE_SLOT, position.w, ilane_set(0));
        lane_store_rows(atoms->mirrors[m].positions, places.slot[m], live, mirrored);
    }
}

TS_INLINE void atoms_store_position(const struct atoms *atoms, struct atom_places places, int live,
                                    struct lane_rows position)
{
    lane_store_rows(atoms->positions, places.local, live, position);
    atoms_mirror_position(atoms, places, live, position);
}

/* The narrow sums of an atom and of its mirror images. */
TS_INLINE struct lane_rows atoms_collect(const struct atoms *atoms, struct atom_places places, int live, bool clear)
{
    struct lane_rows total = {ilane_set(0), ilane_set(0), ilane_set(0), ilane_set(0)};
    force_collect(&atoms->forces, places.local, live, clear, &total);
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        if ((TS_ON_GPU && !clear) || (m < atoms->mirror_count && lane_any(places.slot[m] != SPARE_SLOT)))
            force_collect(&atoms->mirrors[m].forces, places.slot[m], live, clear, &total);
    return total;
}

TS_INLINE void atoms_collect_wide(const struct atoms *atoms, struct atom_places places, int l, bool clear,
                                  int64_t total[3])
{
    force_collect_wide(&atoms->forces, ilane_at(places.local, l), clear, total);
    TS_UNROLL
    for (int m = 0; m < MIRRORS; m++)
        if (m < atoms->mirror_count)
            force_collect_wide(&atoms->mirrors[m].forces, ilane_at(places.slot[m], l), clear, total);
}

/* NaN if the sums may have wrapped, which stops any move without a branch here. */
TS_INLINE struct lane3 force_from_units(struct lane_rows sums)
{
    struct lane3 f = lane3_make(lane_from_int(sums.x), lane_from_int(sums.y), lane_from_int(sums.z));
    lane_mask sound = lane_abs(f.x) + lane_abs(f.y) + lane_abs(f.z) < NARROW_SUM_LIMIT;
    return lane3_scale(f, lane_select(sound, lane_set(1 / FORCE_UNITS), lane_set(NAN)));
}

/* The force in kcal/mol/Å is the sum of the narrow, the wide and the slow one. */
TS_INLINE struct lane3 atoms_narrow_force(const struct atoms *atoms, struct atom_places places, int live)
{
    return force_from_units(atoms_collect(atoms, places, live, false));
}

/* Zero unless status->wide_used is set. */
TS_RARE struct lane3 atoms_wide_force(const struct atoms *atoms, ilane local, int live, bool clear)
{
    const struct atom_places places = atoms_places(atoms, local);
    struct lane3 force = lane3_zero();
    TS_UNROLL_ON_GPU
    for (int l = 0; l < live; l++) {
        int64_t total[3] = {0, 0, 0};
        atoms_collect_wide(atoms, places, l, clear, total);
        lane_put(&force.x, l, (float)total[0] / FORCE_UNITS);
        lane_put(&force.y, l, (float)total[1] / FORCE_UNITS);
        lane_put(&force.z, l, (float)total[2] / FORCE_UNITS);
    }
    return force;
}

/* The mesh's force is smooth, and never needs the wide sums. */
TS_OUTLINE struct lane3 atoms_slow_force(const struct atoms *atoms, ilane local, int live)
{
    struct lane_rows total = {ilane_set(0), ilane_set(0), ilane_set(0), ilane_set(0)};
    if (atoms->slow_forces.narrow)
        force_collect(&atoms->slow_forces, local, live, false, &total);
    return force_from_units(total);
}

/* All but the wide sums. It is apart from the reading, so that a thread can have all its loads in flight before its
 * first store. */
TS_INLINE void atoms_clear_forces(const struct atoms *atoms, struct atom_places places, int live)
{
    atoms_collect(atoms, places, live, true);
    if (atoms->slow_forces.narrow)
        force_clear(&atoms->slow_forces, places.local, live);
}
