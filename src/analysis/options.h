/* The options of an analysis, from a deck (-fit SEL) or a command line (--fit SEL). */
#pragma once

#include "base/error.h"

struct analysis_option {
    const char *name;  /* "--fit" */
    const char *value; /* "SEL", or NULL for a flag. */
    const char *help;
};

/* What the user gave. Names are compared without their leading dashes. A flag's value is "". */
struct analysis_options {
    const char *const *names, *const *values;
    int count;
};

bool analysis_option_names_match(const char *one, const char *other);

/* The value of the last such option, or `fallback`. */
const char *analysis_option_text(const struct analysis_options *options, const char *name, const char *fallback);

/* These leave *value alone if the option was not given. The limits are inclusive. */
bool analysis_option_integer(const struct analysis_options *options, const char *name, int low, int high, int *value,
                             struct error *error);
bool analysis_option_real(const struct analysis_options *options, const char *name, double low, double high,
                          double *value, struct error *error);
