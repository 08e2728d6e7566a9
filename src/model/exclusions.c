#include "model/exclusions.h"

#include "base/memory.h"

#include <stdlib.h>

int *exclusions_site_chains(const struct topology *topology)
{
    int *next = TS_NEW(int, topology->atom_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        next[atom] = -1;
    for (int i = topology->site_count - 1; i >= 0; i--) {
        const struct virtual_site *site = &topology->sites[i];
        next[site->site] = next[site->hosts[0]];
        next[site->hosts[0]] = site->site;
    }
    return next;
}

/* A breadth-first search along bonds. End e of the bonds is atom e % 2 of bond e / 2. */
struct search {
    const struct topology *topology;
    int *last_end, *earlier_end;
    int *reached_from, *separation, *queue;
};

static struct search search_create(const struct topology *topology, const bool *is_site)
{
    int atoms = topology->atom_count;
    struct search search = {topology,           TS_NEW(int, atoms), TS_NEW(int, 2 * topology->bond_count),
                            TS_NEW(int, atoms), TS_NEW(int, atoms), TS_NEW(int, atoms)};
    for (int atom = 0; atom < atoms; atom++)
        search.last_end[atom] = search.reached_from[atom] = -1;
    for (int end = 0; end < 2 * topology->bond_count; end++) {
        const int *ends = topology->bonds[end / 2].atoms;
        if (is_site[ends[0]] || is_site[ends[1]])
            continue;
        search.earlier_end[end] = search.last_end[ends[end % 2]];
        search.last_end[ends[end % 2]] = end;
    }
    return search;
}

static void search_destroy(struct search *search)
{
    free(search->last_end);
    free(search->earlier_end);
    free(search->reached_from);
    free(search->separation);
    free(search->queue);
}

/* Queues the atoms within `separation` bonds of `start`, itself included, and returns their count. */
static int search_from(struct search *search, int start, int separation)
{
    int count = 1;
    search->queue[0] = search->reached_from[start] = start;
    search->separation[start] = 0;
    for (int i = 0; i < count && search->separation[search->queue[i]] < separation; i++)
        for (int end = search->last_end[search->queue[i]]; end >= 0; end = search->earlier_end[end]) {
            int other = search->topology->bonds[end / 2].atoms[1 - end % 2];
            if (search->reached_from[other] == start)
                continue;
            search->reached_from[other] = start;
            search->separation[other] = search->separation[search->queue[i]] + 1;
            search->queue[count++] = other;
        }
    return count;
}

struct bonded_pair *exclusions_find_pairs(const struct topology *topology, int separation, int *count)
{
    bool *is_site = TS_NEW(bool, topology->atom_count);
    for (int i = 0; i < topology->site_count; i++)
        is_site[topology->sites[i].site] = true;
    int *next = exclusions_site_chains(topology);
    struct search search = search_create(topology, is_site);
    struct bonded_pair *pairs = NULL;
    *count = 0;
    for (int start = 0; start < topology->atom_count; start++) {
        int reached = is_site[start] ? 0 : search_from(&search, start, separation);
        for (const int *end = search.queue; end < search.queue + reached; end++)
            for (int one = start; one >= 0; one = next[one])
                for (int other = *end; other >= 0; other = next[other])
                    if (one < other)
                        TS_APPEND(pairs, *count, (struct bonded_pair){{one, other}, search.separation[*end]});
    }
    search_destroy(&search);
    free(next);
    free(is_site);
    return pairs;
}

static void list_special_pairs(struct topology *topology, const struct bonded_pair *pairs, int count,
                               double coulomb_scale, const struct lj_pair *lj_14)
{
    free(topology->special_pairs);
    topology->special_pairs = NULL;
    topology->special_pair_count = 0;
    for (const struct bonded_pair *pair = pairs; pair != pairs + count; pair++) {
        int one = pair->atoms[0], other = pair->atoms[1];
        if (pair->separation < 3 || exclusions_contain(topology, one, other))
            continue;
        int types = topology->atoms[one].lj_type * topology->lj_type_count + topology->atoms[other].lj_type;
        TS_APPEND(topology->special_pairs, topology->special_pair_count,
                  (struct special_pair){{one, other}, coulomb_scale, lj_14[types]});
    }
}

void exclusions_generate(struct topology *topology, enum exclusion_policy policy, double coulomb_scale,
                         const struct lj_pair *lj_14)
{
    static const int separations[] = {
        [EXCLUDE_NONE] = 0, [EXCLUDE_1_2] = 1, [EXCLUDE_1_3] = 2, [EXCLUDE_1_4] = 3, [EXCLUDE_SCALED_1_4] = 3};
    int count = 0;
    struct bonded_pair *pairs = exclusions_find_pairs(topology, separations[policy], &count);
    exclusions_sort(topology);
    if (policy == EXCLUDE_SCALED_1_4 && count > 0)
        list_special_pairs(topology, pairs, count, coulomb_scale, lj_14);
    topology->exclusions =
        memory_resize(topology->exclusions, (size_t)topology->exclusion_count + count, sizeof(struct exclusion));
    for (int i = 0; i < count; i++)
        topology->exclusions[topology->exclusion_count++] = (struct exclusion){{pairs[i].atoms[0], pairs[i].atoms[1]}};
    free(pairs);
    exclusions_sort(topology);
}

/* A stable counting sort by one of the two atoms. */
static void sort_by_atom(const struct exclusion *from, struct exclusion *to, int count, int which, int atom_count)
{
    int *place = TS_NEW(int, atom_count + 1);
    for (int i = 0; i < count; i++)
        place[from[i].atoms[which] + 1]++;
    for (int atom = 0; atom < atom_count; atom++)
        place[atom + 1] += place[atom];
    for (int i = 0; i < count; i++)
        to[place[from[i].atoms[which]]++] = from[i];
    free(place);
}

static struct exclusion ordered(int one, int other)
{
    return (struct exclusion){{int_min(one, other), int_max(one, other)}};
}

static int compare(const void *left, const void *right)
{
    const int *a = left, *b = right;
    return a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
}

void exclusions_sort(struct topology *topology)
{
    int count = topology->exclusion_count, kept = 0;
    struct exclusion *list = topology->exclusions, *scratch = TS_NEW(struct exclusion, count);
    for (int i = 0; i < count; i++)
        list[i] = ordered(list[i].atoms[0], list[i].atoms[1]);
    sort_by_atom(list, scratch, count, 1, topology->atom_count);
    sort_by_atom(scratch, list, count, 0, topology->atom_count);
    free(scratch);
    for (int i = 0; i < count; i++)
        if (list[i].atoms[0] != list[i].atoms[1] && (kept == 0 || compare(&list[i], &list[kept - 1]) != 0))
            list[kept++] = list[i];
    topology->exclusion_count = kept;
}

bool exclusions_contain(const struct topology *topology, int one, int other)
{
    struct exclusion key = ordered(one, other);
    return topology->exclusion_count > 0 &&
           bsearch(&key, topology->exclusions, topology->exclusion_count, sizeof key, compare);
}
