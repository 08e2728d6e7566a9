/* Many files do not name their writer, so its convention is the one under which the orbitals are orthonormal. */
#include "base/memory.h"
#include "io/wavefunction/read.h"
#include "model/expansion.h"

#include <stdlib.h>

/* Rounding to four decimals leaves up to 1e-2 with a thousand orbitals. Below EXACT no other convention is tried. */
#define ACCEPTED 2e-2
#define EXACT 1e-7

/* Where several fit, as with an atom's signs, the first wins. */
static const struct convention conventions[] = {
    {.name = "standard"},
    {.name = "ORCA", .includes_norm = true, .shell = SHELL_ROOT_3_FOR_G, .flipped = true},
    {.name = "xtb or Psi4 before 1.0", .includes_norm = true, .shell = SHELL_ROOT_L},
    {.name = "tblite", .includes_norm = true, .shell = SHELL_ROOT_L, .cartesian = CARTESIAN_ROOT_P_OVER_L},
    {.name = "Turbomole", .shell = SHELL_ROOT_L},
    {.name = "CFOUR", .cartesian = CARTESIAN_ROOT_P},
    {.name = "contractions not normalised", .shell = SHELL_NORMALISED},
    {.name = "Psi4 up to 1.3", .shell = SHELL_NORMALISED, .cartesian = CARTESIAN_ROOT_P_OVER_L},
    {.name = "CFOUR", .shell = SHELL_NORMALISED, .cartesian = CARTESIAN_ROOT_P},
    {.name = "ORCA's signs", .shell = SHELL_NORMALISED, .flipped = true},
    {.name = "primitives not normalised", .includes_norm = true, .shell = SHELL_NORMALISED},
    {.name = "ORCA, other norms", .includes_norm = true, .shell = SHELL_NORMALISED, .flipped = true},
};

struct defect {
    double size;
    int orbital;
    enum spin spin;
};

/* Rounding errors grow with the coefficients, which reach hundreds in a nearly dependent basis. Some programs pad
   the list with empty orbitals; those count for nothing. */
static double orbital_trust(const double *coefficients, int size)
{
    double square = 0;
    for (int i = 0; i < size; i++)
        square += coefficients[i] * coefficients[i];
    return square == 0 ? 0 : 1 / fmax(1, sqrt(square) / 4);
}

/* Irregular, of either sign, and between 1/2 and 1 in size. */
static double probe_factor(int orbital)
{
    uint32_t hash = (uint32_t)(orbital + 1) * 2654435761U;
    hash = (hash ^ hash >> 15) * 2246822519U;
    return (hash >> 31 ? -1 : 1) * (0.5 + (hash >> 8 & 0xffff) / 131072.0);
}

/* One mixture of all orbitals must project back onto each with its share (Freivalds 1979). That tests all of C'SC = 1
   at the price of one product with S. */
static void measure_defect(const struct expansion *expansion, const struct orbital_set *set, enum spin spin,
                           struct defect *worst)
{
    int size = expansion->function_count;
    double *mixture = TS_NEW(double, size), *weights = TS_NEW(double, expansion->gaussians.term_count);
    double *trust = TS_NEW(double, set->count), *overlaps = TS_NEW(double, set->count);
    for (int orbital = 0; orbital < set->count; orbital++) {
        const double *coefficients = set->coefficients + (size_t)orbital * size;
        trust[orbital] = orbital_trust(coefficients, size);
        double share = trust[orbital] * probe_factor(orbital);
        for (int i = 0; i < size; i++)
            mixture[i] += share * coefficients[i];
    }
    expansion_weights(expansion, mixture, weights);
    expansion_overlaps(expansion, set, &expansion->gaussians, weights, overlaps);
    for (int orbital = 0; orbital < set->count; orbital++) {
        double miss = trust[orbital] * fabs(overlaps[orbital] - trust[orbital] * probe_factor(orbital));
        if (!(miss <= worst->size))
            *worst = (struct defect){isnan(miss) ? INFINITY : miss, orbital, spin};
    }
    free(mixture);
    free(weights);
    free(trust);
    free(overlaps);
}

static struct defect defect_under(const struct wavefunction *wavefunction)
{
    struct expansion expansion = expansion_create(wavefunction);
    struct defect worst = {0};
    for (enum spin spin = SPIN_ALPHA; spin <= SPIN_BETA; spin++)
        if (wavefunction->spins[spin].count > 0)
            measure_defect(&expansion, &wavefunction->spins[spin], spin, &worst);
    expansion_clear(&expansion);
    return worst;
}

bool wavefunction_find_convention(struct wavefunction *wavefunction, struct error *error)
{
    struct defect least = {.size = INFINITY};
    int best = 0;
    for (int i = 0; i < TS_COUNT(conventions) && least.size > EXACT; i++) {
        wavefunction->convention = conventions[i];
        struct defect defect = defect_under(wavefunction);
        if (defect.size < least.size / 2) {
            least = defect;
            best = i;
        }
    }
    wavefunction->convention = conventions[best];
    if (least.size <= ACCEPTED)
        return true;
    return error_set(error,
                     "no known convention makes the orbitals orthonormal. The closest (%s) is off by %.2g, most at "
                     "%sorbital %d. Check that the file is complete and unedited, and that its coordinates have the "
                     "unit it states",
                     conventions[best].name, least.size, least.spin == SPIN_BETA ? "beta " : "", least.orbital + 1);
}
