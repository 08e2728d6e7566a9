#include "device/gauge.h"

TS_INLINE void gauge_copy_item(const struct gauge_copy_args *a, int item)
{
    a->to[item] = a->from[item];
}

TS_KERNEL(gauge_copy)

/* A linear congruence whose factor is 1 modulo 4 and whose addend is odd has a full period. */
TS_INLINE void gauge_link_item(const struct gauge_link_args *a, int line)
{
    a->words[(size_t)line * GAUGE_LINE_WORDS] = ((uint32_t)line * 1664525U + 1013904223U) & (a->line_count - 1);
}

TS_KERNEL(gauge_link)

TS_INLINE void gauge_chase_item(const struct gauge_chase_args *a, int item)
{
    uint32_t line = *a->line;
    for (int hop = 0; hop < a->hops; hop++)
        line = a->words[(size_t)line * GAUGE_LINE_WORDS];
    *a->line = line;
}

TS_KERNEL(gauge_chase)
