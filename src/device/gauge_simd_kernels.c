#include "base/lane_extras.h"
#include "device/gauge.h"

/* The chains are independent, so that each one's latency is hidden. */
TS_INLINE void gauge_arithmetic_item(const struct gauge_arithmetic_args *a, int item)
{
    const lane factor = lane_set(a->factor), addend = lane_set(a->addend);
    lane chains[GAUGE_CHAINS];
    TS_UNROLL
    for (int k = 0; k < GAUGE_CHAINS; k++)
        chains[k] = lane_from_int(ilane_count_from(item + k, LANES));
    for (int round = 0; round < a->rounds; round++) {
        TS_UNROLL
        for (int k = 0; k < GAUGE_CHAINS; k++)
            chains[k] = lane_fma(chains[k], factor, addend);
    }
    lane sum = lane_set(0);
    TS_UNROLL
    for (int k = 0; k < GAUGE_CHAINS; k++)
        sum += chains[k];
    a->results[item] = lane_team_sum(sum);
}

TS_LANE_KERNEL(gauge_arithmetic)
