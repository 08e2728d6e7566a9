#include "analysis/map/probe.h"
#include "base/memory.h"
#include "base/units.h"
#include "fixture.h"

#include <stdlib.h>

static struct dvec3 place_of(struct analysis *analysis, const size_t shape[3], size_t point)
{
    struct analysis_results constants = analysis_constants(analysis);
    const double *origin = constants.series[0].values, spacing = constants.series[1].values[0];
    size_t i = point / shape[2] / shape[1], j = point / shape[2] % shape[1], k = point % shape[2];
    return dvec3_add_scaled(dvec3_make(origin[0], origin[1], origin[2]), spacing, dvec3_make(i, j, k));
}

/* The second frame is the first after a tumble, which the fit undoes. */
static struct analysis *map_two_frames(const struct testing *testing, const struct sample *sample,
                                       const char *const *words)
{
    uint64_t seed = 1;
    struct frame tumbled = fixture_frame(&sample->frame, 0, true, &seed);
    struct analysis *analysis = fixture_create(testing, sample, words);
    fixture_feed(testing, analysis, &sample->frame);
    analysis = fixture_resume(testing, sample, words, analysis);
    fixture_feed(testing, analysis, &tumbled);
    frame_clear(&tumbled);
    return analysis;
}

static void potential_equals_the_direct_sum(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {16, 15, 14}, .sodium = 2});
    struct analysis *analysis =
        map_two_frames(*state, &sample, WORDS("potential", "-fit", "all", "-spacing", "2.1", "-select", "index > 4"));
    struct analysis_series map = analysis_value(analysis);
    for (size_t point = 0; point < analysis_series_length(&map); point++) {
        struct dvec3 place = place_of(analysis, map.shape, point);
        double sum = 0, error = 0;
        for (int atom = 5; atom < sample.frame.atom_count; atom++) {
            double r = dvec3_length(dvec3_sub(place, sample.frame.positions[atom]));
            sum += sample.system.topology.atoms[atom].charge / r;
            error +=
                fabs(sample.system.topology.atoms[atom].charge) / r * (2e-7 + 1e-6 / r); /* Float terms and places. */
        }
        assert_near(map.values[point] / COULOMB_CONSTANT, sum, error);
    }
    analysis_destroy(analysis);
    sample_clear(&sample);
}

static double potential_at_origin(const struct testing *testing, struct cell cell, double second_charge,
                                  const char *option, const char *value)
{
    struct atom atoms[] = {{.charge = 1}, {.charge = second_charge}};
    struct dvec3 positions[] = {{0, 0, 0}, {3, 0, 0}};
    struct sample ions = {.system.topology = {.atoms = atoms, .atom_count = 2},
                          .frame = {.atom_count = 2, .cell = cell, .positions = positions}};
    const struct path points = write_scratch(testing, "points", "0 0 0\n5 1 2\n");
    struct analysis *analysis =
        fixture_create(testing, &ions, WORDS("potential", "-points", points.text, option, value));
    fixture_feed(testing, analysis, &ions.frame);
    double potential = analysis_value(analysis).values[0] / COULOMB_CONSTANT;
    analysis_destroy(analysis);
    return potential;
}

/* The tolerances are the 1e-5 at which the Ewald sums are cut, of a potential of order 1. */
static void periodic_potential_gives_lattice_constants(void **state)
{
    struct cell rock_salt = {.edge = {{0, 3, 3}, {3, 0, 3}, {3, 3, 0}}},
                cube = {.edge = {{20, 0, 0}, {0, 20, 0}, {0, 0, 20}}};
    const double madelung = 1.74756459, wigner = 2.83729748, sigma = 1.5;
    assert_near(potential_at_origin(*state, rock_salt, -1, "-periodic", NULL), -madelung / 3, 1e-5);
    assert_near(potential_at_origin(*state, cube, 0, "-periodic", NULL), -wigner / 20, 1e-5);
    assert_near(potential_at_origin(*state, cube, 0, "-smoothing", "1.5"),
                sqrt(2 / PI) / sigma - wigner / 20 + 2 * PI * sigma * sigma / cell_volume(&cube), 1e-5);
    assert_near(potential_at_origin(*state, cube, -1, NULL, NULL), -1. / 3, 1e-7);
}

struct trial {
    double depth, distance, energy, doubt;
};

static void add_pair(void *context, double r)
{
    const double cutoff = 6;
    struct trial *trial = context;
    if (r > cutoff + 1e-5)
        return;
    double sixth = pow(trial->distance / r, 6), energy = trial->depth * sixth * (sixth - 2);
    trial->energy += r < cutoff ? energy : 0;
    /* Floats misplace an atom by up to 3e-6 Å, which may also move it across the cutoff. */
    trial->doubt += r > cutoff - 1e-5 ? fabs(energy) : 3e-6 * 12 * trial->depth * sixth * (sixth + 1) / r;
}

static void add_probe_atom(const struct sample *sample, struct dvec3 place, struct well well, struct trial *trial)
{
    const struct topology *topology = &sample->system.topology;
    for (int atom = 0; atom < topology->atom_count; atom++) {
        struct lj_pair self = topology->lj[topology->atoms[atom].lj_type * (topology->lj_type_count + 1)];
        if (self.a == 0)
            continue;
        trial->depth = sqrt(self.b * self.b / (4 * self.a)) * well.root_depth;
        trial->distance = pow(2 * self.a / self.b, 1. / 6) / 2 + well.radius;
        fixture_images(&sample->frame.cell, dvec3_sub(place, sample->frame.positions[atom]), 1, add_pair, trial);
    }
}

/* With 2 x 2 x 2 places 0.6 Å apart, and a cap of 40 kT at 310 K. */
static double direct_free_energy(const struct sample *sample, const struct probe *probe, int orientations,
                                 struct dvec3 point, double *tolerance)
{
    double kt = BOLTZMANN * 310, sum = 0, doubt = 0;
    for (int i = 0; i < 8 * orientations; i++) {
        struct dvec3 shift = {i & 1 ? 0.3 : -0.3, i & 2 ? 0.3 : -0.3, i & 4 ? 0.3 : -0.3};
        struct trial trial = {0};
        for (int atom = 0; atom < probe->atom_count; atom++)
            add_probe_atom(sample,
                           dvec3_add(dvec3_add(point, shift), probe_turned_atom(probe, atom, i / 8, orientations)),
                           probe->kinds[probe->atom_kinds[atom]].well, &trial);
        sum += exp(-fmin(trial.energy / kt, 40));
        doubt += trial.energy / kt < 41 ? exp(-trial.energy / kt) * trial.doubt / kt : 0;
    }
    *tolerance = 1e-12 + doubt / sum;
    return -log(sum / (8 * orientations));
}

static void compare_ligand_map(const struct testing *testing, struct sample_recipe recipe, const char *name, int stride)
{
    struct error error;
    struct probe probe;
    struct sample sample = sample_create(recipe);
    assert_ok(probe_read(&probe, name, &error), &error);
    struct analysis *analysis =
        map_two_frames(testing, &sample,
                       WORDS("ligand-map", "-probe", name, "-fit", "all", "-spacing", "1.2", "-padding", "3", "-cutoff",
                             "6", "-temperature", "310", "-max-energy", "40", "-orientations", "5"));
    struct analysis_series map = analysis_value(analysis);
    int open = 0;
    for (size_t point = 0; point < analysis_series_length(&map); point += stride) {
        double tolerance = 0, expected = direct_free_energy(&sample, &probe, probe.atom_count > 1 ? 5 : 1,
                                                            place_of(analysis, map.shape, point), &tolerance);
        assert_near(map.values[point], expected, tolerance);
        open += expected < 39;
    }
    assert_true(open >= 10);
    analysis_destroy(analysis);
    sample_clear(&sample);
}

static void ligand_map_equals_the_direct_sum(void **state)
{
    const struct path bent = write_scratch(
        *state, "probe", "# x y z epsilon Rmin/2\n0 0 0 -0.15 0.9\n1 0 0 0.05 0.5\n\n0 1.2 0.3 0.1 0.7\n");
    compare_ligand_map(*state, (struct sample_recipe){.size = {11, 11, 11}, .open_axes = 3}, "xenon", 3);
    compare_ligand_map(*state, (struct sample_recipe){.size = {11, 12, 10}, .open_axes = 1}, "oxygen", 29);
    compare_ligand_map(*state, (struct sample_recipe){.size = {11, 12, 10}, .open_axes = 1}, "carbon-monoxide", 59);
    compare_ligand_map(*state, (struct sample_recipe){.size = {11, 12, 10}, .shear = 0.3}, bent.text, 53);
}

static void empty_space_has_no_free_energy(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {8, 8, 8}, .open_axes = 3});
    for (int occupancy = 0; occupancy < 2; occupancy++) {
        struct analysis *analysis = map_two_frames(*state, &sample,
                                                   WORDS("ligand-map", "-probe", "oxygen", "-fit", "all", "-spacing",
                                                         "4", "-padding", "12", occupancy ? "-occupancy" : NULL));
        assert_near(analysis_value(analysis).values[0], occupancy, 1e-14);
        analysis_destroy(analysis);
    }
    sample_clear(&sample);
}

static void orientations_cover_the_sphere(void **state)
{
    enum { COUNT = 200 };
    const struct probe probe = {.atom_count = 3, .positions = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int pair = 0; pair < 9; pair++) {
        double mean = 0, square = 0;
        for (int i = 0; i < COUNT; i++) {
            double component = dvec3_at(probe_turned_atom(&probe, pair / 3, i, COUNT), pair % 3);
            mean += component / COUNT;
            square += component * component / COUNT;
        }
        /* Half the standard errors of random rotations. */
        assert_near(mean, 0, 0.5 * sqrt(1. / 3 / COUNT));
        assert_near(square, 1. / 3, 0.5 * sqrt(4. / 45 / COUNT));
    }
}

static void bad_options_are_named(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {9, 9, 9}, .open_axes = 3});
    const struct path four = write_scratch(*state, "four", "0 0 0 0.1\n"),
                      other = write_scratch(*state, "other.prm", "NONBONDED\nZZ 0 -0.1 1.5\nEND\n");
    fixture_refuses(*state, &sample, WORDS("potential", "-periodic"), "three edges");
    fixture_refuses(*state, &sample, WORDS("potential", "-spacing", "0.001"), "too many");
    fixture_refuses(*state, &sample, WORDS("potential", "-points", four.text, "-spacing", "1"),
                    "cannot go with points");
    fixture_refuses(*state, &sample, WORDS("ligand-map"), "needs the option probe");
    fixture_refuses(*state, &sample, WORDS("ligand-map", "-probe", four.text), "five numbers");
    fixture_refuses(*state, &sample, WORDS("ligand-map", "-probe", "xenon", "-parameters", other.text),
                    "nonbonded entry");
    struct topology *topology = &sample.system.topology;
    topology->lj[topology->atoms[0].lj_type * (topology->lj_type_count + 1)] = (struct lj_pair){.table = 1};
    fixture_refuses(*state, &sample, WORDS("ligand-map", "-probe", "xenon"), "a table replaces");
    sample_clear(&sample);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(potential_equals_the_direct_sum),
                                       cmocka_unit_test(periodic_potential_gives_lattice_constants),
                                       cmocka_unit_test(ligand_map_equals_the_direct_sum),
                                       cmocka_unit_test(empty_space_has_no_free_energy),
                                       cmocka_unit_test(orientations_cover_the_sphere),
                                       cmocka_unit_test(bad_options_are_named)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
