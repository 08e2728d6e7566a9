/* NAMD's extraBonds files: one term a line, with atom indices from 0. */
#include "base/memory.h"
#include "base/units.h"
#include "io/structure/structure.h"
#include "io/structure/terms.h"
#include "io/text.h"

#include <string.h>
#include <strings.h>

enum kind { BOND, WALL, ANGLE, DIHEDRAL, IMPROPER, KINDS };

static const struct {
    const char *keyword;
    int atom_count, fewest, most; /* The last two count the numbers after the atoms. */
    const char *form;
} kinds[KINDS] = {{"bond", 2, 2, 2, "i j k length"},
                  {"wall", 2, 3, 3, "i j k lower upper"},
                  {"angle", 3, 2, 2, "i j l k degrees"},
                  {"dihedral", 4, 2, 3, "i j l m k [n] degrees"},
                  {"improper", 4, 2, 3, "i j l m k [n] degrees"}};

struct term {
    enum kind kind;
    int atoms[4], n;
    double values[3];
    int value_count;
};

static bool parse_term(struct text *text, int atom_count, struct term *term, struct error *error)
{
    char *words[8];
    int count = text_split(text->line, words, TS_COUNT(words));
    while (term->kind < KINDS && strncasecmp(words[0], kinds[term->kind].keyword, 4) != 0)
        term->kind++;
    if (term->kind == KINDS)
        return text_fail(text, error, "\"%.40s\" is not a term; use bond, angle, dihedral, improper or wall", words[0]);
    int atoms = kinds[term->kind].atom_count;
    term->value_count = count - 1 - atoms;
    if (term->value_count < kinds[term->kind].fewest || term->value_count > kinds[term->kind].most)
        return text_fail(text, error, "expected \"%s %s\", but the line has %d words", kinds[term->kind].keyword,
                         kinds[term->kind].form, count);
    for (int i = 0; i < atoms; i++) {
        if (!text_int(text, words[1 + i], "an atom index", &term->atoms[i], error))
            return false;
        if (term->atoms[i] < 0 || term->atoms[i] >= atom_count)
            return text_fail(text, error, "there is no atom %d; indices here run from 0 to %d", term->atoms[i],
                             atom_count - 1);
    }
    for (int i = 0; i < term->value_count; i++)
        if (!text_real(text, words[1 + atoms + i], "a parameter", &term->values[i], error))
            return false;
    if (term->kind >= DIHEDRAL && term->value_count == 3 &&
        (!text_to_int(words[6], &term->n) || term->n < 0 || term->n > HIGHEST_PERIODICITY))
        return text_fail(text, error, "the periodicity is %.40s, but must be a whole number from 0 to %d", words[6],
                         HIGHEST_PERIODICITY);
    if (term->kind == WALL && term->values[1] > term->values[2])
        return text_fail(text, error, "the wall's lower bound %g lies above its upper bound %g", term->values[1],
                         term->values[2]);
    return !terms_repeat_an_atom(term->atoms, atoms) || text_fail(text, error, "the term names an atom twice");
}

static void add_term(const struct term *term, bool cosine_angles, struct topology *extra)
{
    const int *atoms = term->atoms;
    double k = term->values[0], last = term->values[term->value_count - 1];
    struct torsion torsion = {{atoms[0], atoms[1], atoms[2], atoms[3]}, term->n, k, last * RADIANS_PER_DEGREE, 0};
    if (term->kind == BOND || term->kind == WALL)
        TS_APPEND(extra->springs, extra->spring_count, (struct spring){{atoms[0], atoms[1]}, k, term->values[1], last});
    else if (term->kind == ANGLE)
        TS_APPEND(extra->angles, extra->angle_count,
                  (struct angle){{atoms[0], atoms[1], atoms[2]}, cosine_angles, k, torsion.phase});
    else if (term->kind == DIHEDRAL)
        TS_APPEND(extra->dihedrals, extra->dihedral_count, torsion);
    else
        TS_APPEND(extra->impropers, extra->improper_count, torsion);
}

static void join(struct topology *topology, struct topology *extra)
{
    struct topology_array to[TOPOLOGY_ARRAYS], from[TOPOLOGY_ARRAYS];
    topology_arrays(topology, to);
    topology_arrays(extra, from);
    for (int i = 0; i < TOPOLOGY_ARRAYS; i++) {
        if (*from[i].count == 0)
            continue;
        char *items = memory_resize(*to[i].items, (size_t)*to[i].count + *from[i].count, to[i].size);
        memcpy(items + *to[i].count * to[i].size, *from[i].items, *from[i].count * to[i].size);
        *to[i].items = items;
        *to[i].count += *from[i].count;
    }
}

bool extra_bonds_read(const char *path, bool cosine_angles, struct topology *topology, struct error *error)
{
    struct text text;
    struct topology extra = {0};
    bool ok = text_open(&text, path, error);
    while (ok && text_next(&text)) {
        text_cut_comment(text.line, "#!");
        if (text_is_blank(text.line))
            continue;
        struct term term = {0};
        ok = parse_term(&text, topology->atom_count, &term, error);
        if (ok)
            add_term(&term, cosine_angles, &extra);
    }
    if (ok)
        join(topology, &extra);
    topology_clear(&extra);
    text_close(&text);
    return ok;
}
