#include "analysis/map/probe.h"

#include "base/qcp.h"
#include "base/units.h"
#include "io/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* The wells are those that the method's authors ship with VMD's ILSTools; the bonds are the measured ones. */
static const struct gas {
    const char *name;
    int atom_count;
    double bond, epsilon[2], radius[2];
} gases[] = {
    {"xenon", 1, 0, {0.494}, {2.24}},
    {"oxygen", 2, 1.21, {0.12, 0.12}, {1.7, 1.7}},
    {"carbon-monoxide", 2, 1.13, {0.11, 0.12}, {2.1, 1.7}},
    {"nitric-oxide", 2, 1.15, {0.2, 0.12}, {1.85, 1.7}},
};

static bool same_kind(const struct probe_kind *a, const struct probe_kind *b)
{
    return !strcmp(a->type, b->type) && a->well.root_depth == b->well.root_depth && a->well.radius == b->well.radius;
}

static void add_atom(struct probe *probe, struct dvec3 position, const char *type, double epsilon, double radius)
{
    struct probe_kind kind = {.well = {sqrt(fabs(epsilon)), radius}};
    snprintf(kind.type, sizeof kind.type, "%s", type);
    int index = 0;
    while (index < probe->kind_count && !same_kind(&probe->kinds[index], &kind))
        index++;
    probe->kinds[index] = kind;
    probe->kind_count = int_max(probe->kind_count, index + 1);
    probe->positions[probe->atom_count] = position;
    probe->atom_kinds[probe->atom_count++] = index;
}

static bool parse_atom(struct probe *probe, struct text *text, struct error *error)
{
    static const char *const fields[] = {"x", "y", "z", "epsilon", "Rmin/2"};
    char *words[TS_COUNT(fields)];
    double values[TS_COUNT(fields)] = {0}, number = 0;
    int count = text_split(text->line, words, TS_COUNT(fields));
    bool typed = count == 4 && strlen(words[3]) < NAME_SIZE && !text_to_real(words[3], &number);
    if (!typed && count != TS_COUNT(fields))
        return text_fail(text, error, "a probe's atom needs five numbers, x y z epsilon Rmin/2, or x y z and a type");
    for (int i = 0; i < (typed ? 3 : count); i++)
        if (!text_real(text, words[i], fields[i], &values[i], error))
            return false;
    if (!(values[4] >= 0 && values[4] <= 20 && fabs(values[3]) <= 100))
        return text_fail(text, error, "Rmin/2 must be from 0 to 20 Å, and epsilon at most 100 kcal/mol");
    if (probe->atom_count == MOST_PROBE_ATOMS)
        return text_fail(text, error, "a probe has at most %d atoms", MOST_PROBE_ATOMS);
    add_atom(probe, dvec3_make(values[0], values[1], values[2]), typed ? words[3] : "", values[3], values[4]);
    return true;
}

static bool read_file(struct probe *probe, const char *path, struct error *error)
{
    struct text text;
    if (!text_open(&text, path, error))
        return error_prefix(error, "the probe must be xenon, oxygen, carbon-monoxide, nitric-oxide or a file: ");
    bool ok = true;
    while (ok && text_next(&text)) {
        text_cut_comment(text.line, "#!");
        ok = text_is_blank(text.line) || parse_atom(probe, &text, error);
    }
    text_close(&text);
    return ok && (probe->atom_count > 0 || error_set(error, "the probe %s has no atoms", path));
}

bool probe_read(struct probe *probe, const char *name, struct error *error)
{
    *probe = (struct probe){0};
    for (const struct gas *gas = gases; gas < gases + TS_COUNT(gases); gas++)
        for (int atom = 0; atom < gas->atom_count && strcasecmp(name, gas->name) == 0; atom++)
            add_atom(probe, dvec3_make(0, 0, atom * gas->bond), "", gas->epsilon[atom], gas->radius[atom]);
    if (probe->atom_count == 0 && !read_file(probe, name, error))
        return false;
    struct dvec3 mean = {0};
    for (int atom = 0; atom < probe->atom_count; atom++)
        mean = dvec3_add_scaled(mean, 1.0 / probe->atom_count, probe->positions[atom]);
    for (int atom = 0; atom < probe->atom_count; atom++) {
        probe->positions[atom] = dvec3_sub(probe->positions[atom], mean);
        if (!(dvec3_length(probe->positions[atom]) <= 20))
            return error_set(error, "atom %d of the probe %s is more than 20 Å from its centre", atom + 1, name);
    }
    return true;
}

/* A super-Fibonacci spiral of quaternions (Alexa 2022), whose two turning rates are the roots of x^2 = 2 and
   x^4 = x + 4. */
struct dvec3 probe_turned_atom(const struct probe *probe, int atom, int index, int count)
{
    if (count == 1)
        return probe->positions[atom];
    double s = index + 0.5, inner = sqrt(s / count), outer = sqrt(1 - s / count);
    double alpha = 2 * PI * s / sqrt(2), beta = 2 * PI * s / 1.533751168755204;
    double quaternion[4] = {outer * cos(beta), inner * sin(alpha), inner * cos(alpha), outer * sin(beta)};
    struct qcp_matrix rotation = qcp_rotation_of(quaternion);
    return qcp_rotate(&rotation, probe->positions[atom]);
}
