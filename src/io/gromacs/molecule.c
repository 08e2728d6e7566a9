/* The directives inside a [ moleculetype ]. */
#include "io/gromacs/top.h"

#include "base/memory.h"
#include "io/structure/terms.h"
#include "model/elements.h"
#include "model/exclusions.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool top_read_molecule_type(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    if (top->open_molecule)
        return text_fail(source->text, error, "[ moleculetype ] takes one line; is [ atoms ] missing?");
    struct molecule_type molecule = {.name = source->words[0]};
    if (!text_int(source->text, source_word(source, 1), "nrexcl", &molecule.excluded_bonds, error))
        return false;
    if (molecule.excluded_bonds < 0)
        return text_fail(source->text, error, "nrexcl is %d, but must not be negative", molecule.excluded_bonds);
    for (int i = 0; i < top->molecule_count; i++)
        if (!strcmp(top->molecules[i].name, molecule.name))
            return text_fail(source->text, error, "molecule type %.60s is defined twice; remove or rename one",
                             molecule.name);
    TS_APPEND(top->molecules, top->molecule_count, molecule);
    top->open_molecule = &top->molecules[top->molecule_count - 1];
    return true;
}

static bool read_residue(const struct source *source, const struct topology *molecule, struct atom *atom,
                         struct error *error)
{
    char number[32];
    snprintf(number, sizeof number, "%s", source->words[2]);
    char *last = &number[strlen(number) - 1];
    if (last > number && isalpha((unsigned char)*last)) {
        atom->insertion = *last;
        *last = '\0';
    }
    snprintf(atom->residue_name, NAME_SIZE, "%s", source->words[3]);
    if (!text_int(source->text, number, "the residue number", &atom->residue_id, error))
        return false;
    if (molecule->atom_count > 0) {
        const struct atom *previous = &molecule->atoms[molecule->atom_count - 1];
        atom->residue =
            previous->residue + (atom->residue_id != previous->residue_id || atom->insertion != previous->insertion ||
                                 strcmp(atom->residue_name, previous->residue_name) != 0);
    }
    return true;
}

/* number type residue-number residue-name name charge-group [charge [mass [B state]]] */
bool top_read_atom(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    const char *const *words = source->words;
    struct topology *molecule = &top->open_molecule->topology;
    struct atom atom = {0};
    int number = 0, group = 0;
    if (!text_int(source->text, words[0], "the atom number", &number, error) ||
        !text_int(source->text, source_word(source, 5), "the charge group, in column 6,", &group, error) ||
        !top_find_atom_type(top, words[1], &atom.lj_type, error) || !read_residue(source, molecule, &atom, error))
        return false;
    if (number != molecule->atom_count + 1)
        return text_fail(source->text, error,
                         "atom %d stands where atom %d should; number the atoms from 1 without gaps", number,
                         molecule->atom_count + 1);
    const struct atom_type *type = &top->force_field.types[atom.lj_type];
    atom.charge = type->charge;
    atom.mass = type->mass;
    if ((source->word_count > 6 && !text_real(source->text, words[6], "the charge", &atom.charge, error)) ||
        (source->word_count > 7 && !text_real(source->text, words[7], "the mass", &atom.mass, error)))
        return false;
    if (atom.mass < 0)
        return text_fail(source->text, error, "the mass is %g, but must not be negative", atom.mass);
    atom.element = atom.mass > 0 ? type->element : 0;
    snprintf(atom.name, NAME_SIZE, "%s", words[4]);
    snprintf(atom.type, NAME_SIZE, "%s", type->name);
    snprintf(atom.segment, NAME_SIZE, "%s", top->open_molecule->name);
    TS_APPEND(molecule->atoms, molecule->atom_count, atom);
    return true;
}

static bool read_atom_number(const struct top *top, int index, int *atom, struct error *error)
{
    const struct molecule_type *molecule = top->open_molecule;
    int number = 0;
    if (!text_int(top->source.text, source_word(&top->source, index), "an atom number", &number, error))
        return false;
    *atom = number - 1;
    return (number >= 1 && number <= molecule->topology.atom_count) ||
           text_fail(
               top->source.text, error,
               "there is no atom %d: molecule type %.60s has %d atoms. Is this line in the right [ moleculetype ]?",
               number, molecule->name, molecule->topology.atom_count);
}

bool top_read_exclusions(struct top *top, struct error *error)
{
    struct topology *molecule = &top->open_molecule->topology;
    struct exclusion pair = {{0, 0}};
    for (int index = 0; index < top->source.word_count; index++) {
        if (!read_atom_number(top, index, &pair.atoms[index > 0], error))
            return false;
        if (index > 0)
            TS_APPEND(molecule->exclusions, molecule->exclusion_count, pair);
    }
    return true;
}

static void generate_pair(struct top *top, const struct term *term, const int *types)
{
    const struct force_field *force_field = &top->force_field;
    struct topology *molecule = &top->open_molecule->topology;
    struct lj_pair lj = top_lj(force_field, types[0], types[1]);
    TS_APPEND(molecule->special_pairs, molecule->special_pair_count,
              (struct special_pair){{term->atoms[0], term->atoms[1]},
                                    force_field->coulomb_14_scale,
                                    {lj.a * force_field->lj_14_scale, lj.b * force_field->lj_14_scale, 0}});
}

static bool add_term_by_types(struct top *top, struct term term, struct error *error)
{
    const struct force_field *force_field = &top->force_field;
    int count = top_interaction_atom_count(top->interaction), types[MOST_ATOMS] = {0};
    for (int k = 0; k < count; k++)
        types[k] = top->open_molecule->topology.atoms[term.atoms[k]].lj_type;
    int line = top_find_parameters(force_field, term.function, types);
    if (line < 0 && top->interaction == PAIRS && force_field->generate_pairs) {
        generate_pair(top, &term, types);
        return true;
    }
    if (line < 0) {
        text_fail(top->source.text, error, "the force field has no parameters of function type %d for the atom types",
                  term.function->number);
        for (int k = 0; k < count; k++)
            error_append(error, " %s",
                         top->interaction == PAIRS ? force_field->types[types[k]].name
                                                   : force_field->types[types[k]].bonded_name);
        return error_append(error, "; add them to it, or to this line");
    }
    do {
        memcpy(term.p, force_field->parameters[line].p, sizeof term.p);
        if (!term.function->add(top, &term, error))
            return false;
    } while (++line < force_field->parameter_count && force_field->parameters[line].continues_previous);
    return true;
}

bool top_read_term(struct top *top, struct error *error)
{
    int count = top_interaction_atom_count(top->interaction);
    struct term term = {0};
    for (int k = 0; k < count; k++)
        if (!read_atom_number(top, k, &term.atoms[k], error))
            return false;
    if (terms_repeat_an_atom(term.atoms, count))
        return text_fail(top->source.text, error, "the line names one atom twice; correct its numbers");
    term.function = top_read_function(top, count, error);
    if (!term.function)
        return false;
    if (top->source.word_count <= count + 1 && term.function->table)
        return add_term_by_types(top, term, error);
    return top_read_parameters(top, term.function, count + 1, term.p, error) && term.function->add(top, &term, error);
}

/* site function hosts..., for a centre of geometry (1), of mass (2), or with a weight after each host (3). */
bool top_read_centre_site(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    struct term term = {0};
    int kind = 0;
    if (!read_atom_number(top, 0, &term.atoms[0], error) ||
        !text_int(source->text, source_word(source, 1), "the function type", &kind, error))
        return false;
    int stride = kind == 3 ? 2 : 1, hosts = divide_up(source->word_count - 2, stride);
    if (kind < 1 || kind > 3 || hosts < 1 || hosts > 3)
        return text_fail(source->text, error,
                         "[ virtual_sitesn ] is supported for function types 1 to 3, with up to 3 atoms");
    double weights[3] = {0};
    for (int k = 0; k < hosts; k++) {
        if (!read_atom_number(top, 2 + stride * k, &term.atoms[1 + k], error))
            return false;
        weights[k] = kind == 2 ? top->open_molecule->topology.atoms[term.atoms[1 + k]].mass : 1;
        if (kind == 3 && !text_real(source->text, source_word(source, 3 + 2 * k), "a weight", &weights[k], error))
            return false;
    }
    double total = weights[0] + weights[1] + weights[2];
    if (total == 0)
        return text_fail(source->text, error, "the weights add up to 0; correct them");
    term.p[0] = weights[1] / total;
    term.p[1] = weights[2] / total;
    term.function = top_find_function(SITES_1 + hosts - 1, 1);
    return term.function->add(top, &term, error);
}

static bool check_sites(const struct top *top, struct error *error)
{
    const struct topology *molecule = &top->open_molecule->topology;
    int *placements = TS_NEW(int, molecule->atom_count), atom = 0;
    for (int i = 0; i < molecule->site_count; i++)
        placements[molecule->sites[i].site]++;
    while (atom < molecule->atom_count && placements[atom] == (molecule->atoms[atom].mass == 0))
        atom++;
    bool ok = atom == molecule->atom_count ||
              text_fail(top->source.text, error,
                        "atom %d (%s) of molecule type %.60s, which ends here, has no mass and is placed as a virtual "
                        "site %d times; give it a mass, or place it once",
                        atom + 1, molecule->atoms[atom].name, top->open_molecule->name, placements[atom]);
    free(placements);
    return ok;
}

static void exclude_along_links(struct molecule_type *molecule)
{
    struct topology *topology = &molecule->topology;
    struct topology links = {
        .atom_count = topology->atom_count, .bonds = molecule->links, .bond_count = molecule->link_count};
    int count = 0;
    struct bonded_pair *pairs = exclusions_find_pairs(&links, molecule->excluded_bonds, &count);
    for (int i = 0; i < count; i++)
        TS_APPEND(topology->exclusions, topology->exclusion_count,
                  (struct exclusion){{pairs[i].atoms[0], pairs[i].atoms[1]}});
    free(pairs);
    exclusions_sort(topology);
}

/* In GROMACS a listed pair that is not excluded acts on top of the ordinary terms. Here each is excluded, so the
   ordinary terms return as another listed pair. */
static void exclude_listed_pairs(const struct force_field *force_field, struct topology *molecule)
{
    struct topology missing = {.atom_count = molecule->atom_count};
    for (int i = 0; i < molecule->special_pair_count; i++) {
        const int *atoms = molecule->special_pairs[i].atoms;
        if (!exclusions_contain(molecule, atoms[0], atoms[1]))
            TS_APPEND(missing.exclusions, missing.exclusion_count, (struct exclusion){{atoms[0], atoms[1]}});
    }
    exclusions_sort(&missing);
    for (int i = 0; i < missing.exclusion_count; i++) {
        const int *atoms = missing.exclusions[i].atoms;
        struct lj_pair lj = top_lj(force_field, molecule->atoms[atoms[0]].lj_type, molecule->atoms[atoms[1]].lj_type);
        TS_APPEND(molecule->special_pairs, molecule->special_pair_count,
                  (struct special_pair){{atoms[0], atoms[1]}, 1, lj});
        TS_APPEND(molecule->exclusions, molecule->exclusion_count, missing.exclusions[i]);
    }
    topology_clear(&missing);
    exclusions_sort(molecule);
}

/* A connection (bond function 5) has no length at which rigidBonds could hold it. */
static void drop_connections_to_hydrogen(struct topology *molecule)
{
    int kept = 0;
    for (int i = 0; i < molecule->bond_count; i++) {
        struct bond bond = molecule->bonds[i];
        if (bond.length != 0 ||
            (molecule->atoms[bond.atoms[0]].element != HYDROGEN && molecule->atoms[bond.atoms[1]].element != HYDROGEN))
            molecule->bonds[kept++] = bond;
    }
    molecule->bond_count = kept;
}

bool top_finish_molecule_type(struct top *top, struct error *error)
{
    struct molecule_type *molecule = top->open_molecule;
    if (!molecule)
        return true;
    if (molecule->topology.atom_count == 0)
        return text_fail(top->source.text, error, "molecule type %.60s ends here without [ atoms ]", molecule->name);
    if (!check_sites(top, error))
        return false;
    exclude_along_links(molecule);
    exclude_listed_pairs(&top->force_field, &molecule->topology);
    elements_assign(&molecule->topology);
    drop_connections_to_hydrogen(&molecule->topology);
    top->open_molecule = NULL;
    return true;
}
