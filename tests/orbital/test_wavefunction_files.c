/* Wavefunction files as writers bend them, and as they come damaged. */
#include "analysis/orbital/evaluate.h"
#include "base/memory.h"
#include "io/text.h"
#include "orbital/fixtures.h"

#include <stdlib.h>
#include <string.h>

/* The first `old` of a fixture becomes `new`; without `new`, the file ends there. */
struct edit {
    const char *name, *old, *new, *message;
};

static bool read_edited(const struct testing *testing, struct edit edit, struct wavefunction *wavefunction,
                        struct error *error)
{
    size_t size = 0;
    char *source = memory_format(FIXTURES "%s", edit.name), *content = file_read(source, &size, error);
    assert_non_null(content);
    const char *at = strstr(content, edit.old);
    assert_non_null(at);
    char *edited = memory_format("%.*s%s%s", (int)(at - content), content, edit.new ? edit.new : "",
                                 edit.new ? at + strlen(edit.old) : "");
    const struct path path = write_scratch(testing, "edited", edited);
    bool ok = wavefunction_read(path.text, wavefunction, error);
    free(source);
    free(content);
    free(edited);
    return ok;
}

static void harmless_differences_change_nothing(void **state)
{
    static const struct edit edits[] = {
        {"spherical.molden", "[9G]\n", "", NULL},
        {"spherical.molden", "[5D]\n[9G]\n", "", NULL},
        {"spherical.molden", "[Molden Format]\n[Atoms] AU", "\xEF\xBB\xBF[ATOMS] (au)\r\n", NULL},
        {"spherical.molden", "O 1 8", "o1 1 6.0", NULL},
        {"spherical.molden", " f 1 1.00\n  1.1 ", " F 1 2.0\n  0.275D+00 ", NULL},
        {"spherical.molden", "\n10 ", "\n*** ", NULL},
        {"spherical.molden", "[MO]", "[FREQ]\n1600.0\n[MO]\n Sym= 1a", NULL},
        {"spherical.molden", "Ene= 0.2", "=== END OF MOLDEN-FORMATTED INPUT FILE ===\nTotal job time", NULL},
        {"spherical.fchk", "0.00000000E+00", "1.00000000-120", NULL},
    };
    const struct testing *testing = *state;
    struct expected expected = fixture_expected("spherical");
    for (int i = 0; i < TS_COUNT(edits); i++) {
        struct wavefunction wavefunction;
        struct error error;
        assert_ok(read_edited(testing, edits[i], &wavefunction, &error), &error);
        assert_int_equal(wavefunction.elements[0], 8);
        struct field field = field_of_orbital(&wavefunction, SPIN_ALPHA, 0, FIELD_AMPLITUDE);
        double values[FIXTURE_POINTS];
        field_at_points(testing->device, NULL, &field, expected.points, FIXTURE_POINTS, values);
        for (int p = 0; p < FIXTURE_POINTS; p++)
            assert_near(values[p], expected.amplitudes[SPIN_ALPHA][0][p], 2e-8); /* The fixtures have 9 digits. */
        field_clear(&field);
        wavefunction_clear(&wavefunction);
    }
}

static void damage_is_named(void **state)
{
    static const struct edit edits[] = {
        {"spherical.molden", "[Atoms] AU", "[Atoms] Angs", "no known convention makes the orbitals orthonormal"},
        {"spherical.molden", "[Atoms] AU", "[Atoms]", "edited:2: [Atoms] must be followed by its unit"},
        {"spherical.molden", "Occup= 0\n1 ", "Occup= 0\n1 0.9\n2 ", "most at orbital 4"},
        {"spherical.molden", "[MO]", NULL, "[MO] section is missing"},
        {"spherical.molden", "Occup= 0", NULL, "the file is cut off"},
        {"spherical.molden", "  0.8 ", NULL, "ends after 1 of its 2 primitives"},
        {"spherical.molden", " g 2", " h 2", "only s, p, sp, d, f and g"},
        {"spherical.molden", " g 2", " g 2000000000", "1 to 100 primitives"},
        {"spherical.molden", "\n3 0\n", "\n9 0\n", "belongs to atom 9"},
        {"spherical.molden", "\n28 ", "\n2000000000 ", "but [GTO] has only 28"},
        {"spherical.molden", "130.7", "-130.7", "the exponent -130.7"},
        {"spherical.molden", "130.7", "130,7", "the exponent is \"130,7\""},
        {"spherical.molden", "[GTO]", "[STO]", "Slater"},
        {"spherical.molden", "[Atoms]", NULL, "[Atoms] section is missing"},
        {"spherical.molden", "[Molden", NULL, "is empty"},
        {"spherical.molden", " Format]", NULL, "is not a Molden file"},
        {"cartesian.fchk", "N=         152", "N=  2000000000", "more than the rest of the file holds"},
        {"cartesian.fchk", "Beta MO", NULL, "has no \"Beta MO coefficients\""},
        {"cartesian.fchk", "-1           2", "-1           5", "l = 5"},
        {"cartesian.fchk", "-1           2", "-1          -2", "has 152 values, but must have 148"},
        {"cartesian.log", "  ----- BETA", NULL, "0 of the 2 occupied beta orbitals"},
        {"cartesian.log", "   30  O", NULL, "cut off"},
        {"cartesian.log", "SCFTYP=UHF", "SCFTYP=MCSCF", "SCFTYP=MCSCF is not read"},
        {"cartesian.log", " H\n\n      7", " H\n2000000000 S 1 1.0 1.0\n H\n 7", "do not fit the 3 atoms"},
    };
    for (int i = 0; i < TS_COUNT(edits); i++) {
        struct wavefunction wavefunction;
        struct error error = {""};
        assert_false(read_edited(*state, edits[i], &wavefunction, &error));
        if (!strstr(error.message, edits[i].message))
            fail_msg("\"%s\" lacks \"%s\"", error.message, edits[i].message);
    }
}

static int find(const struct wavefunction *wavefunction, enum spin spin, const char *name)
{
    struct error error;
    int index = 0;
    return wavefunction_find_orbital(wavefunction, spin, name, &index, &error) ? index : -1;
}

static void names_count_from_the_gap_in_order_of_energy(void **state)
{
    struct orbital by_symmetry[] = {{-2, 2}, {-0.3, 1}, {0.4, 0}, {-0.5, 2}, {0.1, 0}};
    struct wavefunction wavefunction = {.spins = {{by_symmetry, NULL, TS_COUNT(by_symmetry)}}};
    assert_int_equal(find(&wavefunction, SPIN_ALPHA, "HOMO"), 1);
    assert_int_equal(find(&wavefunction, SPIN_ALPHA, "homo-1"), 3);
    assert_int_equal(find(&wavefunction, SPIN_ALPHA, "lumo"), 4);
    assert_int_equal(find(&wavefunction, SPIN_ALPHA, "lumo+1"), 2);
    assert_int_equal(find(&wavefunction, SPIN_ALPHA, "3"), 2);
    assert_int_equal(find(&wavefunction, SPIN_BETA, "homo"), 3);
    assert_int_equal(find(&wavefunction, SPIN_BETA, "lumo"), 1);
    static const char *const wrong[] = {"homo-3", "lumo+2", "0", "6", "-1", "homo1", "homo+", "", "99999999999"};
    for (int i = 0; i < TS_COUNT(wrong); i++)
        assert_int_equal(find(&wavefunction, SPIN_ALPHA, wrong[i]), -1);
}

static void natural_orbitals_have_no_spin_density(void **state)
{
    struct orbital natural[] = {{0, 1.96}, {0, 0.04}};
    struct wavefunction wavefunction = {.spins = {{natural, NULL, TS_COUNT(natural)}}};
    struct field field;
    struct error error;
    assert_false(field_of_density(&wavefunction, true, &field, &error));
    assert_non_null(strstr(error.message, "1.96 electrons of unknown spin"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(harmless_differences_change_nothing),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(names_count_from_the_gap_in_order_of_energy),
        cmocka_unit_test(natural_orbitals_have_no_spin_density),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
