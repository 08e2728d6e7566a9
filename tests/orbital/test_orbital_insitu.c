/* `analyze orbital`, against the xtb program and against rigid motion. */
#include "analysis/insitu.h"
#include "analysis/orbital/evaluate.h"
#include "analysis/orbital/gfn2.h"
#include "base/atomic_units.h"
#include "base/memory.h"
#include "base/qcp.h"
#include "model/elements.h"
#include "orbital/fixtures.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Ethanethiol without symmetry, whose CH2SH end is the region, and a water. */
enum { ATOMS = 12, REGION_ATOMS = 6 };
#define REGION "-select", "index 0 to 4"
static const struct {
    int element;
    double charge;
    struct dvec3 position;
} molecules[ATOMS] = {
    {SULFUR, -0.23, {1.82, 0.05, 0.1}},
    {HYDROGEN, 0.16, {2.05, 1.3, 0.5}},
    {CARBON, -0.05, {0, 0, 0}},
    {HYDROGEN, 0.09, {-0.36, 0.55, 0.88}},
    {HYDROGEN, 0.09, {-0.33, 0.5, -0.92}},
    {CARBON, -0.33, {-0.55, -1.42, 0.03}},
    {HYDROGEN, 0.09, {-1.65, -1.4, 0}},
    {HYDROGEN, 0.09, {-0.2, -2, -0.83}},
    {HYDROGEN, 0.09, {-0.23, -1.93, 0.95}},
    {OXYGEN, -0.8, {3.1, -1.2, -2.7}},
    {HYDROGEN, 0.4, {2.7, -0.8, -1.93}},
    {HYDROGEN, 0.4, {4, -0.9, -2.65}},
};
static const int bonded[][2] = {{0, 1}, {0, 2}, {2, 3},  {2, 4},  {2, 5},  {5, 6},
                                {5, 7}, {5, 8}, {9, 10}, {9, 11}, {10, 11}};

struct scene {
    const struct testing *testing;
    struct atom atoms[ATOMS];
    struct bond bonds[TS_COUNT(bonded)];
    struct dvec3 positions[ATOMS];
    struct cell cell;
    struct error error;
};

static struct scene scene_of(const struct testing *testing)
{
    struct scene scene = {.testing = testing, .cell = {.edge = {{20, 0, 0}, {3, 21, 0}, {-2, 4, 22}}}};
    for (int i = 0; i < ATOMS; i++) {
        int element = molecules[i].element;
        scene.atoms[i] = (struct atom){
            .mass = element_mass(element), .charge = molecules[i].charge, .element = element, .residue = i >= 9};
        scene.positions[i] = molecules[i].position;
    }
    for (int i = 0; i < TS_COUNT(bonded); i++)
        scene.bonds[i] = (struct bond){.atoms = {bonded[i][0], bonded[i][1]}};
    return scene;
}

static void need_libxtb(void)
{
    if (!dlopen("libxtb.so.6", RTLD_NOW))
        skip();
}

#define CREATE(scene, ...) create(scene, (const char *[]){__VA_ARGS__}, TS_COUNT(((const char *[]){__VA_ARGS__})))
static struct analysis *create(struct scene *scene, const char *const *words, int count)
{
    struct topology topology = {
        .atoms = scene->atoms, .atom_count = ATOMS, .bonds = scene->bonds, .bond_count = TS_COUNT(bonded)};
    struct frame start = {.atom_count = ATOMS, .cell = scene->cell, .positions = scene->positions};
    return analysis_create(scene->testing->device, "orbital", words, count, &topology, &start, &scene->error);
}

static void sample(struct scene *scene, struct analysis *analysis)
{
    struct device *device = scene->testing->device;
    assert_ok(analysis, &scene->error);
    struct dvec3 *positions = device_duplicate(device, scene->positions, ATOMS, sizeof *positions);
    assert_ok(analysis_sample(analysis, positions, &scene->cell, &scene->error), &scene->error);
    device_free(device, positions);
}

static struct analysis_series series(struct analysis *analysis, const char *name)
{
    struct analysis_results results = analysis_newest(analysis);
    int i = 0;
    while (i < results.count && strcmp(results.series[i].name, name) != 0)
        i++;
    assert_true(i < results.count);
    return results.series[i];
}

static double number(struct analysis *analysis, const char *name)
{
    return series(analysis, name).values[0];
}

static void turn(struct scene *scene, const double quaternion[4], struct dvec3 shift)
{
    struct qcp_matrix rotation = qcp_rotation_of(quaternion);
    for (int i = 0; i < ATOMS; i++)
        scene->positions[i] = dvec3_add(qcp_rotate(&rotation, scene->positions[i]), shift);
}

/* The largest difference between the stored grid and `sign` times a field at its points. */
static double grid_mismatch(const struct scene *scene, struct analysis *analysis, const struct field *field, int sign)
{
    struct analysis_series stored = series(analysis, "grid");
    const double *origin = series(analysis, "origin").values;
    double spacing = analysis_constants(analysis).series[0].values[0], worst = 0;
    int edge = (int)stored.shape[0], count = edge * edge * edge;
    struct grid grid = {.origin = {origin[0], origin[1], origin[2]},
                        .step = {{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}}};
    struct dvec3 *points = TS_NEW(struct dvec3, count);
    double *values = TS_NEW(double, count), square = 0;
    for (int i = 0; i < count; i++)
        points[i] = grid_point(&grid, i / edge / edge, i / edge % edge, i % edge);
    field_at_points(scene->testing->device, NULL, field, points, count, values);
    for (int i = 0; i < count; i++) {
        worst = fmax(worst, fabs(stored.values[i] - sign * values[i]));
        square += stored.values[i] * stored.values[i] * pow(spacing / ANGSTROMS_PER_BOHR, 3);
    }
    assert_true(square > 0.5); /* The grid is where the orbital is. */
    free(points);
    free(values);
    return worst;
}

/* The region with its cap, 1.09 Å towards atom 5. That atom's -0.33 and the region's own 0.06 go to its hydrogens. */
static struct wavefunction run_xtb_program(const struct scene *scene)
{
    char xyz[1024] = "6\n\n", charges[1024] = "6\n";
    struct dvec3 cap = dvec3_scale(scene->positions[5], 1.09 / dvec3_length(scene->positions[5]));
    for (int i = 0; i < REGION_ATOMS; i++) {
        struct dvec3 at = i == 5 ? cap : scene->positions[i];
        snprintf(strchr(xyz, '\0'), 100, "%s %.12f %.12f %.12f\n", i == 5 ? "H" : element_symbol(molecules[i].element),
                 at.x, at.y, at.z);
    }
    for (int i = REGION_ATOMS; i < ATOMS; i++) {
        struct dvec3 at = scene->positions[i];
        snprintf(strchr(charges, '\0'), 100, "%.6f %.12f %.12f %.12f %s\n",
                 scene->atoms[i].charge + (i < 9 ? (-0.33 + 0.06) / 3 : 0), at.x, at.y, at.z,
                 element_symbol(molecules[i].element));
    }
    const struct testing *testing = scene->testing;
    write_scratch(testing, "region.xyz", xyz);
    write_scratch(testing, "pcharge", charges);
    write_scratch(testing, "settings", "$embedding\n interface=orca\n input=pcharge\n$end\n");
    char *command = memory_format(
        "cd %s && OMP_NUM_THREADS=1 xtb region.xyz --input settings --molden --norestart >log 2>&1", testing->scratch);
    assert_int_equal(system(command), 0); // NOLINT(cert-env33-c)
    free(command);
    struct wavefunction wavefunction;
    struct error error;
    char *path = memory_format("%s/molden.input", testing->scratch);
    assert_ok(wavefunction_read(path, &wavefunction, &error), &error);
    free(path);
    return wavefunction;
}

static void energies_and_grid_equal_the_xtb_programs(void **state)
{
    need_libxtb();
    if (system("command -v xtb >/dev/null") != 0) // NOLINT(cert-env33-c)
        skip();
    struct scene scene = scene_of(*state);
    scene.atoms[6].charge = 0.19; /* So that not all of the methyl group ends up neutral. */
    struct wavefunction expected = run_xtb_program(&scene);
    for (int i = 0; i < ATOMS; i += 2)
        scene.positions[i] = dvec3_add_scaled(scene.positions[i], i ? 1 : 0, scene.cell.edge[i % 3]);
    struct analysis *analysis = CREATE(&scene, REGION), *vacuum = CREATE(&scene, REGION, "-cutoff", "0", "-no-grid");
    sample(&scene, analysis);
    sample(&scene, vacuum);
    const struct orbital_set *set = &expected.spins[SPIN_ALPHA];
    struct analysis_series energies = series(analysis, "energies");
    assert_int_equal(energies.shape[0], 17);
    assert_true(set->count > 7 && set->count <= 17);
    /* Both stop when the charges change by 1e-4 e, but take the same steps; xtb's bohr differs in the 7th digit. */
    for (int i = 0; i < set->count; i++)
        assert_near(energies.values[i], set->orbitals[i].energy * EV_PER_HARTREE, 1e-4);
    assert_near(number(analysis, "number"), 7, 0);
    assert_near(number(analysis, "value"), energies.values[6], 0);
    assert_near(number(analysis, "gap"), energies.values[7] - energies.values[6], 0);
    assert_true(fabs(number(analysis, "value") - number(vacuum, "value")) > 0.1);
    struct field homo = field_of_orbital(&expected, SPIN_ALPHA, 6, FIELD_AMPLITUDE);
    assert_near(fmin(grid_mismatch(&scene, analysis, &homo, 1), grid_mismatch(&scene, analysis, &homo, -1)), 0, 1e-5);
    field_clear(&homo);
    wavefunction_clear(&expected);
    analysis_destroy(analysis);
    analysis_destroy(vacuum);
}

static void a_distant_charge_shifts_energies_by_its_potential(void **state)
{
    need_libxtb();
    struct scene scene = scene_of(*state);
    scene.cell = (struct cell){0};
    for (int i = 9; i < ATOMS; i++) {
        scene.atoms[i].charge = i == 9;
        scene.positions[i].z += 100;
    }
    struct analysis *near = CREATE(&scene, REGION, "-cutoff", "12"), *all = CREATE(&scene, REGION);
    sample(&scene, near);
    sample(&scene, all);
    /* The orbital's centre is known to 1 Å, which is 1 % of the distance. */
    double potential = EV_PER_HARTREE * ANGSTROMS_PER_BOHR / dvec3_length(scene.positions[9]);
    assert_near(number(all, "value") - number(near, "value"), -potential, 0.01 * potential);
    analysis_destroy(near);
    analysis_destroy(all);
}

/* A wrong shell, order or sign in the table would spoil orthonormality, and a wrong core the electron count. */
static void the_basis_of_every_element_is_libxtbs(void **state)
{
    need_libxtb();
    for (int element = 1; element <= 86; element++) {
        struct wavefunction wavefunction = {0};
        struct error error;
        const int elements[] = {element, CARBON, OXYGEN};
        struct gfn2 *gfn2 = NULL;
        for (int unpaired = 0; !gfn2 && unpaired < 2; unpaired++) {
            wavefunction_clear(&wavefunction);
            gfn2 = gfn2_create(elements, 3, (struct gfn2_settings){0, unpaired, 1000}, &wavefunction, &error);
        }
        struct embedding embedding = {.positions = (struct dvec3[]){{0, 0, 0}, {0.6, 1.1, 1.6}, {1.3, 1.5, 2.4}}};
        assert_ok(gfn2 && gfn2_solve(gfn2, &embedding, &wavefunction, &error), &error);
        assert_ok(wavefunction_find_convention(&wavefunction, &error), &error);
        assert_string_equal(wavefunction.convention.name, "standard");
        gfn2_destroy(gfn2);
        wavefunction_clear(&wavefunction);
    }
}

/* Half a turn about z maps the grid onto itself. Some orbitals come back from libxtb with the other sign. */
static void sign_and_identity_survive_tumbling(void **state)
{
    need_libxtb();
    static const char *const names[] = {"homo-2", "homo-1", "homo", "lumo"};
    for (int n = 0; n < TS_COUNT(names); n++) {
        struct scene scene = scene_of(*state);
        struct analysis *analysis = CREATE(&scene, REGION, "-orbital", names[n], "-spacing", "0.6");
        sample(&scene, analysis);
        struct analysis_series grid = series(analysis, "grid");
        size_t edge = grid.shape[0], count = analysis_series_length(&grid);
        double *first = memory_duplicate(grid.values, count, sizeof *first);
        turn(&scene, (double[]){0, 0, 0, 1}, dvec3_make(1, 2, 3));
        sample(&scene, analysis);
        assert_near(number(analysis, "overlap"), 1, 1e-6);
        assert_near(number(analysis, "number"), 5 + n, 0);
        const double *second = series(analysis, "grid").values;
        for (size_t i = 0; i < count; i++)
            assert_near(second[(edge * edge - 1 - i / edge) * edge + i % edge], first[i], 1e-5);
        free(first);
        analysis_destroy(analysis);
    }
}

/* Two equal waters far apart: a charge that moves from one to the other swaps their lone pairs in energy. */
static void following_keeps_an_orbital_through_a_crossing(void **state)
{
    need_libxtb();
    struct scene scene = scene_of(*state);
    scene.cell = (struct cell){0};
    for (int i = 0; i < 9; i++) {
        bool water = i >= 2 && i <= 4;
        scene.atoms[i].charge = i == 0 ? -0.2 : 0;
        scene.positions[i] =
            dvec3_add(water ? scene.positions[7 + i] : scene.positions[9], dvec3_make(water ? 10 : -5, 0, 0));
    }
    scene.atoms[2].element = OXYGEN;
    scene.bonds[1] = scene.bonds[4] = scene.bonds[0];
    struct analysis *follower = CREATE(&scene, "-select", "index 2 3 4 9 10 11", "-no-grid");
    struct analysis *top = CREATE(&scene, "-select", "index 2 3 4 9 10 11", "-no-grid", "-follow", "energy");
    for (int frame = 0; frame < 2; frame++) {
        sample(&scene, follower);
        sample(&scene, top);
        assert_near(number(follower, "number"), 8 - frame, 0);
        assert_near(number(follower, "overlap"), 1, 1e-3);
        assert_near(number(top, "number"), 8, 0);
        assert_near(number(top, "overlap"), 1 - frame, 1e-3);
        scene.positions[0].x += 20;
    }
    analysis_destroy(follower);
    analysis_destroy(top);
}

static void failure_is_recorded_and_the_next_frame_goes_on(void **state)
{
    need_libxtb();
    struct scene scene = scene_of(*state);
    struct analysis *hurried = CREATE(&scene, REGION, "-iterations", "1"), *analysis = CREATE(&scene, REGION);
    sample(&scene, hurried);
    assert_near(number(hurried, "converged"), 0, 0);
    assert_true(isnan(number(hurried, "value")) && isnan(number(hurried, "gap")) && isnan(number(hurried, "grid")));
    assert_int_not_equal(access(".sccnotconverged", F_OK), 0);
    for (int frame = 0; frame < 3; frame++) {
        scene.positions[1] = frame == 1 ? scene.positions[0] : molecules[1].position;
        sample(&scene, analysis);
        assert_near(number(analysis, "converged"), frame != 1, 0);
    }
    assert_near(number(analysis, "overlap"), 1, 1e-6);
    analysis_destroy(hurried);
    analysis_destroy(analysis);
}

static void expect_same_results(struct analysis *one, struct analysis *other)
{
    struct analysis_results first = analysis_newest(one), second = analysis_newest(other);
    for (int i = 0; i < first.count; i++)
        assert_memory_equal(first.series[i].values, second.series[i].values,
                            analysis_series_length(&first.series[i]) * sizeof(double));
}

static void a_restored_analysis_goes_on_bit_for_bit(void **state)
{
    need_libxtb();
    struct scene scene = scene_of(*state);
    struct analysis *analysis = CREATE(&scene, REGION), *restored = CREATE(&scene, REGION);
    sample(&scene, analysis);
    void *bytes = NULL;
    size_t size = 0;
    analysis_save(analysis, &bytes, &size);
    assert_false(analysis_restore(restored, bytes, size - 8, &scene.error));
    assert_ok(analysis_restore(restored, bytes, size, &scene.error), &scene.error);
    expect_same_results(analysis, restored);
    scene.positions[1].z += 0.3;
    turn(&scene, (double[]){0.2, 0.5, -0.6, 0.3}, dvec3_make(0, 1, 0));
    sample(&scene, analysis);
    sample(&scene, restored);
    expect_same_results(analysis, restored);
    assert_true(number(restored, "overlap") > 0.9 && number(restored, "overlap") < 0.9999);
    free(bytes);
    analysis_destroy(analysis);
    analysis_destroy(restored);
}

static void a_given_orbital_moves_with_the_selection(void **state)
{
    struct scene scene = scene_of(*state);
    struct wavefunction wavefunction = fixture_read("spherical.molden");
    for (int i = 0; i < 3; i++)
        scene.positions[9 + i] = dvec3_scale(wavefunction.positions[i], ANGSTROMS_PER_BOHR);
    const char *path = FIXTURES "spherical.molden";
    struct analysis *analysis = CREATE(&scene, "-select", "index 9 to 11", "-wavefunction", path, "-spin", "beta");
    const double quaternion[4] = {0.4, 0.1, -0.8, 0.3};
    turn(&scene, quaternion, dvec3_make(5, -3, 2));
    scene.positions[10] = dvec3_sub(scene.positions[10], scene.cell.edge[1]);
    sample(&scene, analysis);
    struct field field = field_of_orbital(&wavefunction, SPIN_BETA, 1, FIELD_AMPLITUDE);
    gaussians_move(&field.gaussians, field.weights, qcp_rotation_of(quaternion).row,
                   dvec3_scale(dvec3_make(5, -3, 2), 1 / ANGSTROMS_PER_BOHR));
    assert_near(grid_mismatch(&scene, analysis, &field, 1), 0, 1e-6); /* Single precision. */
    assert_near(number(analysis, "rmsd"), 0, 1e-6);
    assert_near(number(analysis, "value"), -0.6 * EV_PER_HARTREE, 1e-12);
    field_clear(&field);
    wavefunction_clear(&wavefunction);
    analysis_destroy(analysis);
}

static void expect_refusal(const struct scene *scene, const struct analysis *analysis, const char *message)
{
    assert_null(analysis);
    if (!strstr(scene->error.message, message))
        fail_msg("\"%s\" lacks \"%s\"", scene->error.message, message);
}

static void impossible_requests_are_refused_before_the_run(void **state)
{
    struct scene scene = scene_of(*state);
    const char *path = FIXTURES "spherical.molden";
    expect_refusal(&scene, CREATE(&scene, "-select", "index 99"), "index 99");
    expect_refusal(&scene, CREATE(&scene, "-select", "index 1 2"), "select both or neither");
    expect_refusal(&scene, CREATE(&scene, REGION, "-charge", "1"), "13 valence electrons");
    expect_refusal(&scene, CREATE(&scene, "-select", "index 2 to 4", "-wavefunction", path), "the orders must agree");
    expect_refusal(&scene, CREATE(&scene, REGION, "-wavefunction", path), "has only 3");
    expect_refusal(&scene, CREATE(&scene, REGION, "-wavefunction", path, "-charge", "1"), "does not go with");
    need_libxtb();
    expect_refusal(&scene, CREATE(&scene, REGION, "-orbital", "lumo+40"), "7 occupied and 10 empty");
    expect_refusal(&scene, CREATE(&scene, REGION, "-spacing", "0.01"), "widen -spacing");
}

/* libxtb leaks the text of each error that it reports. */
const char *__lsan_default_suppressions(void)
{
    return "leak:__xtb_type_environment_MOD_error";
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energies_and_grid_equal_the_xtb_programs),
        cmocka_unit_test(a_distant_charge_shifts_energies_by_its_potential),
        cmocka_unit_test(the_basis_of_every_element_is_libxtbs),
        cmocka_unit_test(sign_and_identity_survive_tumbling),
        cmocka_unit_test(following_keeps_an_orbital_through_a_crossing),
        cmocka_unit_test(failure_is_recorded_and_the_next_frame_goes_on),
        cmocka_unit_test(a_restored_analysis_goes_on_bit_for_bit),
        cmocka_unit_test(a_given_orbital_moves_with_the_selection),
        cmocka_unit_test(impossible_requests_are_refused_before_the_run),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
