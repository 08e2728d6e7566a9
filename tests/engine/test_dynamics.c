/* What holds along short trajectories. */
#include "engine/rig.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

static void kick(struct frame *frame, const struct atom *atoms, const struct reference *reference, double time)
{
    for (int atom = 0; atom < frame->atom_count; atom++)
        frame->velocities[atom] =
            dvec3_add_scaled(frame->velocities[atom], time / atoms[atom].mass, reference->forces[atom]);
}

static void follows_velocity_verlet(void **state)
{
    struct sample sample = sample_create(rig_mixture());
    sample.physics.nonbonded.coulomb = COULOMB_SHIFTED;
    struct rig rig = rig_start(state, sample);
    rig_heat(&rig, 300);
    struct frame expected = *rig_read(&rig);
    rig.frame = (struct frame){0};
    const struct atom *atoms = sample.system.topology.atoms;
    const int steps = 6, count = expected.atom_count;
    double dt = sample.physics.timestep / FS_PER_TIME_UNIT, kinetic = 0;
    for (int step = 0; step <= steps; step++) {
        struct reference reference = rig_reference(&rig, &expected);
        kick(&expected, atoms, &reference, step == 0 || step == steps ? dt / 2 : dt);
        for (int atom = 0; step < steps && atom < count; atom++)
            expected.positions[atom] = dvec3_add_scaled(expected.positions[atom], dt, expected.velocities[atom]);
        reference_clear(&reference);
    }
    rig_advance(&rig, steps);
    /* Forces that are off by 2e-4 kcal/mol/Å move a hydrogen by 2e-6 Å in this time. */
    double time = steps * dt, force_error = 2e-4;
    assert_near(rms_difference(rig_read(&rig)->positions, expected.positions, count), 0, force_error * time * time / 2);
    assert_near(rms_difference(rig.frame.velocities, expected.velocities, count), 0, force_error * time);
    for (int atom = 0; atom < count; atom++)
        kinetic += atoms[atom].mass * dvec3_dot(expected.velocities[atom], expected.velocities[atom]) / 2;
    assert_near(rig_measure(&rig).kinetic, kinetic, 1e-5 * kinetic);
    assert_int_equal(rig.frame.step, steps);
    frame_clear(&expected);
    rig_stop(&rig);
}

/* A sound integrator keeps the total to a few percent of the kinetic energy's thermal spread, kT sqrt(N / 2). The
   forces at the end show that pair lists and the ranks' atoms have kept up. */
static void assert_conserves_energy(void **state, struct sample sample)
{
    const double temperature = 300;
    use_langevin(&sample.physics, temperature, 50);
    struct rig rig = rig_start(state, sample);
    rig_advance(&rig, 100);
    rig.sample.physics.thermostat.langevin = false;
    rig_configure(&rig);
    rig_advance(&rig, 4);
    double spread = BOLTZMANN * temperature * sqrt((double)engine_degrees_of_freedom(rig.engine) / 2);
    struct observables start = rig_measure(&rig);
    assert_true(start.temperature > temperature / 2);
    for (int stop = 0; stop < 10; stop++) {
        rig_advance(&rig, 24);
        struct observables now = rig_measure(&rig);
        assert_near(now.shadow_total, start.shadow_total, 0.05 * spread);
        assert_near(now.potential + now.kinetic, start.potential + start.kinetic, 0.15 * spread);
    }
    assert_geometry_holds(&rig);
    if (sample.physics.rigid == RIGID_NONE)
        assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    rig_stop(&rig);
}

static void flexible_mixture_with_applied_forces(void **state)
{
    struct sample_recipe recipe = rig_mixture();
    recipe.shear = 0.3;
    recipe.lone_pairs = true;
    struct sample sample = sample_create(recipe);
    sample.physics.timestep = 0.5;
    sample_add_applied_forces(&sample);
    for (int i = 0; i < sample.system.bias_count; i++)
        sample.system.biases[i].rate = 0;
    assert_conserves_energy(state, sample);
}

static void rigid_bonds_to_hydrogen(void **state)
{
    struct sample sample = sample_create(rig_mixture());
    sample.physics.timestep = 2;
    sample.physics.rigid = RIGID_ALL;
    sample.physics.nonbonded.lj = LJ_FORCE_SWITCH;
    assert_conserves_energy(state, sample);
}

static void four_site_water_with_multiple_steps(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){
        .seed = 4, .size = {18.6, 15.5, 21.7}, .shear = 0.2, .solvent = SOLVENT_FOUR_SITE, .sodium = 1});
    sample.physics.timestep = 1.5;
    sample.physics.mesh_interval = 2;
    assert_conserves_energy(state, sample);
}

static void droplet_of_rigid_water(void **state)
{
    struct sample_recipe recipe = rig_mixture();
    recipe.open_axes = 3;
    struct sample sample = sample_create(recipe);
    sample.physics.rigid = RIGID_WATER;
    sample.physics.timestep = 0.8;
    assert_conserves_energy(state, sample);
}

/* It leaves any cell that could be drawn around its start, and crosses every rank's border. */
static void free_flight_is_continuous(void **state)
{
    for (int open_axes = 0; open_axes <= 3; open_axes += 3) {
        struct sample sample = sample_create((struct sample_recipe){
            .seed = 1, .size = {20, 20, 20}, .open_axes = open_axes, .solvent = SOLVENT_NONE, .sodium = 2});
        const struct dvec3 velocity = {0.9, -0.6, 0.4};
        sample.physics.timestep = 10;
        sample.physics.keep_com_motion = true;
        sample.physics.nonbonded.coulomb = COULOMB_SHIFTED;
        sample.frame.positions[1] = dvec3_add(sample.frame.positions[0], dvec3_make(9, 9, 9));
        sample.frame.velocities = memory_duplicate((struct dvec3[]){velocity, velocity}, 2, sizeof velocity);
        struct rig rig = rig_start(state, sample);
        rig_advance(&rig, 600);
        struct dvec3 expected = dvec3_add_scaled(sample.frame.positions[0], 6000 / FS_PER_TIME_UNIT, velocity);
        /* Each step is rounded to single precision, the same way: 1e-6 of the 140 Å. */
        assert_near(rms_difference(rig_read(&rig)->positions, &expected, 1), 0, 2e-4);
        rig_stop(&rig);
    }
}

static void fixed_atoms_stay_under_a_barostat(void **state)
{
    struct sample sample = sample_create(rig_mixture());
    struct system *system = &sample.system;
    for (int atom = 0; system->topology.atoms[atom].residue == 0; atom++)
        TS_APPEND(system->fixed_atoms, system->fixed_atom_count, atom);
    sample.physics.fixed_atoms = true;
    use_langevin(&sample.physics, 300, 20);
    use_piston(&sample.physics, 1, 300, 50);
    struct rig rig = rig_start(state, sample);
    rig_heat(&rig, 300);
    rig_advance(&rig, 60);
    const struct frame *frame = rig_read(&rig);
    assert_true(fabs(cell_volume(&frame->cell) / cell_volume(&sample.frame.cell) - 1) > 1e-3);
    assert_near(rms_difference(frame->positions, sample.frame.positions, system->fixed_atom_count), 0, 1e-5);
    assert_near(rms_difference(frame->velocities, NULL, system->fixed_atom_count), 0, 0);
    assert_int_equal(engine_degrees_of_freedom(rig.engine), 3 * (frame->atom_count - system->fixed_atom_count));
    rig_stop(&rig);
}

static void drawn_velocities(void **state)
{
    struct sample_recipe recipe = rig_mixture();
    recipe.solvent = SOLVENT_FOUR_SITE;
    recipe.lone_pairs = true;
    struct sample sample = sample_create(recipe);
    sample.physics.rigid = RIGID_ALL;
    struct rig rig = rig_start(state, sample);
    const struct topology *topology = &sample.system.topology;
    int freedom = 3 * (topology->atom_count - topology->site_count) - topology->constraint_count - 3;
    for (int i = 0; i < topology->bond_count; i++)
        freedom -= topology->atoms[topology->bonds[i].atoms[1]].element == 1;
    assert_int_equal(engine_degrees_of_freedom(rig.engine), freedom);

    rig_heat(&rig, 250);
    struct observables drawn = rig_measure(&rig);
    assert_near(drawn.kinetic, freedom * BOLTZMANN * 250 / 2, 4 * BOLTZMANN * 250 * sqrt(freedom / 2.0));
    /* Left alone, the net momentum would be about 100. */
    assert_near(dvec3_length(drawn.momentum), 0, 1e-2);
    struct error error;
    assert_ok(engine_scale_velocities(rig.engine, 0.5, &error), &error);
    assert_near(rig_measure(&rig).kinetic, drawn.kinetic / 4, 1e-3 * drawn.kinetic);
    rig_stop(&rig);
}

static void mesh_stays_accurate_in_a_shrinking_cell(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.seed = 6,
                                                                .size = {30, 30, 30},
                                                                .solvent = SOLVENT_NONE,
                                                                .chains = 6,
                                                                .ammonium = 20,
                                                                .sodium = 20,
                                                                .chloride = 40});
    sample.physics.nonbonded.ewald_accuracy = 1e-3;
    use_langevin(&sample.physics, 300, 50);
    use_piston(&sample.physics, 3000, 300, 100);
    struct rig rig = rig_start(state, sample);
    while (rig_measure(&rig).cell.edge[0].x > 0.6 * 30) {
        assert_true(engine_step(rig.engine) < 2000);
        rig_advance(&rig, 10);
    }
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    rig_stop(&rig);
}

static void assert_reported(bool ok, struct rig *rig, struct error *error)
{
    comm_broadcast(rig->comm, error, sizeof *error);
    int32_t successes = ok;
    comm_sum_int32(rig->comm, &successes, 1);
    assert_int_equal(successes, 0);
    if (!strstr(error->message, "step") || !strstr(error->message, "(atom "))
        fail_msg("the message names no step or no atom: %s", error->message);
}

static void too_long_a_step_is_reported(void **state)
{
    for (int rigid = 0; rigid < 2; rigid++) {
        struct sample sample = sample_create(rig_mixture());
        sample.physics.timestep = rigid ? 20 : 6;
        sample.physics.rigid = rigid ? RIGID_ALL : RIGID_NONE;
        struct rig rig = rig_start(state, sample);
        struct error error;
        assert_reported(engine_advance(rig.engine, 500, &error), &rig, &error);
        assert_ok(engine_read_frame(rig.engine, READ_POSITIONS, &rig.frame, &error), &error);
        bool near_start = comm_rank(rig.comm) != ROOT ||
                          rms_difference(rig.frame.positions, sample.frame.positions, sample.frame.atom_count) < 10 ||
                          error_set(&error, "the last good positions are far from the start, or NaN");
        assert_ok(comm_agree(rig.comm, near_start, &error), &error);
        rig_stop(&rig);
    }
}

static void atoms_in_one_place_are_reported(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {20, 20, 20}, .solvent = SOLVENT_ARGON});
    sample.frame.positions[40] = sample.frame.positions[41];
    struct error error;
    struct rig rig = rig_try_start(state, sample, &error);
    assert_reported(rig.engine && engine_advance(rig.engine, 10, &error), &rig, &error);
    assert_true(strstr(error.message, "(atom 40)") || strstr(error.message, "(atom 41)"));
    rig_stop(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_velocity_verlet),
        cmocka_unit_test(flexible_mixture_with_applied_forces),
        cmocka_unit_test(rigid_bonds_to_hydrogen),
        cmocka_unit_test(four_site_water_with_multiple_steps),
        cmocka_unit_test(droplet_of_rigid_water),
        cmocka_unit_test(free_flight_is_continuous),
        cmocka_unit_test(fixed_atoms_stay_under_a_barostat),
        cmocka_unit_test(drawn_velocities),
        cmocka_unit_test(mesh_stays_accurate_in_a_shrinking_cell),
        cmocka_unit_test(too_long_a_step_is_reported),
        cmocka_unit_test(atoms_in_one_place_are_reported),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
