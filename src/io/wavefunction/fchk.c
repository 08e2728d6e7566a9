/* Formatted checkpoints, as Gaussian, Q-Chem and Psi4 write them: named numbers and arrays. */
#include "base/memory.h"
#include "io/wavefunction/formats.h"
#include "model/elements.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum field {
    ALPHA_ELECTRONS,
    BETA_ELECTRONS,
    ELEMENTS,
    COORDINATES,
    SHELL_TYPES,
    SHELL_LENGTHS,
    SHELL_ATOMS,
    EXPONENTS,
    CONTRACTIONS,
    ALPHA_ENERGIES,
    ALPHA_COEFFICIENTS,
    FIRST_OPTIONAL,
    BETA_ENERGIES = FIRST_OPTIONAL,
    BETA_COEFFICIENTS,
    P_CONTRACTIONS,
    FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT] = {
    [ALPHA_ELECTRONS] = "Number of alpha electrons",
    [BETA_ELECTRONS] = "Number of beta electrons",
    [ELEMENTS] = "Atomic numbers",
    [COORDINATES] = "Current cartesian coordinates",
    [SHELL_TYPES] = "Shell types",
    [SHELL_LENGTHS] = "Number of primitives per shell",
    [SHELL_ATOMS] = "Shell to atom map",
    [EXPONENTS] = "Primitive exponents",
    [CONTRACTIONS] = "Contraction coefficients",
    [ALPHA_ENERGIES] = "Alpha Orbital Energies",
    [ALPHA_COEFFICIENTS] = "Alpha MO coefficients",
    [BETA_ENERGIES] = "Beta Orbital Energies",
    [BETA_COEFFICIENTS] = "Beta MO coefficients",
    [P_CONTRACTIONS] = "P(S=P) Contraction coefficients",
};

struct fchk {
    struct text *text;
    double *values[FIELD_COUNT];
    int counts[FIELD_COUNT];
};

static bool read_number(const struct text *text, const char *word, enum field field, double *value, struct error *error)
{
    bool whole = field == ALPHA_ELECTRONS || field == BETA_ELECTRONS || field == ELEMENTS ||
                 (field >= SHELL_TYPES && field <= SHELL_ATOMS);
    if (whole) {
        int integer = 0;
        bool ok = text_int(text, word, field_names[field], &integer, error);
        *value = integer;
        return ok;
    }
    /* Fortran drops the E from an exponent of three digits. */
    size_t length = strlen(word);
    if (length > 5 && word[length - 4] == '-' && !strpbrk(word, "EeDd")) {
        char mended[64];
        snprintf(mended, sizeof mended, "%.*sE%s", (int)length - 4, word, word + length - 4);
        return text_real(text, mended, field_names[field], value, error);
    }
    return text_real(text, word, field_names[field], value, error);
}

/* `rest` follows the type letter: a number, or N= and the length of an array on the lines below. */
static bool read_field(struct fchk *fchk, enum field field, char *rest, struct error *error)
{
    struct text *text = fchk->text;
    int count = 1;
    if (!strncmp(rest, "N=", 2)) {
        if (!text_int(text, text_trim(rest + 2), "the length of the array", &count, error))
            return false;
        if (count < 0 || (size_t)count > text_remaining(text) / 2 + 1)
            return text_fail(text, error, "%s claims %d values, more than the rest of the file holds; it is cut off",
                             field_names[field], count);
        *rest = '\0';
    }
    free(fchk->values[field]);
    fchk->values[field] = TS_NEW(double, count);
    fchk->counts[field] = count;
    for (int i = 0; i < count; i++) {
        char *word = text_word(&rest);
        if (!word && text_next_filled(text)) {
            rest = text->line;
            word = text_word(&rest);
        }
        if (!word)
            return text_fail(text, error, "%s ends after %d of %d values; the file is cut off", field_names[field], i,
                             count);
        if (!read_number(text, word, field, &fchk->values[field][i], error))
            return false;
    }
    return true;
}

static bool read_line(struct fchk *fchk, struct error *error)
{
    char *line = text_trim(fchk->text->line);
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        size_t length = strlen(field_names[field]);
        if (strncmp(line, field_names[field], length) != 0)
            continue;
        char *rest = line + length, *type = text_word(&rest);
        if (type && (!strcmp(type, "I") || !strcmp(type, "R")))
            return read_field(fchk, field, text_trim(rest), error);
    }
    return true;
}

static bool expect_count(const struct fchk *fchk, enum field field, int64_t count, struct error *error)
{
    if (!fchk->values[field]) {
        error_set(error, "%s has no \"%s\"; it is cut off or holds no orbitals", fchk->text->path, field_names[field]);
        return false;
    }
    return fchk->counts[field] == count ||
           error_set(error, "%s: \"%s\" has %d values, but must have %lld", fchk->text->path, field_names[field],
                     fchk->counts[field], (long long)count);
}

static bool check_counts(const struct fchk *fchk, struct error *error)
{
    const int *counts = fchk->counts;
    for (enum field field = 0; field < FIRST_OPTIONAL; field++)
        if (!expect_count(fchk, field, int_max(counts[field], 1), error))
            return false;
    return expect_count(fchk, COORDINATES, 3 * (int64_t)counts[ELEMENTS], error) &&
           expect_count(fchk, SHELL_LENGTHS, counts[SHELL_TYPES], error) &&
           expect_count(fchk, SHELL_ATOMS, counts[SHELL_TYPES], error) &&
           expect_count(fchk, CONTRACTIONS, counts[EXPONENTS], error);
}

/* A shell's type is its l, negative if it is spherical; -1 is SP. */
static bool store_shells(const struct fchk *fchk, struct wavefunction *wavefunction, struct error *error)
{
    int primitive = 0;
    for (int s = 0; s < fchk->counts[SHELL_TYPES]; s++) {
        int type = (int)fchk->values[SHELL_TYPES][s], length = (int)fchk->values[SHELL_LENGTHS][s];
        if (abs(type) > MAX_ANGULAR)
            return error_set(error, "%s: shell %d has l = %d, but only shells up to g are supported", fchk->text->path,
                             s + 1, abs(type));
        if (length < 1 || length > int_min(MAX_CONTRACTION, fchk->counts[EXPONENTS] - primitive))
            return error_set(error, "%s: shell %d claims %d primitives, with %d exponents left", fchk->text->path,
                             s + 1, length, fchk->counts[EXPONENTS] - primitive);
        struct listed_shell shell = {
            .l = type == -1 ? 0 : abs(type), .primitive_count = length, .spherical = type < -1, .with_p = type == -1};
        if (shell.with_p && !expect_count(fchk, P_CONTRACTIONS, fchk->counts[EXPONENTS], error))
            return false;
        for (int i = 0; i < length; i++, primitive++) {
            shell.primitives[i].exponent = fchk->values[EXPONENTS][primitive];
            shell.primitives[i].coefficients[0] = fchk->values[CONTRACTIONS][primitive];
            shell.primitives[i].coefficients[1] = shell.with_p ? fchk->values[P_CONTRACTIONS][primitive] : 0;
        }
        listed_shell_add(&shell, (int)fchk->values[SHELL_ATOMS][s] - 1, wavefunction);
    }
    return true;
}

static bool store_orbitals(struct fchk *fchk, enum field energies, enum field coefficients, int size,
                           struct orbital_set *set, struct error *error)
{
    int count = int_max(fchk->counts[energies], 1);
    if (!expect_count(fchk, energies, count, error) || !expect_count(fchk, coefficients, (int64_t)count * size, error))
        return false;
    *set = (struct orbital_set){TS_NEW(struct orbital, count), fchk->values[coefficients], count};
    fchk->values[coefficients] = NULL;
    for (int i = 0; i < count; i++)
        set->orbitals[i].energy = fchk->values[energies][i];
    return true;
}

static bool store(struct fchk *fchk, struct wavefunction *wavefunction, struct error *error)
{
    for (int atom = 0; atom < fchk->counts[ELEMENTS]; atom++) {
        const double *position = fchk->values[COORDINATES] + 3 * atom;
        wavefunction_add_atom(wavefunction, int_clamp((int)fchk->values[ELEMENTS][atom], 0, LAST_ELEMENT),
                              dvec3_make(position[0], position[1], position[2]));
    }
    if (!store_shells(fchk, wavefunction, error))
        return false;
    int size = wavefunction->function_count;
    bool unrestricted = fchk->values[BETA_ENERGIES] || fchk->values[BETA_COEFFICIENTS];
    if (!store_orbitals(fchk, ALPHA_ENERGIES, ALPHA_COEFFICIENTS, size, &wavefunction->spins[SPIN_ALPHA], error) ||
        (unrestricted &&
         !store_orbitals(fchk, BETA_ENERGIES, BETA_COEFFICIENTS, size, &wavefunction->spins[SPIN_BETA], error)))
        return false;
    wavefunction_occupy(wavefunction, (int)fchk->values[ALPHA_ELECTRONS][0], (int)fchk->values[BETA_ELECTRONS][0]);
    return true;
}

bool fchk_read(struct text *text, struct wavefunction *wavefunction, struct error *error)
{
    struct fchk fchk = {.text = text};
    wavefunction->order = ORDER_FCHK;
    bool ok = true;
    while (ok && text_next(text))
        ok = read_line(&fchk, error);
    ok = ok && check_counts(&fchk, error) && store(&fchk, wavefunction, error);
    for (int field = 0; field < FIELD_COUNT; field++)
        free(fchk.values[field]);
    return ok;
}
