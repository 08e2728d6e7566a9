#include "device/meter.h"

#include "base/memory.h"
#include "device/runtime_gpu.h"

#include <omp.h>
#include <stdlib.h>

struct meter_mark {
    void *event;
    enum stream stream;
    enum phase ended;
};

struct meter meter_create(struct device *device)
{
    struct meter meter = {.device = device};
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        meter.current[stream] = PHASE_NONE;
    return meter;
}

void meter_destroy(struct meter *meter)
{
    meter_read_samples(meter);
}

static enum phase *current_phase(struct meter *meter)
{
    return &meter->current[meter->device->is_gpu ? meter->device->current : STREAM_MAIN];
}

enum phase meter_enter(struct meter *meter, enum phase phase)
{
    enum phase ended = *current_phase(meter);
    *current_phase(meter) = phase;
    if (!meter->device->is_gpu) {
        double now = omp_get_wtime();
        if (ended != PHASE_NONE)
            meter->totals.seconds[ended] += now - meter->since;
        meter->since = now;
    } else if (meter->sampling && phase != ended) {
        ON_GPU(TS_APPEND(meter->marks, meter->mark_count,
                         (struct meter_mark){cuda_mark_time(meter->device), meter->device->current, ended}));
    }
    return ended;
}

void meter_count_step(struct meter *meter)
{
    meter->totals.steps++;
    meter->totals.timed_steps += !meter->device->is_gpu || meter->sampling;
}

void meter_count_traffic(struct meter *meter, size_t bytes, int messages)
{
    enum phase phase = *current_phase(meter);
    if (phase == PHASE_NONE)
        return;
    meter->totals.bytes[phase] += (double)bytes;
    meter->totals.messages[phase] += messages;
}

void meter_read_samples(struct meter *meter)
{
#ifdef TS_HAVE_CUDA
    void *latest[STREAM_COUNT] = {NULL};
    for (int i = 0; i < meter->mark_count; i++) {
        struct meter_mark mark = meter->marks[i];
        if (mark.ended != PHASE_NONE)
            meter->totals.seconds[mark.ended] += cuda_seconds_between(latest[mark.stream], mark.event);
        latest[mark.stream] = mark.event;
    }
    for (int i = 0; i < meter->mark_count; i++)
        cuda_destroy_event(meter->marks[i].event);
#endif
    free(meter->marks);
    meter->marks = NULL;
    meter->mark_count = 0;
}
