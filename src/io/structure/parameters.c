#include "io/structure/parameters.h"

#include "base/memory.h"
#include "io/structure/terms.h"

#include <ctype.h>
#include <fnmatch.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int type_count;
} kinds[] = {{"bond", 2},      {"angle", 3}, {"dihedral", 4}, {"improper", 4}, {"CMAP", 8},
             {"nonbonded", 1}, {"NBFIX", 2}, {"NBTABLE", 2},  {"MASS", 1}};

const char *parameter_kind_name(enum parameter_kind kind)
{
    return kinds[kind].name;
}

int parameter_type_count(enum parameter_kind kind)
{
    return kinds[kind].type_count;
}

static bool is_torsion(enum parameter_kind kind)
{
    return kind == PARAMETER_DIHEDRAL || kind == PARAMETER_IMPROPER;
}

/* Bit i of `wildcards` puts X in place i. All kinds but maps read the same backwards, so one direction is chosen. */
static struct parameter_key key_of(enum parameter_kind kind, const char *const *types, unsigned wildcards)
{
    struct parameter_key forward = {.kind = kind}, backward = forward;
    int count = parameter_type_count(kind);
    for (int i = 0; i < count; i++) {
        const char *name = wildcards >> i & 1 ? "X" : types[i];
        for (int letter = 0; name[letter]; letter++)
            forward.types[i][letter] = backward.types[count - 1 - i][letter] =
                (char)toupper((unsigned char)name[letter]);
    }
    return kind == PARAMETER_CMAP || memcmp(forward.types, backward.types, sizeof forward.types) < 0 ? forward
                                                                                                     : backward;
}

static int compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct parameter_key));
}

static struct parameter *find(const struct parameter_set *set, struct parameter_key key)
{
    struct parameter *const *found = tfind(&key, &set->tree, compare);
    return found ? *found : NULL;
}

struct parameter *parameters_entry(struct parameter_set *set, enum parameter_kind kind, const char *const *types)
{
    struct parameter fresh = {.key = key_of(kind, types, 0), .index = -1}, *entry = find(set, fresh.key);
    if (entry)
        return entry;
    entry = memory_duplicate(&fresh, 1, sizeof fresh);
    if (!tsearch(entry, &set->tree, compare))
        fatal("out of host memory while reading parameters");
    return entry;
}

/* In a nonbonded entry, * stands for any letters and % for one. The last entry that fits wins. */
static struct parameter *match_lj_pattern(struct parameter_set *set, const char *const *types)
{
    for (int i = set->lj_pattern_count - 1; i >= 0; i--) {
        const struct parameter *source = set->lj_patterns[i];
        char pattern[NAME_SIZE];
        for (int letter = 0; letter < NAME_SIZE; letter++)
            pattern[letter] = source->key.types[0][letter] == '%' ? '?' : source->key.types[0][letter];
        if (fnmatch(pattern, types[0], FNM_CASEFOLD | FNM_NOESCAPE) != 0)
            continue;
        struct parameter *entry = parameters_entry(set, PARAMETER_LJ, types);
        entry->values = memory_duplicate(source->values, source->value_count, sizeof(double));
        entry->value_count = source->value_count;
        return entry;
    }
    return NULL;
}

struct parameter *parameters_match(struct parameter_set *set, enum parameter_kind kind, const char *const *types)
{
    /* Among two wildcards, each kind's usual form comes first: X B C X for dihedrals, A X X D for impropers. */
    static const unsigned orders[2][16] = {{0, 1, 8, 2, 4, 9, 6, 3, 12, 5, 10, 7, 14, 11, 13, 15},
                                           {0, 1, 8, 2, 4, 6, 9, 3, 12, 5, 10, 7, 14, 11, 13, 15}};
    for (int i = 0; i < (is_torsion(kind) ? 16 : 1); i++) {
        struct parameter *entry = find(set, key_of(kind, types, orders[kind == PARAMETER_IMPROPER][i]));
        if (entry)
            return entry;
    }
    return kind == PARAMETER_LJ ? match_lj_pattern(set, types) : NULL;
}

static void note_replacement(struct parameter_set *set, const struct text *text, enum parameter_kind kind)
{
    if (set->replaced_count++ == 0)
        snprintf(set->first_replaced, sizeof set->first_replaced, "the %s entry at %s:%d", parameter_kind_name(kind),
                 text->path, text->line_number);
}

bool parameters_define(struct parameter_set *set, const struct text *text, enum parameter_kind kind, char *const *types,
                       const double *values, int value_count, struct error *error)
{
    for (int i = 0; i < parameter_type_count(kind); i++)
        if (strlen(types[i]) >= NAME_SIZE)
            return text_fail(text, error, "the type \"%.40s\" is longer than the limit of %d characters", types[i],
                             NAME_SIZE - 1);
    if (is_torsion(kind) && (values[1] < 0 || values[1] > HIGHEST_PERIODICITY || values[1] != round(values[1])))
        return text_fail(text, error, "the periodicity is %g, but must be a whole number from 0 to %d", values[1],
                         HIGHEST_PERIODICITY);
    struct parameter *entry = parameters_entry(set, kind, (const char *const *)types);
    if (kind == PARAMETER_LJ && entry->value_count == 0 && strpbrk(types[0], "*%"))
        TS_APPEND(set->lj_patterns, set->lj_pattern_count, entry);
    int first = 0;
    while (is_torsion(kind) && first < entry->value_count && entry->values[first + 1] != values[1])
        first += value_count;
    bool changed = false;
    for (int i = 0; i < value_count && first + i < entry->value_count; i++)
        changed |= entry->values[first + i] != values[i];
    if (changed)
        note_replacement(set, text, kind);
    entry->value_count = is_torsion(kind) ? int_max(entry->value_count, first + value_count) : value_count;
    entry->values = memory_resize(entry->values, entry->value_count, sizeof *values);
    for (int i = 0; i < value_count; i++)
        entry->values[first + i] = values[i];
    return true;
}

bool parameters_read(const char *path, bool xplor, struct parameter_set *set, struct error *error)
{
    struct text text;
    bool ok =
        text_open(&text, path, error) && (xplor ? parameters_parse_xplor : parameters_parse_charmm)(&text, set, error);
    text_close(&text);
    return ok;
}

static void destroy(void *entry)
{
    free(((struct parameter *)entry)->values);
    free(((struct parameter *)entry)->table);
    free(entry);
}

void parameters_clear(struct parameter_set *set)
{
    tdestroy(set->tree, destroy);
    free(set->lj_patterns);
    *set = (struct parameter_set){0};
}
