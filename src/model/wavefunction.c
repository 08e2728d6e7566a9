#include "model/wavefunction.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void wavefunction_add_atom(struct wavefunction *wavefunction, int element, struct dvec3 position)
{
    int count = wavefunction->atom_count;
    TS_APPEND(wavefunction->elements, count, element);
    TS_APPEND(wavefunction->positions, wavefunction->atom_count, position);
}

void wavefunction_add_shell(struct wavefunction *wavefunction, int atom, int l, bool spherical)
{
    struct shell shell = {atom, l, wavefunction->primitive_count, 0, spherical};
    TS_APPEND(wavefunction->shells, wavefunction->shell_count, shell);
    wavefunction->function_count += shell_size(&shell);
}

void wavefunction_add_primitive(struct wavefunction *wavefunction, double exponent, double coefficient)
{
    TS_APPEND(wavefunction->primitives, wavefunction->primitive_count, (struct primitive){exponent, coefficient});
    wavefunction->shells[wavefunction->shell_count - 1].primitive_count++;
}

void wavefunction_occupy(struct wavefunction *wavefunction, int alpha_electrons, int beta_electrons)
{
    struct orbital_set *alpha = &wavefunction->spins[SPIN_ALPHA], *beta = &wavefunction->spins[SPIN_BETA];
    for (int i = 0; i < alpha->count; i++)
        alpha->orbitals[i].occupation = (i < alpha_electrons) + (beta->count == 0 && i < beta_electrons);
    for (int i = 0; i < beta->count; i++)
        beta->orbitals[i].occupation = i < beta_electrons;
}

void wavefunction_clear(struct wavefunction *wavefunction)
{
    free(wavefunction->elements);
    free(wavefunction->positions);
    free(wavefunction->shells);
    free(wavefunction->primitives);
    for (int spin = 0; spin < 2; spin++) {
        free(wavefunction->spins[spin].orbitals);
        free(wavefunction->spins[spin].coefficients);
    }
    *wavefunction = (struct wavefunction){0};
}

const struct orbital_set *wavefunction_set(const struct wavefunction *wavefunction, enum spin spin)
{
    return &wavefunction->spins[wavefunction->spins[spin].count ? spin : SPIN_ALPHA];
}

struct rung {
    bool empty;
    double energy;
    int index;
};

static int compare_rungs(const void *first, const void *second)
{
    const struct rung *a = first, *b = second;
    if (a->empty != b->empty)
        return a->empty - b->empty;
    return a->energy != b->energy ? (a->energy > b->energy) - (a->energy < b->energy) : a->index - b->index;
}

/* Files may list orbitals by symmetry, so those named from the gap are counted in order of energy. */
static bool find_near_gap(const struct orbital_set *set, double least_occupation, long above_homo, const char *name,
                          int *index, struct error *error)
{
    struct rung *ladder = TS_NEW(struct rung, set->count);
    int occupied = 0;
    for (int i = 0; i < set->count; i++) {
        ladder[i] = (struct rung){set->orbitals[i].occupation < least_occupation, set->orbitals[i].energy, i};
        occupied += !ladder[i].empty;
    }
    qsort(ladder, set->count, sizeof *ladder, compare_rungs);
    bool found = above_homo > -occupied && above_homo <= set->count - occupied;
    if (found)
        *index = ladder[occupied - 1 + above_homo].index;
    free(ladder);
    return found || error_set(error, "there is no orbital %s: the wavefunction has %d occupied and %d empty ones", name,
                              occupied, set->count - occupied);
}

bool wavefunction_find_orbital(const struct wavefunction *wavefunction, enum spin spin, const char *name, int *index,
                               struct error *error)
{
    const struct orbital_set *set = wavefunction_set(wavefunction, spin);
    bool homo = !strncasecmp(name, "homo", 4), lumo = !strncasecmp(name, "lumo", 4);
    const char *digits = homo || lumo ? name + 4 : name;
    char *end = NULL;
    long number = strtol(digits, &end, 10);
    bool well_formed = homo || lumo ? strchr("+-", *digits) != NULL : isdigit((unsigned char)*digits);
    if (!well_formed || *end || end - digits > 9)
        return error_set(error, "\"%s\" names no orbital; give a number from 1, homo, lumo, homo-2 or lumo+1", name);
    if (homo || lumo) {
        bool second_electron = spin == SPIN_BETA && set == &wavefunction->spins[SPIN_ALPHA];
        return find_near_gap(set, second_electron ? 1.5 : 0.5, number + lumo, name, index, error);
    }
    *index = (int)number - 1;
    return (number >= 1 && number <= set->count) ||
           error_set(error, "there is no orbital %s: the wavefunction has orbitals 1 to %d", name, set->count);
}

bool spin_from_name(const char *name, enum spin *spin, struct error *error)
{
    *spin = strcasecmp(name, "beta") ? SPIN_ALPHA : SPIN_BETA;
    return *spin == SPIN_BETA || !strcasecmp(name, "alpha") ||
           error_set(error, "the spin is \"%.60s\", but must be alpha or beta", name);
}
