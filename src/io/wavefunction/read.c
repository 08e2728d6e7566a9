#include "io/wavefunction/read.h"

#include "io/wavefunction/formats.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Far beyond any basis set or molecule; they keep the arithmetic finite. */
#define SMALLEST_EXPONENT 1e-12
#define LARGEST_EXPONENT 1e15
#define FARTHEST_ATOM 1e7
#define LARGEST_OCCUPATION 1e3
#define LARGEST_COEFFICIENT 1e9

bool listed_shell_start(struct listed_shell *shell, const struct text *text, const char *label, struct error *error)
{
    static const char letters[] = "spdfg";
    const char *letter = label[1] ? NULL : strchr(letters, tolower((unsigned char)label[0]));
    shell->with_p = !strcasecmp(label, "sp") || !strcasecmp(label, "l");
    shell->l = letter ? (int)(letter - letters) : 0;
    shell->spherical = false;
    shell->primitive_count = 0;
    return letter || shell->with_p ||
           text_fail(text, error, "the shell type is \"%.20s\", but only s, p, sp, d, f and g are supported", label);
}

void listed_shell_add(const struct listed_shell *shell, int atom, struct wavefunction *wavefunction)
{
    for (int part = 0; part <= shell->with_p; part++) {
        wavefunction_add_shell(wavefunction, atom, shell->l + part, shell->spherical);
        for (int i = 0; i < shell->primitive_count; i++)
            wavefunction_add_primitive(wavefunction, shell->primitives[i].exponent,
                                       shell->primitives[i].coefficients[part]);
    }
}

bool read_position(const struct text *text, char **words, double bohr_per_unit, struct dvec3 *position,
                   struct error *error)
{
    struct dvec3 read;
    if (!text_real(text, words[0], "x", &read.x, error) || !text_real(text, words[1], "y", &read.y, error) ||
        !text_real(text, words[2], "z", &read.z, error))
        return false;
    *position = dvec3_scale(read, bohr_per_unit);
    return true;
}

static bool check_basis(const struct wavefunction *wavefunction, struct error *error)
{
    for (int atom = 0; atom < wavefunction->atom_count; atom++)
        if (!(dvec3_length(wavefunction->positions[atom]) < FARTHEST_ATOM))
            return error_set(error, "atom %d lies more than %g bohr from the origin", atom + 1, FARTHEST_ATOM);
    for (int s = 0; s < wavefunction->shell_count; s++) {
        int atom = wavefunction->shells[s].atom;
        if (atom < 0 || atom >= wavefunction->atom_count)
            return error_set(error, "a shell belongs to atom %d, but the atoms are 1 to %d", atom + 1,
                             wavefunction->atom_count);
    }
    for (int p = 0; p < wavefunction->primitive_count; p++) {
        double exponent = wavefunction->primitives[p].exponent;
        if (!(exponent >= SMALLEST_EXPONENT && exponent <= LARGEST_EXPONENT))
            return error_set(error, "a primitive has the exponent %g, outside %g to %g", exponent, SMALLEST_EXPONENT,
                             LARGEST_EXPONENT);
    }
    return true;
}

static bool check_orbitals(const struct wavefunction *wavefunction, struct error *error)
{
    for (const struct orbital_set *set = wavefunction->spins; set < wavefunction->spins + 2; set++)
        for (int i = 0; i < set->count; i++) {
            if (fabs(set->orbitals[i].occupation) > LARGEST_OCCUPATION)
                return error_set(error, "orbital %d holds %g electrons", i + 1, set->orbitals[i].occupation);
            const double *coefficients = set->coefficients + (size_t)i * wavefunction->function_count;
            for (int function = 0; function < wavefunction->function_count; function++)
                if (fabs(coefficients[function]) > LARGEST_COEFFICIENT)
                    return error_set(error, "orbital %d has the coefficient %g", i + 1, coefficients[function]);
        }
    return true;
}

static bool read_by_content(struct text *text, struct wavefunction *wavefunction, struct error *error)
{
    const char *content = text->next;
    if (!*content)
        return error_set(error, "%s is empty", text->path);
    if (strcasestr(content, "[molden format]") || strcasestr(content, "[atoms]"))
        return molden_read(text, wavefunction, error);
    if (strstr(content, "Number of basis functions") && strstr(content, "N="))
        return fchk_read(text, wavefunction, error);
    if (strstr(content, "GAMESS") || strstr(content, "ATOMIC BASIS SET"))
        return gamess_read(text, wavefunction, error);
    return error_set(error,
                     "%s is not a Molden file, a formatted checkpoint (fchk) or a GAMESS log; most programs can export "
                     "one of the first two",
                     text->path);
}

bool wavefunction_read(const char *path, struct wavefunction *wavefunction, struct error *error)
{
    struct text text;
    *wavefunction = (struct wavefunction){0};
    if (!text_open(&text, path, error))
        return false;
    bool ok = read_by_content(&text, wavefunction, error);
    text_close(&text);
    if (ok && !(check_basis(wavefunction, error) && check_orbitals(wavefunction, error) &&
                wavefunction_find_convention(wavefunction, error)))
        ok = error_prefix(error, "%s: ", path);
    if (!ok)
        wavefunction_clear(wavefunction);
    return ok;
}
