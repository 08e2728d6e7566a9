#include "run/clashes.h"

#include "analysis/bins.h"
#include "base/memory.h"
#include "model/pair_tables.h"

#include <stdlib.h>

/* Å. Even two iodide ions repel with less than CLASH_FORCE beyond the first. */
static const double REACH = 3, SAME_POINT = 0.01;

static int compare_exclusions(const void *one, const void *other)
{
    const int *a = ((const struct exclusion *)one)->atoms, *b = ((const struct exclusion *)other)->atoms;
    return a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
}

static bool is_excluded(const struct topology *topology, const struct clash *clash)
{
    struct exclusion pair = {{clash->atoms[0], clash->atoms[1]}};
    return topology->exclusion_count > 0 &&
           bsearch(&pair, topology->exclusions, topology->exclusion_count, sizeof pair, compare_exclusions);
}

static double repulsion(const struct topology *topology, const struct clash *clash)
{
    double r = clash->distance, r6 = r * r * r * r * r * r;
    if (r < SAME_POINT)
        return INFINITY;
    int one = topology->atoms[clash->atoms[0]].lj_type, other = topology->atoms[clash->atoms[1]].lj_type;
    struct lj_pair lj = topology->lj[one * topology->lj_type_count + other];
    if (lj.table)
        return pair_tables_at(topology, lj.table, r).force;
    return (12 * lj.a / r6 - 6 * lj.b) / (r6 * r);
}

static void add(struct clashes *clashes, struct clash clash)
{
    clashes->count++;
    clashes->across_cell += clash.across_cell;
    for (int i = 0; i < LISTED_CLASHES; i++) {
        if (clash.force > clashes->worst[i].force) {
            struct clash milder = clashes->worst[i];
            clashes->worst[i] = clash;
            clash = milder;
        }
    }
}

static void visit_neighbours(const struct topology *topology, const struct dvec3 *positions, const struct bins *bins,
                             int atom, struct clashes *clashes)
{
    for (struct bin_walk walk = bin_walk_start(bins, positions[atom]); bin_walk_next(bins, &walk);) {
        for (int slot = walk.first; slot < walk.end; slot++) {
            int other = bins->atoms[slot].atom;
            if (other <= atom)
                continue;
            struct clash clash = {.atoms = {atom, other},
                                  .distance = vec3_length(vec3_sub(bins->atoms[slot].position, walk.centre))};
            clash.force = repulsion(topology, &clash);
            if (clash.force <= CLASH_FORCE)
                continue;
            clash.across_cell = dvec3_length(dvec3_sub(positions[other], positions[atom])) > clash.distance + 1;
            if (!is_excluded(topology, &clash))
                add(clashes, clash);
        }
    }
}

bool clashes_find(const struct topology *topology, const struct dvec3 *positions, const struct cell *cell,
                  struct clashes *clashes, struct error *error)
{
    *clashes = (struct clashes){0};
    int *atoms = TS_NEW(int, topology->atom_count);
    for (int i = 0; i < topology->atom_count; i++)
        atoms[i] = i;
    struct device host = {.threads = 1};
    struct bins bins = {0};
    bool ok = bins_fill(&host, &bins, positions, atoms, topology->atom_count, cell, REACH, error);
    for (int i = 0; ok && i < topology->atom_count; i++)
        visit_neighbours(topology, positions, &bins, i, clashes);
    bins_clear(&host, &bins);
    free(atoms);
    return ok;
}
