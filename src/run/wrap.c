#include "run/wrap.h"

#include "base/memory.h"
#include "run/molecule_table.h"

#include <stdlib.h>

static struct dvec3 shift_into_cell(const struct cell *cell, struct dvec3 centre, bool nearest)
{
    struct dvec3 offset = dvec3_sub(centre, cell->origin);
    return dvec3_sub(nearest ? cell_nearest_image(cell, offset) : cell_wrap(cell, offset), offset);
}

int *wrap_find_leaders(const struct topology *topology, struct wrapping wrapping)
{
    struct molecule_table table;
    molecule_table_build(&table, topology);
    int *leaders = TS_NEW(int, topology->atom_count), *first_atoms = TS_NEW(int, table.count);
    for (int atom = topology->atom_count - 1; atom >= 0; atom--)
        first_atoms[table.of_atom[atom]] = atom;
    for (int atom = 0; atom < topology->atom_count; atom++) {
        int molecule = table.of_atom[atom];
        leaders[atom] = wrapping.all || (wrapping.water && table.is_water[molecule]) ? first_atoms[molecule] : -1;
    }
    free(first_atoms);
    molecule_table_clear(&table);
    return leaders;
}

int *wrap_spare_biased(const struct system *system, const int *leaders)
{
    int count = system->topology.atom_count, *spared = memory_duplicate(leaders, count, sizeof *leaders);
    for (int i = 0; i < system->bias_member_count; i++)
        if (leaders[system->bias_members[i].atom] >= 0)
            spared[leaders[system->bias_members[i].atom]] = -1;
    for (int atom = 0; atom < count; atom++)
        if (leaders[atom] >= 0)
            spared[atom] = spared[leaders[atom]];
    return spared;
}

void wrap_molecules(const int *leaders, int count, bool nearest, const struct cell *cell, struct dvec3 *positions)
{
    if (cell_periodic_axes(cell) == 0)
        return;
    struct {
        struct dvec3 vector; /* The sum of the positions, and then the shift. */
        int size;
    } *molecules = memory_allocate(count, sizeof *molecules);
    for (int i = 0; i < count; i++)
        if (leaders[i] >= 0) {
            molecules[leaders[i]].vector = dvec3_add(molecules[leaders[i]].vector, positions[i]);
            molecules[leaders[i]].size++;
        }
    for (int i = 0; i < count; i++) {
        if (leaders[i] == i)
            molecules[i].vector =
                shift_into_cell(cell, dvec3_scale(molecules[i].vector, 1.0 / molecules[i].size), nearest);
        if (leaders[i] >= 0)
            positions[i] = dvec3_add(positions[i], molecules[leaders[i]].vector);
    }
    free(molecules);
}
