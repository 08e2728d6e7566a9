#include "deck/table.h"

#include <string.h>
#include <strings.h>

const struct keyword_section keyword_sections[] = {
    {"Structure and force field", structure_keywords},
    {"Starting state and cell", start_keywords},
    {"Nonbonded forces", nonbonded_keywords},
    {"Implicit solvent", implicit_solvent_keywords},
    {"Integration", integration_keywords},
    {"Temperature", temperature_keywords},
    {"Pressure", pressure_keywords},
    {"Restraints and applied forces", applied_keywords},
    {"Steering and collective variables", steering_keywords},
    {"Output", output_keywords},
    {"Accepted and not used", hint_keywords},
    {"Refused", refused_keywords},
    {0},
};

const struct keyword *keyword_next(struct keyword_cursor *cursor)
{
    for (; keyword_sections[cursor->section].title; cursor->section++, cursor->index = 0)
        if (keyword_sections[cursor->section].keywords[cursor->index].name)
            return &keyword_sections[cursor->section].keywords[cursor->index++];
    return NULL;
}

static bool is_family(const struct keyword *keyword)
{
    return strchr(keyword->name, '*') != NULL;
}

const struct keyword *keyword_find(const char *name)
{
    const struct keyword *family = NULL;
    struct keyword_cursor cursor = {0};
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));) {
        if (!strcasecmp(name, keyword->name) || (keyword->alias && !strcasecmp(name, keyword->alias)))
            return keyword;
        if (!family && is_family(keyword) && !strncasecmp(name, keyword->name, strlen(keyword->name) - 1))
            family = keyword;
    }
    return family;
}

const struct keyword *keyword_named(const char *name)
{
    const struct keyword *keyword = keyword_find(name);
    TS_REQUIRE(keyword);
    return keyword;
}

bool keyword_may_repeat(const struct keyword *keyword)
{
    return keyword->type == TYPE_PATHS || is_family(keyword);
}
