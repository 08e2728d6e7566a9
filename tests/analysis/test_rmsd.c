#include "base/memory.h"
#include "fixture.h"

#include <stdlib.h>

static const struct sample_recipe recipe = {.seed = 1, .size = {20, 20, 20}, .chains = 2};

/* With products U diag(s) V^T, the best overlap is s1 + s2 + s3, where s3 is negative for a mirror image. */
static void check_singular_values(double s1, double s2, double s3, uint64_t *seed)
{
    struct qcp_matrix u = fixture_rotation(seed), v = fixture_rotation(seed), products;
    for (int a = 0; a < 3; a++)
        products.row[a] = qcp_rotate(&v, dvec3_make(s1 * u.row[a].x, s2 * u.row[a].y, s3 * u.row[a].z));
    struct qcp_fit fit = qcp_superpose(&products, INFINITY);
    const struct dvec3 *r = fit.rotation.row;
    double reached = 0, tolerance = 2e-12 * s1; /* Newton's iteration is trusted for 13 digits of up to 3 s1. */
    for (int a = 0; a < 3; a++) {
        reached += dvec3_at(qcp_rotate_back(&fit.rotation, products.row[a]), a);
        assert_near(dvec3_length(r[a]), 1, 1e-14);
    }
    assert_near(dvec3_dot(r[0], dvec3_cross(r[1], r[2])), 1, 1e-14);
    assert_near(fit.overlap, s1 + s2 + s3, tolerance);
    assert_near(reached, s1 + s2 + s3, tolerance);
    assert_near(qcp_overlap(&products, 2 * (s1 + s2 + fabs(s3))), s1 + s2 + s3, tolerance);
}

static void qcp_is_right_at_every_degeneracy(void **state)
{
    const double ratios[] = {1, 1 - 1e-12, 1 - 1e-8, 1 - 1e-4, 0.999, 0.5, 1e-2, 1e-3, 1e-4, 1e-8, 1e-12, 0};
    const double scales[] = {0, 1e-12, 1, 1e12};
    uint64_t seed = 1;
    for (int i = 0; i < TS_COUNT(ratios); i++)
        for (int j = 0; j < TS_COUNT(ratios); j++)
            for (int round = 0; round < 40; round++) {
                double s1 = scales[round / 2 % TS_COUNT(scales)], s2 = s1 * ratios[i];
                check_singular_values(s1, s2, (round % 2 ? -s2 : s2) * ratios[j], &seed);
            }
}

static double measure(const struct testing *testing, const struct sample *sample, const char *const *words,
                      const struct frame *frame)
{
    struct analysis *analysis = fixture_create(testing, sample, words);
    fixture_feed(testing, analysis, frame);
    analysis = fixture_resume(testing, sample, words, analysis);
    double rmsd = analysis_value(analysis).values[0];
    analysis_destroy(analysis);
    return rmsd;
}

static void rigid_motion_gives_zero(void **state)
{
    struct sample sample = sample_create(recipe);
    uint64_t seed = 2;
    struct frame moved = fixture_frame(&sample.frame, 0, true, &seed);
    const char *selections[] = {"all", "index 0", "index 0 1", "index 0 to 2"};
    for (int i = 0; i < TS_COUNT(selections); i++)
        assert_near(measure(*state, &sample, WORDS("rmsd", "-fit", selections[i]), &moved), 0, 1e-11);
    frame_clear(&moved);
    sample_clear(&sample);
}

/* A structure that is swollen by a tenth deviates by a tenth of its radius of gyration. */
static void weights_act_in_centring_fit_and_mean(void **state)
{
    struct sample sample = sample_create(recipe);
    const struct atom *atoms = sample.system.topology.atoms;
    uint64_t seed = 3;
    struct frame moved = fixture_frame(&sample.frame, 0, true, &seed);
    double mass = 0, squares = 0;
    struct dvec3 moment = {0};
    for (int atom = 0; atom < moved.atom_count; atom++) {
        mass += atoms[atom].mass;
        moment = dvec3_add_scaled(moment, atoms[atom].mass, moved.positions[atom]);
        squares += atoms[atom].mass * dvec3_dot(moved.positions[atom], moved.positions[atom]);
        moved.positions[atom] = dvec3_scale(moved.positions[atom], 1.1);
    }
    double gyration = sqrt(squares / mass - dvec3_dot(moment, moment) / mass / mass);
    assert_near(measure(*state, &sample, WORDS("rmsd", "-weights", "mass"), &moved), 0.1 * gyration, 1e-11);
    frame_clear(&moved);
    sample_clear(&sample);
}

static void fit_and_measure_are_separate(void **state)
{
    struct sample sample = sample_create(recipe);
    uint64_t seed = 4;
    struct frame bent = fixture_frame(&sample.frame, 0, false, &seed);
    bent.positions[50] = dvec3_add(bent.positions[50], dvec3_make(0, 3, 4));
    struct frame moved = fixture_frame(&bent, 0, true, &seed);
    assert_near(measure(*state, &sample, WORDS("rmsd", "-fit", "index < 40", "-measure", "index 50 to 53"), &moved),
                2.5, 1e-11);
    assert_near(measure(*state, &sample, WORDS("rmsd", "-fit", "none"), &bent), 5 / sqrt(bent.atom_count), 1e-12);
    frame_clear(&bent);
    frame_clear(&moved);
    sample_clear(&sample);
}

static void matrix_rows_equal_series(void **state)
{
    enum { FRAMES = 70 };
    struct sample sample = sample_create(recipe), from = sample;
    const char *selections[] = {"index % 7 == 0", "index 3 4"};
    uint64_t seed = 5;
    struct frame frames[FRAMES];
    for (int i = 0; i < FRAMES; i++)
        frames[i] = fixture_frame(&sample.frame, 0.5, true, &seed);
    for (int k = 0; k < TS_COUNT(selections); k++) {
        const char *const *words = WORDS("rmsd-matrix", "-select", selections[k], "-weights", "mass");
        struct analysis *matrix = fixture_create(*state, &sample, words);
        for (int i = 0; i < FRAMES; i++) {
            fixture_feed(*state, matrix, &frames[i]);
            if (i == 9 || i == FRAMES - 1)
                matrix = fixture_resume(*state, &sample, words, matrix);
        }
        struct analysis_series row = analysis_value(matrix);
        assert_int_equal(row.shape[0], FRAMES);
        from.frame = frames[FRAMES - 1];
        struct analysis *series =
            fixture_create(*state, &from, WORDS("rmsd", "-fit", selections[k], "-weights", "mass"));
        for (int i = 0; i < FRAMES; i++) {
            fixture_feed(*state, series, &frames[i]);
            assert_near(row.values[i], analysis_value(series).values[0], 1e-7); /* The matrix holds floats. */
        }
        analysis_destroy(series);
        analysis_destroy(matrix);
    }
    for (int i = 0; i < FRAMES; i++)
        frame_clear(&frames[i]);
    sample_clear(&sample);
}

static void bad_options_are_named(void **state)
{
    struct sample sample = sample_create(recipe);
    const struct path short_file = write_scratch(*state, "short", "1 2\n3 # three\n"),
                      negative = write_scratch(*state, "negative", "-1");
    fixture_refuses(*state, &sample, WORDS("rmds"), "the kinds are rmsd");
    fixture_refuses(*state, &sample, WORDS("rmsd", "-fit", "name", "CA"), "quotes");
    fixture_refuses(*state, &sample, WORDS("rmsd", "-fit"), "needs a value");
    fixture_refuses(*state, &sample, WORDS("rmsd", "-fit", "name XX"), "matches no atom");
    fixture_refuses(*state, &sample, WORDS("rmsd", "-reference-frame", "2"), "needs the option reference");
    fixture_refuses(*state, &sample, WORDS("rmsd", "-weights", short_file.text), "has 3 weights");
    fixture_refuses(*state, &sample, WORDS("rmsd-matrix", "-weights", negative.text), "negative:1");
    sample_clear(&sample);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(qcp_is_right_at_every_degeneracy),
                                       cmocka_unit_test(rigid_motion_gives_zero),
                                       cmocka_unit_test(weights_act_in_centring_fit_and_mean),
                                       cmocka_unit_test(fit_and_measure_are_separate),
                                       cmocka_unit_test(matrix_rows_equal_series),
                                       cmocka_unit_test(bad_options_are_named)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
