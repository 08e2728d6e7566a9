#include "analysis/orbital/region.h"

#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>

enum { OUTSIDE = -1, INNER_SITE = -2, BEYOND_CUT = -3 };

static double length_to_hydrogen(int element)
{
    switch (element) {
    case CARBON:
        return 1.09;
    case NITROGEN:
        return 1.01;
    case OXYGEN:
        return 0.96;
    case SULFUR:
        return 1.34;
    case PHOSPHORUS:
        return 1.42;
    default:
        return element < SILICON ? 1.1 : 1.5;
    }
}

/* `place` holds an atom's index in the region, or what else it is. */
static bool take_atoms(struct region *region, const struct topology *topology, const int *atoms, int count, int *place,
                       struct error *error)
{
    for (int atom = 0; atom < topology->atom_count; atom++)
        place[atom] = OUTSIDE;
    for (int i = 0; i < count; i++) {
        const struct atom *atom = &topology->atoms[atoms[i]];
        if (atom->mass == 0)
            continue;
        if (atom->element == 0)
            return error_set(error, "the element of %s is unknown", topology_label(topology, atoms[i]).text);
        place[atoms[i]] = region->atom_count;
        TS_APPEND(region->atoms, region->atom_count, atoms[i]);
    }
    for (const struct virtual_site *site = topology->sites; site < topology->sites + topology->site_count; site++)
        if (place[site->hosts[0]] >= 0)
            place[site->site] = INNER_SITE;
    for (int atom = 0; atom < topology->atom_count; atom++)
        region->net_charge += place[atom] == OUTSIDE ? 0 : topology->atoms[atom].charge;
    return region->atom_count > 0 || error_set(error, "the selection holds only massless sites");
}

static bool cap_if_cut(struct region *region, const struct topology *topology, int inner, int outer, int *place,
                       struct error *error)
{
    int element = topology->atoms[inner].element;
    bool within_water = element == HYDROGEN && topology->atoms[outer].element == HYDROGEN;
    if (place[inner] < 0 || place[outer] >= 0 || topology->atoms[outer].mass == 0 || within_water)
        return true;
    if (element == HYDROGEN)
        return error_set(error, "the selection holds %s but not %s, to which it is bonded; select both or neither",
                         topology_label(topology, inner).text, topology_label(topology, outer).text);
    for (int i = 0; i < region->cap_count; i++)
        if (region->caps[i].inner == place[inner] && region->caps[i].outer == outer)
            return true;
    TS_APPEND(region->caps, region->cap_count, (struct cap){place[inner], outer, length_to_hydrogen(element)});
    place[outer] = BEYOND_CUT;
    return true;
}

static bool cap_bonds(struct region *region, const struct topology *topology, int *place, struct error *error)
{
    for (const struct bond *bond = topology->bonds; bond < topology->bonds + topology->bond_count; bond++)
        for (int end = 0; end < 2; end++)
            if (!cap_if_cut(region, topology, bond->atoms[end], bond->atoms[1 - end], place, error))
                return false;
    region->elements = TS_NEW(int, region->atom_count + region->cap_count);
    for (int i = 0; i < region->atom_count + region->cap_count; i++)
        region->elements[i] = i < region->atom_count ? topology->atoms[region->atoms[i]].element : HYDROGEN;
    return true;
}

/* Counts the outer neighbours of each atom beyond a cut or, given `charges`, shares its charge among them. */
static void visit_heirs(const struct topology *topology, const int *place, int *heirs, double *charges)
{
    for (const struct bond *bond = topology->bonds; bond < topology->bonds + topology->bond_count; bond++)
        for (int end = 0; end < 2; end++) {
            int giver = bond->atoms[end], heir = bond->atoms[1 - end];
            if (place[giver] != BEYOND_CUT || place[heir] != OUTSIDE)
                continue;
            if (charges)
                charges[heir] += charges[giver] / heirs[giver];
            else
                heirs[giver]++;
        }
}

static void list_charges(struct region *region, const struct topology *topology, const int *place)
{
    double *charges = TS_NEW(double, topology->atom_count);
    int *heirs = TS_NEW(int, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        charges[atom] = topology->atoms[atom].charge;
    for (int i = 0; i < region->cap_count; i++)
        charges[region->caps[i].outer] += (region->net_charge - round(region->net_charge)) / region->cap_count;
    visit_heirs(topology, place, heirs, NULL);
    visit_heirs(topology, place, heirs, charges);
    for (int atom = 0; atom < topology->atom_count; atom++) {
        if (place[atom] != OUTSIDE || charges[atom] == 0)
            continue;
        /* An element sets how far a charge is smeared. Most sites belong to an oxygen. */
        int element = topology->atoms[atom].element ? topology->atoms[atom].element : OXYGEN;
        TS_APPEND(region->charges, region->charge_count,
                  (struct outer_charge){atom, topology->atoms[atom].residue, element, charges[atom]});
    }
    free(charges);
    free(heirs);
}

bool region_create(struct region *region, const struct topology *topology, const int *atoms, int count,
                   struct error *error)
{
    *region = (struct region){0};
    int *place = TS_NEW(int, topology->atom_count);
    bool ok = take_atoms(region, topology, atoms, count, place, error) && cap_bonds(region, topology, place, error);
    if (ok)
        list_charges(region, topology, place);
    else
        region_clear(region);
    free(place);
    return ok;
}

void region_clear(struct region *region)
{
    free(region->atoms);
    free(region->elements);
    free(region->caps);
    free(region->charges);
    *region = (struct region){0};
}

static struct dvec3 image_near(const struct cell *cell, struct dvec3 position, struct dvec3 anchor)
{
    return dvec3_add(anchor, cell_nearest_image(cell, dvec3_sub(position, anchor)));
}

/* Each atom takes the periodic image nearest to the one before it. */
static void gather_whole(const int *atoms, int count, const struct dvec3 *all, const struct cell *cell,
                         struct dvec3 *positions)
{
    for (int i = 0; i < count; i++)
        positions[i] = i ? image_near(cell, all[atoms[i]], positions[i - 1]) : all[atoms[i]];
}

struct dvec3 mean_position(const struct dvec3 *positions, int count)
{
    struct dvec3 mean = {0, 0, 0};
    for (int i = 0; i < count; i++)
        mean = dvec3_add_scaled(mean, 1.0 / count, positions[i]);
    return mean;
}

static bool is_near(struct dvec3 point, const struct dvec3 *positions, int count, double cutoff)
{
    for (int i = 0; i < count; i++)
        if (dvec3_length(dvec3_sub(point, positions[i])) < cutoff)
            return true;
    return false;
}

void region_embed(const struct region *region, const struct dvec3 *all, const struct cell *cell, double cutoff,
                  struct embedding *embedding)
{
    struct dvec3 *positions = embedding->positions;
    gather_whole(region->atoms, region->atom_count, all, cell, positions);
    for (int i = 0; i < region->cap_count; i++) {
        const struct cap *cap = &region->caps[i];
        struct dvec3 bond = cell_nearest_image(cell, dvec3_sub(all[cap->outer], positions[cap->inner]));
        positions[region->atom_count + i] =
            dvec3_add_scaled(positions[cap->inner], cap->length / dvec3_length(bond), bond);
    }
    struct dvec3 centre = mean_position(positions, region->atom_count), leader = centre;
    bool included = false;
    embedding->charge_count = 0;
    for (int i = 0; i < region->charge_count; i++) {
        const struct outer_charge *charge = &region->charges[i];
        if (i == 0 || charge->residue != charge[-1].residue) {
            leader = image_near(cell, all[charge->atom], centre);
            included = is_near(leader, positions, region->atom_count, cutoff);
        }
        if (!included)
            continue;
        int slot = embedding->charge_count++;
        embedding->charge_positions[slot] = image_near(cell, all[charge->atom], leader);
        embedding->charges[slot] = charge->charge;
        embedding->charge_elements[slot] = charge->element;
    }
}
