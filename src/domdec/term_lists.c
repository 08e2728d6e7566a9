#include "domdec/term_lists.h"

#include "base/memory.h"

#include <stdlib.h>

struct term_lists term_lists_create(struct domain *domain, enum census_subject subject, const struct term_table *tables,
                                    int kinds, int copies)
{
    struct device *device = domain->device;
    struct term_lists lists = {.kinds = kinds};
    size_t keys = (size_t)domain->atoms.topology_atoms * kinds;
    int32_t *first = TS_NEW(int32_t, keys + 2);
    for (int kind = 0; kind < kinds; kind++) {
        for (int i = 0; i < tables[kind].count; i++)
            first[(size_t)tables[kind].terms[i].atom[0] * kinds + kind + 2]++;
        lists.atoms_per_term[kind] = tables[kind].atoms_per_term;
        lists.local.count[kind] = tables[kind].count * copies;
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
    lists.cursors = TS_DEVICE_NEW(device, int32_t, TERM_KINDS);
    int32_t total = (int32_t)((uint32_t)lists.template_count * copies);
    domain_add_to_census(domain, (struct census_entry){subject, lists.cursors, TERM_KINDS, total, total});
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
    device_zero(device, lists->cursors, sizeof lists->local.count);
    TS_LAUNCH(device, assign_terms, atoms->home_count, &((struct assign_terms_args){*lists, *atoms, count_only}));
}

void term_lists_assign(struct domain *domain, struct term_lists *lists)
{
    struct device *device = domain->device;
    const struct atoms *atoms = &domain->atoms;
    const bool has_all_atoms = domain_is_alone(domain);
    struct term_ranges *local = &lists->local;
    if (!has_all_atoms && lists->template_count > 0) {
        run(device, lists, atoms, true);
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
}
