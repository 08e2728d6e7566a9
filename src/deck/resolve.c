#include "deck/resolve.h"

#include "deck/rules.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool check_built(const struct entry *entry, struct error *error)
{
    const struct keyword *keyword = entry->keyword;
    if (entry->value.unbuilt)
        return error_set(error, "tessera does not have this choice; it takes: %s", keyword->choices);
    if (keyword->class != CLASS_REFUSED || keyword->parent)
        return true;
    if (keyword->type != TYPE_ANY && entry->value.numbers[0] == 0)
        return true;
    return error_set(error, "tessera does not have %s; %s", keyword->help,
                     keyword->type == TYPE_BOOLEAN ? "turn it off to run without" : "remove the line to run without");
}

static bool check_readable(const char *path, struct error *error)
{
    if (access(path, R_OK) == 0)
        return true;
    error_set(error, "cannot read this file: %s", strerror(errno));
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    if (folder)
        error_append(error, "; its path starts from %s", folder);
    free(folder);
    return false;
}

static void check_required(struct entries *entries)
{
    struct keyword_cursor cursor = {0};
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));)
        if (keyword->required && !entries_find(entries, keyword) && !entries_switch_off(entries, keyword)) {
            if (keyword->parent)
                entries_fault(entries, keyword->parent, "`%s` is missing; set it, or turn `%s` off", keyword->name,
                              keyword->parent);
            else
                entries_fault(entries, NULL, "`%s` is missing; every deck must set it", keyword->name);
        }
}

void resolve_check_entries(struct entries *entries, bool with_files)
{
    for (int i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        struct error fault;
        if (entries_switch_off(entries, entry->keyword))
            continue;
        if (check_built(entry, &fault) && value_check_range(entry->keyword, &entry->value, &fault) &&
            (!with_files || !entry->keyword->is_input_file || rules_override(entries, entry->keyword) ||
             check_readable(entry->text, &fault)))
            continue;
        entry_blame(entry, &fault);
        entries_note_fault(entries, &fault);
    }
    check_required(entries);
}

void resolve_clear(struct request *request)
{
    struct keyword_cursor cursor = {0};
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));)
        if (keyword->type == TYPE_PATHS)
            free((void *)((struct path_list *)((char *)request + keyword->offset))->paths);
    *request = (struct request){0};
}

void resolve_request(struct entries *entries, struct request *request)
{
    resolve_clear(request);
    *request = value_defaults();
    for (int i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        if (!entry->value.unbuilt && !entries_switch_off(entries, entry->keyword))
            value_store(entry->keyword, &entry->value, request);
    }
    rules_apply(entries, request);
}

/* One line for all entries under a switch that is off or, with NULL, for all hints. */
static void log_group(const struct entries *entries, const struct keyword *off)
{
    int listed = 0;
    for (int i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        if (off ? entries_switch_off(entries, entry->keyword) != off : entry->keyword->class != CLASS_HINT)
            continue;
        if (listed++ == 0 && off)
            printf("Warning: without %s, these keywords have no effect:", off->name);
        else if (listed == 1)
            printf("Info: These keywords tune NAMD, and are not needed here:");
        printf(" %s", entry->name);
    }
    if (listed)
        putchar('\n');
}

void resolve_log_unused(const struct entries *entries)
{
    log_group(entries, NULL);
    for (const struct entry *entry = entries->items; entry < entries->items + entries->count; entry++)
        if (entry->keyword->class == CLASS_MOOT)
            printf("Info: %s has no effect. %s\n", entry->name, entry->keyword->help);
    struct keyword_cursor cursor = {0};
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));)
        if (keyword->stored || keyword->class == CLASS_REFUSED)
            log_group(entries, keyword);
    rules_log_unused(entries);
}
