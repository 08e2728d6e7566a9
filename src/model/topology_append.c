#include "model/topology_append.h"

#include "base/memory.h"

#include <string.h>

void topology_append(struct topology *topology, const struct topology *molecule)
{
    int first_atom = topology->atom_count;
    int first_residue = first_atom ? topology->atoms[first_atom - 1].residue + 1 : 0;
    for (int i = 0; i < molecule->atom_count; i++) {
        TS_APPEND(topology->atoms, topology->atom_count, molecule->atoms[i]);
        topology->atoms[first_atom + i].residue += first_residue;
    }
    struct topology source = *molecule;
    struct topology_array to[TOPOLOGY_ARRAYS], from[TOPOLOGY_ARRAYS];
    topology_arrays(topology, to);
    topology_arrays(&source, from);
    for (int array = 0; array < TOPOLOGY_ARRAYS; array++) {
        size_t size = to[array].size;
        for (int item = 0; to[array].atoms_per_item > 0 && item < *from[array].count; item++) {
            char *items = *to[array].items = memory_grow(*to[array].items, *to[array].count, size);
            int *atoms = memcpy(items + size * (*to[array].count)++, (char *)*from[array].items + size * item, size);
            for (int k = 0; k < to[array].atoms_per_item; k++)
                atoms[k] += first_atom;
        }
    }
}
