/* Which pairs of atoms the ordinary non-bonded terms leave out. */
#pragma once

#include "model/topology.h"

/* The values of the deck's `exclude`. */
enum exclusion_policy { EXCLUDE_NONE, EXCLUDE_1_2, EXCLUDE_1_3, EXCLUDE_1_4, EXCLUDE_SCALED_1_4 };

struct bonded_pair {
    int atoms[2];   /* The lower comes first. */
    int separation; /* The bonds on the shortest path: 3 for a 1-4 pair, 0 for a site and its host. */
};

/* Each pair that at most `separation` bonds part, once. A virtual site stands where its first host does, whatever
   bonds it has itself. Release with free(). */
struct bonded_pair *exclusions_find_pairs(const struct topology *topology, int separation, int *count);

/* Adds what the policy excludes to the topology's exclusions. EXCLUDE_SCALED_1_4 also replaces the special pairs by
   the 1-4 pairs that were not excluded already, with `lj_14` laid out like the topology's `lj`. */
void exclusions_generate(struct topology *topology, enum exclusion_policy policy, double coulomb_scale,
                         const struct lj_pair *lj_14);

/* Brings exclusions that are in any order, repeated or of an atom with itself into the form that a topology needs. */
void exclusions_sort(struct topology *topology);

/* Needs sorted exclusions. The two atoms may be in either order. */
bool exclusions_contain(const struct topology *topology, int one, int other);

/* Entry i is the next site that stands where atom i does, or -1: a chain from each first host through its sites.
   Release with free(). */
int *exclusions_site_chains(const struct topology *topology);
