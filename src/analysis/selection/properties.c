/* The names and numbers that a selection can ask an atom for. */
#include "analysis/selection/context.h"

#include "analysis/selection/backbone.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "model/elements.h"

#include <stdio.h>
#include <stdlib.h>

/* Ordered by what they need: nothing, positions, a topology. */
enum field {
    FIELD_INDEX,
    FIELD_SERIAL,
    FIELD_X,
    FIELD_Y,
    FIELD_Z,
    FIELD_RESID,
    FIELD_RESIDUE,
    FIELD_MASS,
    FIELD_CHARGE,
    FIELD_ATOMIC_NUMBER,
    FIELD_BOND_COUNT,
    FIELD_FRAGMENT,
    FIELD_BETA,
    FIELD_OCCUPANCY,
    FIELD_PHI,
    FIELD_PSI,
    FIELD_NAME, /* The first with labels. */
    FIELD_TYPE,
    FIELD_RESNAME,
    FIELD_SEGMENT,
    FIELD_CHAIN,
    FIELD_INSERTION,
    FIELD_ELEMENT,
    FIELD_ALTERNATE,
    FIELD_STRUCTURE,
    FIELD_SEGMENT_LETTER,
};

struct property {
    const char *name;
    enum field field;
};

static const struct property properties[] = {
    {"index", FIELD_INDEX},
    {"serial", FIELD_SERIAL},
    {"x", FIELD_X},
    {"y", FIELD_Y},
    {"z", FIELD_Z},
    {"resid", FIELD_RESID},
    {"residue", FIELD_RESIDUE},
    {"mass", FIELD_MASS},
    {"charge", FIELD_CHARGE},
    {"atomicnumber", FIELD_ATOMIC_NUMBER},
    {"numbonds", FIELD_BOND_COUNT},
    {"fragment", FIELD_FRAGMENT},
    {"beta", FIELD_BETA},
    {"occupancy", FIELD_OCCUPANCY},
    {"phi", FIELD_PHI},
    {"psi", FIELD_PSI},
    {"name", FIELD_NAME},
    {"type", FIELD_TYPE},
    {"resname", FIELD_RESNAME},
    {"segname", FIELD_SEGMENT},
    {"segid", FIELD_SEGMENT},
    {"chain", FIELD_CHAIN},
    {"insertion", FIELD_INSERTION},
    {"element", FIELD_ELEMENT},
    {"altloc", FIELD_ALTERNATE},
    {"structure", FIELD_STRUCTURE},
};

const struct property *property_find(struct word word)
{
    for (int i = 0; i < TS_COUNT(properties); i++)
        if (word_is(word, properties[i].name))
            return &properties[i];
    return NULL;
}

void property_offer_names(struct spelling *spelling)
{
    for (int i = 0; i < TS_COUNT(properties); i++)
        spelling_offer(spelling, properties[i].name);
}

static char letter_of(const struct atom *atom, enum field field)
{
    if (field == FIELD_INSERTION)
        return atom->insertion;
    if (field == FIELD_ALTERNATE)
        return atom->marks.alternate;
    if (field == FIELD_CHAIN && atom->marks.chain)
        return atom->marks.chain;
    return atom->segment[0];
}

static struct label label_of(const struct atom *atom, enum field field)
{
    char letter[2] = {letter_of(atom, field), '\0'};
    const char *text = field == FIELD_NAME      ? atom->name
                       : field == FIELD_TYPE    ? atom->type
                       : field == FIELD_RESNAME ? atom->residue_name
                       : field == FIELD_SEGMENT ? atom->segment
                       : field == FIELD_ELEMENT ? element_symbol(atom->element)
                                                : letter;
    struct label label = {{0}};
    for (int i = 0; i < NAME_SIZE - 1 && text[i]; i++)
        label.text[i] = text[i];
    return label;
}

/* Files give charges and masses to six or eight digits, in units of their own, and users type them back. */
static double as_typed(double value)
{
    return round(value * 1e6) / 1e6;
}

static double number_of(const struct selection_context *context, int atom, enum field field)
{
    switch (field) {
    case FIELD_INDEX:
        return atom;
    case FIELD_SERIAL:
        return atom + 1;
    case FIELD_RESID:
        return context->topology->atoms[atom].residue_id;
    case FIELD_RESIDUE:
        return context->topology->atoms[atom].residue;
    case FIELD_MASS:
        return as_typed(context->topology->atoms[atom].mass);
    case FIELD_CHARGE:
        return as_typed(context->topology->atoms[atom].charge);
    case FIELD_BETA:
        return context->topology->atoms[atom].marks.beta;
    case FIELD_OCCUPANCY:
        return context->topology->atoms[atom].marks.occupancy;
    case FIELD_ATOMIC_NUMBER:
        return context->topology->atoms[atom].element;
    default:
        return dvec3_at(context->frame->positions[atom], (int)field - FIELD_X);
    }
}

/* Settled water has constraints in place of bonds, so those that hold an unbonded hydrogen to a heavy atom count. */
static void count_bonds(const struct topology *topology, int *counts)
{
    for (int end = 0; end < 2 * topology->bond_count; end++)
        counts[topology->bonds[end / 2].atoms[end % 2]]++;
    for (int end = 0; end < 2 * topology->constraint_count; end++) {
        const int *atoms = topology->constraints[end / 2].atoms;
        int one = atoms[end % 2], other = atoms[1 - end % 2];
        if (topology->atoms[one].element == HYDROGEN && topology->atoms[other].element != HYDROGEN && !counts[one]) {
            counts[one]++;
            counts[other]++;
        }
    }
}

static struct column from_bonds(const struct selection_context *context, const struct property *property)
{
    const struct topology *topology = context->topology;
    if (!context_needs_bonds(context, property->name))
        return (struct column){0};
    int *values = TS_NEW(int, topology->atom_count);
    if (property->field == FIELD_FRAGMENT)
        topology_molecules(topology, values);
    else
        count_bonds(topology, values);
    struct column column = column_constant(context, 0);
    for (int atom = 0; atom < topology->atom_count; atom++)
        column.numbers[atom] = values[atom];
    free(values);
    return column;
}

struct column property_structure(const struct selection_context *context, const char *user)
{
    if (!context_needs_topology(context, user) || !context_needs_positions(context, user))
        return (struct column){0};
    struct backbone backbone = backbone_find(context);
    char *codes = backbone_structure(&backbone);
    struct column column = {.labels = TS_NEW(struct label, context->atom_count)};
    for (int i = 0; i < backbone.count; i++)
        for (int atom = backbone.residues[i].first_atom; atom < backbone.residues[i].end_atom; atom++)
            column.labels[atom].text[0] = codes[i];
    free(codes);
    free(backbone.residues);
    return column;
}

static struct column torsions(const struct selection_context *context, const struct property *property)
{
    if (!context_needs_positions(context, property->name))
        return (struct column){0};
    struct backbone backbone = backbone_find(context);
    struct column column = column_constant(context, 0);
    for (int i = 0; i < backbone.count; i++) {
        double angle = (property->field == FIELD_PHI ? backbone_phi : backbone_psi)(&backbone, i);
        for (int atom = backbone.residues[i].first_atom; atom < backbone.residues[i].end_atom; atom++)
            column.numbers[atom] = angle;
    }
    free(backbone.residues);
    return column;
}

static struct label *labels_of(const struct selection_context *context, enum field field)
{
    struct label *labels = TS_NEW(struct label, context->atom_count);
    for (int atom = 0; atom < context->atom_count; atom++)
        labels[atom] = label_of(&context->topology->atoms[atom], field);
    return labels;
}

static bool has_source(const struct selection_context *context, const struct property *property)
{
    enum field field = property->field;
    if (field <= FIELD_Z)
        return field < FIELD_X || context_needs_positions(context, property->name);
    if (!context_needs_topology(context, property->name))
        return false;
    bool of_pdb = field == FIELD_BETA || field == FIELD_OCCUPANCY || field == FIELD_ALTERNATE;
    return !of_pdb || context->atom_count == 0 || context->topology->atoms->marks.present ||
           error_set(context->error,
                     "`%s` needs a pdb file: as --top, as the first trajectory, or as a deck's coordinates",
                     property->name);
}

struct column property_values(const struct selection_context *context, const struct property *property)
{
    enum field field = property->field;
    if (!has_source(context, property))
        return (struct column){0};
    if (field == FIELD_BOND_COUNT || field == FIELD_FRAGMENT)
        return from_bonds(context, property);
    if (field == FIELD_PHI || field == FIELD_PSI)
        return torsions(context, property);
    if (field == FIELD_STRUCTURE)
        return property_structure(context, property->name);
    if (field >= FIELD_NAME)
        return (struct column){.labels = labels_of(context, field),
                               .spare_labels = field == FIELD_CHAIN ? labels_of(context, FIELD_SEGMENT_LETTER) : NULL};
    struct column column = {.numbers = TS_NEW(double, context->atom_count)};
    for (int atom = 0; atom < context->atom_count; atom++)
        column.numbers[atom] = number_of(context, atom, field);
    return column;
}
