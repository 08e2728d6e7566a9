#include "model/topology.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY(items, count, atoms) \
    { \
        (void **)&topology->items, &topology->count, sizeof *topology->items, atoms, false \
    }

void topology_arrays(struct topology *topology, struct topology_array arrays[TOPOLOGY_ARRAYS])
{
    const struct topology_array all[TOPOLOGY_ARRAYS] = {
        ARRAY(atoms, atom_count, 0),
        ARRAY(bonds, bond_count, 2),
        ARRAY(urey_bradleys, urey_bradley_count, 2),
        ARRAY(springs, spring_count, 2),
        ARRAY(angles, angle_count, 3),
        ARRAY(dihedrals, dihedral_count, 4),
        ARRAY(impropers, improper_count, 4),
        ARRAY(cmaps, cmap_count, 8),
        ARRAY(cmap_grids, cmap_grid_count, 0),
        ARRAY(cmap_values, cmap_value_count, 0),
        ARRAY(special_pairs, special_pair_count, 2),
        ARRAY(exclusions, exclusion_count, 2),
        ARRAY(constraints, constraint_count, 2),
        ARRAY(sites, site_count, 4),
        ARRAY(tethers, tether_count, 1),
        ARRAY(pair_tables, pair_table_count, 0),
        ARRAY(table_points, table_point_count, 0),
        {(void **)&topology->lj, &topology->lj_type_count, sizeof *topology->lj, 0, true},
    };
    memcpy(arrays, all, sizeof all);
}

void topology_clear(struct topology *topology)
{
    struct topology_array arrays[TOPOLOGY_ARRAYS];
    topology_arrays(topology, arrays);
    for (int i = 0; i < TOPOLOGY_ARRAYS; i++)
        free(*arrays[i].items);
    *topology = (struct topology){0};
}

struct topology topology_replicate(const struct topology *topology, int copies)
{
    struct topology result = *topology;
    struct topology_array arrays[TOPOLOGY_ARRAYS];
    topology_arrays(&result, arrays);
    for (struct topology_array *array = arrays; array < arrays + TOPOLOGY_ARRAYS; array++) {
        size_t count = topology_array_items(array);
        int repeats = array->atoms_per_item > 0 || array->count == &result.atom_count ? copies : 1;
        char *items = memory_allocate(count * repeats, array->size);
        for (size_t item = 0; item < count * repeats; item++) {
            int *atoms =
                memcpy(items + item * array->size, (char *)*array->items + item % count * array->size, array->size);
            for (int k = 0; k < array->atoms_per_item; k++)
                atoms[k] += (int)(item / count) * topology->atom_count;
        }
        *array->items = items;
        *array->count *= repeats;
    }
    for (int atom = topology->atom_count; atom < result.atom_count; atom++)
        result.atoms[atom].residue +=
            atom / topology->atom_count * (topology->atoms[topology->atom_count - 1].residue + 1);
    return result;
}

static int link_count(const struct topology *topology)
{
    return topology->bond_count + topology->constraint_count + topology->site_count;
}

static struct exclusion link_at(const struct topology *topology, int link)
{
    int constraint = link - topology->bond_count, site = constraint - topology->constraint_count;
    if (site >= 0)
        return (struct exclusion){{topology->sites[site].site, topology->sites[site].hosts[0]}};
    const int *atoms = constraint >= 0 ? topology->constraints[constraint].atoms : topology->bonds[link].atoms;
    return (struct exclusion){{atoms[0], atoms[1]}};
}

/* Lists the atoms so that each comes after its parent in a spanning tree. A molecule's first atom is its own parent. */
static void span(const struct topology *topology, int *order, int *parent)
{
    int ends = 2 * link_count(topology), listed = 0;
    int *last_end = TS_NEW(int, topology->atom_count), *earlier_end = TS_NEW(int, ends);
    for (int atom = 0; atom < topology->atom_count; atom++)
        last_end[atom] = parent[atom] = -1;
    for (int end = 0; end < ends; end++) {
        int atom = link_at(topology, end / 2).atoms[end % 2];
        earlier_end[end] = last_end[atom];
        last_end[atom] = end;
    }
    for (int first = 0, visited = 0; first < topology->atom_count; first++) {
        if (parent[first] < 0)
            order[listed++] = parent[first] = first;
        for (; visited < listed; visited++)
            for (int end = last_end[order[visited]]; end >= 0; end = earlier_end[end]) {
                int other = link_at(topology, end / 2).atoms[1 - end % 2];
                if (parent[other] < 0) {
                    parent[other] = order[visited];
                    order[listed++] = other;
                }
            }
    }
    free(last_end);
    free(earlier_end);
}

int topology_molecules(const struct topology *topology, int *molecule_of_atom)
{
    int *order = TS_NEW(int, topology->atom_count), *parent = TS_NEW(int, topology->atom_count), count = 0;
    span(topology, order, parent);
    for (int i = 0; i < topology->atom_count; i++) {
        count += parent[order[i]] == order[i];
        molecule_of_atom[order[i]] = count - 1;
    }
    free(order);
    free(parent);
    return count;
}

/* The cell edges that `to` must move by to lie beside `from`: exactly zero if it already does. */
static struct dvec3 jump(const struct cell *cell, struct dvec3 from, struct dvec3 to)
{
    struct dvec3 bond = dvec3_sub(to, from);
    const double surely_whole = 3;
    return dvec3_length(bond) < surely_whole ? dvec3_make(0, 0, 0) : dvec3_sub(cell_wrap(cell, bond), bond);
}

bool topology_make_whole(const struct topology *topology, const struct cell *cell, struct dvec3 *positions)
{
    int *order = TS_NEW(int, topology->atom_count), *parent = TS_NEW(int, topology->atom_count);
    span(topology, order, parent);
    for (int i = 0; i < topology->atom_count; i++) {
        int atom = order[i];
        positions[atom] = dvec3_add(positions[atom], jump(cell, positions[parent[atom]], positions[atom]));
    }
    free(order);
    free(parent);
    for (int link = 0; link < link_count(topology); link++) {
        struct exclusion ends = link_at(topology, link);
        if (dvec3_length(jump(cell, positions[ends.atoms[0]], positions[ends.atoms[1]])) > 0)
            return false;
    }
    return true;
}

struct atom_label topology_label(const struct topology *topology, int atom)
{
    const struct atom *named = &topology->atoms[atom % topology->atom_count];
    struct atom_label label;
    snprintf(label.text, sizeof label.text, "%s%s%s%d%.1s:%s (atom %d)", named->segment, *named->segment ? ":" : "",
             named->residue_name, named->residue_id, &named->insertion, named->name, atom);
    return label;
}
