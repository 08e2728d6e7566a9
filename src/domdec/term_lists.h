/* Terms on a few atoms each (bonds, torsions, rigid groups), stored once for the topology. At every search the rank
   that owns a term's first atom lists it, with local indices. The order within a list is arbitrary on
   a GPU; on the CPU it is that of the first atoms. */
#pragma once

#include "domdec/domain.h"

enum { TERM_WORDS = 8, TERM_KINDS = 8, TERM_ALIGNMENT = 32 };

/* Atom indices first, then parameters. */
union __attribute__((aligned(16))) term {
    int32_t atom[TERM_WORDS];
    float parameter[TERM_WORDS];
};

/* One kind of term, in host memory. */
struct term_table {
    union term *terms;
    int count, atoms_per_term;
    bool names_owner; /* The last word is to hold the global index of the first atom. */
};

/* Each kind starts at a multiple of TERM_ALIGNMENT, so a warp or a vector holds one kind. */
struct term_ranges {
    union term *terms;
    int32_t first[TERM_KINDS + 1], count[TERM_KINDS];
};

struct term_lists {
    struct term_ranges local;
    int kinds, capacity, template_count, atoms_per_term[TERM_KINDS];
    bool names_owner[TERM_KINDS];
    union term *templates;
    int32_t *first_template; /* By atom of the topology, then by kind. */
    int32_t *cursors;
};

/* Frees the terms of the tables. The domain's census counts the lists. */
struct term_lists term_lists_create(struct domain *domain, enum census_subject subject, const struct term_table *tables,
                                    int kinds);
void term_lists_destroy(struct device *device, struct term_lists *lists);

/* With several ranks, this waits for the device to learn how long the lists are. */
void term_lists_assign(struct domain *domain, struct term_lists *lists);

/* The items to launch for all kinds. */
TS_INLINE int term_items(const struct term_ranges *ranges)
{
    return ranges->first[TERM_KINDS];
}

/* Up to LANES terms of one kind. Lanes from `live` on repeat the last term; with none live, `word` is not loaded. */
struct term_batch {
    int kind, live;
    ilane word[TERM_WORDS];
};

TS_INLINE struct term_batch term_batch_at(const struct term_ranges *ranges, int item)
{
    int kind = 0, end = ranges->count[0];
    TS_UNROLL
    for (int later = 1; later < TERM_KINDS; later++)
        if (item >= ranges->first[later])
            kind = later, end = ranges->first[later] + ranges->count[later];
    struct term_batch batch;
    batch.kind = kind;
    batch.live = int_min(end - item, LANES);
    if (batch.live > 0) {
        for (int k = 0; !TS_ON_GPU && k < LANES; k += 2)
            prefetch_to_read(ranges->terms + item + 3 * LANES + k);
        ilane row = ilane_count_from(item, batch.live) * 2, *word = batch.word;
        lane_load_fields(ranges->terms, row, word, word + 1, word + 2, word + 3);
        lane_load_fields(ranges->terms, row + 1, word + 4, word + 5, word + 6, word + 7);
    }
    return batch;
}

TS_INLINE lane term_parameter(const struct term_batch *batch, int word)
{
    return lane_from_bits(batch->word[word]);
}

/* TS_LANE_KERNEL for terms; `ranges` is their member of the arguments. */
#define TS_TERM_KERNEL(name, ranges) TS_RANGES_KERNEL(name, ranges, TERM_KINDS)

/* Each CPU thread has its own cursors, a cache line apart. */
enum { CURSOR_STRIDE = 16 };

struct assign_terms_args {
    struct term_lists lists;
    struct atoms atoms;
    bool count_only;
};
TS_DECLARE_KERNEL(assign_terms)
