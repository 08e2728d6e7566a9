#include "ewald/slabs.h"

#include "base/memory.h"
#include "ewald/spread.h"

#include <stdlib.h>

/* The bricks of one channel's messages, in device memory. */
struct packing {
    struct packed_brick *bricks;
    int count;
    int32_t *outbox; /* For messages that go out. */
};

/* Two channels that take turns, and what their messages hold at the slab's end. */
struct link {
    struct channel *to_slab, *from_slab;
    struct packing incoming, outgoing;
    void *far_inbox;
};

/* What a link carries between a slab and a rank. */
struct consignment {
    struct brick in_slab; /* That rank's part of this one's slab, */
    int first_plane;      /* and where that starts in its brick. */
    struct span far;      /* Where the words of that rank's slab lie at this one's other end. */
};

enum { FOOTPRINT_WORDS = sizeof(struct footprint) / sizeof(int32_t) };

enum stage { STAGE_PLANES, STAGE_LINES, STAGE_PLANES_BACK, STAGE_POTENTIAL, STAGE_DONE };

struct slabs {
    struct domain *domain;
    int size[3], order, lines, ranks;
    double stray;
    struct span own_planes, own_lines;
    int32_t *charges;
    float *values;
    struct complex_float *modes;
    struct fft *plane_fft, *line_fft;
    struct link with_bricks, with_lines;

    enum stage stage;
    struct influence influence;
    struct brick own_brick;
    struct packing own_parts;
    struct footprint *footprint;
};

/* An equal share of `count`, in whole `unit`s. */
static struct span share_of(int count, int unit, int rank, int ranks)
{
    int first = (int)((int64_t)(count / unit) * rank / ranks),
        end = (int)((int64_t)(count / unit) * (rank + 1) / ranks);
    return (struct span){first * unit, (end - first) * unit};
}

static struct span planes_of(const struct slabs *slabs, int rank)
{
    return share_of(slabs->size[0], 1, rank, slabs->ranks);
}

static struct span lines_of(const struct slabs *slabs, int rank)
{
    return share_of(slabs->lines, 2, rank, slabs->ranks);
}

static int brick_words(const struct brick *brick)
{
    return brick->size[0] * brick->size[1] * brick->size[2];
}

static void clear_packing(struct device *device, const struct packing *packing)
{
    TS_DEVICE_FREE(device, packing->bricks, packing->outbox);
}

/* Lays messages end to end, with `head` words before each that is not empty. Returns the words of all. */
static int line_up(struct span *spans, int ranks, int head)
{
    int words = 0;
    for (struct span *span = spans; span < spans + ranks; span++) {
        *span = (struct span){words, span->count > 0 ? head + span->count : 0};
        words += span->count;
    }
    return words;
}

static int32_t *outlet_of(const struct channel *channel, const struct packing *packing, struct span span)
{
    return channel_outlet(channel, packing->outbox, span.first, sizeof(int32_t)).to;
}

/* Messages to the slab begin with a footprint if they come from bricks. Returns their spans in a new allocation. */
static struct span *route_link(const struct slabs *slabs, struct link *link, const struct consignment *of_rank)
{
    struct device *device = slabs->domain->device;
    const int ranks = slabs->ranks, head = link == &slabs->with_bricks ? FOOTPRINT_WORDS : 0;
    struct span *leaving = TS_NEW(struct span, ranks), *far = TS_NEW(struct span, ranks);
    for (int rank = 0; rank < ranks; rank++)
        leaving[rank].count = brick_words(&of_rank[rank].in_slab), far[rank] = of_rank[rank].far;
    struct span *arriving = memory_duplicate(leaving, ranks, sizeof *leaving),
                *coming = memory_duplicate(far, ranks, sizeof *far);
    line_up(arriving, ranks, head);
    line_up(coming, ranks, head);
    clear_packing(device, &link->incoming);
    clear_packing(device, &link->outgoing);
    link->outgoing.outbox = TS_DEVICE_NEW(device, int32_t, line_up(leaving, ranks, 0));
    int32_t *inbox = channel_route(link->to_slab, coming, arriving, sizeof(int32_t));
    link->far_inbox = channel_route(link->from_slab, leaving, far, sizeof(int32_t));

    struct packed_brick *in = TS_NEW(struct packed_brick, ranks), *out = TS_NEW(struct packed_brick, ranks);
    int count = 0;
    for (int rank = 0; rank < ranks; rank++) {
        if (leaving[rank].count == 0)
            continue;
        int32_t *message = inbox + arriving[rank].first;
        in[count] = out[count] =
            (struct packed_brick){of_rank[rank].in_slab, message + head,
                                  head ? (const struct footprint *)message : NULL, of_rank[rank].first_plane};
        out[count++].words = outlet_of(link->from_slab, &link->outgoing, leaving[rank]);
    }
    link->incoming.count = link->outgoing.count = count;
    link->incoming.bricks = device_duplicate(device, in, count, sizeof *in);
    link->outgoing.bricks = device_duplicate(device, out, count, sizeof *out);
    free(in);
    free(out);
    free(leaving);
    free(arriving);
    free(far);
    return coming;
}

static void route_lines(struct slabs *slabs)
{
    struct consignment *of_rank = TS_NEW(struct consignment, slabs->ranks);
    const int words = 2 * slabs->own_lines.count;
    for (int rank = 0; rank < slabs->ranks; rank++) {
        struct span lines = lines_of(slabs, rank), planes = planes_of(slabs, rank);
        of_rank[rank] = (struct consignment){{{0, 0, 2 * lines.first}, {slabs->own_planes.count, 1, 2 * lines.count}},
                                             0,
                                             {planes.first * words, planes.count * words}};
    }
    free(route_link(slabs, &slabs->with_lines, of_rank));
    free(of_rank);
}

static struct link link_create(const struct domain *domain)
{
    return (struct link){.to_slab = channel_create(domain->comm, domain->meter),
                         .from_slab = channel_create(domain->comm, domain->meter)};
}

static void link_destroy(struct device *device, const struct link *link)
{
    channel_destroy(link->to_slab);
    channel_destroy(link->from_slab);
    clear_packing(device, &link->incoming);
    clear_packing(device, &link->outgoing);
}

static int slab_points(const struct slabs *slabs)
{
    return slabs->own_planes.count * slabs->size[1] * slabs->size[2];
}

struct slabs *slabs_create(struct domain *domain, const int size[3], int order, double stray)
{
    struct device *device = domain->device;
    struct slabs *slabs = TS_NEW(struct slabs, 1);
    *slabs = (struct slabs){.domain = domain,
                            .size = {size[0], size[1], size[2]},
                            .order = order,
                            .lines = size[1] * (size[2] / 2 + 1),
                            .ranks = comm_size(domain->comm),
                            .stray = stray,
                            .with_bricks = link_create(domain),
                            .with_lines = link_create(domain),
                            .stage = STAGE_DONE,
                            .footprint = TS_DEVICE_NEW(device, struct footprint, 1)};
    slabs->own_planes = planes_of(slabs, comm_rank(domain->comm));
    slabs->own_lines = lines_of(slabs, comm_rank(domain->comm));
    slabs->charges = TS_DEVICE_NEW(device, int32_t, slab_points(slabs));
    slabs->values = TS_DEVICE_NEW(device, float, slab_points(slabs));
    slabs->modes = TS_DEVICE_NEW(device, struct complex_float, (size_t)slabs->own_planes.count * slabs->lines);
    route_lines(slabs);
    slabs->plane_fft = fft_create_planes(device, (const int[3]){slabs->own_planes.count, size[1], size[2]},
                                         slabs->values, slabs->modes);
    slabs->line_fft = fft_create_lines(device, size[0], slabs->own_lines.count, slabs->with_lines.far_inbox);
    return slabs;
}

void slabs_destroy(struct slabs *slabs)
{
    if (!slabs)
        return;
    struct device *device = slabs->domain->device;
    fft_destroy(slabs->plane_fft);
    fft_destroy(slabs->line_fft);
    link_destroy(device, &slabs->with_bricks);
    link_destroy(device, &slabs->with_lines);
    clear_packing(device, &slabs->own_parts);
    TS_DEVICE_FREE(device, slabs->footprint, slabs->charges, slabs->values, slabs->modes);
    free(slabs);
}

struct span slabs_own_lines(const struct slabs *slabs)
{
    return slabs->own_lines;
}

struct footprint *slabs_footprint(const struct slabs *slabs)
{
    return slabs->footprint;
}

/* Sizes are even and at least two windows wide, as those of a whole grid are. A brick never has both its ends in one
   slab with a gap between them, so its part of each slab is one run of planes. */
static struct brick brick_of(const struct slabs *slabs, int rank)
{
    const struct bounds bounds = layout_bounds(slabs->domain->layout, rank);
    struct brick brick;
    for (int axis = 0; axis < 3; axis++) {
        const int size = slabs->size[axis], thickest_slab = divide_up(size, slabs->ranks);
        double margin = slabs->stray / cell_width(&slabs->domain->plan.survey.cell, axis);
        int first = (int)floor(((double)bounds.low[axis] / TURN - margin) * size);
        int last = (int)floor(((double)bounds.high[axis] / TURN + margin) * size);
        int extent = round_up(int_max(last - first + slabs->order, 2 * slabs->order), 2);
        bool whole = extent >= size - (axis == 0 ? thickest_slab - 2 : 0) || extent >= size;
        brick.origin[axis] = whole ? 0 : int_wrap(first, size);
        brick.size[axis] = whole ? size : extent;
    }
    return brick;
}

/* The planes that a brick and a slab share: their count, and the first of them in the slab and in the brick. */
struct overlap {
    int count, in_slab, in_brick;
};

static struct overlap overlap_of(const struct slabs *slabs, const struct brick *brick, struct span planes)
{
    for (int origin = brick->origin[0], image = 0; image < 2; image++, origin -= slabs->size[0]) {
        int first = int_max(origin, planes.first), end = int_min(origin + brick->size[0], planes.first + planes.count);
        if (first < end)
            return (struct overlap){end - first, first - planes.first, first - origin};
    }
    return (struct overlap){0, 0, 0};
}

/* Cuts the rank's brick into its messages to the slabs, which have these spans. */
static void part_own_brick(struct slabs *slabs, const struct span *spans)
{
    struct device *device = slabs->domain->device;
    const struct brick *own = &slabs->own_brick;
    const struct span last = spans[slabs->ranks - 1];
    struct packing *parts = &slabs->own_parts;
    clear_packing(device, parts);
    *parts = (struct packing){.outbox = TS_DEVICE_NEW(device, int32_t, last.first + last.count)};
    struct packed_brick *bricks = TS_NEW(struct packed_brick, slabs->ranks);
    for (int rank = 0; rank < slabs->ranks; rank++) {
        const struct overlap shared = overlap_of(slabs, own, planes_of(slabs, rank));
        if (shared.count > 0)
            bricks[parts->count++] =
                (struct packed_brick){{{shared.in_brick, 0, 0}, {shared.count, own->size[1], own->size[2]}},
                                      outlet_of(slabs->with_bricks.to_slab, parts, spans[rank]) + FOOTPRINT_WORDS,
                                      slabs->footprint,
                                      shared.in_brick};
    }
    parts->bricks = device_duplicate(device, bricks, parts->count, sizeof *bricks);
    free(bricks);
}

struct brick slabs_follow_layout(struct slabs *slabs, const float **potential)
{
    const struct brick own = slabs->own_brick = brick_of(slabs, comm_rank(slabs->domain->comm));
    const int plane = own.size[1] * own.size[2];
    struct consignment *of_rank = TS_NEW(struct consignment, slabs->ranks);
    for (int rank = 0; rank < slabs->ranks; rank++) {
        struct brick theirs = brick_of(slabs, rank);
        struct overlap here = overlap_of(slabs, &theirs, slabs->own_planes),
                       there = overlap_of(slabs, &own, planes_of(slabs, rank));
        theirs.origin[0] = here.in_slab;
        theirs.size[0] = here.count;
        of_rank[rank] = (struct consignment){theirs, here.in_brick, {there.in_brick * plane, there.count * plane}};
    }
    struct span *spans = route_link(slabs, &slabs->with_bricks, of_rank);
    part_own_brick(slabs, spans);
    free(spans);
    free(of_rank);
    *potential = slabs->with_bricks.far_inbox;
    return own;
}

static void move_bricks(const struct slabs *slabs, enum brick_move move, const struct packing *packing, void *array,
                        const int size[3])
{
    struct device *device = slabs->domain->device;
    struct move_bricks_args args = {move, array, {size[0], size[1], size[2]}, packing->bricks, packing->count};
    TS_LAUNCH(device, move_bricks, size[0] * size[1] * items_per_row(device->is_gpu), &args);
}

/* Between the link's messages and `array`, which is the slab of values or that of modes. */
static void move_slab(const struct slabs *slabs, const struct link *link, enum brick_move move, void *array)
{
    const bool of_modes = link == &slabs->with_lines;
    const int size[3] = {slabs->own_planes.count, of_modes ? 1 : slabs->size[1],
                         of_modes ? 2 * slabs->lines : slabs->size[2]};
    move_bricks(slabs, move, move == BRICKS_PACK ? &link->outgoing : &link->incoming, array, size);
}

static void send_from_slab(const struct slabs *slabs, const struct link *link, void *array)
{
    move_slab(slabs, link, BRICKS_PACK, array);
    channel_send_outlets(link->from_slab, link->outgoing.outbox, sizeof(int32_t));
}

static void transform_planes(struct slabs *slabs)
{
    struct device *device = slabs->domain->device;
    move_slab(slabs, &slabs->with_bricks, BRICKS_ADD, slabs->charges);
    if (device->is_gpu) {
        TS_LAUNCH(device, take_charges, slab_points(slabs) / 4,
                  &((struct take_charges_args){slabs->charges, slabs->values}));
        fft_forward(slabs->plane_fft);
    } else {
        fft_forward_counts(slabs->plane_fft, slabs->charges, 1 / CHARGE_UNITS);
    }
    send_from_slab(slabs, &slabs->with_lines, slabs->modes);
}

static void solve_lines(struct slabs *slabs)
{
    struct solve_modes_args args = {slabs->influence, slabs->with_lines.far_inbox};

    if (!slabs->domain->device->is_gpu && influence_is_stored(&args.influence)) {
        fft_convolve(slabs->line_fft, (struct fft_filter){.factors = args.influence.stored});
    } else {
        fft_forward(slabs->line_fft);
        TS_LAUNCH(slabs->domain->device, solve_modes, slabs->size[0] * slabs->own_lines.count, &args);
        fft_backward(slabs->line_fft);
    }
    channel_send(slabs->with_lines.to_slab, args.modes, sizeof(int32_t));
}

static void transform_planes_back(struct slabs *slabs)
{
    move_slab(slabs, &slabs->with_lines, BRICKS_UNPACK, slabs->modes);
    fft_backward(slabs->plane_fft);
    send_from_slab(slabs, &slabs->with_bricks, slabs->values);
}

void slabs_start(struct slabs *slabs, int32_t *charges, const struct influence *influence)
{
    slabs->influence = *influence;

    slabs->stage = STAGE_PLANES;
    move_bricks(slabs, BRICKS_SEND_OFF, &slabs->own_parts, charges, slabs->own_brick.size);
    channel_send_outlets(slabs->with_bricks.to_slab, slabs->own_parts.outbox, sizeof *charges);
}

static struct channel *awaited_channel(const struct slabs *slabs)
{
    struct channel *const channels[STAGE_DONE] = {slabs->with_bricks.to_slab, slabs->with_lines.from_slab,
                                                  slabs->with_lines.to_slab, slabs->with_bricks.from_slab};
    return channels[slabs->stage];
}

bool slabs_can_advance(const struct slabs *slabs)
{
    return channel_has_arrived(awaited_channel(slabs));
}

bool slabs_advance(struct slabs *slabs)
{
    channel_receive(awaited_channel(slabs));
    if (slabs->stage == STAGE_PLANES)
        transform_planes(slabs);
    else if (slabs->stage == STAGE_LINES)
        solve_lines(slabs);
    else if (slabs->stage == STAGE_PLANES_BACK)
        transform_planes_back(slabs);
    return ++slabs->stage != STAGE_DONE;
}
