/* Only nonbonded entries are looked up, so the parameter files need not cover a topology's bonded terms. */
#include "analysis/map/probe.h"

#include "analysis/selection.h"
#include "base/memory.h"
#include "io/structure/parameters.h"
#include "io/structure/structure.h"

#include <stdlib.h>
#include <string.h>

static bool read_parameter_file(const char *path, struct parameter_set *set, struct error *error)
{
    struct text text;
    if (!text_open(&text, path, error))
        return false;
    const char *ending = strcasestr(path, ".xplor");
    bool xplor = ending && !strchr(ending, '/');
    bool ok = (xplor ? parameters_parse_xplor : parameters_parse_charmm)(&text, set, error);
    text_close(&text);
    return ok;
}

static bool look_up(struct parameter_set *set, const struct topology *topology, int atom, struct well *well,
                    struct error *error)
{
    const char *type = topology->atoms[atom].type;
    const struct parameter *entry = parameters_match(set, PARAMETER_LJ, &type);
    const struct parameter *numbered = entry ? NULL : parameters_match(set, PARAMETER_TYPE_NUMBER, &type);
    if (numbered && *numbered->type) {
        type = numbered->type;
        entry = parameters_match(set, PARAMETER_LJ, &type);
    }
    if (!entry)
        return error_set(error, "no parameter file has a nonbonded entry for the type \"%s\" of %s", type,
                         topology_label(topology, atom).text);
    if (entry->values[0] < 0 || entry->values[1] < 0)
        return error_set(error, "the nonbonded entry of type %s has a wrong sign", type);
    *well = (struct well){(float)sqrt(entry->values[0]), (float)(entry->values[1] / 2)};
    return true;
}

static bool from_files(const struct analysis_setup *setup, const struct selection *needed, struct well *wells,
                       struct error *error)
{
    struct parameter_set set = {0};
    bool ok = true;
    for (int i = 0; ok && i < setup->options.count; i++)
        if (analysis_option_names_match(setup->options.names[i], "parameters"))
            ok = read_parameter_file(setup->options.values[i], &set, error);
    for (int i = 0; ok && i < needed->count; i++)
        ok = look_up(&set, setup->topology, needed->atoms[i], &wells[needed->atoms[i]], error);
    parameters_clear(&set);
    return ok;
}

static void from_topology(const struct topology *topology, struct well *wells)
{
    for (int atom = 0; atom < topology->atom_count; atom++) {
        struct lj_pair self = topology->lj[(size_t)topology->atoms[atom].lj_type * (topology->lj_type_count + 1)];
        if (self.a > 0 && self.b > 0)
            wells[atom] =
                (struct well){(float)(self.b / (2 * sqrt(self.a))), (float)(pow(2 * self.a / self.b, 1. / 6) / 2)};
    }
}

/* A subcommand has read only the atoms of a prmtop, since most analyses need no more. */
static bool from_prmtop(const char *path, struct well *wells, struct error *error)
{
    struct topology full = {0};
    struct error cause = {"no --top was given"};
    if (!path || !amber_read_topology(path, NULL, &full, &cause))
        return error_set(error,
                         "the topology has no Lennard-Jones parameters; give a psf with --parameters, a GROMACS "
                         "top or a prmtop (%s)",
                         cause.message);
    from_topology(&full, wells);
    topology_clear(&full);
    return true;
}

struct well *wells_of_atoms(const struct analysis_setup *setup, const struct selection *needed, struct error *error)
{
    struct well *wells = TS_NEW(struct well, setup->topology->atom_count);
    bool ok = true;
    if (analysis_option_text(&setup->options, "parameters", NULL))
        ok = from_files(setup, needed, wells, error);
    else if (setup->topology->lj_type_count > 0)
        from_topology(setup->topology, wells);
    else
        ok = from_prmtop(analysis_option_text(&setup->options, "top", NULL), wells, error);
    if (ok)
        return wells;
    free(wells);
    return NULL;
}
