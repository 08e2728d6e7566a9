#include "base/option.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool option_names_match(const char *one, const char *other)
{
    return strcasecmp(one + strspn(one, "-"), other + strspn(other, "-")) == 0;
}

static int find_last(const struct options *options, const char *name)
{
    int index = options->count - 1;
    while (index >= 0 && !option_names_match(options->names[index], name))
        index--;
    return index;
}

const char *option_text_or(const struct options *options, const char *name, const char *fallback)
{
    int index = find_last(options, name);
    return index < 0 ? fallback : options->values[index];
}

const char *option_text(const struct options *options, const char *name)
{
    return option_text_or(options, name, NULL);
}

static bool read_number(const struct options *options, const char *name, double low, double high, bool whole,
                        double *value, struct error *error)
{
    int index = find_last(options, name);
    if (index < 0)
        return true;
    const char *text = options->values[index];
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || end[strspn(end, " \t\r\n")] || !(number >= low && number <= high) ||
        (whole && number != floor(number)))
        return error_set(error, "%s `%s`: give a %snumber from %.10g to %.10g", options->names[index], text,
                         whole ? "whole " : "", low, high);
    *value = number;
    return true;
}

bool option_integer(const struct options *options, const char *name, int low, int high, int *value, struct error *error)
{
    double number = *value;
    bool ok = read_number(options, name, low, high, true, &number, error);
    *value = (int)number;
    return ok;
}

bool option_count(const struct options *options, const char *name, int64_t *value, struct error *error)
{
    double number = (double)*value;
    bool ok = read_number(options, name, 0, 1e18, true, &number, error);
    *value = (int64_t)number;
    return ok;
}

bool option_real(const struct options *options, const char *name, double low, double high, double *value,
                 struct error *error)
{
    return read_number(options, name, low, high, false, value, error);
}
