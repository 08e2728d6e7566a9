/* The lists of values after a property: `name CA "H.*"`, `resid 1 to 29 60`. */
#include "analysis/selection/context.h"

#include "base/memory.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATTERN = 200, LARGEST_EXPANSION = 1000 };

/* The C library writes out each counted repeat, so nested ones grow exponentially; and it reads \d as d. */
static bool check_pattern(const char *pattern, struct error *error)
{
    double expansion = 1;
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && isalnum((unsigned char)at[1]))
            return error_set(error, "patterns have no \\%c; write a set such as [0-9]", at[1]);
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '+' || *at == '*')
            expansion *= 2;
        else if (*at == '{' || *at == ',')
            expansion *= fmax(1, 1 + (double)strtol(at + 1, NULL, 10));
    }
    if (strlen(pattern) > LONGEST_PATTERN || expansion > LARGEST_EXPANSION)
        return error_set(error, "a pattern is too long or has too many repeats; split it into several");
    return true;
}

static bool compile_pattern(const char *pattern, regex_t *compiled, struct error *error)
{
    if (!check_pattern(pattern, error))
        return false;
    int status = regcomp(compiled, pattern, REG_EXTENDED);
    if (status == 0)
        return true;
    char cause[128];
    regerror(status, compiled, cause, sizeof cause);
    return error_set(error, "\"%s\" is no regular expression: %s", pattern, cause);
}

static bool mark_pattern(struct selection_context *context, const char *pattern, const struct label *labels, bool *mask)
{
    regex_t compiled;
    if (!compile_pattern(pattern, &compiled, context->error))
        return false;
    for (int atom = 0; atom < context->atom_count; atom++) {
        regmatch_t match;
        const char *text = labels[atom].text;
        mask[atom] |= regexec(&compiled, text, 1, &match, 0) == 0 && match.rm_so == 0 && !text[match.rm_eo];
    }
    regfree(&compiled);
    return true;
}

static bool mark_label(struct selection_context *context, struct word value, const struct label *labels, bool *mask)
{
    for (int atom = 0; atom < context->atom_count; atom++)
        mask[atom] |= word_is(value, labels[atom].text);
    if (value.quote != '"')
        return true;
    char *pattern = memory_format("%.*s", value.length, value.start);
    bool ok = mark_pattern(context, pattern, labels, mask);
    free(pattern);
    return ok;
}

static bool is_label(const struct selection_context *context, struct word value, const struct label *labels)
{
    for (int atom = 0; atom < context->atom_count; atom++)
        if (word_is(value, labels[atom].text))
            return true;
    return false;
}

/* Taken as names, the words of a forgotten `and` would match nothing and go unnoticed. */
static bool check_not_keyword(struct selection_context *context, struct word value)
{
    if (value.quote || value.length == 1 ||
        !(property_find(value) || atom_class_find(value) || word_is(value, "not") || word_is(value, "within") ||
          word_is(value, "to") || word_is(value, "AND")))
        return true;
    return error_set(context->error, "`%.*s` stands among names; join conditions with `and` or `or`, or quote the name",
                     value.length, value.start);
}

struct column match_labels(struct selection_context *context, struct column column)
{
    struct column result = column_new_mask(context);
    bool negated = scan_symbol(context, "!=") || scan_keyword(context, "ne");
    if (!negated && !scan_symbol(context, "==") && !scan_symbol(context, "=~") && !scan_symbol(context, "="))
        scan_keyword(context, "eq");
    bool ok = !scanner_at_list_end(context) || scanner_expected(context, "a name");
    for (int count = 0; ok && !scanner_at_list_end(context); count++) {
        struct word value = {0};
        ok = scan_value(context, &value);
        bool known = ok && is_label(context, value, column.labels);
        bool spare = ok && !known && column.spare_labels && is_label(context, value, column.spare_labels);
        ok = ok && (count == 0 || known || check_not_keyword(context, value)) &&
             mark_label(context, value, spare ? column.spare_labels : column.labels, result.mask);
    }
    for (int atom = 0; atom < context->atom_count; atom++)
        result.mask[atom] ^= negated;
    column_clear(&column);
    if (!ok)
        column_clear(&result);
    return result;
}

static bool scan_listed_number(struct selection_context *context, double *number)
{
    struct selection_context ahead = *context;
    bool quoted = scan_symbol(&ahead, "\"");
    if (!scan_number(&ahead, number) || (quoted && !scan_symbol(&ahead, "\"")) || !strchr(" \t\r\n)&|", *ahead.at))
        return scanner_expected(context, "numbers parted by blanks, or a range such as `1 to 10`,");
    context->at = ahead.at;
    return true;
}

bool number_list_follows(struct selection_context *context)
{
    char first = scanner_peek(context);
    if (first != '-' && first != '+')
        return isdigit((unsigned char)first) || first == '.' || first == '"';
    struct selection_context ahead = *context;
    double number = 0;
    if (!scan_number(&ahead, &number))
        return false;
    return scanner_at_list_end(&ahead) || scan_keyword(&ahead, "to") || scan_number(&ahead, &number);
}

struct column match_numbers(struct selection_context *context, struct column column)
{
    struct column result = column_new_mask(context);
    while (!scanner_at_list_end(context)) {
        double low = 0;
        bool ok = scan_listed_number(context, &low);
        double high = low;
        if (!ok || (scan_keyword(context, "to") && !scan_listed_number(context, &high))) {
            column_clear(&result);
            break;
        }
        for (int atom = 0; atom < context->atom_count; atom++)
            result.mask[atom] |= column.numbers[atom] >= low && column.numbers[atom] <= high;
    }
    column_clear(&column);
    return result;
}
