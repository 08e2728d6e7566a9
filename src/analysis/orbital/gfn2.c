#include "analysis/orbital/gfn2.h"

#include "analysis/orbital/xtb_basis_table.h"
#include "base/atomic_units.h"
#include "base/library.h"
#include "base/memory.h"
#include "model/elements.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LAST_GFN2_ELEMENT = TS_COUNT(xtb_shells) - 1, MUTED = 0 };

/* What libxtb leaves in the working folder when it gives up. */
#define FAILURE_MARK ".sccnotconverged"

/* The part of libxtb's C interface that is used. All handles are opaque pointers. */
#define XTB_FUNCTIONS(X) \
    X(void *, newEnvironment, (void)) \
    X(void *, newCalculator, (void)) \
    X(void *, newResults, (void)) \
    X(void *, newMolecule, \
      (void *, const int *, const int *, const void *, const double *, const int *, const double *, const bool *)) \
    X(void, delEnvironment, (void **)) \
    X(void, delCalculator, (void **)) \
    X(void, delResults, (void **)) \
    X(void, delMolecule, (void **)) \
    X(int, checkEnvironment, (void *)) \
    X(void, getError, (void *, char *, const int *)) \
    X(void, setVerbosity, (void *, int)) \
    X(void, loadGFN2xTB, (void *, void *, void *, char *)) \
    X(void, setMaxIter, (void *, void *, int)) \
    X(void, setExternalCharges, (void *, void *, const int *, const int *, const double *, const void *)) \
    X(void, singlepoint, (void *, void *, void *, void *)) \
    X(void, getNao, (void *, void *, int *)) \
    X(void, getOrbitalOccupations, (void *, void *, double *)) \
    X(void, getOrbitalEigenvalues, (void *, void *, double *)) \
    X(void, getOrbitalCoefficients, (void *, void *, double *))

struct gfn2 {
#define DECLARE(result, name, parameters) result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    XTB_FUNCTIONS(DECLARE)
    struct gfn2_settings settings;
};

struct calculation {
    void *environment, *molecule, *calculator, *results;
};

static bool load_library(struct gfn2 *gfn2, struct error *error)
{
    /* A pool of OpenBLAS threads would compete with the simulation. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    void *library = dlopen("libxtb.so.6", RTLD_NOW);
    bool ok = library != NULL;
#define FIND(result, name, parameters) ok = ok && library_find(library, "xtb_" #name, (void *)&gfn2->name);
    XTB_FUNCTIONS(FIND)
    return ok || error_set(error,
                           "computing orbitals needs libxtb 6.5 or later (%s). Install Debian's libxtb-dev or "
                           "conda-forge's xtb, or carry a given orbital along with -wavefunction FILE",
                           dlerror());
}

/* A filled d or f shell counts as core, and so do the f electrons of the lanthanides. */
static int valence_electrons(int element)
{
    static const struct {
        int from, core;
    } cores[] = {{80, 78}, {72, 68}, {55, 54}, {48, 46}, {37, 36}, {30, 28}, {19, 18}, {11, 10}, {3, 2}, {0, 0}};
    int row = 0;
    while (element < cores[row].from)
        row++;
    return element >= 57 && element <= 71 ? 3 : element - cores[row].core;
}

static void add_basis(struct wavefunction *wavefunction, int element)
{
    for (const struct xtb_shell *shell = xtb_shells[element]; shell->first_exponent > 0; shell++) {
        const struct xtb_shape *shape = &xtb_shapes[shell->shape];
        wavefunction_add_shell(wavefunction, wavefunction->atom_count, shape->l, true);
        for (int i = 0; i < shape->count; i++)
            wavefunction_add_primitive(wavefunction, shell->first_exponent * shape->primitives[i].exponent,
                                       shape->primitives[i].coefficient);
    }
    wavefunction_add_atom(wavefunction, element, dvec3_make(0, 0, 0));
}

static bool prepare_wavefunction(const int *elements, int count, struct gfn2_settings settings,
                                 struct wavefunction *wavefunction, struct error *error)
{
    int electrons = -settings.charge;
    for (int atom = 0; atom < count; atom++) {
        if (elements[atom] > LAST_GFN2_ELEMENT)
            return error_set(error, "GFN2-xTB has no parameters for %s", element_symbol(elements[atom]));
        add_basis(wavefunction, elements[atom]);
        electrons += valence_electrons(elements[atom]);
    }
    int size = wavefunction->function_count, alpha = (electrons + settings.unpaired) / 2;
    if ((electrons + settings.unpaired) % 2 || electrons < int_max(1, settings.unpaired) || alpha > size)
        return error_set(error,
                         "with a charge of %d the capped selection has %d valence electrons, which cannot have %d "
                         "unpaired. Cut only single bonds, or give -charge or -unpaired",
                         settings.charge, electrons, settings.unpaired);
    wavefunction->convention.name = "standard";
    wavefunction->spins[SPIN_ALPHA] =
        (struct orbital_set){TS_NEW(struct orbital, size), TS_NEW(double, (size_t)size *size), size};
    wavefunction_occupy(wavefunction, alpha, electrons - alpha);
    return true;
}

struct gfn2 *gfn2_create(const int *elements, int count, struct gfn2_settings settings,
                         struct wavefunction *wavefunction, struct error *error)
{
    struct gfn2 gfn2 = {.settings = settings};
    bool ok = prepare_wavefunction(elements, count, settings, wavefunction, error) && load_library(&gfn2, error);
    return ok ? memory_duplicate(&gfn2, 1, sizeof gfn2) : NULL;
}

void gfn2_destroy(struct gfn2 *gfn2)
{
    free(gfn2);
}

static bool succeeded(const struct gfn2 *gfn2, const struct calculation *calculation, struct error *error)
{
    if (!gfn2->checkEnvironment(calculation->environment))
        return true;
    char cause[1024] = "";
    gfn2->getError(calculation->environment, cause, &(int){sizeof cause - 1});
    return error_set(error, "libxtb: %s", cause);
}

static void set_charges(const struct gfn2 *gfn2, const struct calculation *calculation,
                        const struct embedding *embedding)
{
    int count = embedding->charge_count, *elements = TS_NEW(int, count);
    struct dvec3 *positions = TS_NEW(struct dvec3, count);
    for (int i = 0; i < count; i++) {
        elements[i] = int_min(embedding->charge_elements[i], LAST_GFN2_ELEMENT);
        positions[i] = dvec3_scale(embedding->charge_positions[i], 1 / ANGSTROMS_PER_BOHR);
    }
    if (count > 0)
        gfn2->setExternalCharges(calculation->environment, calculation->calculator, &count, elements,
                                 embedding->charges, positions);
    free(elements);
    free(positions);
}

/* libxtb's d functions are x^2 - y^2, -z^2, xy, xz, yz. */
static void reorder_d_shells(struct wavefunction *wavefunction)
{
    double *coefficient = wavefunction->spins[SPIN_ALPHA].coefficients;
    for (int orbital = 0; orbital < wavefunction->function_count; orbital++)
        for (int s = 0; s < wavefunction->shell_count; s++) {
            if (wavefunction->shells[s].l == 2) {
                const double by_m[5] = {-coefficient[1], coefficient[3], coefficient[4], coefficient[0],
                                        coefficient[2]};
                memcpy(coefficient, by_m, sizeof by_m);
            }
            coefficient += shell_size(&wavefunction->shells[s]);
        }
}

static bool fetch_orbitals(const struct gfn2 *gfn2, const struct calculation *calculation,
                           struct wavefunction *wavefunction, struct error *error)
{
    struct orbital_set *set = &wavefunction->spins[SPIN_ALPHA];
    int size = 0;
    gfn2->getNao(calculation->environment, calculation->results, &size);
    if (size != set->count)
        return error_set(error, "libxtb used %d basis functions where GFN2-xTB has %d", size, set->count);
    double *energies = TS_NEW(double, size), *occupations = TS_NEW(double, size), surplus = 0;
    gfn2->getOrbitalOccupations(calculation->environment, calculation->results, occupations);
    gfn2->getOrbitalEigenvalues(calculation->environment, calculation->results, energies);
    gfn2->getOrbitalCoefficients(calculation->environment, calculation->results, set->coefficients);
    for (int i = 0; i < size; i++) {
        set->orbitals[i].energy = energies[i];
        surplus += occupations[i] - set->orbitals[i].occupation;
    }
    free(energies);
    free(occupations);
    reorder_d_shells(wavefunction);
    return succeeded(gfn2, calculation, error) &&
           (fabs(surplus) < 0.5 || error_set(error, "libxtb placed %+.0f more electrons than GFN2-xTB has", surplus));
}

static bool calculate(const struct gfn2 *gfn2, struct calculation *calculation, const struct embedding *embedding,
                      struct wavefunction *wavefunction, struct error *error)
{
    void *environment = calculation->environment;
    gfn2->setVerbosity(environment, MUTED);
    calculation->molecule =
        gfn2->newMolecule(environment, &wavefunction->atom_count, wavefunction->elements, wavefunction->positions,
                          &(double){gfn2->settings.charge}, &gfn2->settings.unpaired, NULL, NULL);
    if (!succeeded(gfn2, calculation, error))
        return false;
    gfn2->loadGFN2xTB(environment, calculation->molecule, calculation->calculator, NULL);
    if (!succeeded(gfn2, calculation, error))
        return false;
    gfn2->setMaxIter(environment, calculation->calculator, gfn2->settings.iterations);
    set_charges(gfn2, calculation, embedding);
    bool marked_before = access(FAILURE_MARK, F_OK) == 0;
    gfn2->singlepoint(environment, calculation->molecule, calculation->calculator, calculation->results);
    if (!marked_before)
        remove(FAILURE_MARK);
    return succeeded(gfn2, calculation, error) && fetch_orbitals(gfn2, calculation, wavefunction, error);
}

bool gfn2_solve(const struct gfn2 *gfn2, const struct embedding *embedding, struct wavefunction *wavefunction,
                struct error *error)
{
    static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER; /* libxtb has global state. */
    for (int atom = 0; atom < wavefunction->atom_count; atom++) {
        wavefunction->positions[atom] = dvec3_scale(embedding->positions[atom], 1 / ANGSTROMS_PER_BOHR);
        if (!isfinite(dvec3_length(wavefunction->positions[atom])))
            return error_set(error, "a position is not finite");
    }
    pthread_mutex_lock(&library_lock);
    int threads = omp_get_max_threads();
    omp_set_num_threads(1); /* Sums then have one order, and the simulation keeps its cores. */
    struct calculation calculation = {
        .environment = gfn2->newEnvironment(), .calculator = gfn2->newCalculator(), .results = gfn2->newResults()};
    bool ok = calculate(gfn2, &calculation, embedding, wavefunction, error);
    gfn2->delResults(&calculation.results);
    gfn2->delCalculator(&calculation.calculator);
    gfn2->delMolecule(&calculation.molecule);
    gfn2->delEnvironment(&calculation.environment);
    omp_set_num_threads(threads);
    pthread_mutex_unlock(&library_lock);
    return ok;
}
