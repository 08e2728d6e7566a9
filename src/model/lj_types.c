#include "model/lj_types.h"

#include "base/memory.h"

#include <stdlib.h>

static bool act_alike(const struct topology *topology, const bool *used, int one, int other)
{
    int types = topology->lj_type_count;
    const struct lj_pair *left = topology->lj + one * types, *right = topology->lj + other * types;
    for (int type = 0; type < types; type++)
        if (used[type] &&
            (left[type].a != right[type].a || left[type].b != right[type].b || left[type].table != right[type].table))
            return false;
    return true;
}

void lj_types_merge(struct topology *topology)
{
    int types = topology->lj_type_count, kept = 0;
    bool *used = TS_NEW(bool, types);
    int *old_type = TS_NEW(int, types), *new_type = TS_NEW(int, types);
    for (int atom = 0; atom < topology->atom_count; atom++)
        used[topology->atoms[atom].lj_type] = true;
    for (int type = 0; type < types; type++) {
        if (!used[type])
            continue;
        while (new_type[type] < kept && !act_alike(topology, used, type, old_type[new_type[type]]))
            new_type[type]++;
        if (new_type[type] == kept)
            old_type[kept++] = type;
    }
    struct lj_pair *lj = TS_NEW(struct lj_pair, kept * kept);
    for (int i = 0; i < kept; i++)
        for (int j = 0; j < kept; j++)
            lj[i * kept + j] = topology->lj[old_type[i] * types + old_type[j]];
    for (int atom = 0; atom < topology->atom_count; atom++)
        topology->atoms[atom].lj_type = new_type[topology->atoms[atom].lj_type];
    free(topology->lj);
    topology->lj = lj;
    topology->lj_type_count = kept;
    free(used);
    free(old_type);
    free(new_type);
}
