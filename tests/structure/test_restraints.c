#include "base/units.h"
#include "structure/fixtures.h"

static void adds_extra_bonds(void **state)
{
    struct topology topology;
    struct error error;
    assert_ok(amber_read_topology("small.prmtop", NULL, &topology, &error), &error);
    assert_ok(extra_bonds_read("extra_bonds.txt", true, &topology, &error), &error);
    assert_int_equal(topology.spring_count, 2);
    assert_true(topology.springs[0].atoms[1] == 11 && topology.springs[0].lower == 4.5 &&
                topology.springs[0].upper == 4.5);
    assert_true(topology.springs[1].k == 2 && topology.springs[1].lower == 3 && topology.springs[1].upper == 6);
    assert_true(topology.angle_count == 3 && topology.angles[2].cosine && !topology.angles[0].cosine);
    assert_int_equal(topology.dihedral_count, 5);
    assert_true(topology.dihedrals[3].n == 0 && topology.dihedrals[4].n == 2);
    assert_near(topology.dihedrals[3].phase, -2 * PI / 3, 1e-15);
    assert_near(topology.impropers[0].k, 100, 0);
    topology_clear(&topology);
}

static void refuses_bad_extra_bonds(void **state)
{
    static const char *const cases[][3] = {
        {"angle 0 1 11", "angle 0 1 12", "extra_bonds.txt:4: there is no atom 12"},
        {"angle", "morse", "\"morse\" is not a term"},
        {" 6.0", "", "i j k lower upper"},
        {"3.0 6.0", "6.0 3.0", "lies above"},
        {"1.5 2 ", "1.5 2.5 ", "periodicity is 2.5"},
        {"2 1 3 5", "2 1 3 2", "an atom twice"},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct topology topology = {.atom_count = 12};
        struct error error;
        struct path path = edited(state, "extra_bonds.txt", cases[i][0], cases[i][1]);
        assert_refused(extra_bonds_read(path.text, true, &topology, &error), &error, cases[i][2]);
        assert_int_equal(topology.spring_count, 0);
    }
}

static void reads_colvars(void **state)
{
    struct system system = {.topology.atom_count = 12};
    struct colvars colvars = colvars_defaults();
    struct error error;
    assert_ok(colvars_read("restraints.col", &colvars, &system, &error), &error);
    assert_true(colvars.trajectory_interval == 50 && colvars.restart_interval == 500);
    assert_string_equal(colvars.variables[0].name, "height");
    assert_int_equal(system.bias_count, 2);
    const struct bias *height = &system.biases[0], *shape = &system.biases[1];
    assert_true(height->kind == VARIABLE_DISTANCE_Z && height->k == 5 && height->centre == 19);
    assert_true(height->point.z == -2.5 && height->axis.z == 1 && height->last_step == INT64_MAX);
    assert_true(height->group_size[0] == 1 && height->group_size[1] == 0 && system.bias_members[0].atom == 7);
    assert_true(shape->kind == VARIABLE_RMSD && shape->k == 20 && shape->group_size[0] == 4);
    assert_near(system.bias_members[shape->first_member + 3].reference.x, 3.6, 0);

    struct path later = write_scratch(*state, "later.col", "harmonic\n{\n\tcolvars height\n\tcenters 3\n}\n");
    assert_ok(colvars_read(later.text, &colvars, &system, &error), &error);
    assert_true(system.bias_count == 3 && system.biases[2].centre == 3 && system.biases[0].centre == 19);
    colvars_clear(&colvars);
    system_clear(&system);
}

static void refuses_other_colvars(void **state)
{
    static const char *const cases[][3] = {
        {"harmonic", "metadynamics", "restraints.col:31: the Colvars keyword metadynamics is not supported"},
        {"width 0.5", "extendedLagrangian on", "extendedLagrangian"},
        {"Value 2.0", "Value 3.0", "marks no atom"},
        {"PositionsColValue 1.0", "PositionsColValue 2.0", "1 positions for a group of 4"},
        {"height shape", "height form", "no colvar named form"},
        {"19 0", "19", "a centre is missing"},
        {"-2.5 ) }", "-2.5 )", "restraints.col:4: the block of colvar lacks its }"},
        {"name shape", "name height", "already"},
        {"width 0.5", "width 0.5\nWidth 1", "given twice"},
        {"small.pdb", "absent.pdb", "restraints.col:9: cannot open absent.pdb"},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct system system = {.topology.atom_count = 12};
        struct colvars colvars = colvars_defaults();
        struct error error;
        struct path path = edited(state, "restraints.col", cases[i][0], cases[i][1]);
        assert_refused(colvars_read(path.text, &colvars, &system, &error), &error, cases[i][2]);
        colvars_clear(&colvars);
        system_clear(&system);
    }
}

static bool read_walls(const char *path, struct system *system, struct error *error)
{
    struct colvars colvars = colvars_defaults();
    *system = (struct system){0};
    assert_ok(structure_read_atoms("small.psf", &system->topology, error), error);
    bool ok = colvars_read(path, &colvars, system, error);
    colvars_clear(&colvars);
    return ok;
}

static void refuses_an_empty_colvars_file(void **state)
{
    struct system system;
    struct error error;
    assert_refused(read_walls(write_scratch(*state, "empty.col", "").text, &system, &error), &error, "has no keywords");
    system_clear(&system);
}

static void reads_walls_and_numbered_groups(void **state)
{
    struct system system;
    struct error error;
    assert_ok(read_walls("walls.col", &system, &error), &error);
    const int atoms[] = {2, 0, 11, 4, 5, 7, 1};
    assert_int_equal(system.bias_member_count, TS_COUNT(atoms));
    for (int i = 0; i < TS_COUNT(atoms); i++)
        assert_int_equal(system.bias_members[i].atom, atoms[i]);
    const struct bias expected[] = {{.k = 40, .centre = 2, .slack = 1},
                                    {.k = 10, .centre = 1, .slack = 1, .axis.y = 1},
                                    {.k = 12, .centre = 8, .slack = -1},
                                    {.k = 3, .centre = 4, .slack = -1, .axis.y = 1}};
    assert_int_equal(system.bias_count, TS_COUNT(expected));
    for (int i = 0; i < TS_COUNT(expected); i++) {
        const struct bias *bias = &system.biases[i];
        assert_true(bias->kind == VARIABLE_DISTANCE && bias->k == expected[i].k && bias->centre == expected[i].centre);
        assert_true(bias->slack == expected[i].slack && dvec3_length(dvec3_sub(bias->axis, expected[i].axis)) == 0);
    }
    system_clear(&system);
}

static void refuses_bad_groups(void **state)
{
    static const char *const cases[][3] = {
        {"atomNumbers 12", "atomNumbers 0", "walls.col:11: there is no atom 0"},
        {"5-6", "5-13", "there is no atom 13"},
        {"5-6", "6-5", "needs a rising range"},
        {"OH2 1-1", "OH2 1-2", "only 1 have an atom OH2"},
        {"psfSegID WAT", "", "its own word in psfSegID"},
        {"atomNumbers 2", "", "main names no atom"},
        {"8 4", "8", "a wall is missing"},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct system system;
        struct error error;
        struct path path = edited(state, "walls.col", cases[i][0], cases[i][1]);
        assert_refused(read_walls(path.text, &system, &error), &error, cases[i][2]);
        system_clear(&system);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adds_extra_bonds),
        cmocka_unit_test(refuses_bad_extra_bonds),
        cmocka_unit_test(reads_colvars),
        cmocka_unit_test(refuses_other_colvars),
        cmocka_unit_test(refuses_an_empty_colvars_file),
        cmocka_unit_test(reads_walls_and_numbered_groups),
        cmocka_unit_test(refuses_bad_groups),
    };
    return fixtures_run(argc, argv, tests, TS_COUNT(tests));
}
