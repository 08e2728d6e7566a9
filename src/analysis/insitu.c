#include "analysis/insitu.h"

#include "analysis/kinds.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct analysis_kind *const kinds[] = {
    &rmsd_kind, &rmsd_matrix_kind, &rdf_kind, &potential_kind, &ligand_map_kind, &orbital_kind, NULL,
};

struct analysis {
    const struct analysis_kind *kind;
    void *state;
    struct atom_set needed;
};

static const struct analysis_kind *find_kind(const char *name, struct error *error)
{
    for (int i = 0; kinds[i]; i++)
        if (strcasecmp(kinds[i]->name, name) == 0)
            return kinds[i];
    error_set(error, "there is no analysis \"%s\"; the kinds are", name);
    for (int i = 0; kinds[i]; i++)
        error_append(error, "%s %s", i ? "," : "", kinds[i]->name);
    return NULL;
}

static const struct option_form *find_option(const struct analysis_kind *kind, const char *word, struct error *error)
{
    for (const struct option_form *option = kind->options; option->name; option++)
        if (word[0] == '-' && option_names_match(option->name, word))
            return option;
    error_set(error, "%s has no option \"%s\"%s; it takes -every", kind->name, word,
              word[0] == '-' ? "" : " (a value of several words needs quotes or braces)");
    for (const struct option_form *option = kind->options; option->name; option++)
        error_append(error, ", %s", option->name + 1);
    return NULL;
}

/* Returns the number of options, or -1. */
static int pair_words(const struct analysis_kind *kind, const char *const *words, int word_count, const char **names,
                      const char **values, struct error *error)
{
    int count = 0;
    for (int i = 0; i < word_count; i++) {
        const struct option_form *option = find_option(kind, words[i], error);
        if (!option)
            return -1;
        if (option->value && i + 1 == word_count) {
            error_set(error, "%s needs a value: %s %s", words[i], words[i], option->value);
            return -1;
        }
        names[count] = words[i];
        values[count++] = option->value ? words[++i] : "";
    }
    return count;
}

struct analysis *analysis_create_kind(const struct analysis_kind *kind, const struct analysis_setup *setup,
                                      struct error *error)
{
    const int atom_count = setup->start->atom_count;
    struct analysis analysis = {.kind = kind, .needed = atom_set_empty(atom_count)};
    struct analysis_setup noting = *setup;
    noting.needed = &analysis.needed;
    analysis.state = kind->create(&noting, error);
    if (!analysis.state) {
        free(analysis.needed.bits);
        return NULL;
    }
    if (analysis.needed.end == 0)
        for (int atom = 0; atom < atom_count; atom++)
            atom_set_add(&analysis.needed, atom);
    return memory_duplicate(&analysis, 1, sizeof analysis);
}

void analysis_needs(const struct analysis_setup *setup, const int *atoms, int count)
{
    for (int i = 0; setup->needed && i < count; i++)
        atom_set_add(setup->needed, atoms[i]);
}

const struct atom_set *analysis_needed_atoms(const struct analysis *analysis)
{
    return &analysis->needed;
}

struct analysis *analysis_create(struct device *device, const char *kind, const char *const *words, int word_count,
                                 const struct topology *topology, const struct frame *start, struct error *error)
{
    const struct analysis_kind *found = find_kind(kind, error);
    if (!found)
        return NULL;
    const char **names = TS_NEW(const char *, word_count), **values = TS_NEW(const char *, word_count);
    int count = pair_words(found, words, word_count, names, values, error);
    struct analysis_setup setup = {device, topology, start, {names, values, count}, 0, NULL};
    struct analysis *analysis = count >= 0 ? analysis_create_kind(found, &setup, error) : NULL;
    free((void *)names);
    free((void *)values);
    return analysis;
}

void analysis_destroy(struct analysis *analysis)
{
    if (!analysis)
        return;
    analysis->kind->destroy(analysis->state);
    free(analysis->needed.bits);
    free(analysis);
}

bool analysis_sample(struct analysis *analysis, const struct dvec3 *positions, const struct cell *cell,
                     struct error *error)
{
    return analysis->kind->sample(analysis->state, positions, cell, error);
}

struct analysis_results analysis_newest(struct analysis *analysis)
{
    struct analysis_results results = {0};
    if (analysis->kind->newest)
        analysis->kind->newest(analysis->state, &results);
    return results;
}

struct analysis_results analysis_summary(struct analysis *analysis)
{
    struct analysis_results results = {0};
    if (analysis->kind->summary)
        analysis->kind->summary(analysis->state, &results);
    return results;
}

struct analysis_results analysis_constants(struct analysis *analysis)
{
    struct analysis_results results = {0};
    if (analysis->kind->constants)
        analysis->kind->constants(analysis->state, &results);
    return results;
}

static int index_of_value(const struct analysis_results *results)
{
    for (int i = 0; i < results->count; i++)
        if (strcmp(results->series[i].name, "value") == 0)
            return i;
    return -1;
}

struct analysis_series analysis_value(struct analysis *analysis)
{
    struct analysis_results results = analysis_newest(analysis);
    if (index_of_value(&results) < 0)
        results = analysis_summary(analysis);
    int index = index_of_value(&results);
    TS_REQUIRE(index >= 0);
    return results.series[index];
}

void analysis_save(struct analysis *analysis, void **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    if (analysis->kind->save)
        analysis->kind->save(analysis->state, bytes, size);
}

bool analysis_restore(struct analysis *analysis, const void *bytes, size_t size, struct error *error)
{
    return !analysis->kind->restore || analysis->kind->restore(analysis->state, bytes, size, error);
}

bool analysis_check_saved_size(size_t size, size_t expected, struct error *error)
{
    return size == expected || error_set(error, "the saved state belongs to an analysis with other options or atoms");
}

size_t analysis_series_length(const struct analysis_series *series)
{
    size_t length = 1;
    for (int axis = 0; axis < series->rank; axis++)
        length *= series->shape[axis];
    return length;
}

void analysis_results_add(struct analysis_results *results, struct analysis_series series)
{
    TS_REQUIRE(results->count < ANALYSIS_MAX_SERIES);
    results->series[results->count++] = series;
}
