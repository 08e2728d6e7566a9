/* Energies, forces and the virial of single configurations. */
#include "engine/rig.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* The step is so short that the half-step velocities of atoms at rest add nothing to the pressure. */
static struct sample at_rest(struct sample_recipe recipe)
{
    struct sample sample = sample_create(recipe);
    sample.physics.timestep = 1e-3;
    sample.physics.nonbonded.ewald_accuracy = 1e-4;
    return sample;
}

static struct sample_recipe triclinic_mixture(void)
{
    struct sample_recipe recipe = rig_mixture();
    recipe.shear = 0.3;
    return recipe;
}

static void check(void **state, struct sample sample, enum comparison comparison)
{
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, comparison);
    rig_stop(&rig);
}

/* Where a term jumps at the cutoff, rounding must not decide whether a pair counts. */
static void move_cutoff_off_all_pairs(struct sample *sample)
{
    const struct frame *frame = &sample->frame;
    enum { BINS = 1000 };
    const double width = 4e-5;
    bool taken[BINS] = {false};
    for (int i = 0; i < frame->atom_count; i++)
        for (int j = 0; j < i; j++) {
            double r = dvec3_length(cell_wrap(&frame->cell, dvec3_sub(frame->positions[i], frame->positions[j])));
            double bin = (r - sample->physics.nonbonded.cutoff) / width;
            if (bin >= 0 && bin < BINS)
                taken[(int)bin] = true;
        }
    int bin = 0;
    while (bin < BINS && taken[bin])
        bin++;
    assert_true(bin < BINS);
    sample->physics.nonbonded.cutoff += (bin + 0.5) * width;
}

static void every_pair_form_analytic_and_tabulated(void **state)
{
    struct sample_recipe recipe = rig_mixture();
    recipe.size[0] = recipe.size[2] = 18.6;
    struct sample sample = at_rest(recipe);
    move_cutoff_off_all_pairs(&sample);
    struct rig rig = rig_start(state, sample);
    struct nonbonded_physics *nonbonded = &rig.sample.physics.nonbonded;
    for (int form = 0; form < 9; form++) {
        nonbonded->lj = (enum lj_form)(form % 3);
        nonbonded->coulomb = (enum coulomb_form)(form / 3);
        nonbonded->lj_correction = form >= 6;
        for (int tables = 0; tables < 2; tables++) {
            nonbonded->tables = tables;
            rig_configure(&rig);
            assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
        }
    }
    rig_stop(&rig);
}

static void mesh_meets_each_accuracy(void **state)
{
    const double accuracies[] = {1e-2, 3e-3, 1e-3, 1e-4};
    for (int i = 0; i < TS_COUNT(accuracies); i++) {
        struct sample sample = at_rest(i % 2 ? triclinic_mixture() : rig_mixture());
        sample.physics.nonbonded.ewald_accuracy = accuracies[i];
        check(state, sample, COMPARE_VIRIAL_TOO);
    }
}

static struct observables measure_at_accuracy(struct rig *rig, double accuracy)
{
    rig->sample.physics.nonbonded.ewald_accuracy = accuracy;
    rig_configure(rig);
    return rig_measure(rig);
}

/* Once the lattice has melted, the force errors add up in the virial like a random walk over the cutoff. */
static void mesh_leaves_the_pressure_of_a_liquid_unbiased(void **state)
{
    struct sample sample = sample_create(rig_mixture());
    const struct physics resting = sample.physics;
    sample.physics.timestep = 0.8;
    use_langevin(&sample.physics, 500, 50);
    struct rig rig = rig_start(state, sample);
    rig_advance(&rig, 600);
    rig.sample.physics = resting;
    rig.sample.physics.timestep = 1e-3;
    rig_heat(&rig, 0);
    struct observables converged = measure_at_accuracy(&rig, 1e-4);
    const double accuracies[] = {1e-2, 3e-3, 1e-3};
    for (int i = 0; i < TS_COUNT(accuracies); i++) {
        struct observables found = measure_at_accuracy(&rig, accuracies[i]);
        assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
        double walk = accuracies[i] * sqrt(sample.frame.atom_count) * resting.nonbonded.cutoff;
        for (int a = 0; a < 3; a++)
            assert_near(found.pressure[a][a], converged.pressure[a][a],
                        walk * BAR_PER_PRESSURE_UNIT / cell_volume(&found.cell));
    }
    rig_stop(&rig);
}

static void dielectric_and_scaling(void **state)
{
    struct sample sample = at_rest(rig_mixture());
    sample.physics.nonbonded.dielectric = 2.5;
    sample.physics.nonbonded.scaling = 0.8;
    sample.physics.nonbonded.lj_correction = true;
    check(state, sample, COMPARE_VIRIAL_TOO);
}

static void cell_in_any_orientation_with_split_molecules(void **state)
{
    struct sample sample = at_rest(triclinic_mixture());
    struct frame *frame = &sample.frame;
    sample_strain(frame, 0, 2, 0.02);
    sample_strain(frame, 1, 2, -0.03);
    frame->cell.edge[1] = dvec3_scale(frame->cell.edge[1], -1);
    for (int atom = 0; atom < frame->atom_count; atom++)
        frame->positions[atom] =
            dvec3_add_scaled(cell_wrap(&frame->cell, frame->positions[atom]), 3, frame->cell.edge[0]);
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
    const struct topology *topology = &sample.system.topology;
    const struct dvec3 *positions = rig.frame.positions;
    for (int atom = 0; atom < frame->atom_count; atom++)
        assert_near(dvec3_length(cell_wrap(&frame->cell, dvec3_sub(positions[atom], frame->positions[atom]))), 0, 1e-7);
    for (const struct bond *bond = topology->bonds; bond < topology->bonds + topology->bond_count; bond++)
        assert_true(rms_difference(&positions[bond->atoms[0]], &positions[bond->atoms[1]], 1) < 2);
    rig_stop(&rig);
}

static void cell_narrower_than_twice_the_cutoff(void **state)
{
    for (int sheared = 0; sheared < 2; sheared++)
        check(state,
              at_rest(
                  (struct sample_recipe){.seed = 3, .size = {12.4, 9.3, 15.5}, .shear = 0.2 * sheared, .ammonium = 1}),
              COMPARE_VIRIAL_TOO);
}

static void slab_rod_and_no_cell(void **state)
{
    for (int open_axes = 1; open_axes <= 3; open_axes++) {
        struct sample_recipe recipe = triclinic_mixture();
        recipe.open_axes = open_axes;
        check(state, at_rest(recipe), COMPARE_ENERGIES_TOO);
    }
}

/* Most ranks own no atom. */
static void one_molecule_in_vacuum(void **state)
{
    check(state,
          at_rest((struct sample_recipe){.size = {20, 20, 20}, .open_axes = 3, .solvent = SOLVENT_NONE, .chains = 1}),
          COMPARE_ENERGIES_TOO);
}

/* The force, 3e7 kcal/mol/Å, is a thousand times what a 32-bit sum holds. */
static void clash(void **state)
{
    struct sample sample = at_rest(rig_mixture());
    struct dvec3 *last = &sample.frame.positions[sample.frame.atom_count - 3];
    struct dvec3 shift = dvec3_sub(dvec3_add(last[-30], dvec3_make(0.5, 0.4, -0.6)), last[0]);
    for (int atom = 0; atom < 3; atom++)
        last[atom] = dvec3_add(last[atom], shift);
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    assert_true(dvec3_length(rig.frame.forces[sample.frame.atom_count - 3]) > 1e7);
    rig_stop(&rig);
}

static void virtual_sites(void **state)
{
    for (int four_site = 0; four_site < 2; four_site++) {
        struct sample_recipe recipe = triclinic_mixture();
        recipe.lone_pairs = true;
        recipe.solvent = four_site ? SOLVENT_FOUR_SITE : SOLVENT_FLEXIBLE;
        struct rig rig = rig_start(state, at_rest(recipe));
        assert_geometry_holds(&rig);
        assert_matches_reference(&rig, four_site ? COMPARE_ENERGIES_TOO : COMPARE_VIRIAL_TOO);
        rig_stop(&rig);
    }
}

static void copies_feel_the_same_forces(void **state)
{
    struct sample sample = at_rest((struct sample_recipe){
        .seed = 5, .size = {15.5, 15.5, 18.6}, .shear = 0.1, .chains = 1, .lone_pairs = true, .sodium = 1});
    sample.system.copies[0] = sample.system.copies[2] = 2;
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
    const struct dvec3 *edge = sample.frame.cell.edge;
    const struct dvec3 shifts[] = {{0, 0, 0}, edge[2], edge[0], dvec3_add(edge[0], edge[2])};
    for (int copy = 0; copy < 4; copy++) {
        struct dvec3 expected = dvec3_add(sample.frame.positions[0], shifts[copy]);
        assert_near(rms_difference(&rig.frame.positions[copy * sample.frame.atom_count], &expected, 1), 0, 1e-7);
    }
    assert_near(cell_volume(&rig.frame.cell) / cell_volume(&sample.frame.cell), 4, 1e-12);
    rig_stop(&rig);
}

static void fixed_atoms(void **state)
{
    for (int variant = 0; variant < 4; variant++) {
        struct sample sample = at_rest(rig_mixture());
        bool mesh = variant & 1, among_fixed = variant & 2;
        sample.physics.nonbonded.coulomb = mesh ? COULOMB_MESH : COULOMB_SHIFTED;
        sample.physics.fixed_atoms = true;
        sample.physics.fixed_atom_forces = among_fixed;
        for (int atom = 0; atom < 200; atom++)
            if (atom < 12 || atom > 30)
                TS_APPEND(sample.system.fixed_atoms, sample.system.fixed_atom_count, atom);
        /* A mesh cannot leave out what the fixed atoms give each other, which is a constant. */
        check(state, sample, mesh && !among_fixed ? COMPARE_FORCES : COMPARE_ENERGIES_TOO);
    }
}

static void applied_forces(void **state)
{
    for (int variant = 0; variant < 2; variant++) {
        struct sample sample = at_rest(triclinic_mixture());
        sample_add_applied_forces(&sample);
        sample.system.bias_count = 0;
        struct applied_physics *applied = &sample.physics.applied;
        applied->field_normalised = variant;
        applied->restrained_axis[1] = !variant;
        applied->restraint_exponent = 2 + 2 * variant;
        applied->restraint_velocity = dvec3_make(1e-4 * variant, 0, -2e-4 * variant);
        struct rig rig = rig_start(state, sample);
        engine_set_step(rig.engine, 2000);
        assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
        rig_stop(&rig);
    }
}

static void biases(void **state)
{
    struct sample sample = at_rest(triclinic_mixture());
    sample_add_applied_forces(&sample);
    struct rig rig = rig_start(state, sample);
    engine_set_step(rig.engine, 2000);
    assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
    rig_stop(&rig);
}

static void implicit_solvent(void **state)
{
    for (int variant = 0; variant < 2; variant++) {
        struct sample sample = at_rest((struct sample_recipe){.seed = 2,
                                                              .size = {30, 28, 32},
                                                              .open_axes = 3 * variant,
                                                              .solvent = SOLVENT_NONE,
                                                              .chains = 20,
                                                              .ammonium = 4,
                                                              .sodium = 3,
                                                              .chloride = 6});
        sample.physics.nonbonded.coulomb = COULOMB_SHIFTED;
        sample.physics.nonbonded.cutoff = 11;
        sample.physics.nonbonded.implicit.on = true;
        sample.physics.nonbonded.implicit.alpha_cutoff = variant ? 14 : 10;
        check(state, sample, COMPARE_VIRIAL_TOO);
    }
}

static double potential_at(struct rig *rig, const struct frame *frame)
{
    struct error error;
    assert_ok(engine_set_frame(rig->engine, frame, &error), &error);
    return rig_measure(rig).potential;
}

/* An energy of 3,000 kcal/mol is summed from single-precision terms to about 2e-3. */
static const double ENERGY_NOISE = 2e-3;

/* The four-point derivative is exact to fourth order, and has 1.5 times the noise over the step. */
static double derivative(const double energy[4], double step)
{
    return (energy[0] - 8 * energy[1] + 8 * energy[2] - energy[3]) / (12 * step);
}

static const int STENCIL[4] = {-2, -1, 1, 2};

static void forces_and_virial_are_derivatives_of_the_energy(void **state)
{
    struct sample_recipe recipe = triclinic_mixture();
    recipe.lone_pairs = true;
    struct sample sample = at_rest(recipe);
    sample.physics.nonbonded.lj_correction = true;
    sample_add_applied_forces(&sample);
    struct rig rig = rig_start(state, sample);
    struct observables start = rig_measure(&rig);
    const struct frame *frame = rig_read(&rig);
    int count = frame->atom_count;
    struct frame moved = {.atom_count = count, .cell = frame->cell, .positions = TS_NEW(struct dvec3, count)};
    double energy[4], rms = rms_difference(frame->forces, NULL, count);
    const double step = 2e-3, strain = 2e-3;
    for (int point = 0; point < 4; point++) {
        for (int atom = 0; atom < count; atom++)
            moved.positions[atom] =
                dvec3_add_scaled(frame->positions[atom], STENCIL[point] * step / rms, frame->forces[atom]);
        energy[point] = potential_at(&rig, &moved);
    }
    assert_near(-derivative(energy, step), count * rms, 1.5 * ENERGY_NOISE / step);
    for (int a = 0; a < 3; a++) {
        for (int point = 0; point < 4; point++) {
            moved.cell = frame->cell;
            for (int atom = 0; atom < count; atom++)
                moved.positions[atom] = frame->positions[atom];
            sample_strain(&moved, a, a, STENCIL[point] * strain);
            energy[point] = potential_at(&rig, &moved);
        }
        assert_near(start.pressure[a][a] * cell_volume(&start.cell) / BAR_PER_PRESSURE_UNIT,
                    -derivative(energy, strain), 1.5 * ENERGY_NOISE / strain);
    }
    frame_clear(&moved);
    rig_stop(&rig);
}

/* For rigid molecules at rest, both pressures are that of the forces on the centres of mass. */
static void pressure_of_rigid_water(void **state)
{
    struct sample sample =
        at_rest((struct sample_recipe){.seed = 9, .size = {18.6, 18.6, 18.6}, .solvent = SOLVENT_FOUR_SITE});
    sample.physics.timestep = 0.5;
    struct rig rig = rig_start(state, sample);
    struct observables found = rig_measure(&rig);
    struct reference reference = rig_reference(&rig, rig_read(&rig));
    const struct atom *atoms = sample.system.topology.atoms;
    double expected = 0, atomic = 0, group = 0, kinetic = 0;
    for (int atom = 0; atom < reference.atom_count; atom++) {
        const struct dvec3 *water = &reference.positions[atom - atom % 4], force = reference.forces[atom];
        struct dvec3 centre =
            dvec3_scale(dvec3_add_scaled(dvec3_add(water[1], water[2]), atoms[0].mass / atoms[1].mass, water[0]),
                        1 / (2 + atoms[0].mass / atoms[1].mass));
        expected -= dvec3_dot(dvec3_sub(reference.positions[atom], centre), force);
        if (atoms[atom].mass > 0)
            kinetic +=
                dvec3_dot(force, force) / atoms[atom].mass * pow(sample.physics.timestep / FS_PER_TIME_UNIT / 2, 2);
    }
    for (int a = 0; a < 3; a++) {
        expected += reference.virial[a][a];
        atomic += found.pressure[a][a] * cell_volume(&found.cell) / BAR_PER_PRESSURE_UNIT;
        group += found.group_pressure[a][a] * cell_volume(&found.cell) / BAR_PER_PRESSURE_UNIT;
    }
    /* They can differ by the m v^2 that free atoms would gain in half a step, which here is 0.3% of the virial. */
    assert_true(kinetic < 0.01 * fabs(expected));
    assert_near(group, expected, kinetic);
    assert_near(atomic, expected, kinetic);
    reference_clear(&reference);
    rig_stop(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_form_analytic_and_tabulated),
        cmocka_unit_test(mesh_meets_each_accuracy),
        cmocka_unit_test(mesh_leaves_the_pressure_of_a_liquid_unbiased),
        cmocka_unit_test(dielectric_and_scaling),
        cmocka_unit_test(cell_in_any_orientation_with_split_molecules),
        cmocka_unit_test(cell_narrower_than_twice_the_cutoff),
        cmocka_unit_test(slab_rod_and_no_cell),
        cmocka_unit_test(one_molecule_in_vacuum),
        cmocka_unit_test(clash),
        cmocka_unit_test(virtual_sites),
        cmocka_unit_test(copies_feel_the_same_forces),
        cmocka_unit_test(fixed_atoms),
        cmocka_unit_test(applied_forces),
        cmocka_unit_test(biases),
        cmocka_unit_test(implicit_solvent),
        cmocka_unit_test(forces_and_virial_are_derivatives_of_the_energy),
        cmocka_unit_test(pressure_of_rigid_water),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
