#include "domdec/term_lists.h"

#include "base/memory.h"

#include <stdlib.h>

struct term_lists term_lists_create(struct domain *domain, enum census_subject subject, const struct term_table *tables,
                                    int kinds)
{
    struct device *device = domain->device;
    struct term_lists lists = {.kinds = kinds};
    size_t keys = (size_t)domain->topology_atoms * kinds;
    int32_t *first = TS_NEW(int32_t, keys + 2);
    uint32_t in_system[TERM_KINDS] = {0}, total = 0; /* They may wrap, as the census does. */
    for (int kind = 0; kind < kinds; kind++) {
        for (int i = 0; i < tables[kind].count; i++) {
            first[(size_t)tables[kind].terms[i].atom[0] * kinds + kind + 2]++;
            in_system[kind] += domain->repeats[tables[kind].terms[i].atom[0]];
        }
        lists.atoms_per_term[kind] = tables[kind].atoms_per_term;
        lists.local.count[kind] = (int32_t)in_system[kind];
        total += in_system[kind];
        lists.names_owner[kind] = tables[kind].names_owner;
    }
    for (size_t key = 2; key < keys + 2; key++)
        first[key] += first[key - 1];
    union term *templates = TS_NEW(union term, first[keys + 1]);
    for (int kind = 0; kind < kinds; kind++)
        for (int i = 0; i < tables[kind].count; i++)
            templates[first[(size_t)tables[kind].terms[i].atom[0] * kinds + kind + 1]++] = tables[kind].terms[i];
    lists.templates = device_duplicate(device, templates, first[keys], sizeof *templates);
    lists.first_template = device_duplicate(device, first, keys + 1, sizeof *first);
    lists.template_count = first[keys];
    lists.cursors = TS_DEVICE_NEW(device, int32_t, CURSOR_STRIDE * device->threads);
    domain_add_to_census(domain,
                         (struct census_entry){subject, lists.cursors, TERM_KINDS, (int32_t)total, (int32_t)total});
    for (int kind = 0; kind < kinds; kind++)
        free(tables[kind].terms);
    free(templates);
    free(first);
    return lists;
}

void term_lists_destroy(struct device *device, struct term_lists *lists)
{
    TS_DEVICE_FREE(device, lists->local.terms, lists->templates, lists->first_template, lists->cursors);
}

static void run(struct device *device, const struct term_lists *lists, const struct atoms *atoms, bool count_only)
{
    if (count_only || device->threads == 1)
        device_zero(device, lists->cursors, CURSOR_STRIDE * device->threads * sizeof *lists->cursors);
    TS_LAUNCH(device, assign_terms, atoms->home_count, &((struct assign_terms_args){*lists, *atoms, count_only}));
}

/* Turns the counts of CPU threads into the places where each starts. A thread gets the same atoms in both runs. */
static void line_up_threads(const struct device *device, struct term_lists *lists)
{
    for (int kind = 0; kind < TERM_KINDS; kind++) {
        lists->local.count[kind] = 0;
        for (int thread = 0; thread < device->threads; thread++) {
            int32_t *cursor = &lists->cursors[CURSOR_STRIDE * thread + kind], count = *cursor;
            *cursor = lists->local.count[kind];
            lists->local.count[kind] += count;
        }
    }
}

void term_lists_assign(struct domain *domain, struct term_lists *lists)
{
    struct device *device = domain->device;
    const struct atoms *atoms = &domain->atoms;
    const bool has_all_atoms = domain_is_alone(domain);
    struct term_ranges *local = &lists->local;
    if ((!has_all_atoms || device->threads > 1) && lists->template_count > 0) {
        run(device, lists, atoms, true);
        if (device->threads > 1)
            line_up_threads(device, lists);
        else
            device_download(device, local->count, lists->cursors, sizeof local->count);
    }
    for (int kind = 0; kind < TERM_KINDS; kind++)
        local->first[kind + 1] = local->first[kind] + round_up(local->count[kind], TERM_ALIGNMENT);
    if (term_items(local) > lists->capacity) {
        lists->capacity = term_items(local) + (has_all_atoms ? 0 : term_items(local) / 4);
        device_free(device, local->terms);
        local->terms = TS_DEVICE_NEW(device, union term, lists->capacity);
    }
    if (term_items(local) > 0)
        run(device, lists, atoms, false);
    /* The census reads the totals from the first cursors. */
    if (device->threads > 1)
        memcpy(lists->cursors, lists->cursors + CURSOR_STRIDE * (device->threads - 1), sizeof local->count);
}
