#include "domdec/census.h"

TS_INLINE void take_census_item(const struct take_census_args *a, int item)
{
    const struct census_entry *entry = &a->census.entries[item];
    if (a->counts) {
        uint32_t sum = 0;
        for (int k = 0; k < entry->counter_count; k++) {
            sum += (uint32_t)entry->counters[k];
            entry->counters[k] = 0;
        }
        a->census.found[item] = (int32_t)sum;
    }
    uint32_t above_least = (uint32_t)a->census.found[item] - (uint32_t)entry->least;
    if (a->judges && above_least > (uint32_t)entry->most - (uint32_t)entry->least)
        status_raise(a->status, FAULT_CENSUS, -1, entry->subject);
}

TS_KERNEL(take_census)
