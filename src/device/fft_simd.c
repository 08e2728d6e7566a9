#include "device/fft_cpu.h"

#include "device/deal.h"
#include "device/fft_lanes.h"

typedef float loose_quad __attribute__((vector_size(16), may_alias, aligned(4)));

/* A thread's three arrays: two that a transform alternates between, and one for fewer lines than lanes. */
struct room {
    struct lane_complex *data, *other;
    struct complex_float *few;
};

static struct room room_of_thread(const struct fft_layout *layout)
{
    struct lane_complex *first = (struct lane_complex *)(layout->scratch + thread_copy() * fft_scratch_floats(layout));
    return (struct room){first, first + layout->longest, (struct complex_float *)(first + 2 * layout->longest)};
}

/* Neighbouring complex numbers go to the lanes in an order that only store_modes needs to know. */
TS_INLINE struct lane_complex load_modes(const struct complex_float *modes)
{
    lane low, high;
    memcpy(&low, modes, sizeof low);
    memcpy(&high, modes + LANES / 2, sizeof high);
    return (struct lane_complex){LANE_SHUFFLE_QUADS(low, high, 0, 2, LANES, LANES + 2),
                                 LANE_SHUFFLE_QUADS(low, high, 1, 3, LANES + 1, LANES + 3)};
}

TS_INLINE void store_modes(struct complex_float *modes, struct lane_complex z)
{
    const lane low = LANE_SHUFFLE_QUADS(z.re, z.im, 0, LANES, 1, LANES + 1);
    const lane high = LANE_SHUFFLE_QUADS(z.re, z.im, 2, LANES + 2, 3, LANES + 3);
    memcpy(modes, &low, sizeof low);
    memcpy(modes + LANES / 2, &high, sizeof high);
}

/* The first `count` factors, in the order of load_modes. */
TS_INLINE lane load_factors(const float *factors, int count)
{
    const ilane ramp = ilane_count_from(0, LANES), order = (ramp >> 2) * 2 + (ramp & 1) + (ramp >> 1 & 1) * (LANES / 2);
    if (count < LANES)
        return lane_gather(factors, ilane_select(order < count, order, ilane_set(0)));
    lane in_order;
    memcpy(&in_order, factors, sizeof in_order);
#ifdef __clang__
    return lane_gather(factors, order);
#else
    return __builtin_shuffle(in_order, order);
#endif
}

struct line_job {
    const struct line_plan *plan;
    bool forward, backward;
    const float *factors; /* Laid out like the modes; only if it goes both ways. */
    size_t stride;
};

/* Up to LANES lines from `first` on. With real and imaginary parts exchanged, the forward transform runs backward. */
static void transform_lines(const struct line_job *job, struct room room, struct complex_float *modes, int first,
                            int count)
{
    const int length = job->plan->length;
    const size_t stride = count < LANES ? LANES : job->stride;
    struct complex_float *lines = count < LANES ? room.few : modes + first;
    for (int k = 0; count < LANES && k < length; k++)
        for (int l = 0; l < LANES; l++)
            lines[k * LANES + l] = modes[k * job->stride + first + int_min(l, count - 1)];
    struct lane_complex *z = room.data;
    for (int k = 0; k < length; k++)
        z[k] = job->forward ? load_modes(lines + k * stride) : complex_exchange(load_modes(lines + k * stride));
    z = transform_lanes(job->plan, z, room.other);
    if (job->forward && job->backward) {
        for (int k = 0; k < length; k++) {
            lane factor = load_factors(job->factors + k * job->stride + first, count);
            z[k] = (struct lane_complex){z[k].im * factor, z[k].re * factor};
        }
        z = transform_lanes(job->plan, z, z == room.data ? room.other : room.data);
    }
    for (int k = 0; k < length; k++)
        store_modes(lines + k * stride, job->backward ? complex_exchange(z[k]) : z[k]);
    for (int l = 0; count < LANES && l < count; l++)
        for (int k = 0; k < length; k++)
            modes[k * job->stride + first + l] = lines[k * LANES + l];
}

/* Where LANES rows from `first` on start, in floats. Lanes past the last row repeat it. */
TS_INLINE void list_rows(int first, int rows, int floats, int32_t starts[LANES])
{
    ilane_spill(ilane_count_from(first, int_min(rows - first, LANES)) * floats, starts);
}

/* Rows of `count` complex numbers, one row to a lane, two numbers at a time. */
TS_INLINE void load_rows(const float *rows, const int32_t starts[LANES], int count, struct lane_complex *z)
{
    for (int next = 0; next < count; next += 2) {
        const int at = int_min(next, count - 2);
        float_quad quads[LANES];
        ilane v[4];
        TS_UNROLL
        for (int l = 0; l < LANES; l++)
            quads[l] = *(const loose_quad *)(rows + 2 * at + starts[l]);
        lane_load_run(quads, v);
        z[at] = (struct lane_complex){(lane)v[0], (lane)v[1]};
        z[at + 1] = (struct lane_complex){(lane)v[2], (lane)v[3]};
    }
}

TS_INLINE void store_rows(float *rows, const int32_t starts[LANES], int count, bool exchange,
                          const struct lane_complex *z)
{
    for (int next = 0; next < count; next += 2) {
        const int at = int_min(next, count - 2);
        const struct lane_complex a = exchange ? complex_exchange(z[at]) : z[at],
                                  b = exchange ? complex_exchange(z[at + 1]) : z[at + 1];
        ilane v[4] = {(ilane)a.re, (ilane)a.im, (ilane)b.re, (ilane)b.im};
        lane_transpose_quads(v);
        TS_UNROLL
        for (int l = 0; l < LANES; l++)
            *(loose_quad *)(rows + 2 * at + starts[l]) = (float_quad)lane_quad_at(v[l % 4], l / 4);
    }
}

/* A real row is transformed as half as many complex numbers. Each mode of that and its mirror image give two modes of
   the row, and the other way round. Forward, `scale` is 1/2; backward, the result is left exchanged. */
TS_INLINE void untangle(const struct fft_layout *layout, bool forward, float scale, struct lane_complex *z)
{
    const int half = layout->half.length;
    if (forward)
        z[half] = z[0];
    for (int k = 0; 2 * k <= half; k++) {
        const struct complex_float root = layout->along[2].roots[k];
        const struct lane_complex a = z[k], b = z[half - k];
        struct lane_complex even = {a.re + b.re, a.im - b.im}, odd = {a.im + b.im, b.re - a.re};
        if (forward)
            even = (struct lane_complex){even.re * scale, even.im * scale};
        odd = complex_turn(odd, forward ? (struct complex_float){scale * root.re, scale * root.im}
                                        : (struct complex_float){-root.re, root.im});
        const struct lane_complex low = complex_add(even, odd), high = {even.re - odd.re, odd.im - even.im};
        z[k] = forward ? low : complex_exchange(low);
        z[half - k] = forward ? high : complex_exchange(high);
    }
}

static void transform_columns(const struct fft_layout *layout, struct room room, struct complex_float *modes,
                              bool forward)
{
    const int columns = layout->half.length + 1;
    const struct line_job job = {&layout->along[1], forward, !forward, NULL, columns};
    for (int first = 0; first < columns; first += LANES)
        transform_lines(&job, room, modes, first, int_min(columns - first, LANES));
}

/* Another core may have written it last. */
static void fetch(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)start + at, 1);
}

static void plane_forward(const struct fft_layout *layout, struct room room, const struct fft_filter *filter, size_t x)
{
    const int rows = layout->size[1], half = layout->half.length;
    const size_t points = (size_t)rows * layout->size[2];
    float *values = (filter->counts ? (float *)filter->counts : layout->values) + x * points;
    struct complex_float *modes = layout->modes + x * rows * (half + 1);
    fetch(values, points * sizeof *values);
    fetch(modes, (size_t)rows * (half + 1) * sizeof *modes);
    for (int first = 0; first < rows; first += LANES) {
        int32_t starts[LANES];
        struct lane_complex *z = room.data;
        list_rows(first, rows, 2 * half, starts);
        load_rows(values, starts, half, z);
        for (int k = 0; filter->counts && k < half; k++)
            z[k] = (struct lane_complex){lane_from_int((ilane)z[k].re) * filter->unit,
                                         lane_from_int((ilane)z[k].im) * filter->unit};
        z = transform_lanes(&layout->half, z, room.other);
        untangle(layout, true, 0.5f, z);
        list_rows(first, rows, 2 * half + 2, starts);
        store_rows(&modes->re, starts, half + 1, false, z);
    }
    if (filter->counts)
        memset(values, 0, points * sizeof *values);
    transform_columns(layout, room, modes, true);
}

static void plane_backward(const struct fft_layout *layout, struct room room, size_t x)
{
    const int rows = layout->size[1], half = layout->half.length;
    const size_t points = (size_t)rows * layout->size[2];
    struct complex_float *modes = layout->modes + x * rows * (half + 1);
    fetch(modes, (size_t)rows * (half + 1) * sizeof *modes);
    fetch(layout->values + x * points, points * sizeof *layout->values);
    transform_columns(layout, room, modes, false);
    for (int first = 0; first < rows; first += LANES) {
        int32_t starts[LANES];
        struct lane_complex *z = room.data;
        list_rows(first, rows, 2 * half + 2, starts);
        load_rows(&modes->re, starts, half + 1, z);
        z[0].im = z[half].im = lane_set(0);
        untangle(layout, false, 1, z);
        z = transform_lanes(&layout->half, z, room.other);
        list_rows(first, rows, 2 * half, starts);
        store_rows(layout->values + x * points, starts, half, true, z);
    }
}

static void run_passes(const void *context, struct crew_member worker)
{
    const struct fft_passes_args *args = context;
    const struct fft_layout layout = *args->layout;
    const struct room room = room_of_thread(&layout);
    const struct line_job job = {&layout.along[0], args->forward, args->backward, args->filter.factors, layout.lines};
    const struct stretch planes = worker_share(worker, layout.planes),
                         batches = worker_share(worker, divide_up(layout.lines, LANES));
    const bool both_halves = layout.planes > 0 && layout.lines > 0;
    for (int x = planes.first; job.forward && x < planes.end; x++)
        plane_forward(&layout, room, &args->filter, x);
    if (job.forward && both_halves)
        crew_meet(worker);
    for (int first = batches.first * LANES; first < batches.end * LANES; first += LANES)
        transform_lines(&job, room, layout.modes, first, int_min(layout.lines - first, LANES));
    if (job.backward && both_halves)
        crew_meet(worker);
    for (int x = planes.first; job.backward && x < planes.end; x++)
        plane_backward(&layout, room, x);
}

void TS_SIMD_NAME(fft_passes_cpu)(struct device *device, int count, const struct fft_passes_args *args)
{
    crew_run(device->crew, run_passes, args);
}

TS_SIMD_DISPATCH(fft_passes)
