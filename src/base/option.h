/* Named options, from a command line (--fit SEL) or from a deck's `analyze` (-fit SEL). */
#pragma once

#include "base/error.h"

/* An entry of a table that drives parsing and help. The last has no name. */
struct option_form {
    const char *name;  /* "--fit" */
    const char *value; /* "SEL", or NULL for a flag. */
    const char *help;
};

/* What the user gave. A flag's value is "". */
struct options {
    const char **names, **values;
    int count;
};

/* Leading dashes and case play no part. */
bool option_names_match(const char *one, const char *other);

/* The value of the last such option; without one, NULL or `fallback`. */
const char *option_text(const struct options *options, const char *name);
const char *option_text_or(const struct options *options, const char *name, const char *fallback);

/* These leave *value alone if the option was not given. The limits are inclusive. */
bool option_integer(const struct options *options, const char *name, int low, int high, int *value,
                    struct error *error);
bool option_count(const struct options *options, const char *name, int64_t *value, struct error *error);
bool option_real(const struct options *options, const char *name, double low, double high, double *value,
                 struct error *error);
