/* Where a rank's time goes, and what it sends. Nothing in a run depends on what is measured here. */
#pragma once

#include "device/device.h"

TS_BEGIN_C

enum phase {
    PHASE_SEARCH,
    PHASE_PAIRS,
    PHASE_AID,
    PHASE_BONDED,
    PHASE_MESH,
    PHASE_HALO,
    PHASE_UPDATE,
    PHASE_WAITING,
    PHASE_NONE
};

struct meter_totals {
    double seconds[PHASE_NONE], timed_steps;
    double bytes[PHASE_NONE], messages[PHASE_NONE], steps;
};

/* On the CPU, phases follow each other. On a GPU each stream has its own, and they are timed only while sampling. */
struct meter {
    struct device *device;
    struct meter_totals totals;
    bool sampling;
    enum phase current[STREAM_COUNT];
    double since;
    struct meter_mark *marks;
    int mark_count;
};

struct meter meter_create(struct device *device);
void meter_destroy(struct meter *meter);

/* Work queued from now on, on the current stream, belongs to this phase. Returns the one before. */
enum phase meter_enter(struct meter *meter, enum phase phase);

void meter_count_step(struct meter *meter);
void meter_count_traffic(struct meter *meter, size_t bytes, int messages);

/* Adds a GPU's samples to the totals. All streams must be idle and in PHASE_NONE. */
void meter_read_samples(struct meter *meter);

TS_END_C
