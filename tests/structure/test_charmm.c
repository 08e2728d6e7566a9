#include "base/units.h"
#include "model/pair_tables.h"
#include "structure/fixtures.h"

#include <stdio.h>
#include <string.h>

static const struct charmm_options usual = {.exclude = EXCLUDE_SCALED_1_4, .coulomb_scale = 0.5};

static bool read_with(const char *psf, const char *parameters, struct charmm_options options, struct topology *topology,
                      struct error *error)
{
    options.parameter_paths = &parameters;
    options.parameter_count = 1;
    return charmm_read_topology(psf, &options, topology, error);
}

static struct topology read_ok(const char *psf, const char *parameters, struct charmm_options options)
{
    struct topology topology;
    struct error error;
    assert_ok(read_with(psf, parameters, options, &topology, &error), &error);
    return topology;
}

/* The tolerance is that of the eleven digits of sigma in small.xplor. */
static void assert_well(struct lj_pair lj, double depth, double distance)
{
    assert_near(lj.b * lj.b / (4 * lj.a), depth, 1e-9);
    assert_near(pow(2 * lj.a / lj.b, 1.0 / 6), distance, 1e-9);
}

/* All that the fixtures have in common. Clears the topology. */
static void assert_small_system(struct topology topology)
{
    assert_int_equal(topology.atom_count, 12);
    assert_near(topology.atoms[4].charge, -0.15, 0);
    assert_int_equal(topology.bond_count, 7);
    assert_near(topology.bonds[2].length, 1.43, 0);
    assert_int_equal(topology.angle_count, 4);
    assert_near(topology.angles[2].angle, 110 * RADIANS_PER_DEGREE, 0);
    assert_int_equal(topology.urey_bradley_count, 1);
    assert_int_equal(topology.dihedral_count, 3);
    assert_near(topology.dihedrals[1].k, 2.5, 0);
    assert_near(topology.dihedrals[2].k, 0.3, 0);
    assert_near(topology.impropers[0].k, 20, 0);
    assert_well(lj_between(&topology, 0, 1), 0.06, 4);
    assert_well(lj_between(&topology, 1, 4), 0.5, 2);
    assert_well(lj_between(&topology, 5, 8), 0.046, 0.449);
    assert_int_equal(topology.lj_type_count, 8);
    assert_well(find_special_pair(&topology, 0, 3)->lj, 0.01, 3);
    assert_well(find_special_pair(&topology, 1, 4)->lj, 0.5, 2);
    assert_near(find_special_pair(&topology, 1, 6)->coulomb_scale, 0.5, 0);
    assert_int_equal(topology.special_pair_count, 6);
    assert_int_equal(topology.exclusion_count, 25);
    assert_int_equal(topology.site_count, 2);
    assert_near(topology.sites[0].p[0], -1.64, 0);
    assert_near(topology.sites[1].p[0], 0.15 / (2 * 0.9572 * cos(52.26 * RADIANS_PER_DEGREE)), 1e-15);
    topology_clear(&topology);
}

static void reads_both_syntaxes(void **state)
{
    struct topology topology = read_ok("small.psf", "small.str", usual);
    assert_string_equal(topology_label(&topology, 2).text, "LIG:MOL52A:N (atom 2)");
    assert_int_equal(topology.atoms[2].residue, 1);
    assert_int_equal(topology.cmap_grids[topology.cmaps[0].map].size, 4);
    assert_near(topology.cmap_values[9], 9, 0);
    assert_small_system(topology);
    struct charmm_options options = usual;
    options.xplor = true;
    assert_small_system(read_ok("xplor.psf", "small.xplor", options));
}

static void reads_psf_dialects(void **state)
{
    static const char *const edits[][2] = {
        {"\n", "\r\n\r\n"},
        {" ", "\t"},
        {"PSF CMAP", "\xEF\xBB\xBFPSF EXT CMAP CHEQ XPLOR"},
        {" LIG ", "     "},
        {"1 !NTITLE", "5 !NTITLE\n* \xC3\xA9!"},
        {"CL   CL ", "CL     21"},
        {"           0\n", "\n"},
        {"           0\n", " 0 0.00000 -0.301140E-02\n"},
        {"LP     0.050000        0.0000", "lp 0.05 0.0001"},
    };
    for (int i = 0; i < TS_COUNT(edits); i++)
        assert_small_system(read_ok(edited(state, "small.psf", edits[i][0], edits[i][1]).text, "small.str", usual));
}

static void reads_parameter_dialects(void **state)
{
    static const char *const edits[][2] = {
        {"\n", "\r\n\r\n"},
        {" ", "\t"},
        {"ANGLES", "thetas"},
        {"DIHEDRALS", "PHI"},
        {"! a comment", "a remark"},
        {"cutnb 14.0 ctofnb 12.0 e14fac 1.0\n", ""},
        {"cutnb 14.0", "atom vswitch -\ncutnb 14.0"},
        {"NH  X   X   H ", "X C X H"},
        {"NH  X   X   H ", "H CT X X"},
        {"NH  X   X   H   20.0", "NH X CT H 20 0 0\nNH X X H 1"},
    };
    for (int i = 0; i < TS_COUNT(edits); i++)
        assert_small_system(read_ok("small.psf", edited(state, "small.str", edits[i][0], edits[i][1]).text, usual));
}

static void later_files_replace_and_add(void **state)
{
    struct path empty = write_scratch(*state, "empty.str", "");
    struct path later = write_scratch(*state, "later.prm",
                                      "BONDS\nC CT 100 1.6\nDIHEDRALS\nCT C NH CT 7 2 0\nCT C NH CT 8 4 0\n"
                                      "NBFIX\nC CL -0.5 2.0 -0.25 3.0\n");
    struct error error, warning;
    struct charmm_options options = {(const char *[]){"small.str", empty.text, later.text}, 3,
                                     .exclude = EXCLUDE_SCALED_1_4, .warning = &warning};
    struct topology topology;
    assert_ok(charmm_read_topology("small.psf", &options, &topology, &error), &error);
    assert_near(topology.bonds[0].length, 1.6, 0);
    assert_int_equal(topology.dihedral_count, 4);
    assert_true(topology.dihedrals[0].k == 1.6 && topology.dihedrals[1].k == 7 && topology.dihedrals[2].k == 8);
    assert_well(find_special_pair(&topology, 1, 4)->lj, 0.25, 3);
    assert_true(strstr(warning.message, ": 3.") && strstr(warning.message, "later.prm:2"));
    topology_clear(&topology);
}

static void combines_sigma_geometrically(void **state)
{
    struct charmm_options options = usual;
    options.geometric_sigma = true;
    struct topology topology = read_ok("small.psf", "small.str", options);
    assert_well(lj_between(&topology, 0, 4), 0.1, sqrt(8));
    topology_clear(&topology);
}

static void reads_lone_pairs_with_three_hosts(void **state)
{
    struct path psf = edited(state, "small.psf",
                             "       2       1   F   1.64000       0.00000       0.00000\n       7       5       4",
                             "3 1 F -0.35 110.0 90.0\n7 5 4 3");
    struct topology topology = read_ok(psf.text, "small.str", usual);
    assert_int_equal(topology.sites[0].kind, SITE_BISECTOR);
    assert_memory_equal(topology.sites[0].hosts, ((int[]){4, 3, 2}), 3 * sizeof(int));
    assert_near(topology.sites[0].p[0], 0.35, 0);
    assert_near(topology.sites[0].p[2], PI / 2, 1e-15);
    topology_clear(&topology);
    topology = read_ok(edited(state, psf.text, "F -0.35", "F 0.35").text, "small.str", usual);
    assert_int_equal(topology.sites[0].kind, SITE_RELATIVE);
    topology_clear(&topology);
}

static void explicit_exclusions_beat_special_pairs(void **state)
{
    struct path psf = edited(
        state, "small.psf",
        "0 !NNB\n\n       0       0       0       0       0       0       0       0\n       0       0       0       0",
        "2 !NNB\n4 12\n1 2 2 2 2 2 2 2 2 2 2 2");
    struct topology topology = read_ok(psf.text, "small.str", usual);
    assert_null(find_special_pair(&topology, 0, 3));
    assert_true(exclusions_contain(&topology, 11, 1));
    assert_int_equal(topology.exclusion_count, 26);
    topology_clear(&topology);
}

static void lists_all_missing_parameters(void **state)
{
    static const char *const expected[] = {"needs 5 entries",
                                           "nonbonded CX",
                                           "bond CT CX",
                                           "angle NH CT CX",
                                           "CMAP CT C NH CT C NH CT CX",
                                           "nonbonded POT, first at ION:SOD1:SOD (atom 11)"};
    struct path psf =
        edited(state, edited(state, "small.psf", "CL   CL", "CL   CX").text, "SOD  SOD  SOD", "SOD SOD POT");
    struct topology topology;
    struct error error;
    bool ok = read_with(psf.text, "small.str", usual, &topology, &error);
    for (int i = 0; i < TS_COUNT(expected); i++)
        assert_refused(ok, &error, expected[i]);
}

static void refuses_bad_structures(void **state)
{
    static const char *const cases[][3] = {
        {"12 !NATOM", "2000000000 !NATOM", "calls for 2000000000 atoms, but has 12"},
        {"9 !NBOND", "2000000000 !NBOND", "calls for 4000000000 atom numbers"},
        {"       8      11\n", "       8      13\n", "small.psf:23: there is no atom 13"},
        {"1.0080", "0.4000", "Drude"},
        {"!NDON", "!NUMANISO", "!NUMANISO is not supported"},
        {"CL   CL", "CL   99", "type number 99"},
        {"       7       5       4", "       6       5       4", "HN (atom 5) must be listed once, have no mass"},
        {"-0.150000", "-0,150000", "small.psf:11: the charge is \"-0,150000\""},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct topology topology;
        struct error error;
        struct path psf = edited(state, "small.psf", cases[i][0], cases[i][1]);
        assert_refused(read_with(psf.text, "small.str", usual, &topology, &error), &error, cases[i][2]);
    }
}

static void refuses_bad_parameters(void **state)
{
    static const char *const cases[][3] = {
        {"250.0  1.49", "250,0  1,49", "small.str:21: a parameter is \"250,0\""},
        {"20.0  2.4", "20,0  2,4", "a parameter is \"20,0\""},
        {"IMPROPER", "MORSE", "\"MORSE\" is neither a known section"},
        {"1.6  1 ", "1.6 1.5", "periodicity is 1.5"},
        {"-0.09", "0.09", "type C has a wrong sign"},
        {" 15.0\n", "\n", "a value of the map is \"NONBONDED\""},
        {"return", "stream other.str", "\"stream\" is not a section"},
        {"HBOND", "NBTABLE\nSOD CL ions\nHBOND", "the table ions, so turn on `tabulatedEnergies`"},
        {"HBOND", "NBTABLE\nSOD CL\nHBOND", "2 types and the name of a table"},
    };
    struct topology topology;
    struct error error;
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct path parameters = edited(state, "small.str", cases[i][0], cases[i][1]);
        assert_refused(read_with("small.psf", parameters.text, usual, &topology, &error), &error, cases[i][2]);
    }
    assert_refused(read_with("small.psf", "small.xplor", usual, &topology, &error), &error, "set paraTypeXplor");
    assert_refused(read_with("small.psf", "small.str", (struct charmm_options){.xplor = true}, &topology, &error),
                   &error, "set paraTypeCharmm");
}

static bool read_tabulated(const char *tables, struct topology *topology, struct error *error)
{
    struct charmm_options options = usual;
    options.parameter_paths = (const char *[]){"small.str", "tables.str"};
    options.parameter_count = 2;
    options.tables = (struct table_options){.path = tables, .cutoff = 4};
    return charmm_read_topology("small.psf", &options, topology, error);
}

static void reads_tables(void **state)
{
    enum { CHLORINE = 4, HYDROGEN = 5, WATER_HYDROGEN = 8, SODIUM = 11 };
    struct topology topology;
    struct error error;
    assert_ok(read_tabulated("tables.txt", &topology, &error), &error);
    struct table_point bowl = pair_tables_at(&topology, lj_between(&topology, SODIUM, CHLORINE).table, 1.5);
    assert_true(bowl.energy == 6.5 && bowl.force == 5);
    int ramp = lj_between(&topology, CHLORINE, HYDROGEN).table;
    assert_near(pair_tables_at(&topology, ramp, 0.5).energy, 3.5, 0);
    assert_int_equal(find_special_pair(&topology, CHLORINE, HYDROGEN)->lj.table, ramp);
    /* The two kinds of hydrogen differ in nothing else. */
    assert_int_equal(lj_between(&topology, CHLORINE, WATER_HYDROGEN).table, 0);
    topology_clear(&topology);
}

static void refuses_bad_tables(void **state)
{
    static const char *const cases[][3] = {
        {"2 1.0 4.0", "2", "tables.txt:2: the file must start with the number of tables"},
        {"2 1.0 4.0", "3 1.0 4.0", "declares 3 tables, but has fewer"},
        {"2 1.0 4.0", "2 0.5 4.0", "tables.txt:14: the table ramp_with_a_long_name ends at 3 Å"},
        {"Bowl", "dish", "the table bowl, which is not in"},
        {"2.0  4.0 4.0", "0.5  4.0 4.0", "tables.txt:6: the distance is 0.5"},
        {"2.0  4.0 4.0", "2.0  4,0 4,0", "the energy is \"4,0\""},
        {"2.0  4.0 4.0", "2.0  4.0", "the force is missing"},
        {"0.0 0.0\nEND", "0.0 0.0", "the table Bowl lacks its END"},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct topology topology;
        struct error error;
        struct path path = edited(state, "tables.txt", cases[i][0], cases[i][1]);
        assert_refused(read_tabulated(path.text, &topology, &error), &error, cases[i][2]);
    }
}

static void an_improper_takes_wildcards_in_any_places(void **state)
{
    struct topology topology = read_ok("small.psf", "small.str", usual);
    char types[4][NAME_SIZE];
    for (int k = 0; k < 4; k++)
        memcpy(types[k], topology.atoms[topology.impropers[0].atoms[k]].type, NAME_SIZE);
    topology_clear(&topology);
    for (int wild = 0; wild < 16; wild++)
        for (int backwards = 0; backwards < 2; backwards++) {
            const char *names[4];
            for (int k = 0; k < 4; k++)
                names[backwards ? 3 - k : k] = wild >> k & 1 ? "X" : types[k];
            char line[80];
            snprintf(line, sizeof line, "%s %s %s %s 33", names[0], names[1], names[2], names[3]);
            topology = read_ok("small.psf", edited(state, "small.str", "NH  X   X   H   20.0", line).text, usual);
            assert_near(topology.impropers[0].k, 33, 0);
            topology_clear(&topology);
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_both_syntaxes),
        cmocka_unit_test(reads_psf_dialects),
        cmocka_unit_test(reads_parameter_dialects),
        cmocka_unit_test(later_files_replace_and_add),
        cmocka_unit_test(combines_sigma_geometrically),
        cmocka_unit_test(reads_lone_pairs_with_three_hosts),
        cmocka_unit_test(explicit_exclusions_beat_special_pairs),
        cmocka_unit_test(lists_all_missing_parameters),
        cmocka_unit_test(refuses_bad_structures),
        cmocka_unit_test(refuses_bad_parameters),
        cmocka_unit_test(reads_tables),
        cmocka_unit_test(refuses_bad_tables),
        cmocka_unit_test(an_improper_takes_wildcards_in_any_places),
    };
    return fixtures_run(argc, argv, tests, TS_COUNT(tests));
}
