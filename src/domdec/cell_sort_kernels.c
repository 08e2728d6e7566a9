#include "domdec/cell_sort.h"

TS_INLINE void group_keys_item(const struct group_keys_args *a, int item)
{
    int cell = a->sort.cell_of[item];
    if (cell < 0)
        return;
    a->sort.keys[a->sort.starts[cell] + a->sort.arrival[item]] = a->sort.key_of[item];
    if (a->sort.arrival[item] == 0)
        a->sort.counts[cell] = 0;
}

TS_KERNEL(group_keys)
