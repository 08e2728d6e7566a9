/* Whatever a reader accepts must also be fit to evaluate. */
#include "analysis/orbital/evaluate.h"
#include "io/points.h"
#include "io/wavefunction/read.h"
#include "support/fuzz/fuzz.h"

#include <stdlib.h>

static bool read_wavefunction(const char *path, struct error *error)
{
    struct wavefunction wavefunction;
    struct field field;
    if (!wavefunction_read(path, &wavefunction, error))
        return false;
    int index = 0;
    bool ok = wavefunction_find_orbital(&wavefunction, SPIN_BETA, "homo", &index, error) &&
              field_of_density(&wavefunction, false, &field, error);
    wavefunction_clear(&wavefunction);
    if (!ok)
        return false;
    struct device device = {.threads = 1};
    float values[8];
    struct grid grid = {{2, 2, 2}, {0, 0, 0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, values};
    field_on_grid(&device, NULL, &field, &grid);
    field_clear(&field);
    return true;
}

static bool read_points(const char *path, struct error *error)
{
    struct dvec3 *points = NULL;
    int count = 0;
    bool ok = points_read(path, &points, &count, error);
    free(points);
    return ok;
}

const struct fuzz_target fuzz_targets[] = {
    {"molden", "tests/orbital/data/spherical_orca.molden", read_wavefunction},
    {"fchk", "tests/orbital/data/cartesian.fchk", read_wavefunction},
    {"gamess", "tests/orbital/data/cartesian_optimised.log", read_wavefunction},
    {"points", "tests/orbital/data/points.txt", read_points},
    {NULL, NULL, NULL},
};
