/* SMD, TMD and Colvars biases against the reference. */
#include "engine/rig.h"

/* In the order of sample_add_applied_forces. */
enum { PULL, BETWEEN_GROUPS, FROM_POINT, RMSD, UPPER_WALL, ACROSS_AXIS, BIASES };

/* Two chains in a vacuum, where the biases are much of the force. The step is too short to move atoms at rest. */
static struct sample biased_chains(double shear, int open_axes)
{
    struct sample sample = sample_create((struct sample_recipe){
        .seed = 5, .size = {24, 22, 26}, .shear = shear, .open_axes = open_axes, .solvent = SOLVENT_NONE, .chains = 2});
    sample_add_applied_forces(&sample);
    assert_int_equal(sample.system.bias_count, BIASES);
    sample.system.restraint_count = sample.system.constant_force_count = 0;
    sample.physics.applied = physics_defaults().applied;
    sample.physics.nonbonded.coulomb = COULOMB_SHIFTED;
    sample.physics.timestep = 1e-3;
    return sample;
}

static void move_all(struct frame *frame, struct dvec3 by)
{
    for (int atom = 0; atom < frame->atom_count; atom++)
        frame->positions[atom] = dvec3_add(frame->positions[atom], by);
}

/* The shift leaves the groups cells away from their points, which a pull must feel and a distance must not. */
static void in_every_kind_of_cell(void **state)
{
    const int open_axes[] = {0, 0, 1, 3};
    for (int variant = 0; variant < TS_COUNT(open_axes); variant++) {
        struct sample sample = biased_chains(variant == 1 ? 0.3 : 0, open_axes[variant]);
        move_all(&sample.frame, dvec3_make(35, -57, 16));
        struct rig rig = rig_start(state, sample);
        engine_set_step(rig.engine, 1501);
        assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
        rig_stop(&rig);
    }
}

static void readings_follow_the_definitions(void **state)
{
    struct rig rig = rig_start(state, biased_chains(0, 3));
    const struct system *system = &rig.sample.system;
    const struct bias *pull = &system->biases[PULL];
    const int step = 700;
    engine_set_step(rig.engine, step);
    rig_measure(&rig);
    struct dvec3 moment = {0, 0, 0};
    double mass = 0;
    for (int i = 0; i < pull->group_size[0]; i++) {
        int atom = system->bias_members[pull->first_member + i].atom;
        moment = dvec3_add_scaled(moment, system->topology.atoms[atom].mass, rig.sample.frame.positions[atom]);
        mass += system->topology.atoms[atom].mass;
    }
    /* An open cell holds positions to 2.4e-7 Å. */
    const double resolution = 1e-6;
    struct dvec3 centre = dvec3_scale(moment, 1 / mass);
    struct bias_reading reading = engine_bias_reading(rig.engine, PULL);
    assert_near(rms_difference(&reading.position, &centre, 1), 0, resolution);
    assert_near(reading.value, dvec3_dot(dvec3_sub(centre, pull->point), pull->axis), resolution);
    assert_near(reading.centre, pull->rate * step, 1e-12);
    assert_near(reading.force, pull->k * (reading.centre - reading.value), 1e-12);
    assert_near(dvec3_dot(reading.total_force, pull->axis), reading.force, 1e-12);
    rig_stop(&rig);
}

static void biases_act_only_in_their_steps_and_on_their_side(void **state)
{
    struct sample sample = biased_chains(0, 0);
    sample.system.biases[PULL].first_step = 10;
    sample.system.biases[PULL].last_step = 20;
    sample.system.biases[RMSD].rate = 0.1;
    sample.system.biases[RMSD].slack = 1;
    struct rig rig = rig_start(state, sample);
    const int steps[] = {1, 9, 10, 20, 21};
    for (int k = 0; k < TS_COUNT(steps); k++) {
        engine_set_step(rig.engine, steps[k]);
        assert_matches_reference(&rig, COMPARE_VIRIAL_TOO);
        assert_int_equal(engine_bias_reading(rig.engine, PULL).force != 0, steps[k] == 10 || steps[k] == 20);
        assert_int_equal(engine_bias_reading(rig.engine, RMSD).force != 0, k > 0);
    }
    rig_stop(&rig);
}

/* A restraint usually starts there, where the RMSD has no gradient. */
static void rmsd_at_its_reference(void **state)
{
    struct sample sample = biased_chains(0, 3);
    struct bias *bias = &sample.system.biases[RMSD];
    bias->centre = bias->rate = bias->slack = 0;
    move_all(&sample.frame, dvec3_make(100, 0, 0));
    for (int i = 0; i < bias->group_size[0]; i++) {
        struct bias_member *member = &sample.system.bias_members[bias->first_member + i];
        member->reference = sample.frame.positions[member->atom];
    }
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    /* The root of the rounding of the mean square, which is some 1e-9 Å^2. */
    assert_near(engine_bias_reading(rig.engine, RMSD).value, 0, 1e-4);
    rig_stop(&rig);
}

/* Long enough for a GPU to replay its recordings, which must not keep the step that they were made at. */
static void centres_move_during_dynamics(void **state)
{
    enum { STEPS = 350 };
    struct rig rigs[2];
    for (int k = 0; k < 2; k++) {
        struct sample sample = biased_chains(0.3, 0);
        sample.physics.timestep = 1;
        sample.system.biases[PULL].rate = 0.05;
        rigs[k] = rig_start(state, sample);
        rig_heat(&rigs[k], 300);
    }
    assert_measuring_changes_nothing(rigs, STEPS, 7);
    rig_stop(&rigs[0]);
    rig_stop(&rigs[1]);
}

static void a_group_without_mass_is_refused(void **state)
{
    struct sample sample = biased_chains(0, 0);
    sample.system.biases[FROM_POINT].group_size[0] = 0;
    struct error error;
    struct rig rig = rig_try_start(state, sample, &error);
    assert_null(rig.engine);
    assert_says(&error, "bias 3 has no atom with mass");
    rig_stop(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_every_kind_of_cell),
        cmocka_unit_test(readings_follow_the_definitions),
        cmocka_unit_test(biases_act_only_in_their_steps_and_on_their_side),
        cmocka_unit_test(rmsd_at_its_reference),
        cmocka_unit_test(centres_move_during_dynamics),
        cmocka_unit_test(a_group_without_mass_is_refused),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
