/* Exclusions, elements and hydrogen masses. */
#include "base/memory.h"
#include "model/elements.h"
#include "model/hydrogen_mass.h"
#include "structure/fixtures.h"

#include <stdio.h>

static void add_atom(struct topology *topology, const char *name, double mass, int bonded_to)
{
    struct atom atom = {.mass = mass};
    snprintf(atom.name, sizeof atom.name, "%s", name);
    if (bonded_to >= 0)
        TS_APPEND(topology->bonds, topology->bond_count, (struct bond){.atoms = {bonded_to, topology->atom_count}});
    TS_APPEND(topology->atoms, topology->atom_count, atom);
}

static struct topology ring(int size)
{
    struct topology topology = {.lj_type_count = 1};
    for (int atom = 0; atom < size; atom++)
        add_atom(&topology, "C", 12, atom - 1);
    TS_APPEND(topology.bonds, topology.bond_count, (struct bond){.atoms = {0, size - 1}});
    return topology;
}

static void rings_count_the_shortest_path_once(void **state)
{
    static const struct {
        int size;
        enum exclusion_policy policy;
        int exclusions, special_pairs;
    } cases[] = {{6, EXCLUDE_NONE, 0, 0},       {6, EXCLUDE_1_2, 6, 0},         {6, EXCLUDE_1_3, 12, 0},
                 {6, EXCLUDE_1_4, 15, 0},       {6, EXCLUDE_SCALED_1_4, 15, 3}, {5, EXCLUDE_SCALED_1_4, 10, 0},
                 {9, EXCLUDE_SCALED_1_4, 27, 9}};
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct topology topology = ring(cases[i].size);
        exclusions_generate(&topology, cases[i].policy, 1, &(struct lj_pair){1, 1, 0});
        assert_int_equal(topology.exclusion_count, cases[i].exclusions);
        assert_int_equal(topology.special_pair_count, cases[i].special_pairs);
        topology_clear(&topology);
    }
}

static void sites_have_their_hosts_exclusions(void **state)
{
    struct topology topology = ring(9);
    add_atom(&topology, "LP", 0, 0);
    TS_APPEND(topology.sites, topology.site_count, (struct virtual_site){.site = 9, .hosts = {0, 1, 1}});
    exclusions_generate(&topology, EXCLUDE_SCALED_1_4, 1, &(struct lj_pair){1, 1, 0});
    for (int atom = 1; atom < 9; atom++) {
        assert_int_equal(exclusions_contain(&topology, 9, atom), exclusions_contain(&topology, 0, atom));
        assert_int_equal(!find_special_pair(&topology, atom, 9), !find_special_pair(&topology, 0, atom));
    }
    assert_true(exclusions_contain(&topology, 0, 9));
    topology_clear(&topology);
}

/* Methylamine, a water, and ions whose names mislead. */
static struct topology mixture(void)
{
    static const struct {
        const char *name;
        double mass;
        int bonded_to;
    } atoms[] = {{"CA", 12.011, -1}, {"HA1", 1.008, 0},  {"2HA", 1.008, 0},   {"HG", 1.008, 0},    {"NA", 14.007, 0},
                 {"HE", 1.008, 4},   {"H2", 1.008, 4},   {"OW", 15.9994, -1}, {"H1", 1.008, 7},    {"H2", 1.008, 7},
                 {"CA", 40.08, -1},  {"SOD", 22.99, -1}, {"HE", 4.0026, -1},  {"CH3", 15.035, -1}, {"BB", 72, -1}};
    struct topology topology = {0};
    for (int i = 0; i < TS_COUNT(atoms); i++)
        add_atom(&topology, atoms[i].name, atoms[i].mass, atoms[i].bonded_to);
    elements_assign(&topology);
    return topology;
}

static void elements_survive_repartitioning(void **state)
{
    static const int expected[] = {6, 1, 1, 1, 7, 1, 1, 8, 1, 1, 20, 11, 2, 6, 0};
    static const double masses[] = {1.008, 2.016, 3.024, 4};
    for (int i = 0; i < TS_COUNT(masses); i++) {
        struct topology topology = mixture();
        struct error error;
        int count = 0;
        assert_ok(hydrogen_mass_repartition(&topology, masses[i], &count, &error), &error);
        /* Other programs may repartition water too. */
        topology.atoms[7].mass -= 2 * (masses[i] - topology.atoms[8].mass);
        topology.atoms[8].mass = topology.atoms[9].mass = masses[i];
        for (int atom = 0; atom < topology.atom_count; atom++)
            topology.atoms[atom].element = 0;
        elements_assign(&topology);
        for (int atom = 0; atom < topology.atom_count; atom++)
            assert_int_equal(topology.atoms[atom].element, expected[atom]);
        topology_clear(&topology);
    }
}

static void repartitioning_keeps_the_mass_and_spares_water(void **state)
{
    struct topology topology = mixture();
    struct error error;
    int count = 0;
    for (int call = 0; call < 2; call++) {
        assert_ok(hydrogen_mass_repartition(&topology, 3.024, &count, &error), &error);
        assert_int_equal(count, 5);
        assert_near(topology.atoms[0].mass, 12.011 - 3 * 2.016, 1e-14);
        assert_near(topology.atoms[5].mass, 3.024, 0);
        assert_near(topology.atoms[8].mass, 1.008, 0);
    }
    assert_refused(hydrogen_mass_repartition(&topology, 5, &count, &error), &error, "CA (atom 0)");
    topology_clear(&topology);
}

static void elements_follow_from_names(void **state)
{
    static const char *const cases[][3] = {{"CA", "ALA", "C"},   {"CA", "CA", "Ca"},   {"1HB", "ALA", "H"},
                                           {"NA", "HEM", "N"},   {"Na+", "Na+", "Na"}, {"CLA", "CLA", "Cl"},
                                           {"CL1", "LIG", "Cl"}, {"MW", "SOL", ""}};
    for (int i = 0; i < TS_COUNT(cases); i++)
        assert_string_equal(element_symbol(element_from_name(cases[i][0], cases[i][1])), cases[i][2]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_count_the_shortest_path_once),
        cmocka_unit_test(sites_have_their_hosts_exclusions),
        cmocka_unit_test(elements_survive_repartitioning),
        cmocka_unit_test(repartitioning_keeps_the_mass_and_spares_water),
        cmocka_unit_test(elements_follow_from_names),
    };
    return fixtures_run(argc, argv, tests, TS_COUNT(tests));
}
