/* Logs of GAMESS-US and Firefly. The last orbitals of the log count, with the geometry that they were computed for. */
#include "base/atomic_units.h"
#include "base/memory.h"
#include "io/wavefunction/formats.h"
#include "model/elements.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 10 };

struct gamess {
    struct text *text;
    struct wavefunction *wavefunction;
    struct dvec3 *newest_positions; /* Of an optimisation, which prints orbitals at only some of its steps. */
    int electrons[2];
    bool unrestricted, after_title;
    enum spin spin;
};

/* Moves to the next row of a table of atoms, which has five words: name, charge, x, y, z. */
static bool next_atom(struct text *text, char **words, double *charge)
{
    if (!text_next(text))
        return false;
    char *all[8];
    int count = text_split(text->line, all, TS_COUNT(all));
    if (count < 5 || count > TS_COUNT(all))
        return false;
    memcpy((void *)words, (const void *)(all + count - 3), 3 * sizeof *words);
    return text_to_real(all[count - 4], charge);
}

static bool read_atoms(struct gamess *gamess, struct error *error)
{
    struct wavefunction *wavefunction = gamess->wavefunction;
    char *words[3];
    double charge = 0;
    text_next_filled(gamess->text);
    while (next_atom(gamess->text, words, &charge)) {
        struct dvec3 position;
        if (!read_position(gamess->text, words, 1, &position, error))
            return false;
        wavefunction_add_atom(wavefunction, (int)fmin(fabs(charge), LAST_ELEMENT), position);
    }
    free(gamess->newest_positions);
    gamess->newest_positions =
        memory_duplicate(wavefunction->positions, wavefunction->atom_count, sizeof(struct dvec3));
    return true;
}

static bool read_moved_atoms(struct gamess *gamess, struct error *error)
{
    char *words[3];
    double charge = 0;
    text_next_filled(gamess->text);
    text_next_filled(gamess->text);
    for (int atom = 0; atom < gamess->wavefunction->atom_count; atom++) {
        if (!next_atom(gamess->text, words, &charge))
            return text_fail(gamess->text, error, "the geometry ends after %d atoms; the log is cut off", atom);
        if (!read_position(gamess->text, words, 1 / ANGSTROMS_PER_BOHR, &gamess->newest_positions[atom], error))
            return false;
    }
    return true;
}

/* Older logs give each coefficient twice, the standard one in brackets. */
static bool read_primitive(const struct text *text, char **words, int word_count, struct listed_shell *shell,
                           struct error *error)
{
    if (shell->primitive_count == MAX_CONTRACTION)
        return text_fail(text, error, "a shell has at most %d primitives", MAX_CONTRACTION);
    int i = shell->primitive_count++, step = word_count - 4 == 2 * (1 + shell->with_p) ? 2 : 1;
    for (int part = 0; part <= shell->with_p; part++)
        if (!text_real(text, words[3 + step * (part + 1)], "the contraction coefficient",
                       &shell->primitives[i].coefficients[part], error))
            return false;
    return text_real(text, words[3], "the exponent", &shell->primitives[i].exponent, error);
}

/* The shells of one atom that is unique by symmetry. The atoms equivalent to it come just before it, and are given
   away only by the shell numbers that they use up. */
struct atom_shells {
    struct listed_shell *shells;
    int count, last_number;
    int atoms_done, shells_done;
};

static bool finish_atom(struct gamess *gamess, struct atom_shells *atom, struct error *error)
{
    if (atom->count == 0)
        return true;
    int used = atom->last_number - atom->shells_done, copies = used / atom->count;
    if (copies < 1 || used % atom->count || copies > gamess->wavefunction->atom_count - atom->atoms_done)
        return text_fail(gamess->text, error, "the shells up to number %d do not fit the %d atoms", atom->last_number,
                         gamess->wavefunction->atom_count);
    if ((size_t)atom->last_number > text_remaining(gamess->text))
        return text_fail(gamess->text, error, "the log is too short to hold orbitals over these shells; it is cut off");
    for (int copy = 0; copy < copies; copy++, atom->atoms_done++)
        for (int s = 0; s < atom->count; s++)
            listed_shell_add(&atom->shells[s], atom->atoms_done, gamess->wavefunction);
    atom->shells_done = atom->last_number;
    atom->count = 0;
    return true;
}

static bool read_basis_line(struct gamess *gamess, struct atom_shells *atom, struct error *error)
{
    struct text *text = gamess->text;
    for (char *bracket = strpbrk(text->line, "()"); bracket; bracket = strpbrk(bracket, "()"))
        *bracket = ' ';
    char *words[8];
    int word_count = text_split(text->line, words, TS_COUNT(words)), number = 0;
    if (word_count < 4 || !text_to_int(words[0], &number) || number < 1)
        return finish_atom(gamess, atom, error);
    if (atom->count == 0 || number != atom->last_number) {
        TS_APPEND(atom->shells, atom->count, (struct listed_shell){0});
        atom->last_number = number;
        if (!listed_shell_start(&atom->shells[atom->count - 1], text, words[1], error))
            return false;
    }
    return read_primitive(text, words, word_count, &atom->shells[atom->count - 1], error);
}

static bool read_basis(struct gamess *gamess, struct error *error)
{
    struct atom_shells atom = {0};
    bool ok = true;
    while (ok && text_next_filled(gamess->text) && !strstr(gamess->text->line, "TOTAL NUMBER OF"))
        ok = read_basis_line(gamess, &atom, error);
    ok = ok && finish_atom(gamess, &atom, error);
    free(atom.shells);
    return ok;
}

/* How many orbitals a line numbers, starting at `first`; 0 if it is another kind of line. */
static int count_columns(const char *line, int first)
{
    int count = 0;
    for (char *end = NULL; count < MAX_COLUMNS && strtol(line, &end, 10) == first + count; line = end)
        count++;
    return text_is_blank(line) ? count : 0;
}

/* Takes numbers from the end of the line, since labels run into each other and large numbers into the one before. */
static bool read_row(struct text *text, int count, const char *what, double *values, struct error *error)
{
    if (!text_next_filled(text))
        return text_fail(text, error, "the orbitals break off here; the log is cut off");
    char *line = text_trim(text->line), *end = line + strlen(line);
    for (int column = count - 1; column >= 0; column--) {
        char *start = end;
        while (start > line && strchr("0123456789.", start[-1]))
            start--;
        start -= start > line && start[-1] == '-';
        if (!memchr(start, '.', end - start) || !text_to_real(start, &values[column]))
            return text_fail(text, error, "expected %d %s; the log is cut off or damaged", count, what);
        for (end = start; end > line && strchr(" \t", end[-1]);)
            end--;
        *end = '\0';
    }
    return true;
}

static bool read_block(struct gamess *gamess, struct orbital_set *set, int columns, struct error *error)
{
    struct text *text = gamess->text;
    size_t size = gamess->wavefunction->function_count;
    if (size * columns > text_remaining(text))
        return text_fail(text, error, "the orbitals break off after this line; the log is cut off");
    double row[MAX_COLUMNS];
    if (!read_row(text, columns, "orbital energies", row, error))
        return false;
    int first = set->count;
    for (int column = 0; column < columns; column++) {
        set->coefficients = memory_grow(set->coefficients, set->count, size * sizeof(double));
        TS_APPEND(set->orbitals, set->count, (struct orbital){.energy = row[column]});
    }
    if (text_next_filled(text) && strchr(text->line, '.'))
        text_hold(text); /* There is no line of symmetry labels. */
    for (size_t function = 0; function < size; function++) {
        if (!read_row(text, columns, "coefficients", row, error))
            return false;
        for (int column = 0; column < columns; column++)
            set->coefficients[(first + column) * size + function] = row[column];
    }
    return true;
}

static bool read_orbitals(struct gamess *gamess, struct error *error)
{
    struct wavefunction *wavefunction = gamess->wavefunction;
    struct orbital_set *set = &wavefunction->spins[gamess->spin];
    if (wavefunction->shell_count == 0)
        return text_fail(gamess->text, error, "no Gaussian basis set (ATOMIC BASIS SET) comes before these orbitals");
    memcpy(wavefunction->positions, gamess->newest_positions, wavefunction->atom_count * sizeof(struct dvec3));
    set->count = wavefunction->spins[SPIN_BETA].count = 0;
    gamess->spin = SPIN_ALPHA;
    for (int columns; (columns = count_columns(gamess->text->line, set->count + 1)) > 0;) {
        if (!read_block(gamess, set, columns, error))
            return false;
        text_next_filled(gamess->text);
    }
    text_hold(gamess->text);
    return true;
}

static bool read_method(struct gamess *gamess, char *value, struct error *error)
{
    const char *method = text_word(&value);
    gamess->unrestricted = method && !strcmp(method, "UHF");
    if (!method || gamess->unrestricted || !strcmp(method, "RHF") || !strcmp(method, "ROHF"))
        return true;
    return text_fail(gamess->text, error, "SCFTYP=%.20s is not read, only RHF, ROHF and UHF; convert the log to Molden",
                     method);
}

static bool starts_with(const char *line, const char *start)
{
    return !strncmp(line, start, strlen(start));
}

/* Whether the line says that orbitals follow, or is a rule under such a line. */
static bool read_title(struct gamess *gamess, const char *line)
{
    const char *inner = line + strspn(line, "-* \t");
    bool beta = inner > line && starts_with(inner, "BETA SET"), alpha = inner > line && starts_with(inner, "ALPHA SET");
    if (alpha || beta)
        gamess->spin = beta ? SPIN_BETA : SPIN_ALPHA;
    return alpha || beta || !strcmp(line, "EIGENVECTORS") || !strcmp(line, "MOLECULAR ORBITALS") ||
           (gamess->after_title && !*inner);
}

static bool read_line(struct gamess *gamess, struct error *error)
{
    char *line = text_trim(gamess->text->line), *equals = strchr(line, '=');
    bool orbitals = gamess->after_title && count_columns(line, 1) > 0;
    gamess->after_title = read_title(gamess, line);
    if (orbitals)
        return read_orbitals(gamess, error);
    if (gamess->wavefunction->atom_count == 0)
        return !(starts_with(line, "ATOM") && strstr(line, "COORDINATES (BOHR)")) || read_atoms(gamess, error);
    if (starts_with(line, "COORDINATES OF ALL ATOMS ARE (ANGS)"))
        return read_moved_atoms(gamess, error);
    if (!strcmp(line, "ATOMIC BASIS SET") && gamess->wavefunction->shell_count == 0)
        return read_basis(gamess, error);
    if (starts_with(line, "SCFTYP="))
        return read_method(gamess, equals + 1, error);
    /* With pseudopotentials these lines come again, with the numbers that are kept. */
    if (equals && starts_with(line, "NUMBER OF OCCUPIED ORBITALS ("))
        return text_int(gamess->text, text_trim(equals + 1), "the number of occupied orbitals",
                        &gamess->electrons[strstr(line, "BETA") ? SPIN_BETA : SPIN_ALPHA], error);
    return true;
}

static bool finish(const struct gamess *gamess, struct error *error)
{
    const struct orbital_set *spins = gamess->wavefunction->spins;
    const char *path = gamess->text->path;
    if (spins[SPIN_ALPHA].count == 0)
        return error_set(error, "%s lists no orbitals (EIGENVECTORS); the run failed, or the log is cut off", path);
    if (gamess->electrons[SPIN_ALPHA] < 1)
        return error_set(error, "%s does not give the NUMBER OF OCCUPIED ORBITALS", path);
    for (int spin = 0; spin <= gamess->unrestricted; spin++)
        if (spins[spin].count < gamess->electrons[spin])
            return error_set(error, "%s lists %d of the %d occupied %s orbitals; it is cut off", path,
                             spins[spin].count, gamess->electrons[spin], spin == SPIN_BETA ? "beta" : "alpha");
    wavefunction_occupy(gamess->wavefunction, gamess->electrons[SPIN_ALPHA], gamess->electrons[SPIN_BETA]);
    return true;
}

bool gamess_read(struct text *text, struct wavefunction *wavefunction, struct error *error)
{
    struct gamess gamess = {.text = text, .wavefunction = wavefunction};
    wavefunction->order = ORDER_GAMESS;
    bool ok = true;
    while (ok && text_next_filled(text))
        ok = read_line(&gamess, error);
    free(gamess.newest_positions);
    return ok && finish(&gamess, error);
}
