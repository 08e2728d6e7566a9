/* What every test program shares. It is run as `[mpirun -n N] program cpu|gpu`, or with the name of an
   instruction set that is narrower than the processor's widest. */
#pragma once

#include "comm/comm.h"
#include "device/device.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* cmocka's `*state` points to this in every test. */
struct testing {
    struct comm *comm;
    struct device *device;
    char scratch[256]; /* An empty folder, removed at the end. */
};

/* The body of main. Returns 77, CTest's "skipped", if the GPU is asked for and there is none. */
int testing_run(int argc, char **argv, const struct CMUnitTest *tests, int count);

/* Fails on NaN too. */
#define assert_near(found, expected, tolerance) testing_near(found, expected, tolerance, #found, __FILE__, __LINE__)
void testing_near(double found, double expected, double tolerance, const char *what, const char *file, int line);

/* Fails with the error's message if `ok` is false. */
#define assert_ok(ok, error) testing_ok(ok, error, __FILE__, __LINE__)
void testing_ok(bool ok, const struct error *error, const char *file, int line);
