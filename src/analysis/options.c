#include "analysis/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *without_dashes(const char *name)
{
    return name + strspn(name, "-");
}

bool analysis_option_names_match(const char *one, const char *other)
{
    return strcasecmp(without_dashes(one), without_dashes(other)) == 0;
}

const char *analysis_option_text(const struct analysis_options *options, const char *name, const char *fallback)
{
    for (int i = options->count - 1; i >= 0; i--)
        if (analysis_option_names_match(options->names[i], name))
            return options->values[i];
    return fallback;
}

static bool parse_between(const char *text, double low, double high, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && end[strspn(end, " \t\r\n")] == '\0' && *number >= low && *number <= high;
}

bool analysis_option_integer(const struct analysis_options *options, const char *name, int low, int high, int *value,
                             struct error *error)
{
    const char *text = analysis_option_text(options, name, NULL);
    double number = *value;
    if (text && !(parse_between(text, low, high, &number) && number == floor(number)))
        return error_set(error, "option %s must be a whole number from %d to %d, not \"%s\"", without_dashes(name), low,
                         high, text);
    *value = (int)number;
    return true;
}

bool analysis_option_real(const struct analysis_options *options, const char *name, double low, double high,
                          double *value, struct error *error)
{
    const char *text = analysis_option_text(options, name, NULL);
    double number = *value;
    if (text && !parse_between(text, low, high, &number))
        return error_set(error, "option %s must be a number from %g to %g, not \"%s\"", without_dashes(name), low, high,
                         text);
    *value = number;
    return true;
}
