/* The reciprocal part of the classical Ewald sum, with the self energy and the neutralising background. */
#include "reference/ledger.h"

#include "base/memory.h"
#include "base/units.h"

#include <complex.h>
#include <stdlib.h>

/* Both sums stop where their Gaussian has fallen to exp(-4.5^2) = 2e-9. */
static const double GAUSSIAN_WIDTHS = 4.5;

struct classical_split ledger_split(const struct ledger *ledger)
{
    const double pair_cost_in_waves = 15;
    double volume = cell_volume(ledger->cell);
    double beta = sqrt(PI) * pow(pair_cost_in_waves * ledger->topology->atom_count / (volume * volume), 1.0 / 6);
    return (struct classical_split){beta, GAUSSIAN_WIDTHS / beta};
}

struct waves {
    int atom_count, highest[3];
    double beta, factor;
    const double *charges;
    double complex *phases[3]; /* exp(2 pi i m s) for each m from -highest to highest, and within it each atom. */
    double complex *terms;     /* Each atom's share of one structure factor. */
};

static const double complex *phases_of(const struct waves *waves, int axis, int m)
{
    return waves->phases[axis] + (size_t)(m + waves->highest[axis]) * waves->atom_count;
}

static void tabulate_phases(const struct ledger *ledger, struct waves *waves, int axis)
{
    int highest = (int)(GAUSSIAN_WIDTHS * waves->beta * dvec3_length(ledger->cell->edge[axis]) / PI);
    double complex *phase = TS_NEW(double complex, (2 * highest + 1) * waves->atom_count);
    waves->highest[axis] = highest;
    waves->phases[axis] = phase;
    struct dvec3 reciprocal = cell_reciprocal(ledger->cell, axis);
    for (int m = -highest; m <= highest; m++)
        for (int atom = 0; atom < waves->atom_count; atom++)
            *phase++ = cexp(2 * PI * I * m * dvec3_dot(reciprocal, ledger->sums->positions[atom]));
}

/* Adds the waves k and -k. */
static void enter_wave(const struct ledger *ledger, const struct waves *waves, const int m[3])
{
    struct dvec3 k = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        k = dvec3_add_scaled(k, 2 * PI * m[axis], cell_reciprocal(ledger->cell, axis));
    double k2 = dvec3_dot(k, k), exponent = k2 / (4 * waves->beta * waves->beta);
    if (exponent > GAUSSIAN_WIDTHS * GAUSSIAN_WIDTHS)
        return;
    const double complex *x = phases_of(waves, 0, m[0]), *y = phases_of(waves, 1, m[1]), *z = phases_of(waves, 2, m[2]);
    double complex structure = 0;
    for (int atom = 0; atom < waves->atom_count; atom++)
        structure += waves->terms[atom] = waves->charges[atom] * x[atom] * y[atom] * z[atom];
    double weight = waves->factor * 4 * PI / cell_volume(ledger->cell) * exp(-exponent) / k2;
    double energy = weight * creal(structure * conj(structure));
    struct reference *sums = ledger->sums;
    for (int atom = 0; atom < waves->atom_count; atom++)
        sums->forces[atom] =
            dvec3_add_scaled(sums->forces[atom], 2 * weight * cimag(waves->terms[atom] * conj(structure)), k);
    sums->energy[ENERGY_COULOMB] += energy;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            sums->virial[a][b] += energy * ((a == b) - 2 * (1 + exponent) * dvec3_at(k, a) * dvec3_at(k, b) / k2);
}

static void enter_charges(const struct ledger *ledger, const struct waves *waves)
{
    const int *highest = waves->highest;
    for (int a = 0; a <= highest[0]; a++)
        for (int b = a ? -highest[1] : 0; b <= highest[1]; b++)
            for (int c = a || b ? -highest[2] : 1; c <= highest[2]; c++)
                enter_wave(ledger, waves, (int[]){a, b, c});
    double net = 0, squares = 0;
    for (int atom = 0; atom < waves->atom_count; atom++) {
        net += waves->charges[atom];
        squares += waves->charges[atom] * waves->charges[atom];
    }
    double background = -waves->factor * PI * net * net / (2 * cell_volume(ledger->cell) * waves->beta * waves->beta);
    ledger->sums->energy[ENERGY_COULOMB] += background - waves->factor * waves->beta / sqrt(PI) * squares;
    for (int axis = 0; axis < 3; axis++)
        ledger->sums->virial[axis][axis] += background;
}

void ledger_reciprocal_sum(const struct ledger *ledger)
{
    TS_REQUIRE(cell_periodic_axes(ledger->cell) == 3);
    int count = ledger->topology->atom_count;
    double *charges = TS_NEW(double, count);
    struct waves waves = {.atom_count = count,
                          .beta = ledger_split(ledger).beta,
                          .factor = ledger_coulomb_factor(&ledger->physics->nonbonded),
                          .charges = charges,
                          .terms = TS_NEW(double complex, count)};
    for (int axis = 0; axis < 3; axis++)
        tabulate_phases(ledger, &waves, axis);
    for (int atom = 0; atom < count; atom++)
        charges[atom] = ledger->topology->atoms[atom].charge;
    enter_charges(ledger, &waves);

    bool frozen_charges = false;
    for (int atom = 0; atom < count; atom++) {
        charges[atom] *= ledger->frozen[atom];
        frozen_charges |= charges[atom] != 0;
    }
    waves.factor = -waves.factor;
    if (frozen_charges)
        enter_charges(ledger, &waves);

    for (int axis = 0; axis < 3; axis++)
        free(waves.phases[axis]);
    free(waves.terms);
    free(charges);
}
