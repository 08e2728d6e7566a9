#include "support/testing.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SKIPPED = 77 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

/* False if there is nothing to test: the processor lacks the set, or `cpu` takes it anyway. */
static bool choose_narrower_set(const char *name)
{
    for (enum isa isa = ISA_PORTABLE; isa < isa_widest(); isa++)
        if (!strcmp(name, isa_name(isa)))
            return setenv("TESSERA_SIMD", name, 1) == 0;
    return false;
}

int testing_run(int argc, char **argv, const struct CMUnitTest *tests, int count)
{
    struct testing testing = {.comm = comm_create_world(&argc, &argv), .scratch = "/tmp/tessera-test-XXXXXX"};
    struct error error;
    bool on_gpu = argc > 1 && !strcmp(argv[1], "gpu");
    bool narrower = argc > 1 && !on_gpu && strcmp(argv[1], "cpu") != 0;
    if (narrower && !choose_narrower_set(argv[1])) {
        comm_destroy(testing.comm);
        return SKIPPED;
    }
    /* Five threads have inner ones, which share work with both neighbours. */
    int threads = narrower ? 5 : comm_size(testing.comm) > 1 ? 1 : 2;
    testing.device = device_create(on_gpu ? DEVICE_GPU : DEVICE_CPU, comm_rank_on_node(testing.comm), threads, &error);
    if (!testing.device) {
        puts(error.message);
        comm_destroy(testing.comm);
        return SKIPPED;
    }
    TS_REQUIRE(mkdtemp(testing.scratch));
    struct CMUnitTest with_state[count];
    for (int i = 0; i < count; i++) {
        with_state[i] = tests[i];
        with_state[i].initial_state = &testing;
    }
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    int failures = cmocka_run_group_tests(with_state, NULL, NULL);
    nftw(testing.scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    device_destroy(testing.device);
    comm_destroy(testing.comm);
    return failures != 0;
}

void testing_near(double found, double expected, double tolerance, const char *what, const char *file, int line)
{
    if (fabs(found - expected) <= tolerance)
        return;
    print_error("%s is %.10g, not within %.3g of %.10g\n", what, found, tolerance, expected);
    _fail(file, line);
}

void testing_ok(bool ok, const struct error *error, const char *file, int line)
{
    if (ok)
        return;
    print_error("%s\n", error->message);
    _fail(file, line);
}
