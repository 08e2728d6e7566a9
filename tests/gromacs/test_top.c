#include "structure/fixtures.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/gromacs/gromacs.h"
#include "model/exclusions.h"
#include "reference/reference.h"

#include <stdlib.h>

#define FIXTURES TS_SOURCE_DIR "/tests/gromacs/files/"

static struct topology read_top(const char *path)
{
    struct topology topology;
    struct error error;
    assert_ok(gromacs_read_top(path, NULL, &topology, &error), &error);
    return topology;
}

/* The values are those of GROMACS 2022.5 in double precision, with plain cutoffs of 15 Å, to seven decimals. Its
   Coulomb constant is 3.4e-7 larger, and its CMAP splines are not exactly periodic. */
static void energies_are_those_of_gromacs(void **state)
{
    struct system system = {.topology = read_top(FIXTURES "mixture.top"), .copies = {1, 1, 1}};
    struct frame frame;
    struct error error;
    assert_ok(gromacs_read_gro(FIXTURES "mixture.gro", &frame, &error), &error);
    struct physics physics = physics_defaults();
    physics.nonbonded.cutoff = 15;
    struct reference reference = reference_compute(&system, &physics, &frame);
    assert_near(reference.energy[ENERGY_BOND], 1.2391406, 3e-7);
    assert_near(reference.energy[ENERGY_ANGLE], 2.5669523, 3e-7);
    assert_near(reference.energy[ENERGY_DIHEDRAL], 2.0452987, 3e-7);
    assert_near(reference.energy[ENERGY_IMPROPER], 0.3514441, 3e-7);
    assert_near(reference.energy[ENERGY_LJ], -0.4594822, 3e-7);
    assert_near(reference.energy[ENERGY_CMAP], 0.9668430, 1e-5);
    assert_near(reference.energy[ENERGY_COULOMB], -16.9039357, 1e-5);
    reference_clear(&reference);
    frame_clear(&frame);
    system_clear(&system);
}

static void atoms_and_constraints(void **state)
{
    struct topology topology = read_top(FIXTURES "mixture.top");
    const struct atom *atoms = topology.atoms;
    assert_int_equal(topology.atom_count, 25);
    assert_int_equal(topology.lj_type_count, 9);
    assert_string_equal(topology_label(&topology, 4).text, "Chain:CHN1A:C4 (atom 4)");
    assert_string_equal(topology_label(&topology, 21).text, "SOL:SOL3:HW1 (atom 21)");
    assert_int_equal(atoms[24].residue, 4);
    const int elements[] = {6, 6, 7, 6, 6, 8, 1, 1, 0};
    for (int atom = 0; atom < TS_COUNT(elements); atom++)
        assert_int_equal(atoms[atom].element, elements[atom]);
    assert_near(atoms[0].mass, 12.011, 0);
    assert_near(atoms[7].mass, 2.024, 0);

    const struct constraint expected[] = {
        {{5, 6}, 0.96}, {{0, 7}, 2.7}, {{16, 17}, 0.9572}, {{16, 18}, 0.9572}, {{17, 18}, 1.5139}};
    assert_int_equal(topology.constraint_count, 8);
    for (int i = 0; i < TS_COUNT(expected); i++) {
        assert_memory_equal(topology.constraints[i].atoms, expected[i].atoms, sizeof expected[i].atoms);
        assert_near(topology.constraints[i].length, expected[i].length, 1e-14);
    }
    for (int i = 0; i < topology.special_pair_count; i++)
        assert_true(
            exclusions_contain(&topology, topology.special_pairs[i].atoms[0], topology.special_pairs[i].atoms[1]));
    topology_clear(&topology);
}

/* Parameters go on line 6, and the molecule's terms on line 14. */
static struct path small_top(void **state, int rule, const char *parameters, const char *terms)
{
    char *text =
        memory_format("[defaults]\n1 %d\n[ AtomTypes ]\nA 12 0 A 0.2 0.4\nB 1 0 A 0.8 0.9\n%s\n"
                      "[ molecule-type ]\nmol 1\n[ atoms ]\n1 A 1 R A 1\n2 B 1 R B 1\n3 A 1 R C 1\n4 A 1 R D 1\n%s\n"
                      "[ system ]\n[ molecules ]\nMOL 2\n",
                      rule, parameters, terms);
    struct path path = write_scratch(*state, "small.top", text);
    free(text);
    return path;
}

static void combination_rules(void **state)
{
    const double unit = 1e6 / KJ_PER_KCAL;
    const struct lj_pair expected[] = {
        {0.6, 0.4, 0}, {2.4 * pow(0.5, 12), 2.4 * pow(0.5, 6), 0}, {2.4 * pow(0.4, 12), 2.4 * pow(0.4, 6), 0}};
    for (int rule = 1; rule <= 3; rule++) {
        struct topology topology = read_top(small_top(state, rule, "", "").text);
        assert_near(topology.lj[1].a / (1e6 * unit * expected[rule - 1].a), 1, 1e-14);
        assert_near(topology.lj[2].b / (unit * expected[rule - 1].b), 1, 1e-14);
        topology_clear(&topology);
    }
}

static void the_closest_dihedral_type_wins(void **state)
{
    const struct {
        const char *lines;
        int terms, last_n;
    } cases[] = {
        {"X B A X 9 0 1 1\nA A B X 9 0 1 2", 1, 2},
        {"A X X A 9 0 1 1\nX B A X 9 0 1 2", 1, 1},
        {"A B A A 1 0 1 1\nA A B A 1 0 1 2", 1, 2},
        {"A B A A 9 0 1 1\nA B A A 9 0 1 1\nA B A A 9 0 1 -3\nX X X X 9 0 1 4", 2, 3},
    };
    for (int i = 0; i < TS_COUNT(cases); i++) {
        write_scratch(*state, "types.itp", cases[i].lines);
        struct topology topology =
            read_top(small_top(state, 2, "[ dihedraltypes ]\n#include <types.itp>", "[ dihedrals ]\n1 2 3 4 9").text);
        assert_int_equal(topology.dihedral_count, 2 * cases[i].terms);
        assert_int_equal(topology.dihedrals[topology.dihedral_count - 1].n, cases[i].last_n);
        topology_clear(&topology);
    }
}

static void conditions_and_macros(void **state)
{
    struct topology topology = read_top(
        small_top(
            state, 2, "#define LENGTH 0.1\r\n  # define BOTH LENGTH\t836.8 ; Ångström\r\n#define GONE\n#undef GONE",
            "[ bonds ]\n#ifdef GONE\n#ifndef OTHER\n1 3\n#else\n1 4\n#endif\n#error no\n#else\n1 2 \\\n1 BOTH\n#endif")
            .text);
    assert_int_equal(topology.bond_count, 2);
    assert_int_equal(topology.bonds[1].atoms[1], 5);
    assert_near(topology.bonds[1].length, 1, 1e-15);
    assert_near(topology.bonds[1].k, 1, 1e-15);
    topology_clear(&topology);
}

static void includes_are_found_through_gmxlib(void **state)
{
    struct path path = write_scratch(*state, "flexible.top", "#define FLEXIBLE\n#include \"mixture.top\"\n");
    struct topology topology;
    struct error error;
    unsetenv("GMXLIB");
    assert_refused(gromacs_read_top(path.text, NULL, &topology, &error), &error,
                   "flexible.top:2: cannot find \"mixture.top\"");
    setenv("GMXLIB", "/nowhere::" FIXTURES, 1);
    topology = read_top(path.text);
    unsetenv("GMXLIB");
    assert_int_equal(topology.constraint_count, 2);
    topology_clear(&topology);
}

static void mistakes_are_named(void **state)
{
    static const struct {
        const char *parameters, *terms, *message;
    } cases[] = {
        {"#include \"small.top\"", "", "small.top:1: [ defaults ] comes after [ atomtypes ]"},
        {"#include \"loop.itp\"", "", "loop.itp:1: includes nest deeper than the limit of 32"},
        {"#include loop.itp", "", ":6: #include needs a file name"},
        {"#define M M", "M", ":14: macros nest deeper"},
        {"#ifdef M", "", "the condition on line 6 has no #endif"},
        {"#endif", "", ":6: #endif has no #ifdef"},
        {"#if 0", "", ":6: #if is not one of"},
        {"#error stop here", "", ":6: #error stop here"},
        {"C 12 0 S 0.1 0.1", "", ":6: particle type S"},
        {"C 12 0 A 0,1 0.1", "", ":6: a Lennard-Jones parameter is \"0,1\""},
        {"[ bondtypes ]\nA B 3 0.1 1e7", "",
         ":7: function type 3 is not supported in this directive, which takes: 1 2 5 6"},
        {"[ dihedraltypes ]\nA B 9 0 1 1\nA A 9 0 1 1\nA B 9 0 1 2", "", ":9: these four types had other parameters"},
        {"[ cmaptypes ]\nA A A A A 1 4 4 1 2 3", "", ":7: the map has 3 values instead of 16"},
        {"[ bonds ]", "", ":6: [ bonds ] needs a [ moleculetype ]"},
        {"", "[ bnods ]", ":14: [ bnods ] is not a directive of GROMACS topologies; did you mean [ bonds ]?"},
        {"", "[ distance_restraints ]", ":14: [ distance_restraints ] is not supported. Give"},
        {"", "6 A 1 R E 1", ":14: atom 6 stands where atom 5 should"},
        {"", "5 Q7 1 R E 1", ":14: atom type Q7 is not in [ atomtypes ]"},
        {"", "5 A 1 R E 1 0 0", "atom 5 (E) of molecule type mol, which ends here, has no mass"},
        {"", "[ bonds ]\n1 5", ":15: there is no atom 5"},
        {"", "[ bonds ]\n2 2", ":15: the line names one atom twice"},
        {"", "[ bonds ]\n1 2 1 gb_2", ":15: a parameter is \"gb_2\""},
        {"", "[ bonds ]\n1 2 1 0.1", ":15: function type 1 takes 2 parameters, but the line gives 1"},
        {"", "[ angles ]\n1 2 3", ":15: the force field has no parameters of function type 1 for the atom types A B A"},
        {"", "[ pairs ]\n1 2 1", ":15: the force field has no parameters"},
        {"", "[ dihedrals ]\n1 2 3 4 9 0 1 2.5", ":15: the multiplicity is 2.5"},
        {"", "[ settles ]\n3 1 0.1 0.16", ":15: atom 3 must be an oxygen"},
        {"", "[ virtual_sites2 ]\n1 2 3 1 0.5", ":15: atom 1 has mass 12"},
        {"", "[ moleculetype ]\nmol 1", ":15: molecule type mol is defined twice"},
        {"", "[ molecules ]\nwater 1", ":15: there is no [ moleculetype ] named water"},
        {"", "[ molecules ]\nmol 2000000000", ":15: the number of molecules is 2000000000"},
        {"", "[ molecules ]\nmol 10 000", ":15: \"000\" follows the number of molecules"},
    };
    write_scratch(*state, "loop.itp", "#include \"loop.itp\"");
    for (int i = 0; i < TS_COUNT(cases); i++) {
        struct topology topology;
        struct error error;
        struct path path = small_top(state, 2, cases[i].parameters, cases[i].terms);
        assert_refused(gromacs_read_top(path.text, NULL, &topology, &error), &error, cases[i].message);
        assert_null(topology.atoms);
    }
}

static void gromos_bonds_and_position_restraints(void **state)
{
    struct path path =
        small_top(state, 1, "#define gb_1 0.1 1.57e7",
                  "[ bonds ]\n1 2 2 gb_1\n#ifdef POSRES\n[ position_restraints ]\n3 1 0 418.4 FC\n#endif");
    struct system system = {.copies = {1, 1, 1}};
    struct error error;
    assert_ok(gromacs_read_top(path.text, "-DPOSRES FC=836.8", &system.topology, &error), &error);
    const struct tether *tether = system.topology.tethers;
    assert_true(system.topology.tether_count == 2 && tether->atom == 2 && tether[1].atom == 6 && tether->k[0] == 0);
    assert_near(tether->k[1], 0.5, 1e-15);
    assert_near(tether->k[2], 1, 1e-15);
    struct frame frame = {
        .atom_count = 8,
        .positions = (struct dvec3[]){
            {0, 0, 0}, {1.2, 0, 0}, {0, 9, 0}, {0, 0, 9}, {9, 0, 0}, {10, 0, 0}, {9, 9, 0}, {9, 0, 9}}};
    struct physics physics = physics_defaults();
    physics.nonbonded.cutoff = 15;
    struct reference reference = reference_compute(&system, &physics, &frame);
    assert_near(reference.energy[ENERGY_BOND], 1.57e7 / 4 * pow(0.12 * 0.12 - 0.1 * 0.1, 2) / 4.184, 1e-9);
    reference_clear(&reference);
    system_clear(&system);
    struct topology unrestrained = read_top(path.text);
    assert_int_equal(unrestrained.tether_count, 0);
    topology_clear(&unrestrained);
    assert_refused(gromacs_read_top(path.text, "-I/folder", &unrestrained, &error), &error,
                   "`-I/folder` defines no macro");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energies_are_those_of_gromacs),
        cmocka_unit_test(atoms_and_constraints),
        cmocka_unit_test(combination_rules),
        cmocka_unit_test(the_closest_dihedral_type_wins),
        cmocka_unit_test(conditions_and_macros),
        cmocka_unit_test(includes_are_found_through_gmxlib),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(gromos_bonds_and_position_restraints),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
