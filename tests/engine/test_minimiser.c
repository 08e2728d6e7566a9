#include "engine/rig.h"

#include "base/memory.h"

static double minimise(struct rig *rig, int iterations)
{
    struct error error;
    int64_t first = engine_step(rig->engine);
    for (int i = 0; i < iterations; i++)
        assert_ok(engine_minimize(rig->engine, &error), &error);
    assert_int_equal(engine_step(rig->engine), first + iterations);
    const struct frame *frame = rig_read(rig);
    assert_near(rms_difference(frame->velocities, NULL, frame->atom_count), 0, 0);
    return rig_measure(rig).potential;
}

/* Thirteen Lennard-Jones atoms have their minimum, an icosahedron, at -44.326801 epsilon (Hoare and Pal 1971). */
static void finds_the_icosahedron(void **state)
{
    struct sample sample =
        sample_create((struct sample_recipe){.size = {13 * 3.7, 3.7, 3.7}, .open_axes = 3, .solvent = SOLVENT_ARGON});
    assert_int_equal(sample.frame.atom_count, 13);
    uint64_t random = 1;
    for (int atom = 0; atom < 13; atom++) {
        double corner[3] = {0};
        corner[atom % 3] = atom & 1 ? 2.1 : -2.1;
        corner[(atom + 1) % 3] = atom < 6 ? 3.4 : -3.4;
        sample.frame.positions[atom] = dvec3_add_scaled(
            dvec3_scale(dvec3_make(corner[0], corner[1], corner[2]), atom < 12), 0.4, sample_in_ball(&random));
    }
    sample.physics.nonbonded.lj = LJ_PLAIN;
    sample.physics.nonbonded.cutoff = 12;
    struct rig rig = rig_start(state, sample);
    assert_near(minimise(&rig, 100), -44.326801 * 0.238, 1e-3);
    rig_stop(&rig);
}

static void removes_a_clash_and_keeps_constraints(void **state)
{
    for (int rigid = 0; rigid < 2; rigid++) {
        struct sample_recipe recipe = rig_mixture();
        recipe.lone_pairs = rigid;
        struct sample sample = sample_create(recipe);
        struct system *system = &sample.system;
        struct dvec3 *last = &sample.frame.positions[sample.frame.atom_count - 3];
        /* A water lands on a sodium ion. */
        int sodium = 0;
        while (system->topology.atoms[sodium].element != 11)
            sodium++;
        struct dvec3 shift = dvec3_sub(dvec3_add(sample.frame.positions[sodium], dvec3_make(0.2, 0.1, -0.2)), last[0]);
        for (int atom = 0; atom < 3; atom++)
            last[atom] = dvec3_add(last[atom], shift);
        for (int atom = 0; !rigid && atom < 8; atom++)
            TS_APPEND(system->fixed_atoms, system->fixed_atom_count, atom);
        sample.physics.fixed_atoms = !rigid;
        sample.physics.rigid = rigid ? RIGID_ALL : RIGID_NONE;
        struct rig rig = rig_start(state, sample);
        struct reference start = rig_reference(&rig, &sample.frame);
        assert_true(start.potential > 1e10);
        reference_clear(&start);
        double early = minimise(&rig, 60), late = minimise(&rig, 60);
        /* Liquid water at room temperature has -9.8 kcal/mol a molecule; a minimum lies lower. */
        assert_true(late < early && late < -9.8 * sample.frame.atom_count / 3);
        assert_geometry_holds(&rig);
        if (!rigid)
            assert_near(rms_difference(rig.frame.positions, sample.frame.positions, 8), 0, 1e-7);
        rig_heat(&rig, 300);
        rig_advance(&rig, 20);
        assert_true(rig_measure(&rig).temperature < 300);
        rig_stop(&rig);
    }
}

/* A hydrogen has no Lennard-Jones term, so nothing in the force field keeps it out of the other oxygen. */
static void parts_waters_whose_hydrogens_have_no_core(void **state)
{
    const enum sample_solvent solvents[] = {SOLVENT_FLEXIBLE, SOLVENT_SETTLED, SOLVENT_FOUR_SITE};
    uint64_t random = 3;
    for (int round = 0; round < 12; round++) {
        struct sample sample = sample_create((struct sample_recipe){
            .seed = round, .size = {6.2, 3.1, 3.1}, .open_axes = 3, .solvent = solvents[round % TS_COUNT(solvents)]});
        struct dvec3 *positions = sample.frame.positions;
        int size = sample.frame.atom_count / 2;
        assert_in_range(size, 3, 4);
        /* The second oxygen lands beside the first, or beside one of its hydrogens. */
        struct dvec3 target =
            round < 6 ? dvec3_add_scaled(positions[0], 0.3, dvec3_sub(positions[1], positions[0])) : positions[1];
        struct dvec3 shift = dvec3_sub(dvec3_add_scaled(target, 0.05, sample_in_ball(&random)), positions[size]);
        for (int atom = size; atom < 2 * size; atom++)
            positions[atom] = dvec3_add(positions[atom], shift);
        struct rig rig = rig_start(state, sample);
        /* The dimers of these models lie at -5 to -7 kcal/mol, with their oxygens 2.7 to 2.8 Å apart. */
        assert_near(minimise(&rig, 80), -5, 3);
        assert_near(dvec3_length(dvec3_sub(rig.frame.positions[0], rig.frame.positions[size])), 2.8, 0.3);
        rig_stop(&rig);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_icosahedron),
        cmocka_unit_test(removes_a_clash_and_keeps_constraints),
        cmocka_unit_test(parts_waters_whose_hydrogens_have_no_core),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
