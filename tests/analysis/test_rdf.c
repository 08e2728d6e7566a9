#include "fixture.h"

#include <string.h>

enum { BINS = 20 };

/* Floats may move a pair that lies within this of a bin's edge. */
#define EDGE_SLACK 2e-5

struct census {
    double low, high, counts[BINS], slack[BINS];
};

static void count_pair(void *context, double distance)
{
    struct census *census = context;
    double width = (census->high - census->low) / BINS, place = (distance - census->low) / width;
    if (place >= 0 && place < BINS)
        census->counts[(int)place]++;
    if (fabs(place - round(place)) * width < EDGE_SLACK && place < BINS + 1)
        for (int bin = int_max((int)round(place) - 1, 0); bin <= int_min((int)round(place), BINS - 1); bin++)
            census->slack[bin]++;
}

static void compare_with_all_pairs(const struct testing *testing, struct sample_recipe recipe, bool same)
{
    struct sample sample = sample_create(recipe);
    const char *const *words = WORDS("rdf", "-a", "index % 6 == 0", "-b", same ? "index % 6 == 0" : "index % 4 == 0",
                                     "-min", "1", "-max", "9", "-bins", "20");
    struct analysis *analysis = fixture_create(testing, &sample, words);
    struct census census = {.low = 1, .high = 9};
    uint64_t seed = 1;
    for (int i = 0; i < 2; i++) {
        struct frame frame = fixture_frame(&sample.frame, 0.5, i > 0, &seed);
        fixture_feed(testing, analysis, &frame);
        analysis = fixture_resume(testing, &sample, words, analysis);
        for (int a = 0; a < frame.atom_count; a += 6)
            for (int b = 0; b < frame.atom_count; b += same ? 6 : 4)
                if (a != b)
                    fixture_images(&frame.cell, dvec3_sub(frame.positions[a], frame.positions[b]), 2, count_pair,
                                   &census);
        frame_clear(&frame);
    }
    struct analysis_results results = analysis_summary(analysis);
    double within = 0;
    for (int bin = 0; bin < BINS; bin++) {
        assert_near(results.series[2].values[bin], census.counts[bin], census.slack[bin]);
        within += results.series[2].values[bin];
        assert_near(results.series[1].values[bin], within / 2 / divide_up(sample.frame.atom_count, 6), 1e-12);
    }
    assert_true(within > 1000);
    analysis_destroy(analysis);
    sample_clear(&sample);
}

static void counts_equal_those_of_all_pairs(void **state)
{
    const struct sample_recipe recipes[] = {{.size = {24, 20, 19}},
                                            {.size = {22, 21, 20}, .shear = 0.3},
                                            {.size = {7, 12, 30}, .shear = 0.2},
                                            {.size = {20, 20, 25}, .open_axes = 1},
                                            {.size = {90, 12, 12}, .open_axes = 3}};
    for (int i = 0; i < 2 * TS_COUNT(recipes); i++)
        compare_with_all_pairs(*state, recipes[i / 2], i % 2);
}

static void an_ideal_gas_has_g_of_one(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {20, 20, 20}, .shear = 0.2});
    struct analysis *analysis = fixture_create(
        *state, &sample, WORDS("rdf", "-a", "index < 8", "-b", "index < 20", "-max", "16", "-bins", "1"));
    uint64_t seed = 1;
    for (int i = 0; i < 200; i++) {
        struct frame frame = fixture_frame(&sample.frame, 500, false, &seed);
        fixture_feed(*state, analysis, &frame);
        frame_clear(&frame);
    }
    /* Four standard deviations of 60,000 pairs; counting an atom with itself would take off 5%. */
    assert_near(analysis_summary(analysis).series[0].values[0], 1, 0.016);
    assert_near(analysis_constants(analysis).series[0].values[0], 8, 0);
    analysis_destroy(analysis);
    sample_clear(&sample);
}

static void bad_options_are_named(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.size = {12, 12, 12}});
    fixture_refuses(*state, &sample, WORDS("rdf"), "needs the option a");
    fixture_refuses(*state, &sample, WORDS("rdf", "-a", "index 0"), "no pair");
    fixture_refuses(*state, &sample, WORDS("rdf", "-a", "all", "-min", "11"), "must be below");
    fixture_refuses(*state, &sample, WORDS("rdf", "-a", "all", "-bins", "2.5"), "whole number");
    fixture_refuses(*state, &sample, WORDS("rdf", "-a", "all", "-max", "nan"), "give a number");
    sample_clear(&sample);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_equal_those_of_all_pairs),
                                       cmocka_unit_test(an_ideal_gas_has_g_of_one),
                                       cmocka_unit_test(bad_options_are_named)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
