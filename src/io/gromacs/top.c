/* The order of a topology's directives, and the system that its last one puts together. */
#include "io/gromacs/top.h"

#include "base/memory.h"
#include "base/spelling.h"
#include "model/topology_append.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Atoms, or terms of one kind. Larger systems are made with the deck's `replicate`. */
enum { MOST_ITEMS = 100000000 };

/* The parts of a file, in their order. */
enum part { PART_DEFAULTS, PART_FORCE_FIELD, PART_MOLECULES, PART_SYSTEM };

static bool ignore(struct top *top, struct error *error)
{
    return true;
}

/* An exact name, or else the only one that differs in case alone. */
static const struct molecule_type *find_molecule_type(const struct top *top, const char *name, struct error *error)
{
    const struct molecule_type *similar = NULL;
    struct spelling spelling = {.typed = name};
    int similar_count = 0;
    for (int i = 0; i < top->molecule_count; i++) {
        if (!strcmp(top->molecules[i].name, name))
            return &top->molecules[i];
        if (!strcasecmp(top->molecules[i].name, name)) {
            similar = &top->molecules[i];
            similar_count++;
        }
        spelling_offer(&spelling, top->molecules[i].name);
    }
    if (similar_count == 1)
        return similar;
    text_fail(top->source.text, error, "there is no [ moleculetype ] named %.60s; include the file that defines it",
              name);
    if (spelling.best)
        error_append(error, ", or did you mean %s?", spelling.best);
    return NULL;
}

static bool has_room(struct topology *system, struct topology molecule, int copies)
{
    struct topology_array present[TOPOLOGY_ARRAYS], added[TOPOLOGY_ARRAYS];
    topology_arrays(system, present);
    topology_arrays(&molecule, added);
    for (int i = 0; i < TOPOLOGY_ARRAYS; i++)
        if (*present[i].count + (int64_t)copies * *added[i].count > MOST_ITEMS)
            return false;
    return true;
}

static bool read_molecules(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    const struct molecule_type *type = find_molecule_type(top, source->words[0], error);
    int copies = 0;
    if (!type || !text_int(source->text, source_word(source, 1), "the number of molecules", &copies, error))
        return false;
    if (source->word_count > 2)
        return text_fail(source->text, error, "\"%.60s\" follows the number of molecules; give one name and one number",
                         source->words[2]);
    const struct topology *molecule = &type->topology;
    struct topology *system = top->system;
    if (copies < 0 || !has_room(system, *molecule, copies))
        return text_fail(
            source->text, error,
            "the number of molecules is %d; it must not be negative, or give over %d atoms or terms of a kind", copies,
            MOST_ITEMS);
    bool one_residue = molecule->atoms[molecule->atom_count - 1].residue == 0;
    for (int copy = 0; copy < copies; copy++) {
        int first = system->atom_count;
        topology_append(system, molecule);
        /* Waters and ions are numbered on, as in a .gro file. */
        for (int atom = first; one_residue && first > 0 && atom < system->atom_count; atom++)
            system->atoms[atom].residue_id = system->atoms[first - 1].residue_id % INT32_MAX + 1;
    }
    return true;
}

static const char USE_EXTRA_BONDS[] = "Give such terms to the deck's extraBondsFile instead";
static const char NO_EQUIVALENT[] = "Build the topology without it";

static const struct directive {
    const char *name;
    enum part part;
    statement_reader *read;
    enum interaction interaction;
    const char *remedy; /* For those without a reader. */
} directives[] = {
    {"defaults", PART_DEFAULTS, .read = top_read_defaults},
    {"atomtypes", PART_FORCE_FIELD, .read = top_read_atom_type},
    {"bondtypes", PART_FORCE_FIELD, top_read_interaction_type, .interaction = BONDS},
    {"constrainttypes", PART_FORCE_FIELD, top_read_interaction_type, .interaction = CONSTRAINTS},
    {"pairtypes", PART_FORCE_FIELD, top_read_interaction_type, .interaction = PAIRS},
    {"angletypes", PART_FORCE_FIELD, top_read_interaction_type, .interaction = ANGLES},
    {"dihedraltypes", PART_FORCE_FIELD, top_read_interaction_type, .interaction = DIHEDRALS},
    {"nonbond_params", PART_FORCE_FIELD, top_read_interaction_type, .interaction = PLAIN_PAIRS},
    {"cmaptypes", PART_FORCE_FIELD, top_read_cmap_type, .interaction = CMAPS},
    /* Old force fields carry these for an implicit solvent that GROMACS has dropped. */
    {"implicit_genborn_params", PART_FORCE_FIELD, .read = ignore},
    {"implicit_surface_params", PART_FORCE_FIELD, .read = ignore},
    {"moleculetype", PART_MOLECULES, .read = top_read_molecule_type},
    {"atoms", PART_MOLECULES, .read = top_read_atom},
    {"bonds", PART_MOLECULES, top_read_term, .interaction = BONDS},
    {"pairs", PART_MOLECULES, top_read_term, .interaction = PAIRS},
    {"angles", PART_MOLECULES, top_read_term, .interaction = ANGLES},
    {"dihedrals", PART_MOLECULES, top_read_term, .interaction = DIHEDRALS},
    {"constraints", PART_MOLECULES, top_read_term, .interaction = CONSTRAINTS},
    {"settles", PART_MOLECULES, top_read_term, .interaction = SETTLES},
    {"cmap", PART_MOLECULES, top_read_term, .interaction = CMAPS},
    {"virtual_sites1", PART_MOLECULES, top_read_term, .interaction = SITES_1},
    {"virtual_sites2", PART_MOLECULES, top_read_term, .interaction = SITES_2},
    {"virtual_sites3", PART_MOLECULES, top_read_term, .interaction = SITES_3},
    {"dummies2", PART_MOLECULES, top_read_term, .interaction = SITES_2},
    {"dummies3", PART_MOLECULES, top_read_term, .interaction = SITES_3},
    {"position_restraints", PART_MOLECULES, top_read_term, .interaction = TETHERS},
    {"virtual_sitesn", PART_MOLECULES, .read = top_read_centre_site},
    {"exclusions", PART_MOLECULES, .read = top_read_exclusions},
    {"system", PART_SYSTEM, .read = ignore},
    {"molecules", PART_SYSTEM, .read = read_molecules},
    {"distance_restraints", .remedy = USE_EXTRA_BONDS},
    {"angle_restraints", .remedy = USE_EXTRA_BONDS},
    {"dihedral_restraints", .remedy = USE_EXTRA_BONDS},
    {"intermolecular_interactions", .remedy = USE_EXTRA_BONDS},
    {"angle_restraints_z", .remedy = NO_EQUIVALENT},
    {"orientation_restraints", .remedy = NO_EQUIVALENT},
    {"virtual_sites4", .remedy = NO_EQUIVALENT},
    {"pairs_nb", .remedy = NO_EQUIVALENT},
    {"polarization", .remedy = NO_EQUIVALENT},
    {"water_polarization", .remedy = NO_EQUIVALENT},
    {"thole_polarization", .remedy = NO_EQUIVALENT},
};

/* Case, hyphens and underscores make no difference. */
static bool is_same_directive(const char *one, const char *other)
{
    for (;; one++, other++) {
        one += strspn(one, "-_");
        other += strspn(other, "-_");
        if (!*one || tolower((unsigned char)*one) != *other)
            return *one == *other;
    }
}

static const struct directive *find_directive(const struct source *source, struct error *error)
{
    const char *name = source->words[1];
    struct spelling spelling = {.typed = name};
    for (const struct directive *directive = directives; directive < directives + TS_COUNT(directives); directive++) {
        if (is_same_directive(name, directive->name)) {
            if (directive->read)
                return directive;
            text_fail(source->text, error, "[ %s ] is not supported. %s", directive->name, directive->remedy);
            return NULL;
        }
        spelling_offer(&spelling, directive->name);
    }
    text_fail(source->text, error, "[ %.60s ] is not a directive of GROMACS topologies", name);
    if (spelling.best)
        error_append(error, "; did you mean [ %s ]?", spelling.best);
    return NULL;
}

static bool begin_directive(struct top *top, const struct directive *previous, const struct directive *directive,
                            struct error *error)
{
    const struct text *text = top->source.text;
    if (directive->part > PART_DEFAULTS && !top->force_field.combination_rule)
        return text_fail(text, error, "[ %s ] comes before [ defaults ]; include the force field first",
                         directive->name);
    if (previous && directive->part < previous->part)
        return text_fail(
            text, error,
            "[ %s ] comes after [ %s ]; the order is [ defaults ] once, parameters, molecule types, system",
            directive->name, previous->name);
    top->interaction = directive->interaction;
    if (directive->read == top_read_molecule_type || directive->part == PART_SYSTEM)
        return top_finish_molecule_type(top, error);
    return directive->part != PART_MOLECULES || top->open_molecule ||
           text_fail(text, error, "[ %s ] needs a [ moleculetype ] with a name before it", directive->name);
}

/* Text before the first directive is a banner. */
static bool read_statements(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    const struct directive *current = NULL;
    while (source_next(&top->source, error)) {
        if (source->word_count == 0)
            return top->system->atom_count > 0 ||
                   error_set(error, "%s lists no [ molecules ]; give the .top file of the whole system",
                             source->text->path);
        if (source->word_count == 2 && !strcmp(source->words[0], "[")) {
            const struct directive *next = find_directive(source, error);
            if (!next || !begin_directive(top, current, next, error))
                return false;
            current = next;
        } else if (current && !current->read(top, error)) {
            return false;
        }
    }
    return false;
}

/* Only the types that the system uses get a row. */
static void tabulate_lj(const struct force_field *force_field, struct topology *system)
{
    int *row_after = TS_NEW(int, force_field->type_count), *type_of_row = TS_NEW(int, force_field->type_count),
        rows = 0;
    for (struct atom *atom = system->atoms; atom < system->atoms + system->atom_count; atom++) {
        if (!row_after[atom->lj_type]) {
            type_of_row[rows] = atom->lj_type;
            row_after[atom->lj_type] = ++rows;
        }
        atom->lj_type = row_after[atom->lj_type] - 1;
    }
    system->lj_type_count = rows;
    system->lj = TS_NEW(struct lj_pair, (size_t)rows * rows);
    for (int one = 0; one < rows; one++)
        for (int other = 0; other < rows; other++)
            system->lj[(size_t)one * rows + other] = top_lj(force_field, type_of_row[one], type_of_row[other]);
    free(row_after);
    free(type_of_row);
}

bool gromacs_read_top(const char *path, const char *macros, struct topology *topology, struct error *error)
{
    *topology = (struct topology){0};
    struct top top = {.system = topology};
    bool ok = source_open(&top.source, path, macros, error) && read_statements(&top, error);
    if (ok)
        tabulate_lj(&top.force_field, topology);
    else
        topology_clear(topology);
    for (int i = 0; i < top.molecule_count; i++) {
        topology_clear(&top.molecules[i].topology);
        free(top.molecules[i].links);
    }
    free(top.molecules);
    top_clear_force_field(&top.force_field);
    source_close(&top.source);
    return ok;
}
