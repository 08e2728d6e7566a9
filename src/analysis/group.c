#include "analysis/group.h"

#include "base/memory.h"
#include "io/structure/structure.h"

#include <stdlib.h>
#include <strings.h>

double *group_read_weights(const struct analysis_setup *setup, struct error *error)
{
    const char *source = option_text_or(&setup->options, "weights", "none");
    const int atom_count = setup->start->atom_count;
    const bool by_mass = strcasecmp(source, "mass") == 0;
    if (!by_mass && strcasecmp(source, "none") != 0) {
        double *listed = weights_read(source, atom_count, error);
        if (!listed)
            error_prefix(error, "the weights must be `mass`, `none` or a file: ");
        return listed;
    }
    if (by_mass && !setup->topology) {
        error_set(error, "weights by mass need a topology; give one with --top");
        return NULL;
    }
    double *weights = TS_NEW(double, atom_count);
    for (int atom = 0; atom < atom_count; atom++)
        weights[atom] = by_mass ? setup->topology->atoms[atom].mass : 1;
    return weights;
}

static void upload(struct group *group, struct device *device, struct selection chosen, const double *weights,
                   double total, const struct dvec3 *reference)
{
    double *shares = TS_NEW(double, chosen.count);
    struct dvec3 *places = TS_NEW(struct dvec3, chosen.count);
    for (int i = 0; i < chosen.count; i++) {
        shares[i] = (weights ? weights[chosen.atoms[i]] : 1) / total;
        places[i] = reference[chosen.atoms[i]];
    }
    *group = (struct group){chosen.count, device_duplicate(device, chosen.atoms, chosen.count, sizeof(int)),
                            device_duplicate(device, shares, chosen.count, sizeof *shares),
                            device_duplicate(device, places, chosen.count, sizeof *places)};
    free(shares);
    free(places);
}

bool group_create(struct group *group, const struct analysis_setup *setup, const char *selection, const double *weights,
                  const struct dvec3 *reference, struct error *error)
{
    struct selection chosen;
    if (!selection_require(selection, setup->topology, setup->start, &chosen, error))
        return false;
    analysis_needs(setup, chosen.atoms, chosen.count);
    double total = 0;
    for (int i = 0; i < chosen.count; i++)
        total += weights ? weights[chosen.atoms[i]] : 1;
    bool ok = total > 0 && isfinite(total);
    if (ok)
        upload(group, setup->device, chosen, weights, total, reference ? reference : setup->start->positions);
    free(chosen.atoms);
    return ok || error_set(error, "the weights of selection \"%s\" add up to %g", selection, total);
}

void group_clear(struct device *device, struct group *group)
{
    device_free(device, group->atoms);
    device_free(device, group->weights);
    device_free(device, group->reference);
    *group = (struct group){0};
}

int *group_download_atoms(struct device *device, const struct group *group)
{
    int *atoms = TS_NEW(int, group->count);
    device_download(device, atoms, group->atoms, group->count * sizeof *atoms);
    return atoms;
}
