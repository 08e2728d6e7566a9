/* Gives the terms of a psf their parameters. */
#include "base/memory.h"
#include "base/units.h"
#include "io/structure/parameters.h"
#include "io/structure/psf.h"
#include "io/structure/structure.h"
#include "io/structure/table_file.h"
#include "io/structure/terms.h"
#include "model/lj_types.h"
#include "model/pair_tables.h"

#include <stdlib.h>
#include <string.h>

struct builder {
    const char *path;
    const struct charmm_options *options;
    struct parameter_set parameters;
    struct parameter_set missing; /* So that each is listed once. */
    struct table_file tables;
    struct error missing_list;
    int missing_count, unlisted_count;
    struct topology *topology;
    struct error *error;
};

static void note_missing(struct builder *builder, enum parameter_kind kind, const char *const *types, int atom)
{
    enum { ROOM_FOR_THE_REST = 700 };
    struct parameter *entry = parameters_entry(&builder->missing, kind, types);
    if (entry->index >= 0)
        return;
    entry->index = builder->missing_count++;
    struct error *list = &builder->missing_list;
    if (strlen(list->message) + ROOM_FOR_THE_REST > sizeof list->message) {
        builder->unlisted_count++;
        return;
    }
    error_append(list, "\n  %s", parameter_kind_name(kind));
    for (int i = 0; i < parameter_type_count(kind); i++)
        error_append(list, " %s", types[i]);
    error_append(list, ", first at %s", topology_label(builder->topology, atom).text);
}

static struct parameter *look_up(struct builder *builder, enum parameter_kind kind, const int *atoms, bool required)
{
    const char *types[8];
    for (int i = 0; i < parameter_type_count(kind); i++)
        types[i] = builder->topology->atoms[atoms[i]].type;
    struct parameter *entry = parameters_match(&builder->parameters, kind, types);
    if (!entry && required)
        note_missing(builder, kind, types, atoms[0]);
    return entry;
}

static bool name_numbered_types(struct builder *builder)
{
    for (int i = 0, number = 0; i < builder->topology->atom_count; i++) {
        struct atom *atom = &builder->topology->atoms[i];
        if (!text_to_int(atom->type, &number) || look_up(builder, PARAMETER_LJ, &i, false))
            continue;
        const struct parameter *entry = look_up(builder, PARAMETER_TYPE_NUMBER, &i, false);
        if (!entry || !*entry->type)
            return error_set(builder->error,
                             "%s: %s has the type number %d, and the parameter files have %s for it; use "
                             "a psf with type names (X-PLOR flavour)",
                             builder->path, topology_label(builder->topology, i).text, number,
                             entry ? "MASS records that disagree" : "no MASS record");
        memcpy(atom->type, entry->type, NAME_SIZE);
    }
    return true;
}

/* A bond to a massless atom matters only where it must say how far away that lies. */
static void assign_bonds(struct builder *builder)
{
    struct topology *topology = builder->topology;
    bool *placed = TS_NEW(bool, topology->atom_count);
    for (int i = 0; i < topology->site_count; i++)
        placed[topology->sites[i].site] = true;
    for (int i = 0; i < topology->bond_count; i++) {
        struct bond *bond = &topology->bonds[i];
        const struct parameter *entry =
            look_up(builder, PARAMETER_BOND, bond->atoms, !placed[bond->atoms[0]] && !placed[bond->atoms[1]]);
        if (entry) {
            bond->k = entry->values[0];
            bond->length = entry->values[1];
        }
    }
    free(placed);
}

static void add_angles(struct builder *builder, const struct psf_rows *rows)
{
    struct topology *topology = builder->topology;
    for (int row = 0; row < rows->count; row++) {
        const int *atoms = rows->atoms + 3 * row;
        bool optional = terms_touch_a_site(topology, atoms, 3);
        const struct parameter *entry = look_up(builder, PARAMETER_ANGLE, atoms, !optional);
        if (!entry)
            continue;
        const double *values = entry->values;
        if (values[0] != 0 || !optional)
            TS_APPEND(topology->angles, topology->angle_count,
                      (struct angle){{atoms[0], atoms[1], atoms[2]}, false, values[0], values[1] * RADIANS_PER_DEGREE});
        if (values[2] != 0)
            TS_APPEND(topology->urey_bradleys, topology->urey_bradley_count,
                      (struct bond){{atoms[0], atoms[2]}, values[2], values[3], false});
    }
}

static void add_torsions(struct builder *builder, enum parameter_kind kind, const struct psf_rows *rows,
                         struct torsion **torsions, int *count)
{
    for (int row = 0; row < rows->count; row++) {
        const int *atoms = rows->atoms + 4 * row;
        /* X-PLOR repeats a torsion once for each of its terms. */
        if (row > 0 && !memcmp(atoms, atoms - 4, 4 * sizeof *atoms))
            continue;
        const struct parameter *entry = look_up(builder, kind, atoms, !terms_touch_a_site(builder->topology, atoms, 4));
        for (int first = 0; entry && first < entry->value_count; first += 3) {
            const double *term = entry->values + first;
            if (term[0] != 0)
                TS_APPEND(*torsions, *count,
                          (struct torsion){{atoms[0], atoms[1], atoms[2], atoms[3]},
                                           (int)term[1],
                                           term[0],
                                           term[2] * RADIANS_PER_DEGREE,
                                           0});
        }
    }
}

static void add_cmaps(struct builder *builder, const struct psf_rows *rows)
{
    for (int row = 0; row < rows->count; row++) {
        struct cmap cmap;
        memcpy(cmap.atoms, rows->atoms + 8 * row, sizeof cmap.atoms);
        struct parameter *entry = look_up(builder, PARAMETER_CMAP, cmap.atoms, true);
        if (!entry)
            continue;
        if (entry->index < 0)
            entry->index = terms_add_cmap_grid(builder->topology, (int)lround(sqrt(entry->value_count)), entry->values);
        cmap.map = entry->index;
        TS_APPEND(builder->topology->cmaps, builder->topology->cmap_count, cmap);
    }
}

/* Numbers the types in use, and returns their entries. */
static const struct parameter **assign_lj_types(struct builder *builder, int *count)
{
    const struct parameter **types = NULL;
    for (int atom = 0; atom < builder->topology->atom_count; atom++) {
        struct parameter *entry = look_up(builder, PARAMETER_LJ, &atom, true);
        if (!entry)
            continue;
        if (entry->index < 0) {
            entry->index = *count;
            TS_APPEND(types, *count, entry);
        }
        builder->topology->atoms[atom].lj_type = entry->index;
    }
    return types;
}

static struct lj_pair combine(const double *one, const double *other, bool geometric)
{
    return lj_pair_of_well(sqrt(one[0] * other[0]), geometric ? sqrt(one[1] * other[1]) : (one[1] + other[1]) / 2);
}

static bool tabulate_pair(struct builder *builder, const struct parameter *entry, struct lj_pair pairs[2])
{
    const struct table_options *options = &builder->options->tables;
    struct named_table *table = table_file_find(&builder->tables, entry->table);
    if (!table)
        return error_set(builder->error, "NBTABLE gives the types %s and %s the table %.60s, %s%s", entry->key.types[0],
                         entry->key.types[1], entry->table,
                         options->path ? "which is not in " : "so turn on `tabulatedEnergies`",
                         options->path ? options->path : "");
    if (!table->number)
        table->number = pair_tables_add(builder->topology, table->points, table->count, options->cubic);
    pairs[0] = pairs[1] = (struct lj_pair){.table = table->number};
    return true;
}

/* `pairs` gets the ordinary parameters and those for 1-4 pairs. */
static bool pair_parameters(struct builder *builder, const struct parameter *one, const struct parameter *other,
                            struct lj_pair pairs[2])
{
    const char *names[] = {one->key.types[0], other->key.types[0]};
    const struct parameter *tabulated = parameters_match(&builder->parameters, PARAMETER_TABLE, names);
    if (tabulated)
        return tabulate_pair(builder, tabulated, pairs);
    const struct parameter *fix = parameters_match(&builder->parameters, PARAMETER_LJ_PAIR, names);
    for (int i = 0; i < 2; i++) {
        if (one->values[2 * i] < 0 || one->values[2 * i + 1] < 0)
            return error_set(
                builder->error,
                "the nonbonded entry of type %s has a wrong sign; epsilon must be %s and the radius positive", names[0],
                builder->options->xplor ? "positive" : "negative");
        pairs[i] = fix ? (struct lj_pair){fix->values[2 * i], fix->values[2 * i + 1], 0}
                       : combine(one->values + 2 * i, other->values + 2 * i, builder->options->geometric_sigma);
    }
    return true;
}

static bool add_nonbonded(struct builder *builder, const struct parameter *const *types, int count)
{
    struct topology *topology = builder->topology;
    if (count > MOST_LJ_TYPES)
        return error_set(builder->error, "%s has %d atom types, more than the limit of %d", builder->path, count,
                         MOST_LJ_TYPES);
    struct lj_pair *lj_14 = TS_NEW(struct lj_pair, count * count);
    topology->lj = TS_NEW(struct lj_pair, count * count);
    topology->lj_type_count = count;
    bool ok = true;
    for (int i = 0; ok && i < count * count; i++) {
        struct lj_pair pairs[2] = {0};
        ok = pair_parameters(builder, types[i / count], types[i % count], pairs);
        topology->lj[i] = pairs[0];
        lj_14[i] = pairs[1];
    }
    if (ok) {
        exclusions_generate(topology, builder->options->exclude, builder->options->coulomb_scale, lj_14);
        lj_types_merge(topology);
    }
    free(lj_14);
    return ok;
}

static bool report_missing(const struct builder *builder)
{
    if (builder->missing_count == 0)
        return true;
    error_set(builder->error, "%s needs %d %s that no parameter file has; add the files that define these:%s",
              builder->path, builder->missing_count, builder->missing_count == 1 ? "entry" : "entries",
              builder->missing_list.message);
    return builder->unlisted_count > 0 && error_append(builder->error, "\n  and %d more", builder->unlisted_count);
}

static bool place_sites(const struct builder *builder)
{
    if (!terms_place_extra_points(builder->topology, builder->error))
        return error_prefix(builder->error, "%s: ", builder->path);
    return !builder->options->four_site_water || builder->topology->site_count > 0 ||
           error_set(builder->error, "waterModel is tip4, but %s has no massless sites; remove the keyword",
                     builder->path);
}

static bool build(struct builder *builder, const struct psf *psf)
{
    struct topology *topology = builder->topology;
    int type_count = 0;
    const struct parameter **types = assign_lj_types(builder, &type_count);
    assign_bonds(builder);
    add_angles(builder, &psf->terms[PSF_ANGLES]);
    add_torsions(builder, PARAMETER_DIHEDRAL, &psf->terms[PSF_DIHEDRALS], &topology->dihedrals,
                 &topology->dihedral_count);
    add_torsions(builder, PARAMETER_IMPROPER, &psf->terms[PSF_IMPROPERS], &topology->impropers,
                 &topology->improper_count);
    add_cmaps(builder, &psf->terms[PSF_CMAPS]);
    bool ok = report_missing(builder) && place_sites(builder) && add_nonbonded(builder, types, type_count);
    free(types);
    return ok;
}

static bool read_parameters(struct builder *builder)
{
    const struct charmm_options *options = builder->options;
    for (int i = 0; i < options->parameter_count; i++)
        if (!parameters_read(options->parameter_paths[i], options->xplor, &builder->parameters, builder->error))
            return false;
    return !options->tables.path || table_file_read(&options->tables, &builder->tables, builder->error);
}

static void write_warning(const struct builder *builder, const struct psf *psf, struct error *warning)
{
    warning->message[0] = '\0';
    if (psf->promises_cmaps && !psf->terms[PSF_CMAPS].present)
        error_append(warning, "%s says CMAP on its first line but has no !NCRTERM section; it may be cut off. ",
                     builder->path);
    if (builder->parameters.replaced_count > 0)
        error_append(warning, "Parameter entries that replace an earlier one with other values: %d. The first is %s.",
                     builder->parameters.replaced_count, builder->parameters.first_replaced);
}

bool charmm_read_topology(const char *psf_path, const struct charmm_options *options, struct topology *topology,
                          struct error *error)
{
    struct text text;
    struct psf psf = {0};
    struct builder builder = {.path = psf_path, .options = options, .topology = &psf.topology, .error = error};
    bool ok = text_open(&text, psf_path, error) && psf_parse(&text, true, &psf, error);
    text_close(&text);
    ok = ok && read_parameters(&builder) && name_numbered_types(&builder) && build(&builder, &psf);
    if (options->warning)
        write_warning(&builder, &psf, options->warning);
    *topology = (struct topology){0};
    if (ok) {
        *topology = psf.topology;
        psf.topology = (struct topology){0};
    }
    psf_clear(&psf);
    parameters_clear(&builder.parameters);
    parameters_clear(&builder.missing);
    table_file_clear(&builder.tables);
    return ok;
}
