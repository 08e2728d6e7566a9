/* The parameters are made up, but of the usual size. */
#include "reference/sample_molecules.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdio.h>

enum kind { HYDROGEN, WATER_HYDROGEN, CARBON, NITROGEN, OXYGEN, SODIUM, CHLORINE, ARGON, SITE, KINDS };

static const struct {
    const char *name;
    int element;
    double mass, sigma, epsilon;
} kinds[KINDS] = {
    [HYDROGEN] = {"H", 1, 1.008, 2.0, 0.03},
    [WATER_HYDROGEN] = {"HW", 1, 1.008, 0, 0},
    [CARBON] = {"C", 6, 12.011, 3.5, 0.07},
    [NITROGEN] = {"N", 7, 14.007, 3.3, 0.17},
    [OXYGEN] = {"O", 8, 15.999, 3.15, 0.152},
    [SODIUM] = {"NA", 11, 22.99, 2.5, 0.05},
    [CHLORINE] = {"CL", 17, 35.45, 4.0, 0.15},
    [ARGON] = {"AR", 18, 39.948, 3.405, 0.238},
    [SITE] = {"LP", 0, 0, 0, 0},
};

static struct lj_pair lj_between(int one, int other, double scale)
{
    bool fixed = (one == SODIUM && other == CHLORINE) || (one == CHLORINE && other == SODIUM);
    double sigma6 = pow((kinds[one].sigma + kinds[other].sigma) / 2 * (fixed ? 1.1 : 1), 6);
    double depth = 4 * scale * sqrt(kinds[one].epsilon * kinds[other].epsilon);
    return (struct lj_pair){depth * sigma6 * sigma6, depth * sigma6, 0};
}

void add_sample_tables(struct topology *topology)
{
    topology->lj_type_count = KINDS;
    topology->lj = TS_NEW(struct lj_pair, KINDS * KINDS);
    for (int pair = 0; pair < KINDS * KINDS; pair++)
        topology->lj[pair] = lj_between(pair / KINDS, pair % KINDS, 1);
    const int sizes[] = {12, 24};
    for (int map = 0; map < TS_COUNT(sizes); map++) {
        int size = sizes[map];
        TS_APPEND(topology->cmap_grids, topology->cmap_grid_count,
                  (struct cmap_grid){size, topology->cmap_value_count});
        for (int i = 0; i < size; i++)
            for (int j = 0; j < size; j++) {
                double phi = 2 * PI * i / size, psi = 2 * PI * j / size;
                TS_APPEND(topology->cmap_values, topology->cmap_value_count,
                          sin(phi + 2 * psi + map) + 0.5 * cos(3 * phi - psi + 1));
            }
    }
}

static int add_atom(struct molecule *molecule, const char *residue, enum kind kind, double charge, struct dvec3 place)
{
    struct topology *topology = &molecule->topology;
    TS_REQUIRE(topology->atom_count < TS_COUNT(molecule->positions));
    struct atom atom = {.mass = kinds[kind].mass, .charge = charge, .lj_type = kind, .element = kinds[kind].element};
    snprintf(atom.name, NAME_SIZE, "%s%d", kinds[kind].name, topology->atom_count % 100);
    snprintf(atom.type, NAME_SIZE, "%s", kinds[kind].name);
    snprintf(atom.residue_name, NAME_SIZE, "%s", residue);
    molecule->positions[topology->atom_count] = place;
    TS_APPEND(topology->atoms, topology->atom_count, atom);
    return topology->atom_count - 1;
}

static double distance(const struct molecule *molecule, int i, int j)
{
    return dvec3_length(dvec3_sub(molecule->positions[i], molecule->positions[j]));
}

static void add_bond(struct molecule *molecule, int i, int j)
{
    struct topology *topology = &molecule->topology;
    TS_APPEND(topology->bonds, topology->bond_count, (struct bond){{i, j}, 340, distance(molecule, i, j), i % 3 == 1});
}

/* Bonds from one atom to another, not going back to `previous`. The molecules have no rings. */
static int bonds_between(const struct topology *topology, int from, int to, int previous)
{
    int fewest = from == to ? 0 : 99;
    for (int end = 0; end < 2 * topology->bond_count && fewest; end++) {
        const int *atoms = topology->bonds[end / 2].atoms;
        if (atoms[end % 2] == from && atoms[1 - end % 2] != previous)
            fewest = int_min(fewest, 1 + bonds_between(topology, atoms[1 - end % 2], to, from));
    }
    return fewest;
}

/* A virtual site counts as its first host. */
static int separation(const struct topology *topology, int i, int j)
{
    for (int k = 0; k < topology->site_count; k++) {
        i = i == topology->sites[k].site ? topology->sites[k].hosts[0] : i;
        j = j == topology->sites[k].site ? topology->sites[k].hosts[0] : j;
    }
    return bonds_between(topology, i, j, -1);
}

static int next_towards(const struct topology *topology, int from, int to)
{
    int atom = 0;
    while (separation(topology, from, atom) != 1 || separation(topology, atom, to) >= separation(topology, from, to))
        atom++;
    return atom;
}

static void add_angle(struct molecule *molecule, int i, int k)
{
    struct topology *topology = &molecule->topology;
    int j = next_towards(topology, i, k);
    double a = distance(molecule, i, j), b = distance(molecule, j, k), c = distance(molecule, i, k);
    bool cosine = topology->atoms[j].lj_type == NITROGEN;
    TS_APPEND(topology->angles, topology->angle_count,
              (struct angle){{i, j, k}, cosine, 50, acos((a * a + b * b - c * c) / (2 * a * b))});
    if (topology->atoms[j].lj_type == CARBON && topology->atoms[k].lj_type == HYDROGEN)
        TS_APPEND(topology->urey_bradleys, topology->urey_bradley_count, (struct bond){{i, k}, 10, c, false});
}

static void add_dihedrals(struct topology *topology, int i, int l)
{
    int j = next_towards(topology, i, l), k = next_towards(topology, l, i);
    TS_APPEND(topology->dihedrals, topology->dihedral_count, (struct torsion){{i, j, k, l}, 3, 0.16, 0, 0});
    if (topology->atoms[i].element > 1 && topology->atoms[l].element > 1)
        TS_APPEND(topology->dihedrals, topology->dihedral_count,
                  (struct torsion){{i, j, k, l}, 1 + (i + l) % 6, (i % 2 ? 0.4 : -0.3), 0.3 * i, -0.1});
}

/* Angles, dihedrals, 1-4 pairs and exclusions follow from the bonds. */
static void add_implied_terms(struct molecule *molecule)
{
    struct topology *topology = &molecule->topology;
    for (int i = 0; i < topology->atom_count; i++)
        for (int j = i + 1; j < topology->atom_count; j++) {
            const struct atom *one = &topology->atoms[i], *other = &topology->atoms[j];
            int bonds = separation(topology, i, j);
            bool real = one->mass > 0 && other->mass > 0;
            if (bonds <= 3)
                TS_APPEND(topology->exclusions, topology->exclusion_count, (struct exclusion){{i, j}});
            if (bonds == 2 && real)
                add_angle(molecule, i, j);
            if (bonds == 3 && real)
                add_dihedrals(topology, i, j);
            if (bonds == 3)
                TS_APPEND(
                    topology->special_pairs, topology->special_pair_count,
                    (struct special_pair){{i, j}, i % 2 ? 1 / 1.2 : 1, lj_between(one->lj_type, other->lj_type, 0.5)});
        }
}

static void add_site(struct molecule *molecule, double charge, struct virtual_site site)
{
    struct topology *topology = &molecule->topology;
    site.site = add_atom(molecule, topology->atoms[0].residue_name, SITE, charge, molecule->positions[site.hosts[0]]);
    topology->atoms[site.hosts[0]].charge -= charge;
    TS_APPEND(topology->sites, topology->site_count, site);
}

static void settle(struct molecule *water)
{
    struct topology *topology = &water->topology;
    topology->bond_count = topology->angle_count = 0;
    for (int i = 0; i < 3; i++)
        for (int j = i + 1; j < 3; j++)
            TS_APPEND(topology->constraints, topology->constraint_count,
                      (struct constraint){{i, j}, distance(water, i, j)});
}

struct molecule molecule_of_solvent(enum sample_solvent solvent)
{
    struct molecule molecule = {0};
    if (solvent == SOLVENT_ARGON) {
        add_atom(&molecule, "AR", ARGON, 0, dvec3_make(0, 0, 0));
        return molecule;
    }
    double charge = solvent == SOLVENT_FOUR_SITE ? 0.52 : 0.417, half_angle = 104.52 / 2 * RADIANS_PER_DEGREE;
    add_atom(&molecule, "TIP3", OXYGEN, -2 * charge, dvec3_make(0, 0, 0));
    for (int side = -1; side <= 1; side += 2) {
        struct dvec3 place = dvec3_scale(dvec3_make(cos(half_angle), side * sin(half_angle), 0), 0.9572);
        add_bond(&molecule, 0, add_atom(&molecule, "TIP3", WATER_HYDROGEN, charge, place));
    }
    if (solvent == SOLVENT_FOUR_SITE)
        add_site(&molecule, -2 * charge, (struct virtual_site){0, {0, 1, 2}, SITE_LINEAR, {0.128, 0.128, 0}});
    add_implied_terms(&molecule);
    if (solvent != SOLVENT_FLEXIBLE)
        settle(&molecule);
    return molecule;
}

/* The directions of the four bonds of a tetrahedral atom. A zigzag along x uses the first two. */
static struct dvec3 tetrahedral(int corner, double length)
{
    double wide = length * sqrt(2.0 / 3) * (corner % 2 ? 1 : -1), high = length * sqrt(1.0 / 3);
    return corner < 2 ? dvec3_make(wide, high, 0) : dvec3_make(0, -high, wide);
}

struct molecule molecule_of_ion(enum sample_ion ion)
{
    struct molecule molecule = {0};
    struct dvec3 centre = {0, 0, 0};
    if (ion != ION_AMMONIUM) {
        add_atom(&molecule, "ION", ion == ION_SODIUM ? SODIUM : CHLORINE, ion == ION_SODIUM ? 1 : -1, centre);
        return molecule;
    }
    add_atom(&molecule, "NH4", NITROGEN, -0.4, centre);
    for (int corner = 0; corner < 4; corner++)
        add_bond(&molecule, 0, add_atom(&molecule, "NH4", HYDROGEN, 0.35, tetrahedral(corner, 1.02)));
    add_implied_terms(&molecule);
    return molecule;
}

/* CH3-CH2-NH-CO-CHCl-NH-CH2-OH. Each backbone atom carries the opposite of its substituents' charges. */
enum { BACKBONE = 8 };
static const struct {
    enum kind kind;
    int count;
    enum kind substituents[3];
} chain[BACKBONE] = {
    {CARBON, 3, {HYDROGEN, HYDROGEN, HYDROGEN}},
    {CARBON, 2, {HYDROGEN, HYDROGEN}},
    {NITROGEN, 1, {HYDROGEN}},
    {CARBON, 1, {OXYGEN}},
    {CARBON, 2, {HYDROGEN, CHLORINE}},
    {NITROGEN, 1, {HYDROGEN}},
    {CARBON, 2, {HYDROGEN, HYDROGEN}},
    {OXYGEN, 1, {HYDROGEN}},
};

/* Returns the last substituent. */
static int add_group(struct molecule *molecule, int link, int *centre)
{
    double flip = link % 2 ? -1 : 1;
    struct dvec3 step = tetrahedral(1, 1.5), place = {(link - 3.5) * step.x, -flip * step.y / 2, 0};
    int atom = *centre = add_atom(molecule, "CHN", chain[link].kind, 0, place);
    for (int k = 0; k < chain[link].count; k++) {
        enum kind kind = chain[link].substituents[k];
        double length = kind == HYDROGEN ? 1.05 : kind == OXYGEN ? 1.25 : 1.78;
        double charge = kind == OXYGEN ? -0.45 : kind == CHLORINE ? -0.15 : chain[link].kind == CARBON ? 0.08 : 0.33;
        struct dvec3 arm = link == BACKBONE - 1     ? tetrahedral(1, length)
                           : chain[link].count == 1 ? dvec3_make(0, -length, 0)
                                                    : tetrahedral((2 + k) % 4, length);
        arm.y *= flip;
        atom = add_atom(molecule, "CHN", kind, charge, dvec3_add(place, arm));
        molecule->topology.atoms[*centre].charge -= charge;
        add_bond(molecule, *centre, atom);
    }
    return atom;
}

struct molecule molecule_of_chain(bool lone_pairs)
{
    struct molecule molecule = {0};
    struct topology *t = &molecule.topology;
    int b[BACKBONE], side[BACKBONE];
    for (int link = 0; link < BACKBONE; link++) {
        side[link] = add_group(&molecule, link, &b[link]);
        if (link > 0)
            add_bond(&molecule, b[link - 1], b[link]);
    }
    TS_APPEND(t->impropers, t->improper_count, (struct torsion){{b[3], b[2], b[4], side[3]}, 0, 60, 0.02, 0});
    TS_APPEND(t->impropers, t->improper_count, (struct torsion){{b[1], b[3], b[2], side[2]}, 2, 1.1, PI, 0});
    TS_APPEND(t->impropers, t->improper_count, (struct torsion){{b[4], b[6], b[5], side[5]}, 0, 8, -PI + 0.05, 0});
    for (int map = 0; map < 2; map++) {
        const int *a = &b[2 * map];
        TS_APPEND(t->cmaps, t->cmap_count, (struct cmap){{a[0], a[1], a[2], a[3], a[1], a[2], a[3], a[4]}, map});
    }
    TS_APPEND(t->springs, t->spring_count, (struct spring){{b[0], b[7]}, 1.5, 6, 8});
    TS_APPEND(t->springs, t->spring_count, (struct spring){{b[1], b[5]}, 2, 5.2, 5.2});
    if (lone_pairs) {
        add_site(&molecule, 0.05, (struct virtual_site){0, {side[4], b[4], b[4]}, SITE_ALONG, {-0.9, 0, 0.1}});
        add_site(&molecule, -0.05, (struct virtual_site){0, {b[2], b[1], b[3]}, SITE_ALONG, {0.3, 0.4, 0}});
        add_site(&molecule, -0.1, (struct virtual_site){0, {b[5], b[4], b[6]}, SITE_LINEAR, {0.1, -0.05, 0.12}});
        add_site(&molecule, -0.15, (struct virtual_site){0, {side[3], b[3], b[4]}, SITE_RELATIVE, {0.3, 1.9, 0.4}});
        add_site(&molecule, -0.2, (struct virtual_site){0, {b[7], b[6], side[7]}, SITE_BISECTOR, {0.35, 2.0, 1.4}});
    }
    add_implied_terms(&molecule);
    return molecule;
}
