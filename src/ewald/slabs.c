#include "ewald/slabs.h"

#include "base/memory.h"

#include <stdlib.h>

/* Two channels that take turns. At the slab's end of both, the messages hold `bricks`. */
struct link {
    struct channel *to_slab, *from_slab;
    int32_t *slab_inbox, *slab_outbox;
    void *far_inbox;
    struct packed_brick *bricks;
    int brick_count;
};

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
    int32_t *brick_charges;
    size_t brick_points;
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

/* `in_slab` is each rank's part of this one's slab. `far` is where each slab's words lie at this rank's other end. */
static void route_link(const struct slabs *slabs, struct link *link, const struct brick *in_slab,
                       const struct span *far)
{
    struct device *device = slabs->domain->device;
    struct span *near = TS_NEW(struct span, slabs->ranks);
    struct packed_brick *bricks = TS_NEW(struct packed_brick, slabs->ranks);
    int words = link->brick_count = 0;
    for (int rank = 0; rank < slabs->ranks; rank++) {
        near[rank] = (struct span){words, brick_words(&in_slab[rank])};
        if (near[rank].count > 0)
            bricks[link->brick_count++] = (struct packed_brick){in_slab[rank], words};
        words += near[rank].count;
    }
    TS_DEVICE_FREE(device, link->bricks, link->slab_outbox);
    link->bricks = device_duplicate(device, bricks, link->brick_count, sizeof *bricks);
    link->slab_outbox = TS_DEVICE_NEW(device, int32_t, words);
    link->slab_inbox = channel_route(link->to_slab, far, near, sizeof(int32_t));
    link->far_inbox = channel_route(link->from_slab, near, far, sizeof(int32_t));
    free(near);
    free(bricks);
}

static void route_lines(struct slabs *slabs)
{
    struct brick *in_slab = TS_NEW(struct brick, slabs->ranks);
    struct span *far = TS_NEW(struct span, slabs->ranks);
    const int words = 2 * slabs->own_lines.count;
    for (int rank = 0; rank < slabs->ranks; rank++) {
        struct span lines = lines_of(slabs, rank), planes = planes_of(slabs, rank);
        in_slab[rank] = (struct brick){{0, 0, 2 * lines.first}, {slabs->own_planes.count, 1, 2 * lines.count}};
        far[rank] = (struct span){planes.first * words, planes.count * words};
    }
    route_link(slabs, &slabs->with_lines, in_slab, far);
    free(in_slab);
    free(far);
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
    TS_DEVICE_FREE(device, link->bricks, link->slab_outbox);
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
                            .stage = STAGE_DONE};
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
    TS_DEVICE_FREE(device, slabs->charges, slabs->values, slabs->modes);
    free(slabs);
}

struct span slabs_own_lines(const struct slabs *slabs)
{
    return slabs->own_lines;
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

struct brick slabs_follow_layout(struct slabs *slabs, const float **potential)
{
    const struct brick own = brick_of(slabs, comm_rank(slabs->domain->comm));
    const int plane = own.size[1] * own.size[2];
    struct brick *in_slab = TS_NEW(struct brick, slabs->ranks);
    struct span *far = TS_NEW(struct span, slabs->ranks);
    for (int rank = 0; rank < slabs->ranks; rank++) {
        in_slab[rank] = brick_of(slabs, rank);
        struct overlap here = overlap_of(slabs, &in_slab[rank], slabs->own_planes),
                       there = overlap_of(slabs, &own, planes_of(slabs, rank));
        in_slab[rank].origin[0] = here.in_slab;
        in_slab[rank].size[0] = here.count;
        far[rank] = (struct span){there.in_brick * plane, there.count * plane};
    }
    route_link(slabs, &slabs->with_bricks, in_slab, far);
    free(in_slab);
    free(far);
    slabs->brick_points = brick_words(&own);
    *potential = slabs->with_bricks.far_inbox;
    return own;
}

/* Between the link's messages and `array`, which is the slab of values or that of modes. */
static void move_bricks(const struct slabs *slabs, const struct link *link, enum brick_move move, void *array)
{
    struct device *device = slabs->domain->device;
    const bool of_modes = link == &slabs->with_lines;
    struct move_bricks_args args = {
        move,
        array,
        move == BRICKS_PACK ? link->slab_outbox : link->slab_inbox,
        {slabs->own_planes.count, of_modes ? 1 : slabs->size[1], of_modes ? 2 * slabs->lines : slabs->size[2]},
        link->bricks,
        link->brick_count};
    TS_LAUNCH(device, move_bricks, args.size[0] * args.size[1] * items_per_row(device->is_gpu), &args);
}

static void send_from_slab(const struct slabs *slabs, const struct link *link, void *array)
{
    move_bricks(slabs, link, BRICKS_PACK, array);
    channel_send(link->from_slab, link->slab_outbox, sizeof(int32_t));
}

static void transform_planes(struct slabs *slabs)
{
    struct device *device = slabs->domain->device;

    device_zero(device, slabs->brick_charges, slabs->brick_points * sizeof(int32_t));
    move_bricks(slabs, &slabs->with_bricks, BRICKS_ADD, slabs->charges);
    TS_LAUNCH(device, take_charges, slab_points(slabs) / 4,
              &((struct take_charges_args){slabs->charges, slabs->values}));
    fft_forward(slabs->plane_fft);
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

    move_bricks(slabs, &slabs->with_lines, BRICKS_UNPACK, slabs->modes);
    fft_backward(slabs->plane_fft);
    send_from_slab(slabs, &slabs->with_bricks, slabs->values);
}

void slabs_start(struct slabs *slabs, int32_t *charges, const struct influence *influence)
{
    slabs->influence = *influence;
    slabs->brick_charges = charges;
    slabs->stage = STAGE_PLANES;
    channel_send(slabs->with_bricks.to_slab, charges, sizeof *charges);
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
