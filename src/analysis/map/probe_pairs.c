/* Only nonbonded entries are looked up, so the parameter files need not cover a topology's bonded terms. */
#include "analysis/map/probe_pairs.h"

#include "base/memory.h"
#include "io/structure/parameters.h"
#include "io/structure/structure.h"
#include "model/lj_types.h"

#include <stdlib.h>
#include <string.h>

/* The Lorentz-Berthelot rule. */
static struct lj_pair combine(struct well one, struct well other)
{
    return lj_pair_of_well(one.root_depth * other.root_depth, one.radius + other.radius);
}

static bool read_parameter_file(const char *path, struct parameter_set *set, struct error *error)
{
    const char *ending = strcasestr(path, ".xplor");
    return parameters_read(path, ending && !strchr(ending, '/'), set, error);
}

/* NULL if there is none. `whose` names the atom in the message. */
static struct parameter *find_entry(struct parameter_set *set, const char *type, const char *whose, struct error *error)
{
    struct parameter *entry = parameters_match(set, PARAMETER_LJ, &type);
    const struct parameter *numbered = entry ? NULL : parameters_match(set, PARAMETER_TYPE_NUMBER, &type);
    if (numbered && *numbered->type) {
        type = numbered->type;
        entry = parameters_match(set, PARAMETER_LJ, &type);
    }
    if (entry && entry->values[0] >= 0 && entry->values[1] >= 0)
        return entry;
    if (entry)
        error_set(error, "the nonbonded entry of type %s has a wrong sign", type);
    else
        error_set(error, "no parameter file has a nonbonded entry for the type \"%s\" of %s", type, whose);
    return NULL;
}

static struct well well_of_entry(const struct parameter *entry)
{
    return (struct well){sqrt(entry->values[0]), entry->values[1] / 2};
}

static bool pair_from_files(struct parameter_set *set, const struct parameter *entry, const struct probe_kind *kind,
                            struct lj_pair *pair, struct error *error)
{
    if (!*kind->type) {
        *pair = combine(well_of_entry(entry), kind->well);
        return true;
    }
    const struct parameter *own = find_entry(set, kind->type, "the probe", error);
    if (!own)
        return false;
    const char *types[] = {entry->key.types[0], own->key.types[0]};
    const struct parameter *fix = parameters_match(set, PARAMETER_LJ_PAIR, types);
    *pair =
        fix ? (struct lj_pair){fix->values[0], fix->values[1], 0} : combine(well_of_entry(entry), well_of_entry(own));
    return true;
}

static bool classify(struct probe_pairs *pairs, struct parameter_set *set, const struct probe *probe,
                     const struct topology *topology, int atom, struct error *error)
{
    struct parameter *entry = find_entry(set, topology->atoms[atom].type, topology_label(topology, atom).text, error);
    if (!entry)
        return false;
    if (entry->index < 0) {
        entry->index = pairs->class_count++;
        pairs->pairs = memory_grow(pairs->pairs, entry->index, probe->kind_count * sizeof *pairs->pairs);
        struct lj_pair *row = pairs->pairs + (size_t)entry->index * probe->kind_count;
        for (int kind = 0; kind < probe->kind_count; kind++)
            if (!pair_from_files(set, entry, &probe->kinds[kind], &row[kind], error))
                return false;
    }
    pairs->atom_classes[atom] = entry->index;
    return true;
}

static bool from_files(struct probe_pairs *pairs, const struct probe *probe, const struct analysis_setup *setup,
                       const struct selection *needed, struct error *error)
{
    struct parameter_set set = {0};
    bool ok = true;
    for (int i = 0; ok && i < setup->options.count; i++)
        if (option_names_match(setup->options.names[i], "parameters"))
            ok = read_parameter_file(setup->options.values[i], &set, error);
    for (int i = 0; ok && i < needed->count; i++)
        ok = classify(pairs, &set, probe, setup->topology, needed->atoms[i], error);
    parameters_clear(&set);
    return ok;
}

static struct well well_of_type(const struct topology *topology, int type)
{
    struct lj_pair self = topology->lj[(size_t)type * (topology->lj_type_count + 1)];
    if (self.a > 0 && self.b > 0)
        return (struct well){self.b / (2 * sqrt(self.a)), pow(2 * self.a / self.b, 1. / 6) / 2};
    return (struct well){0, 0};
}

/* -1 if no atom has this type. */
static int find_lj_type(const struct topology *topology, const char *name)
{
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (strcmp(topology->atoms[atom].type, name) == 0)
            return topology->atoms[atom].lj_type;
    return -1;
}

/* A tabulated pair has no coefficients, and would pass for one without a well. `own` is -1 for a probe without a type,
   which takes the well that each atom has with its like. */
static bool check_no_table(const struct topology *topology, int own, const struct selection *needed,
                           struct error *error)
{
    for (int i = 0; i < needed->count; i++) {
        int atom = needed->atoms[i], type = topology->atoms[atom].lj_type;
        if (topology->lj[(size_t)(own >= 0 ? own : type) * topology->lj_type_count + type].table)
            return error_set(error, "a table replaces the Lennard-Jones well of %s; give the option parameters",
                             topology_label(topology, atom).text);
    }
    return true;
}

static bool from_topology(struct probe_pairs *pairs, const struct probe *probe, const struct topology *topology,
                          const struct selection *needed, struct error *error)
{
    int types = pairs->class_count = topology->lj_type_count;
    pairs->pairs = TS_NEW(struct lj_pair, (size_t)types * probe->kind_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        pairs->atom_classes[atom] = topology->atoms[atom].lj_type;
    for (int index = 0; index < probe->kind_count; index++) {
        const struct probe_kind *kind = &probe->kinds[index];
        int own = *kind->type ? find_lj_type(topology, kind->type) : -1;
        if (*kind->type && own < 0)
            return error_set(
                error,
                "no atom has the probe's type \"%s\"; give the option parameters, or the probe's epsilon and Rmin/2",
                kind->type);
        if (!check_no_table(topology, own, needed, error))
            return false;
        for (int type = 0; type < types; type++)
            pairs->pairs[(size_t)type * probe->kind_count + index] =
                own >= 0 ? topology->lj[(size_t)own * types + type] : combine(well_of_type(topology, type), kind->well);
    }
    return true;
}

/* A subcommand has read only the atoms of a prmtop, since most analyses need no more. */
static bool from_prmtop(struct probe_pairs *pairs, const struct probe *probe, const char *path,
                        const struct selection *needed, struct error *error)
{
    struct topology full = {0};
    struct error cause;
    if (!path || !amber_read_topology(path, NULL, &full, &cause)) {
        error_set(error, "the topology has no Lennard-Jones parameters; give CHARMM's with --parameters, or a GROMACS "
                         "top or a prmtop with --top");
        return path && error_append(error, " (as a prmtop: %s)", cause.message);
    }
    bool ok = from_topology(pairs, probe, &full, needed, error);
    topology_clear(&full);
    return ok;
}

bool probe_pairs_create(struct probe_pairs *pairs, const struct probe *probe, const struct analysis_setup *setup,
                        const struct selection *needed, struct error *error)
{
    *pairs = (struct probe_pairs){.atom_classes = TS_NEW(int, setup->topology->atom_count)};
    if (option_text(&setup->options, "parameters"))
        return from_files(pairs, probe, setup, needed, error);
    if (setup->topology->lj_type_count > 0)
        return from_topology(pairs, probe, setup->topology, needed, error);
    return from_prmtop(pairs, probe, option_text(&setup->options, "top"), needed, error);
}

void probe_pairs_clear(struct probe_pairs *pairs)
{
    free(pairs->atom_classes);
    free(pairs->pairs);
}
