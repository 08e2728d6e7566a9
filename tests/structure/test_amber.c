/* Tolerances follow from the nine digits that these files store. */
#include "base/units.h"
#include "structure/fixtures.h"

static struct topology read_ok(const char *path, const struct amber_options *options)
{
    struct topology topology;
    struct error error;
    assert_ok(amber_read_topology(path, options, &topology, &error), &error);
    return topology;
}

static void reads_atoms_and_terms(void **state)
{
    struct topology topology = read_ok("small.prmtop", NULL);
    assert_string_equal(topology_label(&topology, 8).text, "WAT2:H1 (atom 8)");
    assert_near(topology.atoms[1].charge, 0.5, 1e-8);
    assert_int_equal(topology.atoms[4].element, 17);
    assert_int_equal(topology.bond_count, 8);
    assert_int_equal(topology.angle_count, 2);
    assert_int_equal(topology.dihedral_count, 3);
    assert_memory_equal(topology.dihedrals[0].atoms, ((int[]){1, 3, 2, 5}), 4 * sizeof(int));
    assert_int_equal(topology.dihedrals[2].n, 3);
    assert_near(topology.dihedrals[2].k, 0.25, 0);
    assert_memory_equal(topology.cmaps[0].atoms, ((int[]){0, 1, 2, 3, 1, 2, 3, 4}), 8 * sizeof(int));
    assert_near(topology.cmap_values[15], -15, 0);
    topology_clear(&topology);
}

static void merges_lj_types(void **state)
{
    /* Of the file's four types the third is unused, and only it tells the first two apart. */
    struct topology topology = read_ok("small.prmtop", NULL);
    assert_int_equal(topology.lj_type_count, 2);
    assert_near(lj_between(&topology, 0, 11).a, 1000, 0);
    assert_near(lj_between(&topology, 0, 5).a, 0, 0);
    topology_clear(&topology);
}

static void scales_each_pair_by_its_own_torsion(void **state)
{
    struct topology topology = read_ok("small.prmtop", NULL);
    assert_int_equal(topology.special_pair_count, 3);
    assert_near(find_special_pair(&topology, 0, 3)->coulomb_scale, 1 / 1.2, 1e-15);
    assert_near(find_special_pair(&topology, 0, 3)->lj.a, 500, 0);
    assert_near(find_special_pair(&topology, 1, 4)->lj.a, 1000, 0);
    assert_near(find_special_pair(&topology, 1, 6)->coulomb_scale, 1, 0);
    topology_clear(&topology);

    struct path old =
        edited(state, edited(state, "small.prmtop", "SCEE_SCALE_FACTOR", "RADII").text, "SCNB_SCALE_FACTOR", "SCREEN");
    topology = read_ok(old.text, &(struct amber_options){EXCLUDE_SCALED_1_4, true, 0.5, 4});
    assert_near(find_special_pair(&topology, 1, 4)->coulomb_scale, 0.5, 0);
    assert_near(find_special_pair(&topology, 1, 4)->lj.a, 250, 0);
    topology_clear(&topology);
}

static void generates_the_exclusions_that_the_file_lists(void **state)
{
    struct topology listed = read_ok("small.prmtop", NULL);
    struct topology generated = read_ok("small.prmtop", &(struct amber_options){EXCLUDE_SCALED_1_4, false, 1, 1});
    assert_int_equal(listed.exclusion_count, 25);
    assert_int_equal(generated.exclusion_count, 25);
    assert_memory_equal(listed.exclusions, generated.exclusions, 25 * sizeof(struct exclusion));
    topology_clear(&listed);
    topology_clear(&generated);
}

static void places_extra_points(void **state)
{
    struct topology topology = read_ok("small.prmtop", NULL);
    assert_int_equal(topology.site_count, 2);
    assert_int_equal(topology.sites[0].kind, SITE_ALONG);
    assert_near(topology.sites[0].p[0], -1.64, 0);
    /* O-H 1 and H-H 1.6 put the hydrogens 0.6 along the bisector. */
    assert_int_equal(topology.sites[1].kind, SITE_LINEAR);
    assert_near(topology.sites[1].p[0], 0.15 / 1.2, 1e-15);
    topology_clear(&topology);

    struct path five_sites = edited(state, "small.prmtop", "      12      18       5", "      21      18       4");
    topology = read_ok(five_sites.text, NULL);
    for (int i = 0; i < 2; i++) {
        const double *p = topology.sites[i].p;
        double along = 1.2 * p[0], across = 0.96 * p[2];
        assert_near(hypot(along, across), 0.15, 1e-15);
        assert_near(atan2(across, -along) / RADIANS_PER_DEGREE, i ? -54.7356 : 54.7356, 1e-4);
    }
    topology_clear(&topology);
}

static void reads_chamber_terms(void **state)
{
    struct topology topology = read_ok("chamber.prmtop", NULL);
    assert_near(topology.atoms[11].charge, 1, 1e-8);
    assert_int_equal(topology.urey_bradleys[0].atoms[1], 2);
    assert_near(topology.urey_bradleys[0].length, 2.4, 0);
    assert_near(topology.impropers[0].phase, PI, 1e-15);
    assert_near(find_special_pair(&topology, 0, 3)->lj.a, 100, 0);
    assert_int_equal(topology.cmap_count, 1);
    topology_clear(&topology);
}

static void refuses_bad_topologies(void **state)
{
    static const char *const cases[][3] = {
        {"%FLAG IPOL", "%FLAG AMOEBA_FORCEFIELD", "AMOEBA_FORCEFIELD is not supported"},
        {"IPOL\n%FORMAT(10I8)\n       0", "IPOL\n%FORMAT(10I8)\n       1", "polarisable"},
        {"%FLAG IPOL", "%FLAG LENNARD_JONES_CCOEF\n%FORMAT(5E16.8)\n 1.0\n%FLAG IPOL", "12-6-4"},
        {"      12       4       4", "99999999       4       4", "ATOM_NAME has 12 entries"},
        {"      12      18       5", "      12     918       5", "BONDS_WITHOUT_HYDROGEN is 918"},
        {"      12      18       5", "       6      18       5", "LP (atom 6) has no mass"},
        {"%FLAG MASS", "%FLAG RADII", "no section MASS"},
        {"3.54500000E+01", "3,54500000E+01", "small.prmtop:"},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct topology topology;
        struct error error;
        struct path path = edited(state, "small.prmtop", cases[i][0], cases[i][1]);
        assert_refused(amber_read_topology(path.text, NULL, &topology, &error), &error, cases[i][2]);
        assert_null(topology.atoms);
    }
}

static void reads_both_kinds_of_restart(void **state)
{
    static const char *const paths[] = {"small.rst7", "small.ncrst"};
    for (int i = 0; i < TS_COUNT(paths); i++) {
        struct frame frame;
        struct error error;
        assert_ok(amber_read_coordinates(paths[i], &frame, &error), &error);
        assert_int_equal(frame.atom_count, 12);
        assert_near(frame.time, 2.5, 0);
        assert_near(frame.positions[11].z, -300.5, 0);
        assert_near(frame.velocities[11].z * 1000 / FS_PER_TIME_UNIT, 0.35 * 20.455, 1e-12);
        assert_near(frame.cell.edge[1].x, 15.5, 1e-12);
        frame_clear(&frame);
    }
}

static void tells_a_cell_from_velocities(void **state)
{
    struct frame frame;
    struct error error;
    struct path path = write_scratch(*state, "two.rst7", "\n2\n0 0 0 1 1 1\n20 20 20 90 90 90\n");
    assert_ok(amber_read_coordinates(path.text, &frame, &error), &error);
    assert_true(!frame.velocities && cell_volume(&frame.cell) == 8000);
    frame_clear(&frame);
    assert_ok(amber_read_coordinates(edited(state, path.text, "20 20 20 90 90 90", "1 0 0 0 0 1").text, &frame, &error),
              &error);
    assert_true(frame.velocities && cell_periodic_axes(&frame.cell) == 0);
    frame_clear(&frame);
}

static void refuses_bad_restarts(void **state)
{
    struct frame frame;
    struct error error;
    assert_refused(amber_read_coordinates(edited(state, "small.rst7", "   12 ", "2000000000 ").text, &frame, &error),
                   &error, "cut off");
    assert_refused(
        amber_read_coordinates(edited(state, "small.rst7", "-300.5000000", "************").text, &frame, &error),
        &error, "small.rst7:8");
    struct path path = write_scratch(*state, "huge.ncrst", "CDF\x01\x01\x01\x01\x01\x01\x01\x01\x0A\x7F\xFF\xFF\xFF");
    assert_refused(amber_read_coordinates(path.text, &frame, &error), &error, "header is damaged");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_atoms_and_terms),
        cmocka_unit_test(merges_lj_types),
        cmocka_unit_test(scales_each_pair_by_its_own_torsion),
        cmocka_unit_test(generates_the_exclusions_that_the_file_lists),
        cmocka_unit_test(places_extra_points),
        cmocka_unit_test(reads_chamber_terms),
        cmocka_unit_test(refuses_bad_topologies),
        cmocka_unit_test(reads_both_kinds_of_restart),
        cmocka_unit_test(tells_a_cell_from_velocities),
        cmocka_unit_test(refuses_bad_restarts),
    };
    return fixtures_run(argc, argv, tests, TS_COUNT(tests));
}
