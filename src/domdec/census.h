/* After each search, the device checks that the ranks together hold every atom, exclusion and term exactly once. */
#pragma once

#include "base/status.h"
#include "device/kernel.h"

enum census_subject { CENSUS_ATOMS, CENSUS_EXCLUSIONS, CENSUS_BONDED_TERMS, CENSUS_GROUPS, CENSUS_SITES };

/* Counters in device memory, whose sum over all ranks must lie in a range. Sums wrap. A census clears them. */
struct census_entry {
    enum census_subject subject;
    int32_t *counters;
    int counter_count;
    int32_t least, most;
};

enum { CENSUS_ENTRIES = 8 };

struct census {
    int count;
    struct census_entry entries[CENSUS_ENTRIES];
    int32_t *found; /* By entry, in device memory. */
};

/* One item an entry. Several ranks sum `found` between counting and judging. */
struct take_census_args {
    struct census census;
    struct status *status;
    bool counts, judges;
};
TS_DECLARE_KERNEL(take_census)
