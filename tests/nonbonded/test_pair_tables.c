/* The user's tables of pair energies. */
#include "engine/rig.h"

#include "base/memory.h"
#include "model/pair_tables.h"

enum { POINTS = 400 };

/* A Morse potential that is tilted to end flat at 8 Å. */
static struct table_point morse(double r)
{
    const double depth = 0.3, steepness = 1.2, minimum = 3.2, end = 8;
    double x = exp(-steepness * (r - minimum)), x_end = exp(-steepness * (end - minimum));
    double end_force = 2 * depth * steepness * x_end * (x_end - 1);
    return (struct table_point){r, depth * (x * (x - 2) - x_end * (x_end - 2)) + end_force * (r - end),
                                2 * depth * steepness * x * (x - 1) - end_force};
}

/* The points lie unevenly. A cubic table must not need its forces. */
static int add_morse(struct topology *topology, bool cubic)
{
    struct table_point points[POINTS];
    for (int i = 0; i < POINTS; i++) {
        points[i] = morse(0.5 + 0.02 * i + 0.005 * (i % 3));
        points[i].force *= !cubic;
    }
    return pair_tables_add(topology, points, POINTS, cubic);
}

/* At a spacing h of 0.025 Å, a line errs by h^2 / 8 times the second derivative, and a spline's slope by h^3 / 24 times
   the fourth. From 2 Å on, the energy's third and fourth derivatives are below 80 and 180. */
static void tables_follow_the_function(void **state)
{
    struct topology topology = {0};
    for (int cubic = 0; cubic < 2; cubic++) {
        int table = add_morse(&topology, cubic);
        for (int i = 0; i < 500; i++) {
            double r = 2 + 0.0117 * i;
            struct table_point found = pair_tables_at(&topology, table, r);
            assert_near(found.energy, morse(r).energy, cubic ? 1e-6 : 3e-3);
            assert_near(found.force, morse(r).force, cubic ? 1.2e-4 : 7e-3);
        }
        assert_near(pair_tables_at(&topology, table, 9).energy, 0, 0);
    }
    topology_clear(&topology);
}

/* Tables replace the terms between oxygens, those with a hydrogen that has none, and every other 1-4 pair's. */
static void tables_take_the_place_of_lennard_jones(void **state)
{
    for (int fixed = 0; fixed < 2; fixed++) {
        struct sample_recipe recipe = rig_mixture();
        recipe.size[0] = recipe.size[2] = 18.6;
        struct sample sample = sample_create(recipe);
        struct topology *topology = &sample.system.topology;
        const struct atom *water = &topology->atoms[topology->atom_count - 3];
        int types = topology->lj_type_count, oxygen = water[0].lj_type, hydrogen = water[1].lj_type;
        struct lj_pair linear = {.table = add_morse(topology, false)}, cubic = {.table = add_morse(topology, true)};
        topology->lj[oxygen * types + oxygen] = cubic;
        topology->lj[hydrogen * types + hydrogen] = linear;
        for (int i = 0; i < topology->special_pair_count; i += 2)
            topology->special_pairs[i].lj = cubic;
        for (int atom = 0; fixed && atom < 30; atom++)
            TS_APPEND(sample.system.fixed_atoms, sample.system.fixed_atom_count, topology->atom_count - 1 - atom);
        sample.physics.fixed_atoms = fixed;
        sample.physics.timestep = 1e-3;
        sample.physics.nonbonded.coulomb = fixed ? COULOMB_SHIFTED : COULOMB_MESH;
        sample.physics.nonbonded.scaling = 0.9;
        sample.physics.nonbonded.ewald_accuracy = 1e-3;
        struct rig rig = rig_start(state, sample);
        assert_matches_reference(&rig, fixed ? COMPARE_ENERGIES_TOO : COMPARE_VIRIAL_TOO);
        rig_stop(&rig);
    }
}

/* Steps without energies must use the tables too. */
static void dynamics_conserves_the_tabulated_energy(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {20, 20, 20}, .solvent = SOLVENT_ARGON});
    struct topology *topology = &sample.system.topology;
    topology->lj[topology->atoms[0].lj_type * (topology->lj_type_count + 1)] =
        (struct lj_pair){.table = add_morse(topology, true)};
    sample.physics.timestep = 4;
    struct rig rig = rig_start(state, sample);
    rig_heat(&rig, 100);
    struct observables before = rig_measure(&rig);
    rig_advance(&rig, 200);
    struct observables after = rig_measure(&rig);
    assert_true(fabs(after.potential - before.potential) > 5);
    assert_near(after.shadow_total, before.shadow_total, 0.02);
    rig_stop(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_follow_the_function),
        cmocka_unit_test(tables_take_the_place_of_lennard_jones),
        cmocka_unit_test(dynamics_conserves_the_tabulated_energy),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
