#include "model/groups.h"

#include "base/memory.h"
#include "model/elements.h"
#include "model/water.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HELD = LARGEST_GROUP - 1 };

/* The constraints at one atom. */
struct held {
    int count, to[MOST_HELD];
    double length[MOST_HELD];
};

struct finder {
    const struct topology *topology;
    const bool *fixed;
    struct held *held;
    int crowded; /* An atom with too many constraints, or -1. */
};

static double held_length(const struct held *held, int one, int other)
{
    for (int k = 0; k < held[one].count; k++)
        if (held[one].to[k] == other)
            return held[one].length[k];
    return 0;
}

static void hold(struct finder *finder, const int atoms[2], double length)
{
    if (held_length(finder->held, atoms[0], atoms[1]) > 0 || (finder->fixed[atoms[0]] && finder->fixed[atoms[1]]))
        return;
    for (int end = 0; end < 2; end++) {
        struct held *held = &finder->held[atoms[end]];
        if (held->count == MOST_HELD) {
            finder->crowded = atoms[end];
            return;
        }
        held->to[held->count] = atoms[1 - end];
        held->length[held->count++] = length;
    }
}

static bool has_mass(const struct topology *topology, const int atoms[2])
{
    return topology->atoms[atoms[0]].mass > 0 && topology->atoms[atoms[1]].mass > 0;
}

/* Water is held by its H-H bond if that has a stiffness, and else by its angle. */
static void hold_rigid_bonds(struct finder *finder, enum rigid_bonds rigid, struct groups *groups)
{
    const struct topology *topology = finder->topology;
    bool *water = water_find_atoms(topology);
    for (int i = 0; i < topology->bond_count; i++) {
        const struct bond *bond = &topology->bonds[i];
        int hydrogens =
            atom_is_hydrogen(&topology->atoms[bond->atoms[0]]) + atom_is_hydrogen(&topology->atoms[bond->atoms[1]]);
        groups->rigid_bonds[i] = has_mass(topology, bond->atoms) && bond->k != 0 && bond->length > 0 &&
                                 (water[bond->atoms[0]] || (rigid == RIGID_ALL && hydrogens > 0));
        if (groups->rigid_bonds[i])
            hold(finder, bond->atoms, bond->length);
    }
    for (int i = 0; i < topology->angle_count; i++) {
        const struct angle *angle = &topology->angles[i];
        const int *atoms = angle->atoms, ends[2] = {atoms[0], atoms[2]};
        groups->rigid_angles[i] = water[atoms[0]] && water[atoms[1]] && water[atoms[2]] && has_mass(topology, ends);
        double one = held_length(finder->held, atoms[1], atoms[0]),
               other = held_length(finder->held, atoms[1], atoms[2]);
        if (groups->rigid_angles[i] && one > 0 && other > 0)
            hold(finder, ends, sqrt(one * one + other * other - 2 * one * other * cos(angle->angle)));
    }
    for (int i = 0; i < topology->urey_bradley_count; i++)
        groups->rigid_urey_bradleys[i] =
            water[topology->urey_bradleys[i].atoms[0]] && water[topology->urey_bradleys[i].atoms[1]];
    free(water);
}

/* The centre of a group has the most constraints, then the most mass, then the lowest index. */
static bool outranks(const struct finder *finder, int one, int other)
{
    double surplus = finder->topology->atoms[one].mass - finder->topology->atoms[other].mass;
    int lead = finder->held[one].count - finder->held[other].count;
    return lead != 0 ? lead > 0 : surplus != 0 ? surplus > 0 : one < other;
}

/* False if the constraints around the centre are neither a star nor a triangle. */
static bool group_around(const struct finder *finder, int centre, struct group *group)
{
    static const enum group_kind stars[] = {GROUP_SINGLE, GROUP_STAR1, GROUP_STAR2, GROUP_STAR3, GROUP_STAR4};
    const struct held *held = &finder->held[centre];
    const struct atom *atoms = finder->topology->atoms;
    *group = (struct group){stars[held->count], {centre}, {0}};
    memcpy(group->atoms + 1, held->to, sizeof held->to);
    memcpy(group->lengths, held->length, sizeof held->length);
    bool triangle = held->count == 2 && held_length(finder->held, held->to[0], held->to[1]) > 0;
    if (triangle) {
        group->lengths[2] = held_length(finder->held, held->to[0], held->to[1]);
        bool alike = atoms[held->to[0]].mass == atoms[held->to[1]].mass && held->length[0] == held->length[1];
        bool mobile = !finder->fixed[centre] && !finder->fixed[held->to[0]] && !finder->fixed[held->to[1]];
        group->kind = alike && mobile ? GROUP_WATER : GROUP_TRIANGLE;
    }
    for (int k = 0; k < held->count; k++)
        if (finder->held[held->to[k]].count != 1 + triangle)
            return false;
    return true;
}

static void add_group(struct groups *groups, const struct group *group, const bool *fixed, int64_t repeats)
{
    int mobile_atoms = 0;
    for (int k = 0; k < group_size(group->kind); k++) {
        groups->anchor_of[group->atoms[k]] = group->atoms[0];
        mobile_atoms += !fixed[group->atoms[k]];
    }
    groups->constraint_count += repeats * group_constraints(group->kind);
    groups->degrees_of_freedom += repeats * (3 * mobile_atoms - group_constraints(group->kind));
    groups->mobile_count += repeats * (mobile_atoms == group_size(group->kind));
    TS_APPEND(groups->groups, groups->count, *group);
}

static int root_anchor(const int32_t *anchor_of, int atom)
{
    while (anchor_of[atom] != atom)
        atom = anchor_of[atom];
    return atom;
}

static void anchor_sites(const struct topology *topology, int32_t *anchor_of)
{
    for (const struct virtual_site *site = topology->sites; site < topology->sites + topology->site_count; site++) {
        int anchor = anchor_of[site->site] = root_anchor(anchor_of, site->hosts[0]);
        for (int k = 1; k < 3; k++)
            anchor_of[root_anchor(anchor_of, site->hosts[k])] = anchor;
    }
    for (int atom = 0; atom < topology->atom_count; atom++)
        anchor_of[atom] = root_anchor(anchor_of, atom);
}

bool groups_find(struct groups *groups, const struct topology *topology, enum rigid_bonds rigid, const bool *fixed,
                 const int *repeats, struct error *error)
{
    *groups = (struct groups){.anchor_of = TS_NEW(int32_t, topology->atom_count),
                              .rigid_bonds = TS_NEW(bool, topology->bond_count),
                              .rigid_angles = TS_NEW(bool, topology->angle_count),
                              .rigid_urey_bradleys = TS_NEW(bool, topology->urey_bradley_count)};
    struct finder finder = {topology, fixed, TS_NEW(struct held, topology->atom_count), -1};
    for (int i = 0; i < topology->constraint_count; i++)
        hold(&finder, topology->constraints[i].atoms, topology->constraints[i].length);
    if (rigid != RIGID_NONE)
        hold_rigid_bonds(&finder, rigid, groups);
    for (int atom = 0; atom < topology->atom_count; atom++)
        groups->anchor_of[atom] = atom;
    for (int atom = 0; atom < topology->atom_count && finder.crowded < 0; atom++) {
        bool centre = topology->atoms[atom].mass > 0;
        for (int k = 0; k < finder.held[atom].count; k++)
            centre = centre && outranks(&finder, atom, finder.held[atom].to[k]);
        struct group group;
        if (centre && group_around(&finder, atom, &group))
            add_group(groups, &group, fixed, repeats[atom]);
        else if (centre)
            finder.crowded = atom;
    }
    free(finder.held);
    anchor_sites(topology, groups->anchor_of);
    return finder.crowded < 0 || error_set(error,
                                           "the constraints at %s form a chain or a ring. tessera holds triangles, and "
                                           "up to %d bonds from one atom; "
                                           "constrain only bonds to hydrogen",
                                           topology_label(topology, finder.crowded).text, MOST_HELD);
}

void groups_clear(struct groups *groups)
{
    free(groups->groups);
    free(groups->anchor_of);
    free(groups->rigid_bonds);
    free(groups->rigid_angles);
    free(groups->rigid_urey_bradleys);
    *groups = (struct groups){0};
}
