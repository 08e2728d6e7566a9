/* Implicit solvent against the reference. */
#include "engine/rig.h"

/* The step is too short to move atoms at rest. */
static struct sample dissolve(struct sample_recipe recipe, double cutoff, double alpha_cutoff)
{
    struct sample sample = sample_create(recipe);
    struct nonbonded_physics *nonbonded = &sample.physics.nonbonded;
    sample.physics.timestep = 1e-3;
    nonbonded->coulomb = COULOMB_SHIFTED;
    nonbonded->cutoff = cutoff;
    nonbonded->implicit.on = true;
    nonbonded->implicit.alpha_cutoff = alpha_cutoff;
    return sample;
}

static struct sample_recipe chains(int open_axes)
{
    return (struct sample_recipe){.seed = 4,
                                  .size = {34, 22, 25},
                                  .open_axes = open_axes,
                                  .solvent = SOLVENT_NONE,
                                  .chains = 10,
                                  .ammonium = 2,
                                  .sodium = 2,
                                  .chloride = 3};
}

static void check(void **state, struct sample sample)
{
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
    rig_stop(&rig);
}

static void radii_from_within_and_beyond_the_cutoff(void **state)
{
    check(state, dissolve(chains(3), 12, 9));
    check(state, dissolve(chains(1), 9, 15));
}

/* Atoms meet their own images, and are buried so deeply that some radii reach their limit. */
static void dense_and_narrow_cell(void **state)
{
    struct sample sample =
        dissolve((struct sample_recipe){.seed = 6, .size = {24.8, 12.4, 15.5}, .shear = 0.3}, 10, 14);
    sample.physics.nonbonded.implicit.alpha_max = 4;
    check(state, sample);
}

/* A site lies inside its host, and atoms with neither charge nor LJ still descreen. */
static void sites_and_bare_atoms(void **state)
{
    struct sample_recipe recipe = chains(0);
    recipe.lone_pairs = true;
    struct sample sample = dissolve(recipe, 10, 10);
    for (int atom = 0; atom < sample.system.topology.atom_count / 2; atom++)
        sample.system.topology.atoms[atom].charge = 0;
    check(state, sample);
}

static void every_setting_counts(void **state)
{
    struct rig rig = rig_start(state, dissolve(chains(3), 12, 12));
    struct nonbonded_physics *nonbonded = &rig.sample.physics.nonbonded;
    nonbonded->implicit = (struct implicit_solvent){.on = true,
                                                    .alpha_cutoff = 5,
                                                    .dielectric = 20,
                                                    .radius_offset = 0.2,
                                                    .alpha_max = 30,
                                                    .delta = 0.8,
                                                    .gamma = 2.9,
                                                    .temperature = 300};
    rig_configure(&rig);
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    nonbonded->coulomb = COULOMB_PLAIN;
    nonbonded->cutoff = nonbonded->implicit.alpha_cutoff = 60;
    nonbonded->dielectric = 2;
    nonbonded->scaling = 0.8;
    rig_configure(&rig);
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    rig_stop(&rig);
}

/* Through several searches, and long enough for a GPU to replay its recordings. */
static void dynamics_repeats_bit_for_bit(void **state)
{
    enum { STEPS = 305 };
    struct rig rigs[2];
    for (int k = 0; k < 2; k++) {
        struct sample sample = dissolve(chains(3), 10, 12);
        sample.physics.timestep = 1;
        rigs[k] = rig_start(state, sample);
        rig_heat(&rigs[k], 300);
    }
    assert_measuring_changes_nothing(rigs, STEPS, 61);
    rig_stop(&rigs[0]);
    rig_stop(&rigs[1]);
}

static void senseless_settings_are_refused(void **state)
{
    const char *const named[] = {"PME", "alphaCutoff", "temperature", "intrinsicRadiusOffset"};
    for (int k = 0; k < TS_COUNT(named); k++) {
        struct sample sample = dissolve(chains(0), 10, k == 1 ? 1 : 10);
        struct nonbonded_physics *nonbonded = &sample.physics.nonbonded;
        nonbonded->coulomb = k == 0 ? COULOMB_MESH : COULOMB_SHIFTED;
        nonbonded->implicit.ion_concentration = 0.1;
        nonbonded->implicit.temperature = k == 2 ? 0 : 300;
        nonbonded->implicit.radius_offset = k == 3 ? 1.2 : 0.09;
        struct error error;
        struct rig rig = rig_try_start(state, sample, &error);
        assert_null(rig.engine);
        assert_says(&error, named[k]);
        rig_stop(&rig);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(radii_from_within_and_beyond_the_cutoff),
        cmocka_unit_test(dense_and_narrow_cell),
        cmocka_unit_test(sites_and_bare_atoms),
        cmocka_unit_test(every_setting_counts),
        cmocka_unit_test(dynamics_repeats_bit_for_bit),
        cmocka_unit_test(senseless_settings_are_refused),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
