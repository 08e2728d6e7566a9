#include "analysis/orbital/field.h"

#include "base/memory.h"
#include "model/expansion.h"

#include <stdlib.h>

#define NEGLIGIBLE_OCCUPATION 1e-10
#define WHOLE_TOLERANCE 1e-3

static struct field empty_field(const struct expansion *expansion, enum field_kind kind)
{
    struct field field = {.kind = kind, .gaussians = expansion->gaussians};
    field.gaussians.items = memory_duplicate(field.gaussians.items, field.gaussians.count, sizeof(struct gaussian));
    return field;
}

static void add_orbital(struct field *field, const struct expansion *expansion, const struct orbital_set *set,
                        int index, double occupation)
{
    size_t terms = field->gaussians.term_count;
    field->weights = memory_grow(field->weights, field->orbital_count, terms * sizeof(double));
    expansion_weights(expansion, set->coefficients + (size_t)index * expansion->function_count,
                      field->weights + field->orbital_count * terms);
    TS_APPEND(field->occupations, field->orbital_count, occupation);
}

struct field field_of_orbital(const struct wavefunction *wavefunction, enum spin spin, int index, enum field_kind kind)
{
    struct expansion expansion = expansion_create(wavefunction);
    struct field field = empty_field(&expansion, kind);
    add_orbital(&field, &expansion, wavefunction_set(wavefunction, spin), index, 1);
    expansion_clear(&expansion);
    return field;
}

static bool check_occupations(const struct wavefunction *wavefunction, bool need_whole, struct error *error)
{
    bool any = false;
    for (const struct orbital_set *set = wavefunction->spins; set < wavefunction->spins + 2; set++)
        for (int i = 0; i < set->count; i++) {
            double occupation = set->orbitals[i].occupation;
            any |= occupation != 0;
            if (need_whole && fabs(occupation - round(occupation)) > WHOLE_TOLERANCE)
                return error_set(error,
                                 "the spin density cannot be told: there are no beta orbitals, and orbital %d holds "
                                 "%g electrons of unknown spin",
                                 i + 1, occupation);
        }
    return any || error_set(error, "no orbital is occupied, so there is no density; use --orbital");
}

bool field_of_density(const struct wavefunction *wavefunction, bool spin_density, struct field *field,
                      struct error *error)
{
    bool open_shells_only = spin_density && wavefunction->spins[SPIN_BETA].count == 0;
    if (!check_occupations(wavefunction, open_shells_only, error))
        return false;
    struct expansion expansion = expansion_create(wavefunction);
    *field = empty_field(&expansion, FIELD_DENSITY);
    for (enum spin spin = SPIN_ALPHA; spin <= SPIN_BETA; spin++) {
        const struct orbital_set *set = &wavefunction->spins[spin];
        for (int i = 0; i < set->count; i++) {
            double occupation = set->orbitals[i].occupation;
            if (open_shells_only)
                occupation = round(occupation) == 1;
            if (fabs(occupation) > NEGLIGIBLE_OCCUPATION)
                add_orbital(field, &expansion, set, i, spin_density && spin == SPIN_BETA ? -occupation : occupation);
        }
    }
    expansion_clear(&expansion);
    return true;
}

void field_clear(struct field *field)
{
    free(field->gaussians.items);
    free(field->weights);
    free(field->occupations);
    *field = (struct field){0};
}

const char *field_unit(const struct field *field)
{
    return field->kind == FIELD_AMPLITUDE ? "bohr^-3/2" : "bohr^-3";
}
