#include "run/wrap.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { HYDROGEN = 1, OXYGEN = 8 };

void molecule_table_build(struct molecule_table *table, const struct topology *topology)
{
    table->of_atom = TS_NEW(int, topology->atom_count);
    table->count = topology_molecules(topology, table->of_atom);
    table->sizes = TS_NEW(int, table->count);
    table->is_water = TS_NEW(bool, table->count);
    table->shifts = TS_NEW(struct dvec3, table->count);

    struct formula {
        int hydrogens, oxygens, others;
    } *formulas = TS_NEW(struct formula, table->count);
    for (int i = 0; i < topology->atom_count; i++) {
        const struct atom *atom = &topology->atoms[i];
        struct formula *formula = &formulas[table->of_atom[i]];
        table->sizes[table->of_atom[i]]++;
        if (atom->element == HYDROGEN)
            formula->hydrogens++;
        else if (atom->element == OXYGEN)
            formula->oxygens++;
        else if (atom->mass > 0)
            formula->others++;
    }
    for (int i = 0; i < table->count; i++)
        table->is_water[i] = formulas[i].hydrogens == 2 && formulas[i].oxygens == 1 && formulas[i].others == 0;
    free(formulas);
}

void molecule_table_clear(struct molecule_table *table)
{
    free(table->of_atom);
    free(table->sizes);
    free(table->is_water);
    free(table->shifts);
    *table = (struct molecule_table){0};
}

static struct dvec3 shift_into_cell(const struct cell *cell, struct dvec3 centre, bool nearest)
{
    struct dvec3 offset = dvec3_sub(centre, cell->origin);
    return dvec3_sub(nearest ? cell_nearest_image(cell, offset) : cell_wrap(cell, offset), offset);
}

static void wrap_copy(struct molecule_table *table, int atom_count, struct wrapping wrapping, const struct cell *cell,
                      struct dvec3 *positions)
{
    struct dvec3 *shifts = table->shifts;
    memset(shifts, 0, table->count * sizeof *shifts);
    for (int i = 0; i < atom_count; i++)
        shifts[table->of_atom[i]] = dvec3_add(shifts[table->of_atom[i]], positions[i]);
    for (int i = 0; i < table->count; i++) {
        struct dvec3 centre = dvec3_scale(shifts[i], 1.0 / table->sizes[i]);
        bool moves = wrapping.all || table->is_water[i];
        shifts[i] = moves ? shift_into_cell(cell, centre, wrapping.nearest) : dvec3_make(0, 0, 0);
    }
    for (int i = 0; i < atom_count; i++)
        positions[i] = dvec3_add(positions[i], shifts[table->of_atom[i]]);
}

void wrap_molecules(struct molecule_table *table, const struct topology *topology, struct wrapping wrapping,
                    struct frame *frame)
{
    if (!(wrapping.all || wrapping.water) || cell_periodic_axes(&frame->cell) == 0)
        return;
    if (!table->of_atom)
        molecule_table_build(table, topology);
    for (int first = 0; first < frame->atom_count; first += topology->atom_count)
        wrap_copy(table, topology->atom_count, wrapping, &frame->cell, frame->positions + first);
}
