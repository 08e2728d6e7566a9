#include "bonded/terms.h"

#include "base/memory.h"

#include <stdlib.h>

/* The slopes, per knot spacing, of the periodic cubic spline through `size` values that lie `stride` apart. The
   equations s[k - 1] + 4 s[k] + s[k + 1] = 3 (y[k + 1] - y[k - 1]) halve their error with every sweep. */
static void spline_slopes(const double *y, double *s, int size, size_t stride)
{
    for (int sweep = 0; sweep < 40; sweep++)
        for (int k = 0; k < size; k++) {
            size_t before = (k + size - 1) % size * stride, after = (k + 1) % size * stride;
            s[k * stride] = (3 * (y[after] - y[before]) - s[before] - s[after]) / 4;
        }
}

void cmap_fit(const double *values, int size, struct cmap_patch *patches)
{
    /* Rows: the cubic's coefficients. Columns: the values at 0 and 1, then the slopes there. */
    static const double hermite[4][4] = {{1, 0, 0, 0}, {0, 0, 1, 0}, {-3, 3, -2, -1}, {2, -2, 1, 1}};
    size_t points = (size_t)size * size;
    double *by_phi = TS_NEW(double, 3 * points), *by_psi = by_phi + points, *by_both = by_psi + points;
    for (size_t k = 0; k < (size_t)size; k++) {
        spline_slopes(values + k, by_phi + k, size, size);
        spline_slopes(values + k * size, by_psi + k * size, size, 1);
    }
    for (int k = 0; k < size; k++)
        spline_slopes(by_psi + k, by_both + k, size, size);
    const double *derivative[2][2] = {{values, by_psi}, {by_phi, by_both}};
    for (int patch = 0; patch < size * size; patch++)
        for (int power = 0; power < 16; power++) {
            double sum = 0;
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sum += hermite[power / 4][i] * hermite[power % 4][j] *
                           derivative[i / 2][j / 2][(patch / size + i % 2) % size * size + (patch + j % 2) % size];
            patches[patch].c[power / 4][power % 4] = (float)sum;
        }
    free(by_phi);
}
