/* What keeps a rank's memory from growing with the whole system. Forces on folded systems are judged in the tests that
   run on several ranks. */
#include "base/memory.h"
#include "domdec/atoms.h"
#include "model/molecule_types.h"
#include "rig.h"

#include <stdlib.h>

/* Every term of the system is at its place in the folded one, which has no others. */
static void assert_same_terms(struct system *system, struct system *folded)
{
    const struct atom_map map = system_atom_map(folded);
    int *repeats = system_count_repeats(folded);
    struct topology_array whole[TOPOLOGY_ARRAYS], kept[TOPOLOGY_ARRAYS];
    topology_arrays(&system->topology, whole);
    topology_arrays(&folded->topology, kept);
    for (int kind = 0; kind < TOPOLOGY_ARRAYS; kind++) {
        const size_t size = whole[kind].size;
        if (whole[kind].atoms_per_item == 0)
            continue;
        int total = 0;
        for (int item = 0; item < *kept[kind].count; item++)
            total += repeats[*(int *)((char *)*kept[kind].items + item * size)];
        assert_int_equal(total, *whole[kind].count);
        for (int item = 0; item < *whole[kind].count; item++) {
            int *term = memory_duplicate((char *)*whole[kind].items + item * size, 1, size);
            const int shift = atom_in_topology(&map, term[0]) - term[0];
            for (int k = 0; k < whole[kind].atoms_per_item; k++)
                term[k] += shift;
            assert_non_null(memmem(*kept[kind].items, *kept[kind].count * size, term, size));
            free(term);
        }
    }
    free(repeats);
}

/* Returns the atoms that are left. */
static int fold_and_check(struct system *system)
{
    struct system folded;
    assert_true(molecule_types_fold(system, &folded));
    assert_int_equal(system_atom_count(&folded), system_atom_count(system));
    assert_same_terms(system, &folded);
    const struct atom_map map = system_atom_map(&folded);
    for (int atom = 0; atom < system->topology.atom_count; atom++) {
        const int pattern = atom_in_topology(&map, atom);
        assert_true(folded.topology.atoms[pattern].charge == system->topology.atoms[atom].charge);
        assert_true(folded.topology.atoms[pattern].mass == system->topology.atoms[atom].mass);
        assert_true(!system->damping_count || folded.damping[pattern] == system->damping[atom]);
    }
    assert_int_equal(folded.fixed_atom_count, system->fixed_atom_count);
    for (int i = 0; i < system->fixed_atom_count; i++)
        assert_int_equal(folded.fixed_atoms[i], atom_in_topology(&map, system->fixed_atoms[i]));
    const int count = folded.topology.atom_count;
    system_clear(&folded);
    return count;
}

static void any_difference_makes_a_type(void **state)
{
    struct sample sample = sample_create(rig_mixture());
    struct system system = {.topology = topology_replicate(&sample.system.topology, 3), .copies = {1, 1, 1}};
    struct topology *topology = &system.topology;
    const int types = fold_and_check(&sample.system), water = 3;
    assert_in_range(types, water, sample.system.topology.atom_count / 10);
    assert_int_equal(fold_and_check(&system), types);

    int oxygens[6], found = 0; /* Of the last waters. */
    for (struct angle *angle = topology->angles + topology->angle_count - 1; found < TS_COUNT(oxygens); angle--)
        if (topology->atoms[angle->atoms[1]].element == 8 && topology->atoms[angle->atoms[0]].element == 1 &&
            topology->atoms[angle->atoms[2]].element == 1) {
            angle->cosine = found == 0;
            oxygens[found++] = angle->atoms[1];
        }
    assert_int_equal(fold_and_check(&system), types + water);
    topology->atoms[oxygens[1]].charge += 1e-9;
    assert_int_equal(fold_and_check(&system), types + 2 * water);
    TS_APPEND(system.fixed_atoms, system.fixed_atom_count, oxygens[2]);
    assert_int_equal(fold_and_check(&system), types + 3 * water);
    system.damping = TS_NEW(double, system.damping_count = topology->atom_count);
    system.damping[oxygens[3]] = 1;
    assert_int_equal(fold_and_check(&system), types + 4 * water);
    TS_APPEND(topology->springs, topology->spring_count, (struct spring){{oxygens[4], oxygens[5]}, 1, 3, 3});
    assert_int_equal(fold_and_check(&system), types + 6 * water);
    TS_APPEND(topology->springs, topology->spring_count, (struct spring){{0, oxygens[0]}, 1, 3, 3});
    assert_false(molecule_types_fold(&system, &(struct system){0}));
    system_clear(&system);
    sample_clear(&sample);
}

static void a_hashed_directory_finds_just_the_atoms_that_are_here(void **state)
{
    enum { COUNT = 512, HOME = 300 };
    for (int stride = 2; stride <= 4096; stride *= 2) {
        struct coarse_point names[COUNT];
        int32_t directory[2 * COUNT] = {0};
        const struct atoms atoms = {.coarse = names, .directory = directory, .directory_mask = 2 * COUNT - 1};
        for (int local = 0; local < COUNT; local++) {
            names[local].global = 1000000 + stride * local;
            atoms_enter(&atoms, names[local].global, local);
        }
        for (int local = 0; local < COUNT; local++) {
            assert_int_equal(atoms_find(&atoms, names[local].global, COUNT), local);
            assert_int_equal(atoms_find(&atoms, names[local].global, HOME), local < HOME ? local : -1);
            assert_int_equal(atoms_find(&atoms, names[local].global + 1, COUNT), -1);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_difference_makes_a_type),
                                       cmocka_unit_test(a_hashed_directory_finds_just_the_atoms_that_are_here)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
