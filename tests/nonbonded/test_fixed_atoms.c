/* What fixed atoms would have alone is left out of energies and the virial. */
#include "engine/rig.h"

#include "base/memory.h"

enum { FIRST_FIXED = 31, FIXED = 300 };

/* Part of a chain, the ions and some water, with a net charge. The step is too short to move atoms at rest. */
static struct sample partly_fixed(enum coulomb_form coulomb)
{
    struct sample_recipe recipe = rig_mixture();
    recipe.shear = 0.3;
    struct sample sample = sample_create(recipe);
    sample.physics.timestep = 1e-3;
    sample.physics.nonbonded.coulomb = coulomb;
    sample.physics.nonbonded.ewald_accuracy = 1e-4;
    sample.physics.fixed_atoms = true;
    for (int atom = FIRST_FIXED; atom < FIRST_FIXED + FIXED; atom++)
        TS_APPEND(sample.system.fixed_atoms, sample.system.fixed_atom_count, atom);
    return sample;
}

/* The pressure has the virial of the forces that hold the fixed atoms, which the reference does not. The bound is the
   mesh's error on each atom, times the cell's size, added up as a random walk. */
static void assert_pressure_matches(struct rig *rig)
{
    struct observables found = rig_measure(rig);
    struct reference reference = rig_reference(rig, rig_read(rig));
    double volume = cell_volume(&found.cell);
    double bound = rig->sample.physics.nonbonded.ewald_accuracy * cbrt(volume) * sqrt(reference.atom_count);
    for (int axis = 0; axis < 3; axis++) {
        double expected = reference.virial[axis][axis];
        for (int atom = FIRST_FIXED; atom < FIRST_FIXED + FIXED; atom++)
            expected -= dvec3_at(dvec3_sub(reference.positions[atom], found.cell.origin), axis) *
                        dvec3_at(reference.forces[atom], axis);
        assert_near(found.pressure[axis][axis] * volume / BAR_PER_PRESSURE_UNIT, expected, bound);
    }
    reference_clear(&reference);
}

static void with_and_without_their_own_terms(void **state)
{
    for (int mesh = 0; mesh < 2; mesh++) {
        struct rig rig = rig_start(state, partly_fixed(mesh ? COULOMB_MESH : COULOMB_SHIFTED));
        assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
        assert_pressure_matches(&rig);
        rig.sample.physics.fixed_atom_forces = true;
        rig_configure(&rig);
        assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
        assert_pressure_matches(&rig);
        rig_stop(&rig);
    }
}

/* The cell changes what has to be left out. Measuring takes it off the forces on fixed atoms, and must move none. */
static void under_a_barostat(void **state)
{
    enum { STEPS = 30 };
    struct rig rigs[2];
    for (int k = 0; k < 2; k++) {
        struct sample sample = partly_fixed(COULOMB_MESH);
        sample.physics.timestep = 1;
        use_piston(&sample.physics, 1, 300, 100);
        sample.physics.barostat.motion = CELL_FLEXIBLE;
        rigs[k] = rig_start(state, sample);
        rig_heat(&rigs[k], 300);
    }
    assert_measuring_changes_nothing(rigs, STEPS, 5);
    assert_true(rms_difference(rigs[0].frame.cell.edge, rigs[0].sample.frame.cell.edge, 3) > 0.01);
    rig_stop(&rigs[0]);
    rig_stop(&rigs[1]);
}

/* As in a wall that was built without a force field. */
static void fixed_atoms_may_overlap(void **state)
{
    struct sample sample =
        sample_create((struct sample_recipe){.seed = 3, .size = {22, 22, 22}, .solvent = SOLVENT_ARGON});
    sample.physics.timestep = 1e-3;
    sample.physics.fixed_atoms = true;
    sample.frame.positions[1] = dvec3_add(sample.frame.positions[0], dvec3_make(0.3, 0, 0));
    for (int atom = 0; atom < 2; atom++)
        TS_APPEND(sample.system.fixed_atoms, sample.system.fixed_atom_count, atom);
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    rig_stop(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_and_without_their_own_terms),
        cmocka_unit_test(under_a_barostat),
        cmocka_unit_test(fixed_atoms_may_overlap),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
