#include "model/molecule_types.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* The least run of atoms that no term leaves. */
struct unit {
    uint64_t hash[2]; /* Of all that describes it. With 128 bits, unlike ones never match. */
    int first, size;
    int pattern; /* Where its type starts in the folded topology. */
    bool is_pattern;
};

struct folder {
    const struct system *system;
    struct topology_array arrays[TOPOLOGY_ARRAYS];
    struct unit *units;
    int unit_count, *unit_of;
};

/* Terms are compared as bytes, so that no field can be forgotten. Stray padding would part like molecules. */
static bool clear_padding(struct topology *topology)
{
#if __has_builtin(__builtin_clear_padding)
#define CLEAR(items, count) \
    for (int i = 0; i < topology->count; i++) \
    __builtin_clear_padding(&topology->items[i])
    CLEAR(bonds, bond_count);
    CLEAR(urey_bradleys, urey_bradley_count);
    CLEAR(springs, spring_count);
    CLEAR(angles, angle_count);
    CLEAR(dihedrals, dihedral_count);
    CLEAR(impropers, improper_count);
    CLEAR(special_pairs, special_pair_count);
    CLEAR(constraints, constraint_count);
    CLEAR(sites, site_count);
    CLEAR(tethers, tether_count);
    return true;
#else
    return topology->atom_count == 0;
#endif
}

static int *item_at(const struct topology_array *array, int item)
{
    return (int *)((char *)*array->items + item * array->size);
}

static void find_units(struct folder *folder)
{
    const int atom_count = folder->system->topology.atom_count;
    int *reach = folder->unit_of = TS_NEW(int, atom_count); /* At first, the last atom that a term ties each to. */
    for (const struct topology_array *array = folder->arrays; array < folder->arrays + TOPOLOGY_ARRAYS; array++)
        for (int item = 0; array->atoms_per_item > 0 && item < *array->count; item++) {
            const int *atoms = item_at(array, item);
            for (int k = 1; k < array->atoms_per_item; k++) {
                int low = int_min(atoms[0], atoms[k]);
                reach[low] = int_max(reach[low], int_max(atoms[0], atoms[k]));
            }
        }
    for (int atom = 0, last = -1; atom < atom_count; atom++) {
        if (atom > last)
            TS_APPEND(folder->units, folder->unit_count, (struct unit){.hash = {1, 2}, .first = atom});
        last = int_max(last, reach[atom]);
        folder->unit_of[atom] = folder->unit_count - 1;
        folder->units[folder->unit_count - 1].size++;
    }
}

/* Whole 32-bit words. */
static void absorb(struct unit *unit, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, (const char *)data + done, sizeof word);
        unit->hash[0] = hash_step(unit->hash[0], word);
        unit->hash[1] = hash_step(unit->hash[1], (uint64_t)word << 32);
    }
}

static void describe_units(struct folder *folder)
{
    const struct system *system = folder->system;
    bool *fixed = TS_NEW(bool, system->topology.atom_count);
    for (int i = 0; i < system->fixed_atom_count; i++)
        fixed[system->fixed_atoms[i]] = true;
    for (int i = 0; i < system->topology.atom_count; i++) {
        const struct atom *atom = &system->topology.atoms[i];
        struct unit *unit = &folder->units[folder->unit_of[i]];
        const double reals[] = {atom->mass, atom->charge, system->damping_count ? system->damping[i] : 0,
                                system->coupling_count ? system->coupling[i] : 0};
        const int integers[] = {unit->size, atom->lj_type, atom->element, fixed[i]};
        absorb(unit, reals, sizeof reals);
        absorb(unit, integers, sizeof integers);
    }
    free(fixed);
    for (int kind = 0; kind < TOPOLOGY_ARRAYS; kind++) {
        const struct topology_array *array = &folder->arrays[kind];
        for (int item = 0; array->atoms_per_item > 0 && item < *array->count; item++) {
            const int *atoms = item_at(array, item);
            struct unit *unit = &folder->units[folder->unit_of[atoms[0]]];
            absorb(unit, &kind, sizeof kind);
            for (int k = 0; k < array->atoms_per_item; k++)
                absorb(unit, &(int){atoms[k] - unit->first}, sizeof(int));
            absorb(unit, atoms + array->atoms_per_item, array->size - array->atoms_per_item * sizeof(int));
        }
    }
}

/* Returns the atoms of all patterns. */
static int match_units(struct folder *folder)
{
    const size_t places = 2 * (size_t)folder->unit_count;
    int *seen = TS_NEW(int, places), atom_count = 0; /* A hash table of units, counted from 1. */
    for (int index = 0; index < folder->unit_count; index++) {
        struct unit *unit = &folder->units[index];
        size_t at = unit->hash[0] % places;
        while (seen[at] && memcmp(folder->units[seen[at] - 1].hash, unit->hash, sizeof unit->hash) != 0)
            at = (at + 1) % places;
        unit->is_pattern = !seen[at];
        unit->pattern = unit->is_pattern ? atom_count : folder->units[seen[at] - 1].pattern;
        if (unit->is_pattern) {
            seen[at] = index + 1;
            atom_count += unit->size;
        }
    }
    free(seen);
    return atom_count;
}

static void list_repetitions(const struct folder *folder, struct system *folded)
{
    for (const struct unit *unit = folder->units; unit < folder->units + folder->unit_count; unit++) {
        struct repetition *last = folded->repetition_count ? &folded->repetitions[folded->repetition_count - 1] : NULL;
        if (last && unit->pattern == last->pattern + (unit->first - last->first) % last->period)
            continue;
        if (last && unit->first == last->first + last->period && unit->pattern == last->pattern + last->period)
            last->period += unit->size;
        else
            TS_APPEND(folded->repetitions, folded->repetition_count,
                      (struct repetition){unit->first, unit->pattern, unit->size});
    }
}

/* Gives the array its own copy of the items that belong to patterns. An item without atom indices is an atom's. */
static void keep_patterns(const struct folder *folder, const struct topology_array *array)
{
    char *kept = NULL;
    int count = 0;
    for (int item = 0; item < *array->count; item++) {
        const struct unit *unit = &folder->units[folder->unit_of[array->atoms_per_item ? *item_at(array, item) : item]];
        if (!unit->is_pattern)
            continue;
        kept = memory_grow(kept, count, array->size);
        int *atoms = memcpy(kept + count++ * array->size, item_at(array, item), array->size);
        for (int k = 0; k < array->atoms_per_item; k++)
            atoms[k] += unit->pattern - unit->first;
    }
    *array->items = kept;
    *array->count = count;
}

static void build(const struct folder *folder, struct system *folded)
{
    *folded = *folder->system;
    folded->copy_size = folded->topology.atom_count;
    struct topology_array arrays[SYSTEM_ARRAYS];
    system_arrays(folded, arrays);
    for (struct topology_array *array = arrays; array < arrays + SYSTEM_ARRAYS; array++) {
        const int *count = array->count;
        array->atoms_per_item += count == &folded->fixed_atom_count;
        if (array->atoms_per_item > 0 || count == &folded->topology.atom_count || count == &folded->damping_count ||
            count == &folded->coupling_count)
            keep_patterns(folder, array);
        else if (count != &folded->repetition_count)
            *array->items = memory_duplicate(*array->items, topology_array_items(array), array->size);
    }
    folded->repetitions = NULL;
    list_repetitions(folder, folded);
}

bool molecule_types_fold(struct system *system, struct system *folded)
{
    if (!clear_padding(&system->topology))
        return false;
    struct folder folder = {.system = system};
    topology_arrays(&system->topology, folder.arrays);
    find_units(&folder);
    describe_units(&folder);
    bool pays = match_units(&folder) <= system->topology.atom_count / 2;
    if (pays)
        build(&folder, folded);
    free(folder.units);
    free(folder.unit_of);
    return pays;
}
