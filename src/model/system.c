#include "model/system.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define ARRAY(items, count) \
    { \
        (void **)&system->items, &system->count, sizeof *system->items, 0, false \
    }

void system_arrays(struct system *system, struct topology_array arrays[SYSTEM_ARRAYS])
{
    const struct topology_array own[SYSTEM_ARRAYS - TOPOLOGY_ARRAYS] = {
        ARRAY(fixed_atoms, fixed_atom_count),
        ARRAY(damping, damping_count),
        ARRAY(coupling, coupling_count),
        ARRAY(restraints, restraint_count),
        ARRAY(constant_forces, constant_force_count),
        ARRAY(biases, bias_count),
        ARRAY(bias_members, bias_member_count),
        ARRAY(repetitions, repetition_count),
    };
    topology_arrays(&system->topology, arrays);
    memcpy(arrays + TOPOLOGY_ARRAYS, own, sizeof own);
}

int *system_count_repeats(const struct system *system)
{
    const struct atom_map map = system_atom_map(system);
    int *repeats = TS_NEW(int, system->topology.atom_count);
    for (int atom = 0; atom < map.copy_size; atom++)
        repeats[atom_in_topology(&map, atom)] += system_copies(system);
    return repeats;
}

struct system system_duplicate(const struct system *system)
{
    struct system copy = *system;
    struct topology_array arrays[SYSTEM_ARRAYS];
    system_arrays(&copy, arrays);
    for (const struct topology_array *array = arrays; array < arrays + SYSTEM_ARRAYS; array++)
        *array->items = memory_duplicate(*array->items, topology_array_items(array), array->size);
    return copy;
}

void system_clear(struct system *system)
{
    struct topology_array arrays[SYSTEM_ARRAYS];
    system_arrays(system, arrays);
    for (int i = 0; i < SYSTEM_ARRAYS; i++)
        free(*arrays[i].items);
    *system = (struct system){0};
}
