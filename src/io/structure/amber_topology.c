/* The atoms and non-bonded parts of a prmtop. */
#include "base/memory.h"
#include "io/structure/prmtop.h"
#include "io/structure/readers.h"
#include "io/structure/terms.h"
#include "model/elements.h"
#include "model/lj_types.h"

#include <stdlib.h>
#include <string.h>

static const struct amber_options amber_conventions = {EXCLUDE_SCALED_1_4, true, 1 / 1.2, 2};

static bool read_residues(const struct prmtop *prmtop, struct topology *topology, struct error *error)
{
    int count = int_max(prmtop_pointer(prmtop, POINTER_RESIDUES), 1), stop = topology->atom_count;
    const struct prmtop_section *labels = prmtop_require(prmtop, "RESIDUE_LABEL", count, error);
    const struct prmtop_section *starts = labels ? prmtop_require(prmtop, "RESIDUE_POINTER", count, error) : NULL;
    for (int residue = count - 1; starts && residue >= 0; residue--) {
        if (!prmtop_check_range(prmtop, starts, residue, 1, residue == 0 ? 1 : stop, error))
            return false;
        for (; stop >= starts->ints[residue]; stop--) {
            struct atom *atom = &topology->atoms[stop - 1];
            atom->residue = residue;
            atom->residue_id = residue + 1;
            memcpy(atom->residue_name, labels->names[residue].text, NAME_SIZE);
        }
    }
    return starts != NULL;
}

static bool read_atoms(const struct prmtop *prmtop, struct topology *topology, struct error *error)
{
    enum { NAME, TYPE, CHARGE, MASS, LJ_TYPE, ELEMENT, COLUMNS };
    static const char *const flags[] = {"ATOM_NAME", "AMBER_ATOM_TYPE", "CHARGE",
                                        "MASS",      "ATOM_TYPE_INDEX", "ATOMIC_NUMBER"};
    const struct prmtop_section *columns[COLUMNS] = {0}, *pointers = prmtop_find(prmtop, "POINTERS");
    int count = prmtop_pointer(prmtop, POINTER_ATOMS), types = prmtop_pointer(prmtop, POINTER_LJ_TYPES);
    if (!prmtop_check_range(prmtop, pointers, POINTER_ATOMS, 1, INT32_MAX / 3, error) ||
        !prmtop_check_range(prmtop, pointers, POINTER_LJ_TYPES, 1, MOST_LJ_TYPES, error))
        return false;
    for (int i = 0; i < (prmtop_find(prmtop, flags[ELEMENT]) ? COLUMNS : ELEMENT); i++) {
        columns[i] = prmtop_require(prmtop, flags[i], count, error);
        if (!columns[i])
            return false;
    }
    /* Charges are stored times the root of the Coulomb constant of the program that the force field came from. */
    double charge_unit = prmtop_find(prmtop, "CTITLE") ? sqrt(332.0716) : 18.2223;
    topology->atoms = TS_NEW(struct atom, count);
    topology->atom_count = count;
    for (int i = 0; i < count; i++) {
        struct atom *atom = &topology->atoms[i];
        if (!prmtop_check_range(prmtop, columns[LJ_TYPE], i, 1, types, error))
            return false;
        if (columns[MASS]->reals[i] < 0)
            return error_set(error, "%s:%d: entry %d of MASS is negative", prmtop->text->path,
                             columns[MASS]->line_number, i + 1);
        memcpy(atom->name, columns[NAME]->names[i].text, NAME_SIZE);
        memcpy(atom->type, columns[TYPE]->names[i].text, NAME_SIZE);
        atom->charge = columns[CHARGE]->reals[i] / charge_unit;
        atom->lj_type = columns[LJ_TYPE]->ints[i] - 1;
        /* Old libraries give extra points a mass, which Amber ignores. */
        atom->mass = strcmp(atom->type, "EP") ? columns[MASS]->reals[i] : 0;
        if (columns[ELEMENT] && atom->mass > 0 && element_mass(columns[ELEMENT]->ints[i]) > 0)
            atom->element = columns[ELEMENT]->ints[i];
    }
    return read_residues(prmtop, topology, error);
}

static bool refuse_other_models(const struct prmtop *prmtop, struct error *error)
{
    static const char *const models[][2] = {{"HBOND_ACOEF", "10-12 hydrogen-bond terms"},
                                            {"HBOND_BCOEF", "10-12 hydrogen-bond terms"},
                                            {"LENNARD_JONES_CCOEF", "12-6-4 ion terms"},
                                            {"IPOL", "polarisable atoms"}};
    for (int model = 0; model < TS_COUNT(models); model++) {
        const struct prmtop_section *section = prmtop_find(prmtop, models[model][0]);
        for (int i = 0; section && i < section->count; i++)
            if (section->ints ? section->ints[i] != 0 : section->reals[i] != 0)
                return error_set(error, "%s:%d: %s asks for %s, which are not supported; build the system without them",
                                 prmtop->text->path, section->line_number, section->flag, models[model][1]);
    }
    return true;
}

static struct lj_pair *read_lj(const struct prmtop *prmtop, const char *a_flag, const char *b_flag, struct error *error)
{
    int types = prmtop_pointer(prmtop, POINTER_LJ_TYPES), pairs = types * (types + 1) / 2;
    const struct prmtop_section *index = prmtop_require(prmtop, "NONBONDED_PARM_INDEX", types * types, error);
    const struct prmtop_section *a = index ? prmtop_require(prmtop, a_flag, pairs, error) : NULL;
    const struct prmtop_section *b = a ? prmtop_require(prmtop, b_flag, pairs, error) : NULL;
    if (!b)
        return NULL;
    struct lj_pair *lj = TS_NEW(struct lj_pair, types * types);
    for (int i = 0; i < types * types; i++) {
        int mirrored = index->ints[i % types * types + i / types];
        if (!prmtop_check_range(prmtop, index, i, -pairs, pairs, error) ||
            !prmtop_check_range(prmtop, index, i, mirrored, mirrored, error)) {
            free(lj);
            return NULL;
        }
        /* A negative entry points to a 10-12 term, and those are all zero. */
        if (index->ints[i] > 0)
            lj[i] = (struct lj_pair){a->reals[index->ints[i] - 1], b->reals[index->ints[i] - 1], 0};
    }
    return lj;
}

static void exclude(struct topology *topology, const int *next_site, int one, int other)
{
    for (int i = one; i >= 0; i = next_site[i])
        for (int j = other; j >= 0; j = next_site[j])
            if (i != j)
                TS_APPEND(topology->exclusions, topology->exclusion_count, (struct exclusion){{i, j}});
}

/* As in Amber, an extra point has its host's exclusions in place of those that the file lists for it. */
static bool read_exclusions(const struct prmtop *prmtop, const int *next_site, struct topology *topology,
                            struct error *error)
{
    int total = prmtop_pointer(prmtop, POINTER_EXCLUSIONS), entry = 0;
    const struct prmtop_section *counts = prmtop_require(prmtop, "NUMBER_EXCLUDED_ATOMS", topology->atom_count, error);
    const struct prmtop_section *list = counts ? prmtop_require(prmtop, "EXCLUDED_ATOMS_LIST", total, error) : NULL;
    for (int atom = 0; list && atom < topology->atom_count; atom++) {
        if (!prmtop_check_range(prmtop, counts, atom, 0, total - entry, error))
            return false;
        for (int stop = entry + counts->ints[atom]; entry < stop; entry++) {
            if (!prmtop_check_range(prmtop, list, entry, 0, topology->atom_count, error))
                return false;
            int other = list->ints[entry] - 1;
            if (other >= 0 && topology->atoms[atom].mass > 0 && topology->atoms[other].mass > 0)
                exclude(topology, next_site, atom, other);
        }
        exclude(topology, next_site, atom, atom);
    }
    return list != NULL;
}

/* Multiplies the pairs' LJ factors by their parameters, and gives extra points their hosts' pairs. */
static void complete_special_pairs(struct topology *topology, const int *next_site, const struct lj_pair *lj_14)
{
    struct special_pair *listed = topology->special_pairs;
    int count = topology->special_pair_count;
    topology->special_pairs = NULL;
    topology->special_pair_count = 0;
    for (int n = 0; n < count; n++) {
        struct special_pair pair = listed[n];
        exclude(topology, next_site, pair.atoms[0], pair.atoms[1]);
        for (int i = pair.atoms[0]; i >= 0; i = next_site[i])
            for (int j = pair.atoms[1]; j >= 0; j = next_site[j]) {
                struct lj_pair lj =
                    lj_14[topology->atoms[i].lj_type * topology->lj_type_count + topology->atoms[j].lj_type];
                TS_APPEND(topology->special_pairs, topology->special_pair_count,
                          (struct special_pair){{i, j}, pair.coulomb_scale, {lj.a * pair.lj.a, lj.b * pair.lj.b, 0}});
            }
    }
    free(listed);
}

static bool read_nonbonded(const struct prmtop *prmtop, const struct amber_options *options, struct topology *topology,
                           struct error *error)
{
    topology->lj = read_lj(prmtop, "LENNARD_JONES_ACOEF", "LENNARD_JONES_BCOEF", error);
    if (!topology->lj)
        return false;
    topology->lj_type_count = prmtop_pointer(prmtop, POINTER_LJ_TYPES);
    struct lj_pair *own_14 = NULL;
    if (prmtop_find(prmtop, "LENNARD_JONES_14_ACOEF") || prmtop_find(prmtop, "CTITLE")) {
        own_14 = read_lj(prmtop, "LENNARD_JONES_14_ACOEF", "LENNARD_JONES_14_BCOEF", error);
        if (!own_14)
            return false;
    }
    int *next_site = exclusions_site_chains(topology);
    complete_special_pairs(topology, next_site, own_14 ? own_14 : topology->lj);
    bool ok = !options->read_exclusions || read_exclusions(prmtop, next_site, topology, error);
    if (options->read_exclusions)
        exclusions_sort(topology);
    else
        exclusions_generate(topology, options->exclude == EXCLUDE_SCALED_1_4 ? EXCLUDE_1_4 : options->exclude, 0, NULL);
    lj_types_merge(topology);
    free(next_site);
    free(own_14);
    return ok;
}

static bool parse(struct text *text, const struct amber_options *options, bool whole, struct topology *topology,
                  struct error *error)
{
    struct prmtop prmtop;
    *topology = (struct topology){0};
    bool ok = prmtop_parse(text, &prmtop, error) && read_atoms(&prmtop, topology, error) &&
              prmtop_read_terms(&prmtop, options, topology, error);
    if (ok)
        elements_assign(topology);
    if (ok && whole)
        ok = refuse_other_models(&prmtop, error) &&
             (terms_place_extra_points(topology, error) || error_prefix(error, "%s: ", text->path)) &&
             read_nonbonded(&prmtop, options, topology, error);
    prmtop_clear(&prmtop);
    if (!ok)
        topology_clear(topology);
    return ok;
}

bool amber_parse_atoms(struct text *text, struct topology *topology, struct error *error)
{
    const struct amber_options without_pairs = {.exclude = EXCLUDE_NONE};
    return parse(text, &without_pairs, false, topology, error);
}

bool amber_read_topology(const char *path, const struct amber_options *options, struct topology *topology,
                         struct error *error)
{
    struct text text;
    *topology = (struct topology){0};
    bool ok =
        text_open(&text, path, error) && parse(&text, options ? options : &amber_conventions, true, topology, error);
    text_close(&text);
    return ok;
}
