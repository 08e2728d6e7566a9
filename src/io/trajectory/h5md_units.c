#include "io/trajectory/h5md_units.h"

#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " */()"
#define KCAL_PER_EV 23.060547830619

static double named_factor(const char *name, size_t length)
{
    static const struct {
        const char *name;
        double factor;
    } units[] = {{"Angstrom", 1},
                 {"angstrom", 1},
                 {"Ang", 1},
                 {"A", 1},
                 {"Å", 1},
                 {"nm", 10},
                 {"nanometer", 10},
                 {"pm", 1e-2},
                 {"fm", 1e-5},
                 {"um", 1e4},
                 {"m", 1e10},
                 {"ps", 1},
                 {"picosecond", 1},
                 {"fs", 1e-3},
                 {"femtosecond", 1e-3},
                 {"ns", 1e3},
                 {"us", 1e6},
                 {"s", 1e12},
                 {"sec", 1e12},
                 {"second", 1e12},
                 {"AKMA", FS_PER_TIME_UNIT / 1000},
                 {"kcal", 1},
                 {"kJ", 1 / KJ_PER_KCAL},
                 {"mol", 1},
                 {"eV", KCAL_PER_EV}};
    for (int i = 0; i < TS_COUNT(units); i++)
        if (strlen(units[i].name) == length && !strncmp(units[i].name, name, length))
            return units[i].factor;
    return NAN;
}

/* A number, or a name with an optional power. Always moves the cursor. */
static double take_term(const char **cursor)
{
    const char *term = *cursor;
    char *end = NULL;
    *cursor += strcspn(term, SEPARATORS);
    if (isdigit((unsigned char)*term)) {
        double number = strtod(term, &end);
        return end == *cursor ? number : NAN;
    }
    size_t length = strcspn(term, SEPARATORS "^+-0123456789");
    if (term + length == *cursor)
        return named_factor(term, length);
    long power = strtol(term + length + (term[length] == '^'), &end, 10);
    return end == *cursor && power != 0 ? pow(named_factor(term, length), (double)power) : NAN;
}

bool h5md_unit_factor(const char *unit, double *factor)
{
    *factor = 1;
    for (bool dividing = false; *unit;) {
        dividing = dividing || *unit == '/';
        if (strchr(SEPARATORS, *unit))
            unit++;
        else
            *factor *= dividing ? 1 / take_term(&unit) : take_term(&unit);
    }
    return isfinite(*factor) && *factor > 0;
}
