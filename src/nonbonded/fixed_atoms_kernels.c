#include "nonbonded/fixed_atoms.h"

TS_INLINE void keep_fixed_charges_item(const struct keep_fixed_charges_args *a, int item)
{
    struct point point = a->points[item];
    int global = a->global[(size_t)item * a->global_stride];
    if (global < 0 || !a->fixed[atom_in_topology(&a->map, global)])
        point.charge = 0;
    a->kept[item] = point;
}

TS_KERNEL(keep_fixed_charges)
