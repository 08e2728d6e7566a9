#include "run/declaration.h"

#include "base/memory.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 30 };
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"
#define USAGE "write analyze KIND NAME -every STEPS ?-option value ...?"

static bool parse_interval(const char *text, int *interval, struct error *error)
{
    return (text_to_int(text, interval) && *interval > 0) ||
           error_set(error, "-every needs a positive whole number of steps, not '%s'", text);
}

bool declaration_parse(int count, const char *const *words, struct declared_analysis *declared, struct error *error)
{
    if (count < 2)
        return error_set(error, USAGE);
    const char *name = words[1];
    declared->name = memory_format("%s", name);
    declared->words = TS_NEW(char *, count);
    declared->words[declared->word_count++] = memory_format("%s", words[0]);
    if (name[0] == '-' || !name[0] || strlen(name) > MAX_NAME || name[strspn(name, NAME_LETTERS)])
        return error_set(error, "a name has up to %d letters, digits and underscores; " USAGE, MAX_NAME);
    for (int i = 2; i < count; i++) {
        if (strcmp(words[i], "-every") != 0)
            declared->words[declared->word_count++] = memory_format("%s", words[i]);
        else if (!parse_interval(++i < count ? words[i] : "", &declared->interval, error))
            return false;
    }
    return declared->interval > 0 || error_set(error, "-every is missing; " USAGE);
}

void declaration_clear(struct declared_analysis *declared)
{
    for (int i = 0; i < declared->word_count; i++)
        free(declared->words[i]);
    free((void *)declared->words);
    free(declared->name);
}
