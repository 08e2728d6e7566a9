/* The directives that give parameters by atom type. */
#include "io/gromacs/top.h"

#include "base/memory.h"
#include "base/spelling.h"
#include "io/structure/terms.h"
#include "model/elements.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char WILDCARD[] = "X";

bool top_read_defaults(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    const struct text *text = source->text;
    struct force_field *force_field = &top->force_field;
    if (force_field->combination_rule)
        return text_fail(text, error, "[ defaults ] is given a second time; include only one force field");
    int form = 0, rule = 0;
    if (!text_int(text, source_word(source, 0), "nbfunc", &form, error) ||
        !text_int(text, source_word(source, 1), "comb-rule", &rule, error))
        return false;
    const char *const names[] = {"fudgeLJ", "fudgeQQ", "the repulsion's power"};
    double values[] = {1, 1, 12};
    for (int i = 0; i < TS_COUNT(values) && 3 + i < source->word_count; i++)
        if (!text_real(text, source->words[3 + i], names[i], &values[i], error))
            return false;
    if (form != 1 || values[2] != 12)
        return text_fail(text, error, "only the 12-6 Lennard-Jones potential (nbfunc 1) is supported");
    if (rule < 1 || rule > 3)
        return text_fail(text, error, "comb-rule is %d, but must be 1, 2 or 3", rule);
    const char *generate = source->word_count > 2 ? source->words[2] : "no";
    force_field->generate_pairs = !strcasecmp(generate, "yes") || !strcasecmp(generate, "y");
    if (!force_field->generate_pairs && strcasecmp(generate, "no") != 0 && strcasecmp(generate, "n") != 0)
        return text_fail(text, error, "gen-pairs is \"%.60s\", but must be yes or no", generate);
    force_field->combination_rule = rule;
    force_field->lj_14_scale = values[0];
    force_field->coulomb_14_scale = values[1];
    return true;
}

static bool is_letter(const char *word)
{
    return word && isalpha((unsigned char)word[0]) && !word[1];
}

/* name [bonded type] [atomic number] mass charge particle-type V W */
bool top_read_atom_type(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    const char *const *words = source->words;
    struct force_field *force_field = &top->force_field;
    int particle = 5;
    while (particle >= 3 && !is_letter(source_word(source, particle)))
        particle--;
    if (particle < 3)
        return text_fail(source->text, error,
                         "an atom type is: name, optional bonded type and atomic number, mass, charge, A or V, and two "
                         "Lennard-Jones parameters");
    if (!strchr("AVDavd", *words[particle]))
        return text_fail(source->text, error, "particle type %s is not supported; use A (atom) or V (virtual site)",
                         words[particle]);
    struct atom_type type = {.name = words[0]};
    bool bonded_name = particle == 5 || (particle == 4 && !text_to_int(words[1], &type.element));
    type.bonded_name = words[bonded_name];
    if ((particle == 5 && !text_int(source->text, words[2], "the atomic number", &type.element, error)) ||
        !text_real(source->text, words[particle - 2], "the mass", &type.mass, error) ||
        !text_real(source->text, words[particle - 1], "the charge", &type.charge, error))
        return false;
    for (int k = 0; k < 2; k++)
        if (!text_real(source->text, source_word(source, particle + 1 + k), "a Lennard-Jones parameter", &type.lj[k],
                       error))
            return false;
    if (type.lj[1] < 0 || (force_field->combination_rule == 1 && type.lj[0] < 0))
        return text_fail(source->text, error, "epsilon, C6 and C12 of an atom type must not be negative");
    if (type.element < 0 || type.element > LAST_ELEMENT)
        type.element = 0;
    name_table_set(&force_field->type_names, type.name, force_field->type_count);
    TS_APPEND(force_field->types, force_field->type_count, type);
    return true;
}

bool top_find_atom_type(const struct top *top, const char *name, int *type, struct error *error)
{
    const struct force_field *force_field = &top->force_field;
    *type = name_table_find(&force_field->type_names, name);
    if (*type >= 0)
        return true;
    struct spelling spelling = {.typed = name};
    for (int i = 0; i < force_field->type_count; i++)
        spelling_offer(&spelling, force_field->types[i].name);
    text_fail(top->source.text, error, "atom type %.60s is not in [ atomtypes ]; include the file that defines it",
              name);
    return spelling.best && error_append(error, ", or did you mean %s?", spelling.best);
}

/* The same for the names in either direction. Release with free(). */
static char *key_of(const struct function *function, const char *const *names)
{
    int count = top_interaction_atom_count(function->interaction), order = 0;
    for (int k = 0; k < count && order == 0; k++)
        order = strcmp(names[k], names[count - 1 - k]);
    const char *sorted[4] = {"", "", "", ""};
    for (int k = 0; k < count; k++)
        sorted[k] = names[order > 0 ? count - 1 - k : k];
    return memory_format("%d %d %s %s %s %s", function->interaction, function->table, sorted[0], sorted[1], sorted[2],
                         sorted[3]);
}

static int find_line(const struct force_field *force_field, const struct function *function, const char *const *names)
{
    char *key = key_of(function, names);
    int line = name_table_find(&force_field->parameter_keys, key);
    free(key);
    return line;
}

int top_find_parameters(const struct force_field *force_field, const struct function *function, const int *types)
{
    bool by_lj_type = function->interaction == PAIRS || function->interaction == PLAIN_PAIRS;
    int count = top_interaction_atom_count(function->interaction), masks = function->interaction == DIHEDRALS ? 16 : 1;
    int best = -1;
    for (int wildcards = 0; wildcards <= 4 && best < 0; wildcards++)
        for (int mask = 0; mask < masks; mask++) {
            if (__builtin_popcount(mask) != wildcards)
                continue;
            const char *names[4] = {"", "", "", ""};
            for (int k = 0; k < count; k++) {
                const struct atom_type *type = &force_field->types[types[k]];
                names[k] = mask >> k & 1 ? WILDCARD : by_lj_type ? type->name : type->bonded_name;
            }
            int line = find_line(force_field, function, names);
            best = line >= 0 && (best < 0 || line < best) ? line : best;
        }
    return best;
}

static bool are_equal(const struct parameters *one, const struct parameters *other)
{
    for (int k = 0; k < MOST_PARAMETERS; k++)
        if (one->p[k] != other->p[k])
            return false;
    return true;
}

/* Lines of function 9 for the same types add up, if they follow each other. A repeated line changes nothing. */
static bool add_to_block(struct top *top, int first, struct parameters parameters, struct error *error)
{
    struct force_field *force_field = &top->force_field;
    int line = first;
    do {
        if (are_equal(&force_field->parameters[line], &parameters))
            return true;
    } while (++line < force_field->parameter_count && force_field->parameters[line].continues_previous);
    if (line < force_field->parameter_count)
        return text_fail(top->source.text, error,
                         "these four types had other parameters earlier; put all lines of one dihedral together");
    parameters.continues_previous = true;
    TS_APPEND(force_field->parameters, force_field->parameter_count, parameters);
    return true;
}

/* Returns how many words name types. A dihedral may name only its middle two, or as an improper its outer two. */
static int read_type_names(const struct top *top, const char *names[4])
{
    const struct source *source = &top->source;
    int count = top_interaction_atom_count(top->interaction);
    const char *third = source_word(source, 2);
    bool is_short = count == 4 && third && isdigit((unsigned char)third[0]) && !third[1];
    for (int k = 0; k < count; k++)
        names[k] = is_short ? WILDCARD : source_word(source, k);
    if (!is_short)
        return count;
    names[*third == '2' ? 0 : 1] = source->words[0];
    names[*third == '2' ? 3 : 2] = source->words[1];
    return 2;
}

bool top_read_interaction_type(struct top *top, struct error *error)
{
    struct force_field *force_field = &top->force_field;
    const char *names[4] = {"", "", "", ""};
    int index = read_type_names(top, names);
    struct parameters parameters = {0};
    const struct function *function = top_read_function(top, index, error);
    if (!function || !top_read_parameters(top, function, index + 1, parameters.p, error))
        return false;
    if (!function->table)
        return text_fail(top->source.text, error, "function type %d takes no parameters by atom type",
                         function->number);
    char *key = key_of(function, names);
    int line = name_table_find(&force_field->parameter_keys, key);
    if (line < 0) {
        name_table_set(&force_field->parameter_keys, key, force_field->parameter_count);
        TS_APPEND(force_field->parameters, force_field->parameter_count, parameters);
    }
    free(key);
    if (line < 0)
        return true;
    if (function->number == 9)
        return add_to_block(top, line, parameters, error);
    force_field->parameters[line] = parameters;
    return true;
}

/* Five types, function 1, the grid's two sizes, and its values. */
bool top_read_cmap_type(struct top *top, struct error *error)
{
    const struct source *source = &top->source;
    const int first = 8;
    int size = 0, other_size = 0;
    if (!top_read_function(top, 5, error) ||
        !text_int(source->text, source_word(source, 6), "the grid size", &size, error) ||
        !text_int(source->text, source_word(source, 7), "the second grid size", &other_size, error))
        return false;
    if (size != other_size || size < SMALLEST_CMAP || size > LARGEST_CMAP)
        return text_fail(source->text, error, "the grid is %d x %d, but must be square, from %d to %d points wide",
                         size, other_size, SMALLEST_CMAP, LARGEST_CMAP);
    if (source->word_count - first != size * size)
        return text_fail(source->text, error,
                         "the map has %d values instead of %d; every line but its last must end in \\",
                         source->word_count - first, size * size);
    double *values = TS_NEW(double, size *size);
    bool ok = true;
    for (int i = 0; ok && i < size * size; i++) {
        ok = text_real(source->text, source->words[first + i], "a value of the map", &values[i], error);
        values[i] /= KJ_PER_KCAL;
    }
    terms_add_cmap_grid(top->system, size, values);
    free(values);
    struct cmap_type type;
    memcpy(type.names, source->words, sizeof type.names);
    TS_APPEND(top->force_field.cmap_types, top->force_field.cmap_type_count, type);
    return ok;
}

/* A negative sigma asks for repulsion only. */
struct lj_pair top_convert_lj(const struct force_field *force_field, const double values[2])
{
    double nm6 = pow(ANGSTROMS_PER_NM, 6);
    if (force_field->combination_rule == 1)
        return (struct lj_pair){values[1] * nm6 * nm6 / KJ_PER_KCAL, values[0] * nm6 / KJ_PER_KCAL, 0};
    double sigma6 = pow(values[0], 6) * nm6, depth = 4 * values[1] / KJ_PER_KCAL;
    return (struct lj_pair){depth * sigma6 * sigma6, values[0] < 0 ? 0 : depth * sigma6, 0};
}

struct lj_pair top_lj(const struct force_field *force_field, int one, int other)
{
    int line = top_find_parameters(force_field, top_find_function(PLAIN_PAIRS, 1), (int[MOST_ATOMS]){one, other});
    if (line >= 0)
        return top_convert_lj(force_field, force_field->parameters[line].p);
    const double *a = force_field->types[one].lj, *b = force_field->types[other].lj;
    double size = force_field->combination_rule == 2 ? (fabs(a[0]) + fabs(b[0])) / 2 : sqrt(fabs(a[0] * b[0]));
    return top_convert_lj(force_field, (double[]){a[0] < 0 || b[0] < 0 ? -size : size, sqrt(a[1] * b[1])});
}

void top_clear_force_field(struct force_field *force_field)
{
    name_table_clear(&force_field->type_names);
    name_table_clear(&force_field->parameter_keys);
    free(force_field->types);
    free(force_field->parameters);
    free(force_field->cmap_types);
}
