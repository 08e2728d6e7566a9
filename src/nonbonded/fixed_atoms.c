#include "nonbonded/fixed_atoms.h"

#include "base/memory.h"

#include <stdlib.h>

struct topology fixed_types_make(const struct topology *topology, const bool *fixed)
{
    struct topology split = *topology;
    const int mobile = topology->lj_type_count;
    int *twin = TS_NEW(int, mobile), *original = TS_NEW(int, 2 * (size_t)mobile), types = mobile;
    for (int type = 0; type < mobile; type++)
        original[type] = type;
    split.atoms = memory_duplicate(topology->atoms, topology->atom_count, sizeof *split.atoms);
    for (int atom = 0; fixed && atom < topology->atom_count; atom++) {
        int type = topology->atoms[atom].lj_type;
        if (!fixed[atom])
            continue;
        if (twin[type] == 0) {
            original[types] = type;
            twin[type] = types++;
        }
        split.atoms[atom].lj_type = twin[type];
    }
    split.lj_type_count = types;
    split.lj = TS_NEW(struct lj_pair, (size_t)types * types);
    for (int i = 0; i < types; i++)
        for (int j = 0; j < (i < mobile ? types : mobile); j++)
            split.lj[i * types + j] = topology->lj[original[i] * mobile + original[j]];
    free(twin);
    free(original);
    return split;
}

void fixed_types_clear(struct topology *topology)
{
    free(topology->atoms);
    free(topology->lj);
    *topology = (struct topology){0};
}

bool *fixed_charges_upload(struct device *device, const struct topology *topology, const bool *fixed)
{
    for (int atom = 0; fixed && atom < topology->atom_count; atom++)
        if (fixed[atom] && topology->atoms[atom].charge != 0)
            return device_duplicate(device, fixed, topology->atom_count, sizeof *fixed);
    return NULL;
}
