/* `within`, `pbwithin` and `withinbonds`. */
#include "analysis/selection/context.h"

#include "analysis/bins.h"
#include "base/memory.h"
#include "model/elements.h"

#include <stdlib.h>
#include <string.h>

static bool has_neighbour(const struct bins *bins, struct dvec3 point, double radius)
{
    for (struct bin_walk walk = bin_walk_start(bins, point); bin_walk_next(bins, &walk);)
        for (int slot = walk.first; slot < walk.end; slot++) {
            struct vec3 d = vec3_sub(bins->atoms[slot].position, walk.centre);
            if (vec3_dot(d, d) <= radius * radius)
                return true;
        }
    return false;
}

bool select_within(const struct selection_context *context, double radius, bool periodic, bool *mask)
{
    struct cell cell = periodic ? context->frame->cell : (struct cell){0};
    if (periodic && cell_periodic_axes(&cell) == 0)
        return error_set(context->error, "`pbwithin` needs a periodic cell, and the coordinates have none");
    int *atoms = TS_NEW(int, context->atom_count), count = 0;
    for (int atom = 0; atom < context->atom_count; atom++)
        if (mask[atom])
            atoms[count++] = atom;
    struct device host = {.threads = 1};
    struct bins bins = {0};
    bool ok = bins_fill(&host, &bins, context->frame->positions, atoms, count, &cell, radius, context->error);
    for (int atom = 0; ok && atom < context->atom_count; atom++)
        mask[atom] = mask[atom] || has_neighbour(&bins, context->frame->positions[atom], radius);
    bins_clear(&host, &bins);
    free(atoms);
    return ok;
}

static bool cross(const int atoms[2], const bool *before, bool *mask)
{
    bool grows = before[atoms[0]] != before[atoms[1]];
    if (grows)
        mask[atoms[0]] = mask[atoms[1]] = true;
    return grows;
}

bool select_within_bonds(const struct selection_context *context, int bonds, bool *mask)
{
    if (!context_needs_bonds(context, "withinbonds"))
        return false;
    const struct topology *topology = context->topology;
    bool *before = TS_NEW(bool, context->atom_count);
    for (bool grew = true; grew && bonds > 0; bonds--) {
        memcpy(before, mask, context->atom_count * sizeof *mask);
        grew = false;
        for (int i = 0; i < topology->bond_count; i++)
            grew |= cross(topology->bonds[i].atoms, before, mask);
        /* Settled water has constraints in place of bonds, and one more between its hydrogens. */
        for (int i = 0; i < topology->constraint_count; i++) {
            const int *atoms = topology->constraints[i].atoms;
            if (topology->atoms[atoms[0]].element != HYDROGEN || topology->atoms[atoms[1]].element != HYDROGEN)
                grew |= cross(atoms, before, mask);
        }
    }
    free(before);
    return true;
}
