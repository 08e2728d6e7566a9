/* What every input format is read into: atoms, and each force-field term with its parameters written out.
   Units are those of base/units.h; angles are in radians; atom indices start at 0. Harmonic terms have no factor 1/2.
 */
#pragma once

#include "base/cell.h"

enum { NAME_SIZE = 12 };

/* The columns of a PDB file that only selections use. */
struct pdb_marks {
    double occupancy, beta;
    char chain, alternate; /* Or '\0'. */
    bool present;
};

struct atom {
    double mass; /* 0 for a virtual site. */
    double charge;
    int lj_type;
    int element; /* Atomic number, never guessed from a repartitioned mass; 0 for a virtual site or if unknown. */
    int residue; /* Counts residues from 0, in file order. */
    int residue_id;
    char insertion; /* The A of residue 52A, or '\0'. */
    char name[NAME_SIZE], type[NAME_SIZE], residue_name[NAME_SIZE], segment[NAME_SIZE];
    struct pdb_marks marks;
};

/* k (r - length)^2, or with `quartic`, k ((r^2 - length^2) / 2 length)^2, which has the same curvature at its minimum.
 */
struct bond {
    int atoms[2];
    double k, length;
    bool quartic;
};

/* k (theta - angle)^2, or with `cosine`, k (cos theta - cos angle)^2. The second atom is the apex. */
struct angle {
    int atoms[3];
    bool cosine;
    double k, angle;
};

/* offset + k (1 + cos(n phi - phase)), or for n = 0, offset + k (phi - phase)^2. Phi is 0 for cis (IUPAC). */
struct torsion {
    int atoms[4];
    int n;
    double k, phase, offset;
};

/* A correction map over the torsions of atoms 0 to 3 (phi) and 4 to 7 (psi). */
struct cmap {
    int atoms[8];
    int map;
};

/* cmap_values[first + i size + j] is the energy at phi = -pi + 2 pi i / size, psi = -pi + 2 pi j / size. */
struct cmap_grid {
    int size, first;
};

/* a / r^12 - b / r^6, or in its place the table of this number, counted from 1. */
struct lj_pair {
    double a, b;
    int table;
};

/* The force is -dE / dr. */
struct table_point {
    double distance, energy, force;
};

/* Points of `table_points`, by distance. A cubic table passes through their energies with the slopes of their forces;
   a linear one interpolates energies and forces apart. */
struct pair_table {
    int first, count;
    bool cubic;
};

/* A 1-4 pair. It is among the exclusions too, so this term is all that acts between its atoms. */
struct special_pair {
    int atoms[2];
    double coulomb_scale;
    struct lj_pair lj;
};

/* atoms[0] < atoms[1]; the list is sorted, and has each pair once. */
struct exclusion {
    int atoms[2];
};

/* A distance that the topology itself fixes, whatever rigidBonds says. A settled water has three. */
struct constraint {
    int atoms[2];
    double length;
};

/* With hosts at r0, r1, r2 and d1 = r1 - r0, d2 = r2 - r0, a site lies at r0 plus: */
enum site_kind {
    SITE_LINEAR,   /* p0 d1 + p1 d2 + p2 d1 x d2. With two hosts, hosts[2] repeats hosts[1]. */
    SITE_ALONG,    /* p0 u / |u| + p2 d1, where u = d1 + p1 (d2 - d1). */
    SITE_RELATIVE, /* The point at distance p0 from host 0, with angle p1 (site, 0, 1) and torsion p2 (site, 0, 1, 2).
                    */
    SITE_BISECTOR, /* The same, with the midpoint of hosts 1 and 2 in place of host 1. */
};

/* A massless atom that is placed from atoms with mass. */
struct virtual_site {
    int site, hosts[3];
    enum site_kind kind;
    double p[3];
};

/* k (r - lower)^2 below `lower`, k (r - upper)^2 above `upper`. An ordinary spring has the two equal. */
struct spring {
    int atoms[2];
    double k, lower, upper;
};

/* The sum of k[axis] times the squared distance along that axis from where the coordinate file has the atom. */
struct tether {
    int atom;
    double k[3];
};

struct topology {
    struct atom *atoms;
    struct bond *bonds; /* Chemical bonds, also those with k = 0. They define molecules and what rigidBonds holds. */
    struct bond *urey_bradleys;
    struct spring *springs; /* Extra bonds, which join no molecules. Reported with the bonds. */
    struct angle *angles;
    struct torsion *dihedrals, *impropers;
    struct cmap *cmaps;
    struct cmap_grid *cmap_grids;
    double *cmap_values;
    struct special_pair *special_pairs;
    struct exclusion *exclusions;
    struct constraint *constraints;
    struct virtual_site *sites;
    struct tether *tethers;
    struct pair_table *pair_tables;
    struct table_point *table_points;
    struct lj_pair *lj; /* lj_type_count x lj_type_count, symmetric. */
    int atom_count, bond_count, urey_bradley_count, spring_count, angle_count, dihedral_count, improper_count;
    int cmap_count, cmap_grid_count, cmap_value_count, special_pair_count, exclusion_count, constraint_count;
    int site_count, tether_count, pair_table_count, table_point_count, lj_type_count;
};

/* One entry for each array above, so that code which frees, copies or sends a topology names none of them. */
struct topology_array {
    void **items;
    int *count;
    size_t size;
    int atoms_per_item; /* Each item starts with this many atom indices. */
    bool squared;       /* It has count x count items. */
};
enum { TOPOLOGY_ARRAYS = 18 };
void topology_arrays(struct topology *topology, struct topology_array arrays[TOPOLOGY_ARRAYS]);

TS_INLINE size_t topology_array_items(const struct topology_array *array)
{
    return (size_t)*array->count * (array->squared ? *array->count : 1);
}

/* Frees the arrays and leaves an empty topology. */
void topology_clear(struct topology *topology);

/* `copies` of a topology, one after another. */
struct topology topology_replicate(const struct topology *topology, int copies);

/* Numbers the molecules (atoms joined by bonds, constraints or sites) by their first atoms; returns their count. */
int topology_molecules(const struct topology *topology, int *molecule_of_atom);

/* Moves atoms by cell edges so that no bond crosses the cell. False if a molecule is bonded to its own image. */
bool topology_make_whole(const struct topology *topology, const struct cell *cell, struct dvec3 *positions);

/* "PROA:ALA52A:CA (atom 17)". The index may be that of an atom in a later copy of the topology. */
struct atom_label {
    char text[80];
};
struct atom_label topology_label(const struct topology *topology, int atom);
