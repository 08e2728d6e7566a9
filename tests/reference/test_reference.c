/* The reference against known values, and against its own energy. */
#include "reference/reference.h"

#include "base/memory.h"
#include "base/units.h"
#include "reference/sample.h"
#include "support/testing.h"

#include <stdlib.h>

static double potential_of(const struct sample *sample)
{
    struct reference reference = reference_compute(&sample->system, &sample->physics, &sample->frame);
    double potential = reference.potential;
    reference_clear(&reference);
    return potential;
}

/* With a step of 1e-5, a central difference is off by 2e-11 of the third derivative, and by the 1e-9 kcal/mol of
   rounding and of Ewald terms that enter the sum, over the step. */
static const double STEP = 1e-5, FORCE_TOLERANCE = 2e-4, VIRIAL_TOLERANCE = 2e-3;

static void assert_forces_are_gradient(struct sample *sample, const struct reference *reference)
{
    uint64_t random = 1;
    struct dvec3 *positions = sample->frame.positions;
    for (int first = 0; first < 4; first++) {
        double work = 0, energy[2];
        struct dvec3 *moves = TS_NEW(struct dvec3, reference->atom_count);
        for (int atom = first; atom < reference->atom_count; atom += 4) {
            moves[atom] = sample_in_ball(&random);
            work += dvec3_dot(moves[atom], reference->forces[atom]);
        }
        for (int side = 0; side < 2; side++) {
            for (int atom = 0; atom < reference->atom_count; atom++)
                positions[atom] = dvec3_add_scaled(reference->positions[atom], side ? STEP : -STEP, moves[atom]);
            energy[side] = potential_of(sample);
        }
        assert_near(work, (energy[0] - energy[1]) / (2 * STEP), FORCE_TOLERANCE);
        free(moves);
    }
    for (int atom = 0; atom < reference->atom_count; atom++)
        positions[atom] = reference->positions[atom];
}

static void assert_virial_is_strain_derivative(struct sample *sample, const struct reference *reference)
{
    for (int from = 0; from < 3; from++)
        for (int to = 0; to < 3; to++) {
            double energy[2];
            for (int side = 0; side < 2; side++) {
                struct sample strained = *sample;
                strained.frame.positions =
                    memory_duplicate(reference->positions, reference->atom_count, sizeof(struct dvec3));
                sample_strain(&strained.frame, from, to, side ? STEP : -STEP);
                energy[side] = potential_of(&strained);
                free(strained.frame.positions);
            }
            assert_near(reference->virial[from][to], (energy[0] - energy[1]) / (2 * STEP), VIRIAL_TOLERANCE);
        }
}

static void assert_consistent(struct sample *sample)
{
    struct reference reference = reference_compute(&sample->system, &sample->physics, &sample->frame);
    assert_forces_are_gradient(sample, &reference);
    assert_virial_is_strain_derivative(sample, &reference);
    reference_clear(&reference);
    sample_clear(sample);
}

static struct sample_recipe mixture(void)
{
    return (struct sample_recipe){.seed = 7,
                                  .size = {15.5, 12.4, 15.5},
                                  .shear = 0.25,
                                  .solvent = SOLVENT_FOUR_SITE,
                                  .chains = 2,
                                  .lone_pairs = true,
                                  .ammonium = 1,
                                  .sodium = 1,
                                  .chloride = 1};
}

static void derivatives_with_ewald_sum(void **state)
{
    struct sample sample = sample_create(mixture());
    sample.physics.nonbonded.lj_correction = true;
    sample.physics.nonbonded.dielectric = 1.5;
    sample.physics.fixed_atoms = true;
    for (int atom = 0; atom < 9; atom++)
        TS_APPEND(sample.system.fixed_atoms, sample.system.fixed_atom_count, atom);
    assert_consistent(&sample);
}

static void derivatives_with_applied_forces(void **state)
{
    for (int normalised = 0; normalised < 2; normalised++) {
        struct sample sample = sample_create(mixture());
        sample_add_applied_forces(&sample);
        sample.frame.step = 500;
        sample.physics.nonbonded.coulomb = COULOMB_SHIFTED;
        sample.physics.nonbonded.lj = LJ_FORCE_SWITCH;
        sample.physics.nonbonded.lj_correction = true;
        sample.physics.applied.field_normalised = normalised;
        sample.physics.applied.restrained_axis[1] = normalised;
        sample.physics.applied.restraint_exponent = 2 + 2 * normalised;
        assert_consistent(&sample);
    }
}

static void derivatives_in_implicit_solvent(void **state)
{
    struct sample_recipe recipe = mixture();
    recipe.solvent = SOLVENT_NONE;
    recipe.lone_pairs = false;
    recipe.open_axes = 1;
    struct sample sample = sample_create(recipe);
    sample.physics.nonbonded.implicit.on = true;
    sample.physics.nonbonded.implicit.alpha_cutoff = 10;
    assert_consistent(&sample);
}

static struct sample ions(int sodium, int chloride, double edge)
{
    struct sample sample = sample_create((struct sample_recipe){
        .size = {edge, edge, edge}, .solvent = SOLVENT_NONE, .sodium = sodium, .chloride = chloride});
    sample.physics.nonbonded.lj = LJ_PLAIN;
    return sample;
}

/* The constants of caesium chloride and of a cubic lattice in a uniform background, to the sum's convergence. */
static void madelung_constants(void **state)
{
    const double edge = 9, expected[] = {-2.837297479 / 2, -1.762674773 * 2 / sqrt(3)};
    for (int chloride = 0; chloride < 2; chloride++) {
        struct sample sample = ions(1, chloride, edge);
        sample.frame.positions[chloride] = dvec3_add(sample.frame.positions[0], dvec3_make(4.5, -4.5, 13.5));
        struct reference reference = reference_compute(&sample.system, &sample.physics, &sample.frame);
        assert_near(reference.energy[ENERGY_COULOMB] * edge / COULOMB_CONSTANT, expected[chloride], 1e-7);
        reference_clear(&reference);
        sample_clear(&sample);
    }
}

/* A cell narrower than the cutoff: six neighbours at 5 Å and twelve at 7.07 Å, each shared by two atoms. */
static void every_image_counts(void **state)
{
    struct sample sample = ions(1, 0, 5);
    struct reference reference = reference_compute(&sample.system, &sample.physics, &sample.frame);
    const struct topology *topology = &sample.system.topology;
    struct lj_pair lj = topology->lj[topology->atoms[0].lj_type * (topology->lj_type_count + 1)];
    double expected = lj.a * (3 / pow(25, 6) + 6 / pow(50, 6)) - lj.b * (3 / pow(25, 3) + 6 / pow(50, 3));
    assert_near(reference.energy[ENERGY_LJ], expected, 1e-15);
    reference_clear(&reference);
    sample_clear(&sample);
}

static void rmsd_bias_ignores_rigid_motion(void **state)
{
    struct sample sample = ions(3, 3, 20);
    double unbiased = potential_of(&sample);
    struct system *system = &sample.system;
    for (int atom = 0; atom < 6; atom++) {
        struct dvec3 r = sample.frame.positions[atom];
        TS_APPEND(system->bias_members, system->bias_member_count,
                  (struct bias_member){atom, {-r.y, r.z + 3, -r.x}, 1});
    }
    TS_APPEND(system->biases, system->bias_count,
              (struct bias){.kind = VARIABLE_RMSD, .group_size = {6}, .k = 4, .centre = 1});
    assert_near(potential_of(&sample) - unbiased, 2, 1e-10);
    sample_clear(&sample);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derivatives_with_ewald_sum),
        cmocka_unit_test(derivatives_with_applied_forces),
        cmocka_unit_test(derivatives_in_implicit_solvent),
        cmocka_unit_test(madelung_constants),
        cmocka_unit_test(every_image_counts),
        cmocka_unit_test(rmsd_bias_ignores_rigid_motion),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
