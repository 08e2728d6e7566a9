/* The values of keywords, from text and back. */
#pragma once

#include "deck/keyword.h"

/* A value of any type. Booleans and choices are whole numbers; one number of any kind is also in numbers[0]. */
struct value {
    int64_t whole;
    double numbers[3];
    bool unbuilt; /* One of the keyword's unbuilt choices. */
    const char *text;
};

/* The errors say what to give instead; the caller names the place, the keyword and the text. */
bool value_parse(const struct keyword *keyword, const char *text, struct value *value, struct error *error);
bool value_check_range(const struct keyword *keyword, const struct value *value, struct error *error);

void value_store(const struct keyword *keyword, const struct value *value, struct request *request);

/* The keyword's field as a deck would give it. Release with free(). */
char *value_format(const struct keyword *keyword, const struct request *request);

/* "above 0", "1 to 20"; empty if any value will do. Release with free(). */
char *value_format_range(const struct keyword *keyword);

/* Every keyword at its default. */
struct request value_defaults(void);
