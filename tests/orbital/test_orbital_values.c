/* Orbitals and densities at points against PySCF, and on grids against points. */
#include "analysis/orbital/evaluate.h"
#include "base/atomic_units.h"
#include "base/memory.h"
#include "base/qcp.h"
#include "orbital/fixtures.h"

#include <stdlib.h>
#include <string.h>

/* Molden and fchk fixtures round 38 coefficients to 9 digits, and GAMESS logs to 6 decimals. */
#define NINE_DIGITS 2e-8
#define SIX_DECIMALS 3e-6

static void expect_values(const struct testing *testing, struct field field, const struct dvec3 *points,
                          const double *expected, double tolerance)
{
    double values[FIXTURE_POINTS];
    field_at_points(testing->device, testing->comm, &field, points, FIXTURE_POINTS, values);
    for (int i = 0; i < FIXTURE_POINTS; i++)
        assert_near(values[i], expected[i], tolerance);
    field_clear(&field);
}

static void every_format_and_convention_gives_the_same_amplitudes(void **state)
{
    static const char *const names[] = {
        "spherical.molden",       "spherical_orca.molden",   "cartesian.molden",
        "cartesian_xtb.molden",   "cartesian_psi4.molden",   "cartesian_turbomole.molden",
        "cartesian_cfour.molden", "cartesian_tblite.molden", "spherical.fchk",
        "cartesian.fchk",         "cartesian.log",           "cartesian_optimised.log"};
    for (int file = 0; file < TS_COUNT(names); file++) {
        struct wavefunction wavefunction = fixture_read(names[file]);
        struct expected expected = fixture_expected(names[file]);
        for (enum spin spin = SPIN_ALPHA; spin <= SPIN_BETA; spin++)
            for (int i = 0; i < FIXTURE_ORBITALS; i++) {
                assert_near(wavefunction.spins[spin].orbitals[i].occupation, i < (spin == SPIN_ALPHA ? 3 : 2), 0);
                expect_values(*state, field_of_orbital(&wavefunction, spin, i, FIELD_AMPLITUDE), expected.points,
                              expected.amplitudes[spin][i], strstr(names[file], ".log") ? SIX_DECIMALS : NINE_DIGITS);
            }
        wavefunction_clear(&wavefunction);
    }
}

static struct field density_of(const struct wavefunction *wavefunction, bool spin_density)
{
    struct field field;
    struct error error;
    assert_ok(field_of_density(wavefunction, spin_density, &field, &error), &error);
    return field;
}

static void densities_are_sums_of_squares(void **state)
{
    struct wavefunction wavefunction = fixture_read("spherical.molden");
    struct expected expected = fixture_expected("spherical");
    double total[FIXTURE_POINTS], spin[FIXTURE_POINTS], signed_square[FIXTURE_POINTS], open_shell[FIXTURE_POINTS];
    for (int p = 0; p < FIXTURE_POINTS; p++) {
        double sums[2] = {0, 0}, homo = expected.amplitudes[SPIN_ALPHA][2][p];
        for (int i = 0; i < 5; i++)
            sums[i / 3] += pow(expected.amplitudes[i / 3][i % 3][p], 2);
        total[p] = sums[SPIN_ALPHA] + sums[SPIN_BETA];
        spin[p] = sums[SPIN_ALPHA] - sums[SPIN_BETA];
        signed_square[p] = homo * fabs(homo);
        open_shell[p] = homo * homo;
    }
    expect_values(*state, density_of(&wavefunction, false), expected.points, total, NINE_DIGITS);
    expect_values(*state, density_of(&wavefunction, true), expected.points, spin, NINE_DIGITS);
    expect_values(*state, field_of_orbital(&wavefunction, SPIN_ALPHA, 2, FIELD_SIGNED_DENSITY), expected.points,
                  signed_square, NINE_DIGITS);
    wavefunction.spins[SPIN_BETA].count = 0;
    wavefunction_occupy(&wavefunction, 3, 2);
    expect_values(*state, density_of(&wavefunction, true), expected.points, open_shell, NINE_DIGITS);
    wavefunction_clear(&wavefunction);
}

/* More Gaussians than a mask has bits, more orbitals than a batch, and far enough apart for screening to act. */
static struct field spread_out(struct field one)
{
    enum { COPIES = 5 };
    int count = one.gaussians.count, terms = one.gaussians.term_count;
    int orbitals = one.kind == FIELD_DENSITY ? 2 * one.orbital_count : 1;
    struct field all = {one.kind,
                        {TS_NEW(struct gaussian, COPIES * count), COPIES * count, COPIES * terms},
                        TS_NEW(double, orbitals *COPIES *terms),
                        TS_NEW(double, orbitals),
                        orbitals};
    for (int g = 0; g < all.gaussians.count; g++) {
        int copy = g / count;
        struct gaussian *gaussian = &all.gaussians.items[g];
        *gaussian = one.gaussians.items[g % count];
        gaussian->centre = dvec3_add_scaled(gaussian->centre, copy - 2, dvec3_make(2.1, -1.3, 4.7));
        gaussian->first_term += copy * terms;
    }
    for (int i = 0; i < orbitals * COPIES; i++) {
        memcpy(all.weights + i * terms, one.weights + i % one.orbital_count * terms, terms * sizeof(double));
        all.occupations[i / COPIES] = one.occupations[i / COPIES % one.orbital_count];
    }
    field_clear(&one);
    return all;
}

/* No size is a multiple of a tile's, and the last is not one of a vector's. */
static struct grid awkward_grid(void)
{
    struct grid grid = {{19, 11, 45}, {-4.1, -2.6, -7.9}, {{0.45, 0, 0}, {0, 0.5, 0}, {0, 0, 0.36}}, NULL};
    grid.values = TS_NEW(float, grid_count(&grid));
    return grid;
}

static void expect_grid_like_points(const struct testing *testing, struct field field)
{
    struct grid grid = awkward_grid(), alone = awkward_grid();
    int count = (int)grid_count(&grid);
    struct dvec3 *points = TS_NEW(struct dvec3, count);
    double *values = TS_NEW(double, count), largest = 0;
    for (int i = 0; i < count; i++)
        points[i] =
            grid_point(&grid, i / grid.size[2] / grid.size[1], i / grid.size[2] % grid.size[1], i % grid.size[2]);
    field_at_points(testing->device, testing->comm, &field, points, count, values);
    for (int i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    assert_true(largest > 0.1);
    struct device device = *testing->device;
    for (int isa = device.is_gpu ? (int)device.isa : ISA_PORTABLE; isa <= (int)testing->device->isa; isa++) {
        device.isa = isa;
        field_on_grid(&device, testing->comm, &field, &grid);
        field_on_grid(&device, NULL, &field, &alone);
        /* Some ten roundings in single precision, of terms as large as the largest value. */
        for (int i = 0; i < count; i++)
            assert_near(alone.values[i], values[i], 1e-6 * largest);
        if (comm_rank(testing->comm) == ROOT)
            assert_memory_equal(grid.values, alone.values, count * sizeof(float));
    }
    field_clear(&field);
    free(grid.values);
    free(alone.values);
    free(points);
    free(values);
}

static void grids_equal_points_on_any_number_of_ranks(void **state)
{
    struct wavefunction wavefunction = fixture_read("cartesian.molden");
    expect_grid_like_points(*state, spread_out(field_of_orbital(&wavefunction, SPIN_ALPHA, 1, FIELD_AMPLITUDE)));
    expect_grid_like_points(*state, spread_out(field_of_orbital(&wavefunction, SPIN_BETA, 3, FIELD_SIGNED_DENSITY)));
    expect_grid_like_points(*state, spread_out(density_of(&wavefunction, true)));
    wavefunction_clear(&wavefunction);
}

static void a_moved_orbital_has_its_values_at_the_moved_points(void **state)
{
    struct wavefunction wavefunction = fixture_read("cartesian.molden");
    struct expected expected = fixture_expected("cartesian");
    struct qcp_matrix rotation = qcp_rotation_of((double[]){0.3, -0.5, 0.7, 0.4});
    struct dvec3 shift = {3, -2, 1};
    struct field field = field_of_orbital(&wavefunction, SPIN_ALPHA, 0, FIELD_AMPLITUDE);
    gaussians_move(&field.gaussians, field.weights, rotation.row, shift);
    for (int i = 0; i < FIXTURE_POINTS; i++)
        expected.points[i] = dvec3_add_scaled(qcp_rotate(&rotation, expected.points[i]), ANGSTROMS_PER_BOHR, shift);
    expect_values(*state, field, expected.points, expected.amplitudes[SPIN_ALPHA][0], NINE_DIGITS);
    wavefunction_clear(&wavefunction);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_and_convention_gives_the_same_amplitudes),
        cmocka_unit_test(densities_are_sums_of_squares),
        cmocka_unit_test(grids_equal_points_on_any_number_of_ranks),
        cmocka_unit_test(a_moved_orbital_has_its_values_at_the_moved_points),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
