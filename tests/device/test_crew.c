/* Threads, the deal, and what vectors must compute exactly as scalars do. */
#define TS_SIMD_SUFFIX portable
#include "support/testing.h"

#include "base/random.h"
#include "device/deal.h"

enum { MOST_ITEMS = 3000, FIRST_ITEM = 7, JOBS = 3 };

struct visits {
    int32_t *count;
    int8_t *worker;
};

static void visit(const void *context, struct crew_member worker)
{
    const struct launch *launch = context;
    const struct visits *visits = launch->args;
    struct deal deal = deal_join(worker, launch->shared, FIRST_ITEM, launch->count, 3);
    for (struct stretch items; deal_next(&deal, &items);)
        for (int item = items.first; item < items.end; item++) {
            atomic_add_int32(&visits->count[item - FIRST_ITEM], 1);
            visits->worker[item - FIRST_ITEM] = (int8_t)worker.index;
        }
}

struct round {
    struct crew *crew;
    int threads, items;
    int32_t count[JOBS][MOST_ITEMS];
    int8_t worker[JOBS][MOST_ITEMS];
};

static bool deal_overlapping_jobs(void *context)
{
    struct round *round = context;
    crew_begin_overlap(round->crew);
    for (int job = 0; job < JOBS; job++) {
        const struct visits visits = {round->count[job], round->worker[job]};
        launch_dealt(round->crew, round->threads, visit, round->items, &visits, sizeof visits);
    }
    crew_end_overlap(round->crew);
    return true;
}

static void each_item_is_dealt_once_and_in_stretches(void **state)
{
    const int items[] = {1, 2, 5, 37, MOST_ITEMS};
    for (int threads = 1; threads <= 7; threads += 1 + threads / 3) {
        struct crew *crew = crew_create(threads);
        for (int k = 0; k < TS_COUNT(items); k++) {
            struct round round = {.crew = crew, .threads = threads, .items = items[k]};
            assert_true(crew_shift(crew, deal_overlapping_jobs, &round));
            for (int job = 0; job < JOBS; job++)
                for (int item = 0; item < MOST_ITEMS; item++) {
                    assert_int_equal(round.count[job][item], item < items[k]);
                    assert_true(item == 0 || item >= items[k] ||
                                round.worker[job][item] >= round.worker[job][item - 1]);
                }
        }
        crew_destroy(crew);
    }
}

static void vectors_draw_the_bits_of_the_library(void **state)
{
    const struct random_stream stream = {0x0123456789abcdefU, ((int64_t)3 << 32) + 11, RANDOM_LANGEVIN + 512};
    const ilane index = {0, 1, 123456, INT32_MAX};
    const struct lane_rows bits = random_bits(stream, index);
    for (int l = 0; l < LANES; l++) {
        const philox4x32_ctr_t expected =
            philox4x32_R(PHILOX_ROUNDS, (philox4x32_ctr_t){{(uint32_t)index[l], 11, 3, stream.purpose}},
                         (philox4x32_key_t){{0x89abcdefU, 0x01234567U}});
        const int32_t found[] = {bits.x[l], bits.y[l], bits.z[l], bits.w[l]};
        assert_memory_equal(found, expected.v, sizeof found);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_item_is_dealt_once_and_in_stretches),
                                       cmocka_unit_test(vectors_draw_the_bits_of_the_library)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
