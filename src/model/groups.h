/* Rigid groups: the atoms that constraints tie together, which one thread integrates. */
#pragma once

#include "base/error.h"
#include "model/physics.h"
#include "model/topology.h"

enum { LARGEST_GROUP = 5 };

/* In a star the first atom is held to each of the others. A triangle also holds the second to the third. A water is a
   triangle whose last two atoms are alike. The dearest come first. */
enum group_kind {
    GROUP_STAR4,
    GROUP_TRIANGLE,
    GROUP_STAR3,
    GROUP_STAR2,
    GROUP_STAR1,
    GROUP_WATER,
    GROUP_SINGLE,
    GROUP_KINDS
};

TS_INLINE int group_size(enum group_kind kind)
{
    return kind == GROUP_STAR4 ? 5 : kind == GROUP_STAR3 ? 4 : kind == GROUP_STAR1 ? 2 : kind == GROUP_SINGLE ? 1 : 3;
}

TS_INLINE int group_constraints(enum group_kind kind)
{
    return kind == GROUP_TRIANGLE || kind == GROUP_WATER ? 3 : group_size(kind) - 1;
}

struct group {
    enum group_kind kind;
    int atoms[LARGEST_GROUP];
    double lengths[LARGEST_GROUP - 1];
};

/* Those of a topology. Every atom with mass is in one group. */
struct groups {
    struct group *groups;
    int count;
    /* Of the whole system. Constraints between fixed atoms are dropped, and a mobile group has no fixed atom. */
    int64_t constraint_count, degrees_of_freedom, mobile_count;
    int32_t *anchor_of; /* Atoms that have to be on one rank have the same anchor. */
    bool *rigid_bonds, *rigid_angles, *rigid_urey_bradleys; /* The terms that rigidBonds replaces. */
};

TS_INLINE bool atom_is_hydrogen(const struct atom *atom)
{
    return atom->element == 1;
}

/* `fixed` has a flag for each atom, and `repeats` the times that it occurs. */
bool groups_find(struct groups *groups, const struct topology *topology, enum rigid_bonds rigid, const bool *fixed,
                 const int *repeats, struct error *error);
void groups_clear(struct groups *groups);
