#include "analysis/selection/context.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

bool context_needs_topology(const struct selection_context *context, const char *word)
{
    return context->topology || error_set(context->error, "`%s` needs a topology; give one with --top", word);
}

bool context_needs_positions(const struct selection_context *context, const char *word)
{
    return (context->frame && context->frame->positions) ||
           error_set(context->error, "`%s` needs positions; give a trajectory or a coordinate file", word);
}

bool context_needs_bonds(const struct selection_context *context, const char *word)
{
    const struct topology *topology = context->topology;
    return context_needs_topology(context, word) &&
           (topology->bond_count + topology->constraint_count > 0 || topology->atom_count <= 1 ||
            error_set(context->error, "`%s` needs bonds, and the topology has none", word));
}

int context_residue_end(const struct selection_context *context, int first)
{
    const struct atom *atoms = context->topology->atoms;
    int end = first;
    while (end < context->atom_count && atoms[end].residue == atoms[first].residue)
        end++;
    return end;
}

void column_clear(struct column *column)
{
    free(column->mask);
    free(column->numbers);
    free(column->labels);
    free(column->spare_labels);
    *column = (struct column){0};
}

bool column_is_valid(struct column column)
{
    return column.mask || column.numbers || column.labels;
}

struct column column_new_mask(const struct selection_context *context)
{
    return (struct column){.mask = TS_NEW(bool, context->atom_count)};
}

struct column column_constant(const struct selection_context *context, double value)
{
    struct column column = {.numbers = TS_NEW(double, context->atom_count)};
    for (int atom = 0; atom < context->atom_count; atom++)
        column.numbers[atom] = value;
    return column;
}

static int compare_numbers(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

static int compare_labels(const void *one, const void *other)
{
    return strncmp(one, other, NAME_SIZE);
}

void column_spread(const struct selection_context *context, struct column keys, bool *mask)
{
    const char *all = keys.labels ? (const char *)keys.labels : (const char *)keys.numbers;
    size_t size = keys.labels ? sizeof *keys.labels : sizeof *keys.numbers, count = 0;
    int (*compare)(const void *, const void *) = keys.labels ? compare_labels : compare_numbers;
    char *chosen = memory_allocate(context->atom_count, size);
    for (int atom = 0; atom < context->atom_count; atom++)
        if (mask[atom])
            memcpy(chosen + size * count++, all + size * atom, size);
    qsort(chosen, count, size, compare);
    for (int atom = 0; atom < context->atom_count; atom++)
        mask[atom] = bsearch(all + size * atom, chosen, count, size, compare) != NULL;
    free(chosen);
}
