#include "model/gaussians.h"

#include "base/units.h"

#include <string.h>

enum { POWERS = MAX_DEGREE + 1 };

/* Two Gaussians whose product is below exp(-30) do not overlap. */
#define FARTHEST_OVERLAP 30.0

/* Integrals along one axis of u^i exp(-u^2) times u'^j exp(-u'^2), over that for i = j = 0 (Obara and Saika 1986).
   `distance` runs from the first centre to the second. */
static void axis_overlaps(const struct gaussian *a, const struct gaussian *b, double distance,
                          double table[POWERS][POWERS])
{
    double inverse = 1 / (a->exponent + b->exponent), root_a = sqrt(a->exponent), root_b = sqrt(b->exponent);
    double shift_a = root_a * b->exponent * inverse * distance, shift_b = -root_b * a->exponent * inverse * distance;
    double aa = a->exponent * inverse / 2, ab = root_a * root_b * inverse / 2, bb = b->exponent * inverse / 2;
    table[0][0] = 1;
    for (int i = 0; i < a->degree; i++)
        table[i + 1][0] = shift_a * table[i][0] + (i ? i * aa * table[i - 1][0] : 0);
    for (int j = 0; j < b->degree; j++)
        for (int i = 0; i <= a->degree; i++)
            table[i][j + 1] =
                shift_b * table[i][j] + (i ? i * ab * table[i - 1][j] : 0) + (j ? j * bb * table[i][j - 1] : 0);
}

static double polynomial_value(int degree, const double *weights, const double *x, const double *y, const double *z)
{
    double sum = 0;
    for (int i = 0; i <= degree; i++)
        for (int j = 0; i + j <= degree; j++)
            for (int k = 0; i + j + k <= degree; k++)
                sum += *weights++ * x[i] * y[j] * z[k];
    return sum;
}

static void add_pair_overlaps(const struct gaussian *a, const struct gaussian *b, const double *weights,
                              double *overlaps)
{
    struct dvec3 distance = dvec3_sub(b->centre, a->centre);
    double total = a->exponent + b->exponent, decay = a->exponent * b->exponent * dvec3_dot(distance, distance);
    if (decay > FARTHEST_OVERLAP * total)
        return;
    double x[POWERS][POWERS] = {{0}}, y[POWERS][POWERS] = {{0}}, z[POWERS][POWERS] = {{0}};
    axis_overlaps(a, b, distance.x, x);
    axis_overlaps(a, b, distance.y, y);
    axis_overlaps(a, b, distance.z, z);
    double plain = PI / total * sqrt(PI / total) * exp(-decay / total);
    for (int i = 0; i <= a->degree; i++)
        for (int j = 0; i + j <= a->degree; j++)
            for (int k = 0; i + j + k <= a->degree; k++)
                *overlaps++ += plain * polynomial_value(b->degree, weights, x[i], y[j], z[k]);
}

void gaussians_overlap(const struct gaussians *bra, const struct gaussians *ket, const double *weights,
                       double *overlaps)
{
    memset(overlaps, 0, bra->term_count * sizeof *overlaps);
    for (const struct gaussian *a = bra->items; a < bra->items + bra->count; a++)
        for (const struct gaussian *b = ket->items; b < ket->items + ket->count; b++)
            add_pair_overlaps(a, b, weights + b->first_term, overlaps + a->first_term);
}

/* Multiplies out one term, in which each old coordinate is a sum of the three new ones. */
static void add_rotated_term(int degree, const int old[3], const int new[3], double weight, const struct dvec3 rows[3],
                             double *rotated)
{
    int axis = old[0] ? 0 : old[1] ? 1 : 2;
    if (old[axis] == 0) {
        rotated[term_index(degree, new[0], new[1], new[2])] += weight;
        return;
    }
    const int rest[3] = {old[0] - (axis == 0), old[1] - (axis == 1), old[2] - (axis == 2)};
    for (int to = 0; to < 3; to++) {
        const int grown[3] = {new[0] + (to == 0), new[1] + (to == 1), new[2] + (to == 2)};
        add_rotated_term(degree, rest, grown, weight * dvec3_at(rows[to], axis), rows, rotated);
    }
}

void gaussians_move(struct gaussians *gaussians, double *weights, const struct dvec3 rows[3], struct dvec3 shift)
{
    for (struct gaussian *g = gaussians->items; g < gaussians->items + gaussians->count; g++) {
        struct dvec3 turned = {dvec3_dot(rows[0], g->centre), dvec3_dot(rows[1], g->centre),
                               dvec3_dot(rows[2], g->centre)};
        g->centre = dvec3_add(turned, shift);
        double rotated[MAX_TERMS] = {0};
        const double *weight = weights + g->first_term;
        for (int i = 0; i <= g->degree; i++)
            for (int j = 0; i + j <= g->degree; j++)
                for (int k = 0; i + j + k <= g->degree; k++)
                    add_rotated_term(g->degree, (int[]){i, j, k}, (int[]){0, 0, 0}, *weight++, rows, rotated);
        memcpy(weights + g->first_term, rotated, terms_up_to(g->degree) * sizeof *weights);
    }
}
