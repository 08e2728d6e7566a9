#include "deck/value.h"

#include "base/memory.h"
#include "io/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The place of `word` among words parted by blanks, or -1. */
static int find_choice(const char *words, const char *word, bool any_ending)
{
    for (int index = 0; words && *words; index++) {
        size_t length = strcspn(words, " ");
        if ((any_ending || length == strlen(word)) && !strncasecmp(words, word, length))
            return index;
        words += length + (words[length] == ' ');
    }
    return -1;
}

static bool is_among(const char *words, const char *word)
{
    return find_choice(words, word, false) >= 0;
}

static bool parse_boolean(const char *text, struct value *value, struct error *error)
{
    value->whole = is_among("on yes true 1", text);
    return value->whole || is_among("off no false 0", text) || error_set(error, "give on or off");
}

static bool parse_choice(const struct keyword *keyword, const char *text, struct value *value, struct error *error)
{
    value->whole = find_choice(keyword->choices, text, keyword->any_ending);
    value->unbuilt = find_choice(keyword->unbuilt, text, keyword->any_ending) >= 0;
    return value->whole >= 0 || value->unbuilt || error_set(error, "give one of: %s", keyword->choices);
}

static bool parse_whole(const char *text, int64_t largest, struct value *value, struct error *error)
{
    char *end = NULL;
    errno = 0;
    value->whole = strtoll(text, &end, 10);
    if (end == text || *end)
        return error_set(error, "give a whole number, in digits alone");
    if (errno || value->whole > largest || value->whole < -largest)
        return error_set(error, "give a number no larger than %lld", (long long)largest);
    return true;
}

/* What a number that ends in `suffix` is multiplied by, or 0 if that is no unit of this kind. */
static double unit_factor(const char *unit, const char *suffix)
{
    static const struct {
        const char *unit, *suffix;
        double factor;
    } conversions[] = {{"Å", "A", 1},     {"Å", "nm", 10},    {"fs", "ps", 1e3},
                       {"fs", "ns", 1e6}, {"ps", "fs", 1e-3}, {"ps", "ns", 1e3}};
    if (!*suffix || (unit && !strcasecmp(unit, suffix)))
        return 1;
    for (int i = 0; unit && i < TS_COUNT(conversions); i++)
        if (!strcmp(unit, conversions[i].unit) && !strcasecmp(suffix, conversions[i].suffix))
            return conversions[i].factor;
    return 0;
}

static bool parse_real(const struct keyword *keyword, const char *text, struct value *value, struct error *error)
{
    if (is_among(keyword->choices, text))
        return true;
    char *end = NULL;
    double number = strtod(text, &end);
    double factor = unit_factor(keyword->unit, end + strspn(end, " "));
    value->numbers[0] = number * factor;
    if (end != text && factor > 0 && isfinite(value->numbers[0]))
        return true;
    return error_set(error, "give one number%s%s%s", keyword->unit ? ", in " : "", keyword->unit ? keyword->unit : "",
                     strchr(text, ',') ? ", with a point for decimals and no comma" : "");
}

static bool parse_three(const char *text, bool whole, struct value *value, struct error *error)
{
    char *copy = memory_format("%s", text), *words[3];
    for (char *mark = copy; (mark = strpbrk(mark, ",\n"));)
        *mark = ' ';
    bool ok = text_split(copy, words, 3) == 3;
    for (int axis = 0; ok && axis < 3; axis++)
        ok = text_to_real(words[axis], &value->numbers[axis]) &&
             (!whole || value->numbers[axis] == floor(value->numbers[axis]));
    free(copy);
    return ok || error_set(error, "give three %snumbers", whole ? "whole " : "");
}

bool value_parse(const struct keyword *keyword, const char *text, struct value *value, struct error *error)
{
    *value = (struct value){.text = text};
    bool ok = true;
    switch (keyword->type) {
    case TYPE_REAL:
        return parse_real(keyword, text, value, error);
    case TYPE_VECTOR:
    case TYPE_COUNTS:
        return parse_three(text, keyword->type == TYPE_COUNTS, value, error);
    case TYPE_NAME:
        return strlen(text) < SETTING_TEXT_SIZE || error_set(error, "give fewer than %d bytes", SETTING_TEXT_SIZE);
    case TYPE_CHOICE:
        return parse_choice(keyword, text, value, error);
    case TYPE_BOOLEAN:
        ok = parse_boolean(text, value, error);
        break;
    case TYPE_INTEGER:
        ok = parse_whole(text, INT_MAX, value, error);
        break;
    case TYPE_STEP: /* Leaves room to add two. */
        ok = parse_whole(text, INT64_MAX / 4, value, error);
        break;
    case TYPE_SEED:
        ok = parse_whole(text, INT64_MAX, value, error);
        break;
    case TYPE_ANY:
    case TYPE_TEXT:
    case TYPE_PATHS:
        break;
    }
    value->numbers[0] = (double)value->whole;
    return ok;
}

char *value_format_range(const struct keyword *keyword)
{
    const struct keyword_range *range = &keyword->range;
    if (!range->applies)
        return memory_format("%s", "");
    if (isfinite(range->high))
        return memory_format("from %g to %g", range->low, range->high);
    return memory_format(range->excludes_low ? "above %g" : "from %g up", range->low);
}

bool value_check_range(const struct keyword *keyword, const struct value *value, struct error *error)
{
    const struct keyword_range *range = &keyword->range;
    for (int i = 0; range->applies && i < (keyword->type == TYPE_COUNTS ? 3 : 1); i++) {
        double number = value->numbers[i];
        if (number <= range->high && (range->excludes_low ? number > range->low : number >= range->low))
            continue;
        char *words = value_format_range(keyword);
        error_set(error, "give a value %s", words);
        free(words);
        return false;
    }
    return true;
}

void value_store(const struct keyword *keyword, const struct value *value, struct request *request)
{
    void *field = (char *)request + keyword->offset;
    struct path_list *list = field;
    switch (keyword->stored ? keyword->type : TYPE_ANY) {
    case TYPE_BOOLEAN:
        *(bool *)field = value->whole;
        break;
    case TYPE_INTEGER:
    case TYPE_CHOICE:
        *(int *)field = (int)value->whole;
        break;
    case TYPE_STEP:
    case TYPE_SEED:
        *(int64_t *)field = value->whole;
        break;
    case TYPE_REAL:
        *(double *)field = value->numbers[0];
        break;
    case TYPE_VECTOR:
        *(struct dvec3 *)field = dvec3_make(value->numbers[0], value->numbers[1], value->numbers[2]);
        break;
    case TYPE_COUNTS:
        for (int axis = 0; axis < 3; axis++)
            ((int *)field)[axis] = (int)value->numbers[axis];
        break;
    case TYPE_NAME:
        memcpy(field, value->text, strlen(value->text) + 1);
        break;
    case TYPE_TEXT:
        *(const char **)field = value->text;
        break;
    case TYPE_PATHS:
        TS_APPEND(list->paths, list->count, value->text);
        break;
    case TYPE_ANY:
        break;
    }
}

static char *format_choice(const char *choices, int index)
{
    for (; index > 0; index--)
        choices += strcspn(choices, " ") + 1;
    return memory_format("%.*s", (int)strcspn(choices, " "), choices);
}

char *value_format(const struct keyword *keyword, const struct request *request)
{
    static const struct dvec3 nothing;
    const void *field = keyword->stored ? (const void *)((const char *)request + keyword->offset) : &nothing;
    const struct dvec3 *vector = field;
    const struct path_list *list = field;
    const int *counts = field;
    switch (keyword->type) {
    case TYPE_BOOLEAN:
        return memory_format("%s", *(const bool *)field ? "on" : "off");
    case TYPE_INTEGER:
        return memory_format("%d", *counts);
    case TYPE_CHOICE:
        return format_choice(keyword->choices, *counts);
    case TYPE_STEP:
    case TYPE_SEED:
        return memory_format("%lld", (long long)*(const int64_t *)field);
    case TYPE_REAL:
        return memory_format("%.15g", *(const double *)field);
    case TYPE_VECTOR:
        return memory_format("%.15g %.15g %.15g", vector->x, vector->y, vector->z);
    case TYPE_COUNTS:
        return memory_format("%d %d %d", counts[0], counts[1], counts[2]);
    case TYPE_NAME:
        return memory_format("%s", (const char *)field);
    case TYPE_TEXT:
        return memory_format("%s", *(const char *const *)field ? *(const char *const *)field : "");
    case TYPE_PATHS:
        return memory_format("%s", list->count ? list->paths[list->count - 1] : "");
    case TYPE_ANY:
        break;
    }
    return memory_format("%s", "");
}

struct request value_defaults(void)
{
    struct request request = {.physics = physics_defaults(), .outputs = output_settings_defaults()};
    struct keyword_cursor cursor = {0};
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));) {
        struct value value;
        struct error error;
        if (!keyword->initial)
            continue;
        TS_REQUIRE(value_parse(keyword, keyword->initial, &value, &error));
        value_store(keyword, &value, &request);
    }
    return request;
}
