/* The grammar, by precedence climbing. Conditions and formulas share it, so a bracket may hold either. */
#include "analysis/selection/context.h"

#include "base/memory.h"
#include "base/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum operation { OR, AND, LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL, PLUS, MINUS, TIMES, OVER, MODULO, POWER };
enum level { LEVEL_OR, LEVEL_AND, LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_POWER };

struct infix {
    const char *text;
    enum operation operation;
    enum level level;
};

/* A symbol comes before those that it starts with. */
static const struct infix infixes[] = {
    {"or", OR, LEVEL_OR},
    {"||", OR, LEVEL_OR},
    {"and", AND, LEVEL_AND},
    {"&&", AND, LEVEL_AND},
    {"<=", AT_MOST, LEVEL_COMPARISON},
    {"<", LESS, LEVEL_COMPARISON},
    {">=", AT_LEAST, LEVEL_COMPARISON},
    {">", GREATER, LEVEL_COMPARISON},
    {"==", EQUAL, LEVEL_COMPARISON},
    {"=", EQUAL, LEVEL_COMPARISON},
    {"!=", UNEQUAL, LEVEL_COMPARISON},
    {"+", PLUS, LEVEL_SUM},
    {"-", MINUS, LEVEL_SUM},
    {"**", POWER, LEVEL_POWER},
    {"^", POWER, LEVEL_POWER},
    {"*", TIMES, LEVEL_PRODUCT},
    {"/", OVER, LEVEL_PRODUCT},
    {"%", MODULO, LEVEL_PRODUCT},
};

static double square(double value)
{
    return value * value;
}

static double negative(double value)
{
    return -value;
}

static const struct {
    const char *name;
    double (*apply)(double);
} functions[] = {{"sqr", square}, {"sqrt", sqrt},   {"abs", fabs},  {"floor", floor}, {"ceil", ceil}, {"exp", exp},
                 {"log", log},    {"log10", log10}, {"sin", sin},   {"cos", cos},     {"tan", tan},   {"asin", asin},
                 {"acos", acos},  {"atan", atan},   {"sinh", sinh}, {"cosh", cosh},   {"tanh", tanh}};

static double calculate(enum operation operation, double a, double b)
{
    switch (operation) {
    case LESS:
        return a < b;
    case AT_MOST:
        return a <= b;
    case GREATER:
        return a > b;
    case AT_LEAST:
        return a >= b;
    case EQUAL:
        return a == b;
    case UNEQUAL:
        return a != b;
    case PLUS:
        return a + b;
    case MINUS:
        return a - b;
    case TIMES:
        return a * b;
    case OVER:
        return a / b;
    case MODULO:
        return fmod(a, b);
    default:
        return pow(a, b);
    }
}

static struct column failure(struct column column)
{
    column_clear(&column);
    return column;
}

static struct column as_condition(struct selection_context *context, struct column column)
{
    if (column.numbers)
        scanner_expected(context, "values or a comparison");
    return column.mask ? column : failure(column);
}

static struct column as_formula(struct selection_context *context, struct column column, const char *user)
{
    if (column.mask)
        error_set(context->error, "`%s` needs a number, not a condition; write `1 < x and x < 2` for a range", user);
    return column.numbers ? column : failure(column);
}

static struct column as_operand(struct selection_context *context, struct column column, const struct infix *infix)
{
    return infix->level <= LEVEL_AND ? as_condition(context, column) : as_formula(context, column, infix->text);
}

static struct column combine(const struct selection_context *context, const struct infix *infix, struct column left,
                             struct column right)
{
    if (!column_is_valid(right))
        return failure(left);
    for (int atom = 0; atom < context->atom_count; atom++) {
        if (left.mask && right.mask)
            left.mask[atom] =
                infix->operation == AND ? left.mask[atom] && right.mask[atom] : left.mask[atom] || right.mask[atom];
        else if (left.numbers && right.numbers)
            left.numbers[atom] = calculate(infix->operation, left.numbers[atom], right.numbers[atom]);
    }
    column_clear(&right);
    if (infix->level != LEVEL_COMPARISON || !left.numbers)
        return left;
    struct column result = column_new_mask(context);
    for (int atom = 0; atom < context->atom_count; atom++)
        result.mask[atom] = left.numbers[atom] != 0;
    column_clear(&left);
    return result;
}

static struct column map(struct selection_context *context, struct column column, const char *name,
                         double (*apply)(double))
{
    column = as_formula(context, column, name);
    for (int atom = 0; column.numbers && atom < context->atom_count; atom++)
        column.numbers[atom] = apply(column.numbers[atom]);
    return column;
}

static struct column parse_expression(struct selection_context *context, int lowest_level);

static struct column parse_nested(struct selection_context *context, int lowest_level)
{
    if (context->depth == SELECTION_MAX_DEPTH) {
        error_set(context->error, "it is nested more than %d deep", SELECTION_MAX_DEPTH);
        return (struct column){0};
    }
    context->depth++;
    struct column column = parse_expression(context, lowest_level);
    context->depth--;
    return column;
}

/* After the opening bracket. */
static struct column parse_bracket(struct selection_context *context)
{
    struct column column = parse_nested(context, LEVEL_OR);
    if (!column_is_valid(column) || scan_symbol(context, ")"))
        return column;
    scanner_expected(context, "`and`, `or` or a closing bracket");
    return failure(column);
}

static struct column parse_not(struct selection_context *context)
{
    struct column column = as_condition(context, parse_nested(context, LEVEL_COMPARISON));
    for (int atom = 0; column.mask && atom < context->atom_count; atom++)
        column.mask[atom] = !column.mask[atom];
    return column;
}

/* Like `same`, it takes all that follows, up to the closing bracket. */
static struct column parse_within(struct selection_context *context, bool periodic, bool exclusive)
{
    double radius = 0;
    if (!scan_number(context, &radius) || radius < 0 || radius > 1e9 || !scan_keyword(context, "of")) {
        error_set(context->error, "`within` takes a distance from 0 to 1e9 Å and `of`: within 5 of resid 10");
        return (struct column){0};
    }
    struct column centres = as_condition(context, parse_nested(context, LEVEL_OR));
    if (!centres.mask || !context_needs_positions(context, "within"))
        return failure(centres);
    struct column near = {.mask = memory_duplicate(centres.mask, context->atom_count, sizeof(bool))};
    bool ok = select_within(context, radius, periodic, near.mask);
    for (int atom = 0; exclusive && atom < context->atom_count; atom++)
        near.mask[atom] &= !centres.mask[atom];
    column_clear(&centres);
    return ok ? near : failure(near);
}

static struct column parse_within_bonds(struct selection_context *context)
{
    double bonds = 0;
    if (!scan_number(context, &bonds) || bonds < 0 || bonds > 1e9 || bonds != floor(bonds) ||
        !scan_keyword(context, "of")) {
        error_set(context->error, "`withinbonds` takes a count of bonds and `of`: withinbonds 2 of index 10");
        return (struct column){0};
    }
    struct column column = as_condition(context, parse_nested(context, LEVEL_OR));
    return column.mask && select_within_bonds(context, (int)bonds, column.mask) ? column : failure(column);
}

static struct column parse_same(struct selection_context *context)
{
    struct word word = scanner_identifier(context);
    const struct property *property = property_find(word);
    context->at += word.length;
    if (!property || !scan_keyword(context, "as")) {
        error_set(context->error, "`same` takes a property and `as`: same residue as name OG");
        return (struct column){0};
    }
    struct column column = as_condition(context, parse_nested(context, LEVEL_OR));
    struct column keys = column.mask ? property_values(context, property) : (struct column){0};
    if (!column_is_valid(keys))
        return failure(column);
    column_spread(context, keys, column.mask);
    column_clear(&keys);
    return column;
}

static struct column parse_property(struct selection_context *context, const struct property *property)
{
    struct column column = property_values(context, property);
    if (column.labels)
        return match_labels(context, column);
    return column.numbers && number_list_follows(context) ? match_numbers(context, column) : column;
}

static struct column unknown_word(struct selection_context *context, struct word word)
{
    char *typed = memory_format("%.*s", int_min(word.length, 40), word.start);
    struct spelling spelling = {.typed = typed};
    property_offer_names(&spelling);
    atom_class_offer_names(&spelling);
    error_set(context->error, "`%s` is no keyword", typed);
    if (spelling.best && word.length > 2)
        error_append(context->error, "; did you mean `%s`?", spelling.best);
    free(typed);
    return (struct column){0};
}

static struct column parse_word(struct selection_context *context, struct word word)
{
    context->at += word.length;
    if (word_is(word, "not"))
        return parse_not(context);
    if (word_is(word, "same"))
        return parse_same(context);
    if (word_is(word, "within") || word_is(word, "exwithin") || word_is(word, "pbwithin"))
        return parse_within(context, word.start[0] == 'p', word.start[0] == 'e');
    if (word_is(word, "withinbonds"))
        return parse_within_bonds(context);
    if (word_is(word, "all") || word_is(word, "none")) {
        struct column column = column_new_mask(context);
        memset(column.mask, word.start[0] == 'a', context->atom_count);
        return column;
    }
    if (property_find(word))
        return parse_property(context, property_find(word));
    if (atom_class_find(word))
        return atom_class_members(context, atom_class_find(word));
    for (int i = 0; i < TS_COUNT(functions); i++)
        if (word_is(word, functions[i].name) && scan_symbol(context, "("))
            return map(context, parse_bracket(context), functions[i].name, functions[i].apply);
    return unknown_word(context, word);
}

static struct column parse_operand(struct selection_context *context)
{
    double number = 0;
    if (scan_symbol(context, "("))
        return parse_bracket(context);
    if (scan_symbol(context, "!"))
        return parse_not(context);
    if (scan_symbol(context, "-"))
        return map(context, parse_nested(context, LEVEL_POWER), "-", negative);
    if (scan_number(context, &number))
        return column_constant(context, number);
    struct word word = scanner_identifier(context);
    if (word.length > 0)
        return parse_word(context, word);
    scanner_expected(context, "a keyword, a number or a bracket");
    return (struct column){0};
}

static const struct infix *scan_infix(struct selection_context *context, int lowest_level)
{
    for (int i = 0; i < TS_COUNT(infixes); i++) {
        const char *text = infixes[i].text;
        if ((int)infixes[i].level >= lowest_level &&
            (isalpha((unsigned char)*text) ? scan_keyword(context, text) : scan_symbol(context, text)))
            return &infixes[i];
    }
    return NULL;
}

static struct column parse_expression(struct selection_context *context, int lowest_level)
{
    struct column left = parse_operand(context);
    for (const struct infix *infix = NULL; column_is_valid(left) && (infix = scan_infix(context, lowest_level));) {
        left = as_operand(context, left, infix);
        if (!column_is_valid(left))
            break;
        struct column right = infix->operation == POWER ? parse_nested(context, LEVEL_POWER)
                                                        : parse_expression(context, (int)infix->level + 1);
        left = combine(context, infix, left, as_operand(context, right, infix));
    }
    return left;
}

static struct column parse_all(struct selection_context *context)
{
    for (const char *at = context->at; *at; at++)
        if (!isascii((unsigned char)*at)) {
            error_set(context->error, "it has a character that is not ASCII, such as a curly quote or a long dash");
            return (struct column){0};
        }
    struct column column = parse_expression(context, LEVEL_OR);
    if (!column.mask || !scanner_peek(context))
        return as_condition(context, column);
    scanner_expected(context, "`and` or `or`");
    return failure(column);
}

bool selection_evaluate(const char *text, const struct topology *topology, const struct frame *frame,
                        struct selection *selection, struct error *error)
{
    *selection = (struct selection){0};
    int atom_count = topology ? topology->atom_count : frame ? frame->atom_count : 0;
    if (frame && frame->positions && frame->atom_count != atom_count)
        return error_set(error, "the topology has %d atoms, but the coordinates have %d", atom_count,
                         frame->atom_count);
    struct selection_context context = {text, 0, atom_count, topology, frame, error};
    struct column column = parse_all(&context);
    if (!column.mask)
        return error_prefix(error, "selection \"%.200s\": ", text);
    selection->atoms = TS_NEW(int, atom_count);
    for (int atom = 0; atom < atom_count; atom++)
        if (column.mask[atom])
            selection->atoms[selection->count++] = atom;
    column_clear(&column);
    return true;
}

bool selection_require(const char *text, const struct topology *topology, const struct frame *frame,
                       struct selection *selection, struct error *error)
{
    if (!selection_evaluate(text, topology, frame, selection, error))
        return false;
    if (selection->count > 0)
        return true;
    free(selection->atoms);
    selection->atoms = NULL;
    return error_set(error,
                     "selection \"%.200s\" matches no atom; names are case-sensitive, and patterns need double "
                     "quotes, as in name \"C.*\"",
                     text);
}
