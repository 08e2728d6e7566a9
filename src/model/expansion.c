#include "model/expansion.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

#define MOLDEN_F "xxx yyy zzz xyy xxy xxz xzz yzz yyz xyz"
#define MOLDEN_G "xxxx yyyy zzzz xxxy xxxz yyyx yyyz zzzx zzzy xxyy xxzz yyzz xxyz yyxz zzxy"
static const char *const cartesian_components[][MAX_ANGULAR + 1] = {
    [ORDER_MOLDEN] = {"", "x y z", "xx yy zz xy xz yz", MOLDEN_F, MOLDEN_G},
    [ORDER_FCHK] = {"", "x y z", "xx yy zz xy xz yz", MOLDEN_F,
                    "zzzz yzzz yyzz yyyz yyyy xzzz xyzz xyyz xyyy xxzz xxyz xxyy xxxz xxxy xxxx"},
    [ORDER_GAMESS] = {"", "x y z", "xx yy zz xy xz yz", "xxx yyy zzz xxy xxz yyx yyz zzx zzy xyz", MOLDEN_G},
};

static const double odd_factorial[] = {1, 1, 3, 15, 105}; /* (2n - 1)!! */
static const double factorial[] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320};

/* factors[i][j] multiplies x^i y^j z^(l - i - j). */
struct angular_part {
    double factors[MAX_ANGULAR + 1][MAX_ANGULAR + 1];
};

static double binomial(int n, int k)
{
    return factorial[n] / (factorial[k] * factorial[n - k]);
}

/* Real solid harmonics, as in Helgaker, Jørgensen and Olsen, Molecular Electronic-Structure Theory, section 6.4. */
static struct angular_part spherical_part(int l, int component, bool flipped)
{
    int m = (component + 1) / 2, sine = component > 0 && component % 2 == 0;
    double norm = sqrt((m ? 2 : 1) * factorial[l + m] * factorial[l - m] / odd_factorial[l]) / ldexp(factorial[l], m);
    if (flipped && m >= 3)
        norm = -norm;
    struct angular_part part = {0};
    for (int t = 0; 2 * t <= l - m; t++)
        for (int u = 0; u <= t; u++)
            for (int v = sine; v <= m; v += 2) {
                double size = binomial(l, t) * binomial(l - t, m + t) * binomial(t, u) * binomial(m, v);
                part.factors[2 * t + m - 2 * u - v][2 * u + v] += ldexp((t + v / 2) % 2 ? -norm : norm, -2 * t) * size;
            }
    return part;
}

static struct angular_part cartesian_part(int l, const char *letters, enum cartesian_scale scale)
{
    int i = 0, j = 0;
    for (int letter = 0; letter < l; letter++) {
        i += letters[letter] == 'x';
        j += letters[letter] == 'y';
    }
    double p = odd_factorial[i] * odd_factorial[j] * odd_factorial[l - i - j];
    struct angular_part part = {0};
    part.factors[i][j] = 1 / sqrt(scale == CARTESIAN_AS_WRITTEN ? p : scale == CARTESIAN_ROOT_P ? 1 : odd_factorial[l]);
    return part;
}

static struct angular_part angular_part(const struct wavefunction *wavefunction, const struct shell *shell,
                                        int component)
{
    if (shell->spherical && shell->l > 1)
        return spherical_part(shell->l, component, wavefunction->convention.flipped);
    const char *letters = cartesian_components[wavefunction->order][shell->l] + component * (shell->l + 1);
    return cartesian_part(shell->l, letters, wavefunction->convention.cartesian);
}

/* N x^l is this times u^l. */
static double scaled_norm(double exponent, int l)
{
    return ldexp(pow(2 * exponent / PI, 0.75), l);
}

static double standard_coefficient(const struct convention *convention, struct primitive primitive, int l)
{
    if (!convention->includes_norm)
        return primitive.coefficient;
    return primitive.coefficient / (scaled_norm(primitive.exponent, l) * pow(primitive.exponent, l / 2.0));
}

static double shell_factor(const struct wavefunction *wavefunction, const struct shell *shell)
{
    const struct convention *convention = &wavefunction->convention;
    if (convention->shell == SHELL_ROOT_L)
        return sqrt(odd_factorial[shell->l]);
    if (convention->shell != SHELL_NORMALISED)
        return convention->shell == SHELL_ROOT_3_FOR_G && shell->l == 4 ? sqrt(3) : 1;
    const struct primitive *first = wavefunction->primitives + shell->first_primitive;
    double square = 0;
    for (const struct primitive *a = first; a < first + shell->primitive_count; a++)
        for (const struct primitive *b = first; b < first + shell->primitive_count; b++)
            square += standard_coefficient(convention, *a, shell->l) * standard_coefficient(convention, *b, shell->l) *
                      pow(2 * sqrt(a->exponent * b->exponent) / (a->exponent + b->exponent), shell->l + 1.5);
    return square > 0 ? 1 / sqrt(square) : 0;
}

/* Returns each primitive's Gaussian. */
static int *gather_gaussians(const struct wavefunction *wavefunction, struct gaussians *gaussians)
{
    int *gaussian_of = TS_NEW(int, wavefunction->primitive_count), first_of_atom = 0;
    gaussians->items = TS_NEW(struct gaussian, wavefunction->primitive_count);
    for (int s = 0; s < wavefunction->shell_count; s++) {
        const struct shell *shell = &wavefunction->shells[s];
        if (s > 0 && shell->atom != shell[-1].atom)
            first_of_atom = gaussians->count;
        for (int p = shell->first_primitive; p < shell->first_primitive + shell->primitive_count; p++) {
            double exponent = wavefunction->primitives[p].exponent;
            int g = first_of_atom;
            while (g < gaussians->count && gaussians->items[g].exponent != exponent)
                g++;
            if (g == gaussians->count)
                gaussians->items[gaussians->count++] =
                    (struct gaussian){.centre = wavefunction->positions[shell->atom], .exponent = exponent};
            gaussians->items[g].degree = int_max(gaussians->items[g].degree, shell->l);
            gaussian_of[p] = g;
        }
    }
    for (int g = 0; g < gaussians->count; g++) {
        gaussians->items[g].first_term = gaussians->term_count;
        gaussians->term_count += terms_up_to(gaussians->items[g].degree);
    }
    return gaussian_of;
}

/* Adds one primitive of the function that is being built. */
static void add_entries(struct expansion *expansion, const struct gaussian *gaussian, int l,
                        const struct angular_part *part, double radial)
{
    for (int i = 0; i <= l; i++)
        for (int j = 0; i + j <= l; j++) {
            int term = gaussian->first_term + term_index(gaussian->degree, i, j, l - i - j);
            struct expansion_entry entry = {expansion->function_count, term, radial * part->factors[i][j]};
            if (entry.factor != 0)
                TS_APPEND(expansion->entries, expansion->entry_count, entry);
        }
}

struct expansion expansion_create(const struct wavefunction *wavefunction)
{
    struct expansion expansion = {0};
    int *gaussian_of = gather_gaussians(wavefunction, &expansion.gaussians);
    for (int s = 0; s < wavefunction->shell_count; s++) {
        const struct shell *shell = &wavefunction->shells[s];
        double factor = shell_factor(wavefunction, shell);
        for (int component = 0; component < shell_size(shell); component++, expansion.function_count++) {
            struct angular_part part = angular_part(wavefunction, shell, component);
            for (int p = shell->first_primitive; p < shell->first_primitive + shell->primitive_count; p++) {
                struct primitive primitive = wavefunction->primitives[p];
                double radial = factor * standard_coefficient(&wavefunction->convention, primitive, shell->l) *
                                scaled_norm(primitive.exponent, shell->l);
                add_entries(&expansion, &expansion.gaussians.items[gaussian_of[p]], shell->l, &part, radial);
            }
        }
    }
    free(gaussian_of);
    return expansion;
}

void expansion_clear(struct expansion *expansion)
{
    free(expansion->gaussians.items);
    free(expansion->entries);
    *expansion = (struct expansion){0};
}

void expansion_weights(const struct expansion *expansion, const double *coefficients, double *weights)
{
    memset(weights, 0, expansion->gaussians.term_count * sizeof *weights);
    for (int i = 0; i < expansion->entry_count; i++) {
        const struct expansion_entry *entry = &expansion->entries[i];
        weights[entry->term] += entry->factor * coefficients[entry->function];
    }
}

void expansion_overlaps(const struct expansion *expansion, const struct orbital_set *set, const struct gaussians *other,
                        const double *weights, double *overlaps)
{
    int size = expansion->function_count;
    double *of_term = TS_NEW(double, expansion->gaussians.term_count), *of_function = TS_NEW(double, size);
    gaussians_overlap(&expansion->gaussians, other, weights, of_term);
    for (int i = 0; i < expansion->entry_count; i++) {
        const struct expansion_entry *entry = &expansion->entries[i];
        of_function[entry->function] += entry->factor * of_term[entry->term];
    }
    for (int orbital = 0; orbital < set->count; orbital++) {
        double sum = 0;
        for (int function = 0; function < size; function++)
            sum += set->coefficients[(size_t)orbital * size + function] * of_function[function];
        overlaps[orbital] = sum;
    }
    free(of_term);
    free(of_function);
}
