/* Molden files: [Atoms], [GTO] and [MO] in any order, and flags such as [5D]. */
#include "base/atomic_units.h"
#include "base/memory.h"
#include "io/wavefunction/formats.h"
#include "model/elements.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Files may leave out zeros, but one that gives fewer than 1 in 1,000 of its coefficients holds no wavefunction. */
enum { SPARSEST = 1000 };

/* Bit l is set if shells of that l are spherical. */
enum { SPHERICAL_D = 1 << 2, SPHERICAL_F = 1 << 3, SPHERICAL_G = 1 << 4 };

struct listed_orbital {
    struct orbital orbital;
    enum spin spin;
    int line_number, entry_count;
};

struct entry {
    int function;
    double value;
};

/* The number of functions is known only at the end, so the orbitals wait here as they were listed. */
struct molden {
    struct text *text;
    struct wavefunction *wavefunction;
    unsigned spherical;
    struct listed_orbital *orbitals;
    struct entry *entries;
    int orbital_count, entry_count, highest_function;
};

/* Moves to the next line of the section, if it has one. Q-Chem ends the part of its log with a rule of = signs. */
static bool next_in_section(struct text *text)
{
    while (text_next_filled(text)) {
        char first = text->line[strspn(text->line, " \t")];
        if (first == '[')
            text_hold(text);
        if (first != '#')
            return first != '[' && first != '=';
    }
    return false;
}

/* With a pseudopotential, some programs give the core's charge for the atomic number, so the label goes first. */
static int element_of(const char *label, int number)
{
    char symbol[4] = "";
    for (int i = 0; i < 3 && isalpha((unsigned char)label[i]); i++)
        symbol[i] = label[i];
    int element = element_from_symbol(symbol);
    return element ? element : int_clamp(number, 0, LAST_ELEMENT);
}

static bool read_atoms(struct molden *molden, const char *unit, struct error *error)
{
    struct text *text = molden->text;
    bool in_bohr = strcasestr(unit, "au") || strcasestr(unit, "a.u") || strcasestr(unit, "bohr");
    if (!in_bohr && !strcasestr(unit, "ang"))
        return text_fail(text, error, "[Atoms] must be followed by its unit, AU or Angs");
    if (molden->wavefunction->atom_count > 0)
        return text_fail(text, error, "this is a second [Atoms] section; give each wavefunction its own file");
    while (next_in_section(text)) {
        char *words[6];
        double number = 0;
        struct dvec3 position;
        if (text_split(text->line, words, 6) != 6)
            return text_fail(text, error, "an atom has six columns: label, index, atomic number, x, y and z");
        if (!text_real(text, words[2], "the atomic number", &number, error) ||
            !read_position(text, words + 3, in_bohr ? 1 : 1 / ANGSTROMS_PER_BOHR, &position, error))
            return false;
        wavefunction_add_atom(molden->wavefunction, element_of(words[0], (int)fmin(fabs(number), 1e3)), position);
    }
    return true;
}

static bool read_shell(struct molden *molden, char **header, int atom, struct error *error)
{
    struct text *text = molden->text;
    struct listed_shell shell;
    double scale = 1;
    if (!listed_shell_start(&shell, text, header[0], error) ||
        !text_int(text, header[1], "the number of primitives", &shell.primitive_count, error) ||
        (header[2] && !text_real(text, header[2], "the scale factor", &scale, error)))
        return false;
    if (shell.primitive_count < 1 || shell.primitive_count > MAX_CONTRACTION)
        return text_fail(text, error, "a shell has 1 to %d primitives, not %d", MAX_CONTRACTION, shell.primitive_count);
    for (int i = 0; i < shell.primitive_count; i++) {
        char *words[3];
        if (!next_in_section(text))
            return text_fail(text, error, "the shell ends after %d of its %d primitives", i, shell.primitive_count);
        text_split(text->line, words, 3);
        if (!text_real(text, words[0], "the exponent", &shell.primitives[i].exponent, error))
            return false;
        for (int part = 0; part <= shell.with_p; part++)
            if (!text_real(text, words[1 + part], "the coefficient", &shell.primitives[i].coefficients[part], error))
                return false;
        shell.primitives[i].exponent *= scale == 0 ? 1 : scale * scale;
    }
    listed_shell_add(&shell, atom, molden->wavefunction);
    return true;
}

static bool read_basis(struct molden *molden, struct error *error)
{
    int atom = 0;
    while (next_in_section(molden->text)) {
        char *words[3];
        text_split(molden->text->line, words, 3);
        if (!text_to_int(words[0], &atom) && !read_shell(molden, words, atom - 1, error))
            return false;
    }
    return true;
}

static bool read_property(struct molden *molden, char *equals, struct error *error)
{
    struct text *text = molden->text;
    if (molden->orbital_count == 0 || molden->orbitals[molden->orbital_count - 1].entry_count > 0)
        TS_APPEND(molden->orbitals, molden->orbital_count, (struct listed_orbital){.line_number = text->line_number});
    struct listed_orbital *listed = &molden->orbitals[molden->orbital_count - 1];
    *equals = '\0';
    const char *key = text_trim(text->line), *value = text_trim(equals + 1);
    if (!strncasecmp(key, "ene", 3))
        return text_real(text, value, "the orbital energy", &listed->orbital.energy, error);
    if (!strncasecmp(key, "occ", 3))
        return text_real(text, value, "the occupation", &listed->orbital.occupation, error);
    if (!strcasecmp(key, "spin") && !spin_from_name(value, &listed->spin, error))
        return error_prefix(error, "%s:%d: ", text->path, text->line_number);
    return true;
}

/* Fixed columns may leave no blank before a minus sign, and show an index that is too wide as stars. */
static bool read_coefficient(struct molden *molden, struct error *error)
{
    struct text *text = molden->text;
    if (molden->orbital_count == 0)
        return text_fail(text, error, "an orbital must start with its Ene=, Spin= and Occup= lines");
    struct listed_orbital *listed = &molden->orbitals[molden->orbital_count - 1];
    char *start = text_trim(text->line), *rest = start + strspn(start, "*");
    long previous = listed->entry_count ? molden->entries[molden->entry_count - 1].function + 1 : 0;
    long number = rest > start ? previous + 1 : strtol(start, &rest, 10);
    if (number < 1 || number >= INT_MAX || !strchr(" \t-", *rest))
        return text_fail(text, error, "expected the number of a basis function, from 1, and its coefficient");
    struct entry entry = {.function = (int)number - 1};
    if (!text_real(text, text_trim(rest), "the coefficient", &entry.value, error))
        return false;
    TS_APPEND(molden->entries, molden->entry_count, entry);
    listed->entry_count++;
    molden->highest_function = int_max(molden->highest_function, (int)number);
    return true;
}

static bool read_orbitals(struct molden *molden, struct error *error)
{
    while (next_in_section(molden->text)) {
        char *equals = strchr(molden->text->line, '=');
        if (!(equals ? read_property(molden, equals, error) : read_coefficient(molden, error)))
            return false;
    }
    return true;
}

static void read_flag(struct molden *molden, const char *name)
{
    static const struct {
        const char *name;
        unsigned set, unset;
    } flags[] = {{"5d", SPHERICAL_D | SPHERICAL_F, 0},
                 {"5d7f", SPHERICAL_D | SPHERICAL_F, 0},
                 {"5d10f", SPHERICAL_D, SPHERICAL_F},
                 {"7f", SPHERICAL_F, 0},
                 {"9g", SPHERICAL_G, 0},
                 {"10f", 0, SPHERICAL_F}};
    for (int i = 0; i < TS_COUNT(flags); i++)
        if (!strcasecmp(name, flags[i].name))
            molden->spherical = (molden->spherical | flags[i].set) & ~flags[i].unset;
}

static bool read_section(struct molden *molden, struct error *error)
{
    char *line = text_trim(molden->text->line), *close = strchr(line, ']');
    if (line[0] != '[' || !close)
        return true;
    *close = '\0';
    const char *name = text_trim(line + 1);
    if (!strcasecmp(name, "atoms"))
        return read_atoms(molden, close + 1, error);
    if (!strcasecmp(name, "gto"))
        return read_basis(molden, error);
    if (!strcasecmp(name, "mo"))
        return read_orbitals(molden, error);
    if (!strcasecmp(name, "sto"))
        return text_fail(molden->text, error, "Slater functions are not supported; export a Gaussian basis ([GTO])");
    read_flag(molden, name);
    return true;
}

static int apply_layout(struct wavefunction *wavefunction, unsigned spherical)
{
    wavefunction->function_count = 0;
    for (int s = 0; s < wavefunction->shell_count; s++) {
        struct shell *shell = &wavefunction->shells[s];
        shell->spherical = spherical >> shell->l & 1;
        wavefunction->function_count += shell_size(shell);
    }
    return wavefunction->function_count;
}

/* Writers forget flags, [9G] above all. A list that is complete under another layout is taken to mean that one. */
static void choose_layout(struct molden *molden)
{
    bool complete = molden->entry_count == (int64_t)molden->orbital_count * molden->highest_function;
    for (unsigned change = 0; complete && change < 8; change++)
        if (apply_layout(molden->wavefunction, molden->spherical ^ (change << 2)) == molden->highest_function)
            return;
    apply_layout(molden->wavefunction, molden->spherical);
}

static bool check_orbitals(const struct molden *molden, struct error *error)
{
    const char *path = molden->text->path;
    int size = molden->wavefunction->function_count;
    if (molden->highest_function > size)
        return error_set(error, "%s: an orbital uses basis function %d, but [GTO] has only %d", path,
                         molden->highest_function, size);
    const struct listed_orbital *last = &molden->orbitals[molden->orbital_count - 1];
    bool others_complete = molden->entry_count - last->entry_count == (int64_t)(molden->orbital_count - 1) * size;
    if (last->entry_count == 0 ||
        (molden->orbital_count > 2 && others_complete && molden->entries[molden->entry_count - 1].function < size - 1))
        return error_set(error, "%s:%d: the last orbital has %d of %d coefficients; the file is cut off", path,
                         last->line_number, last->entry_count, size);
    if ((int64_t)molden->orbital_count * size / SPARSEST > molden->entry_count)
        return error_set(error, "%s: %d orbitals over %d functions have only %d coefficients in all", path,
                         molden->orbital_count, size, molden->entry_count);
    return true;
}

static void store_orbitals(const struct molden *molden)
{
    struct orbital_set *spins = molden->wavefunction->spins;
    size_t size = molden->wavefunction->function_count;
    int counts[2] = {0, 0};
    for (int i = 0; i < molden->orbital_count; i++)
        counts[molden->orbitals[i].spin]++;
    for (int spin = 0; spin < 2; spin++) {
        spins[spin].orbitals = TS_NEW(struct orbital, counts[spin]);
        spins[spin].coefficients = TS_NEW(double, counts[spin] * size);
    }
    const struct entry *entry = molden->entries;
    for (int i = 0; i < molden->orbital_count; i++) {
        struct orbital_set *set = &spins[molden->orbitals[i].spin];
        for (int j = 0; j < molden->orbitals[i].entry_count; j++, entry++)
            set->coefficients[set->count * size + entry->function] = entry->value;
        set->orbitals[set->count++] = molden->orbitals[i].orbital;
    }
}

static bool finish(struct molden *molden, struct error *error)
{
    const struct wavefunction *wavefunction = molden->wavefunction;
    const char *missing = wavefunction->atom_count == 0    ? "[Atoms]"
                          : wavefunction->shell_count == 0 ? "[GTO]"
                          : molden->orbital_count == 0     ? "[MO]"
                                                           : NULL;
    if (missing)
        return error_set(error, "%s: the %s section is missing or empty; the file is cut off or holds no orbitals",
                         molden->text->path, missing);
    choose_layout(molden);
    if (!check_orbitals(molden, error))
        return false;
    store_orbitals(molden);
    return true;
}

bool molden_read(struct text *text, struct wavefunction *wavefunction, struct error *error)
{
    struct molden molden = {.text = text, .wavefunction = wavefunction};
    wavefunction->order = ORDER_MOLDEN;
    bool ok = true;
    while (ok && text_next(text))
        ok = read_section(&molden, error);
    ok = ok && finish(&molden, error);
    free(molden.orbitals);
    free(molden.entries);
    return ok;
}
