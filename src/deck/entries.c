#include "deck/entries.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void entry_clear(struct entry *entry)
{
    free(entry->name);
    free(entry->text);
    free(entry->place);
}

void entries_clear(struct entries *entries)
{
    for (int i = 0; i < entries->count; i++)
        entry_clear(&entries->items[i]);
    free(entries->items);
    *entries = (struct entries){0};
}

const struct entry *entries_find(const struct entries *entries, const struct keyword *keyword)
{
    for (int i = entries->count - 1; i >= 0; i--)
        if (entries->items[i].keyword == keyword)
            return &entries->items[i];
    return NULL;
}

bool entries_set(struct entries *entries, const struct keyword *keyword, const char *name, const char *text,
                 const char *place, bool replace, struct error *error)
{
    const struct entry *earlier = entries_find(entries, keyword);
    struct entry entry = {.keyword = keyword,
                          .name = memory_format("%s", name),
                          .text = memory_format("%s", text),
                          .place = memory_format("%s", place)};
    bool ok = value_parse(keyword, entry.text, &entry.value, error);
    if (ok && earlier && !replace && !keyword_may_repeat(keyword))
        ok = error_set(error, "it is set already, by `%s %s` at %s; remove one of the two", earlier->name,
                       earlier->text, earlier->place);
    if (!ok) {
        entry_clear(&entry);
        return false;
    }
    if (earlier && replace) {
        struct entry *old = &entries->items[earlier - entries->items];
        entry_clear(old);
        *old = entry;
    } else {
        TS_APPEND(entries->items, entries->count, entry);
    }
    return true;
}

static bool is_set_on(const struct entries *entries, const struct keyword *keyword)
{
    const struct entry *entry = entries_find(entries, keyword);
    struct value value = {0};
    struct error error;
    if (entry)
        value = entry->value;
    else if (keyword->initial)
        TS_REQUIRE(value_parse(keyword, keyword->initial, &value, &error));
    return value.numbers[0] != 0;
}

const struct keyword *entries_switch_off(const struct entries *entries, const struct keyword *keyword)
{
    const struct keyword *off = NULL;
    while (keyword->parent) {
        keyword = keyword_named(keyword->parent);
        if (!is_set_on(entries, keyword))
            off = keyword;
    }
    return off;
}

bool entries_is_on(const struct entries *entries, const struct keyword *keyword)
{
    return is_set_on(entries, keyword) && !entries_switch_off(entries, keyword);
}

bool entries_have(const struct entries *entries, const char *name)
{
    const struct keyword *keyword = keyword_named(name);
    return entries_find(entries, keyword) && !entries_switch_off(entries, keyword);
}

bool entry_blame(const struct entry *entry, struct error *error)
{
    return error_prefix(error, "%s: %s %s: ", entry->place, entry->name, entry->text);
}

bool entries_blame(const struct entries *entries, const char *name, struct error *error)
{
    const struct entry *entry = name ? entries_find(entries, keyword_named(name)) : NULL;
    return entry ? entry_blame(entry, error) : error_prefix(error, "%s: ", entries->deck_name);
}

void entries_note_fault(struct entries *entries, const struct error *fault)
{
    entries->fault_count++;
    error_append(&entries->faults, "\n  %s", fault->message);
}

void entries_fault(struct entries *entries, const char *name, const char *format, ...)
{
    struct error fault;
    va_list values;
    va_start(values, format);
    vsnprintf(fault.message, sizeof fault.message, format, values);
    va_end(values);
    entries_blame(entries, name, &fault);
    entries_note_fault(entries, &fault);
}

bool entries_report(const struct entries *entries, struct error *error)
{
    if (entries->fault_count == 0)
        return true;
    if (entries->fault_count == 1)
        return error_set(error, "%s", entries->faults.message + strlen("\n  "));
    return error_set(error, "the deck has %d faults:%s", entries->fault_count, entries->faults.message);
}
