#include "domdec/layout.h"

#include "base/memory.h"

#include <stdlib.h>

enum { BINS = 512 };

/* The ranks from `first` to before `end`, and their space. */
struct part {
    int first, end;
    struct bounds bounds;
};

static struct part whole_cell(const struct layout *layout)
{
    const int64_t half = (int64_t)TURN / 2;
    return (struct part){0, (int)layout->ranks, {{-half, -half, -half}, {half, half, half}}};
}

static int middle_of(const struct part *part)
{
    return (part->first + part->end) / 2;
}

static bool is_shared(const struct part *part)
{
    return part->end - part->first > 1;
}

static struct part half_of(const struct layout *layout, struct part part, bool upper)
{
    int middle = middle_of(&part);
    struct cut cut = layout->cuts[middle];
    int64_t *low = &part.bounds.low[cut.axis], *high = &part.bounds.high[cut.axis];
    *(upper ? low : high) = cut.at < *low ? *low : cut.at > *high ? *high : cut.at;
    *(upper ? &part.first : &part.end) = middle;
    return part;
}

struct bounds layout_bounds(const struct layout *layout, int rank)
{
    struct part part = whole_cell(layout);
    while (is_shared(&part))
        part = half_of(layout, part, rank >= middle_of(&part));
    return part.bounds;
}

int layout_parting_axis(const struct layout *layout, int rank, int other)
{
    struct part part = whole_cell(layout);
    while ((rank >= middle_of(&part)) == (other >= middle_of(&part)))
        part = half_of(layout, part, rank >= middle_of(&part));
    return layout->cuts[middle_of(&part)].axis;
}

/* The weight along one axis of a part's occupied space. What lies beyond that counts in the outermost bins. */
struct profile {
    double low, bins_per_unit;
    int64_t *weights;
};

static struct profile profile_of(const struct survey *survey, const struct part *part, int axis, int64_t *weights)
{
    double low = fmax((double)part->bounds.low[axis], TURN * survey->occupied.low[axis]);
    double high = fmin((double)part->bounds.high[axis], TURN * survey->occupied.high[axis]);
    return (struct profile){low, BINS / fmax(high - low, 1), weights};
}

static double profile_total(const struct profile *profile)
{
    double total = 0;
    for (int bin = 0; bin < BINS; bin++)
        total += (double)profile->weights[bin];
    return total;
}

/* In bins. */
static double profile_quantile(const struct profile *profile, double fraction)
{
    double left = fraction * profile_total(profile);
    for (int bin = 0; left > 0 && bin < BINS; bin++) {
        if (left <= (double)profile->weights[bin])
            return bin + left / (double)profile->weights[bin];
        left -= (double)profile->weights[bin];
    }
    return fraction * BINS;
}

/* The weight in each Å around a plane, averaged over about the spacing of atoms in a lattice. */
static double profile_density(const struct profile *profile, double place, double bins_per_length)
{
    const double half_window = 4;
    int reach = (int)fmin(ceil(half_window * bins_per_length), BINS / 2.0);
    double weight = 0;
    for (int bin = (int)place - reach; bin < (int)place + reach; bin++)
        weight += (double)profile->weights[int_wrap(bin, BINS)];
    return weight / (2 * reach) * bins_per_length;
}

/* The first cut across a periodic edge makes a second face, where the cell wraps. Among equals, the first edges are
   cut: that leaves the columns whole. */
static double cut_cost(const struct survey *survey, const struct part *part, int axis, const struct profile *profile,
                       double place)
{
    double bins_per_length = profile->bins_per_unit * TURN / cell_width(&survey->cell, axis);
    double cost = profile_density(profile, place, bins_per_length);
    if (survey->periodic[axis] && bounds_are_whole(&part->bounds, axis))
        cost += profile_density(profile, 0, bins_per_length);
    return cost * (1 + 0.05 * axis);
}

struct cutting {
    struct layout *layout;
    const struct survey *survey;
    struct comm *comm; /* NULL: the caller has all points, and the axes are still to be chosen. */
    struct point_array points;
    int64_t weight;
    int32_t *part_of; /* By point: the index of its part at this depth. */
};

static bool may_cut(const struct cutting *cutting, const struct part *part, int axis)
{
    return is_shared(part) && (!cutting->comm || cutting->layout->cuts[middle_of(part)].axis == axis);
}

static void place_cut(const struct cutting *cutting, const struct part *part, const struct profile profiles[3])
{
    double least = INFINITY, below = (double)(middle_of(part) - part->first) / (part->end - part->first);
    for (int axis = 0; axis < 3; axis++) {
        if (!may_cut(cutting, part, axis))
            continue;
        double place = profile_quantile(&profiles[axis], below);
        double cost = cut_cost(cutting->survey, part, axis, &profiles[axis], place);
        if (cost < least) {
            double at = profiles[axis].low + place / profiles[axis].bins_per_unit;
            cutting->layout->cuts[middle_of(part)] = (struct cut){axis, (int32_t)fmin(at, INT32_MAX)};
            least = cost;
        }
    }
}

/* Cuts all parts of one depth, and moves each point on to its half. A part of one rank is its own lower half. */
static void cut_parts(const struct cutting *cutting, const struct part *parts, int count)
{
    int axes = cutting->comm ? 1 : 3;
    int64_t *weights = TS_NEW(int64_t, (size_t)count * axes * BINS);
    struct profile(*profiles)[3] = memory_allocate(count, sizeof *profiles);
    for (int index = 0; index < count; index++)
        for (int axis = 0; axis < 3; axis++)
            if (may_cut(cutting, &parts[index], axis))
                profiles[index][axis] = profile_of(cutting->survey, &parts[index], axis,
                                                   weights + ((size_t)index * axes + axis % axes) * BINS);
    for (int point = 0; point < cutting->points.count; point++)
        for (int axis = 0; axis < 3; axis++) {
            const struct profile *profile = &profiles[cutting->part_of[point]][axis];
            double from_low = point_at(point_array_at(cutting->points, point), axis) - profile->low;
            if (profile->weights)
                profile->weights[(int)float_min(float_max((float)(from_low * profile->bins_per_unit), 0), BINS - 1)] +=
                    cutting->weight;
        }
    if (cutting->comm)
        comm_sum_int64(cutting->comm, weights, count * BINS);
    for (int index = 0; index < count; index++)
        place_cut(cutting, &parts[index], profiles[index]);
    for (int point = 0; point < cutting->points.count; point++) {
        const struct part *part = &parts[cutting->part_of[point]];
        struct cut cut = cutting->layout->cuts[middle_of(part)];
        bool upper = is_shared(part) && point_at(point_array_at(cutting->points, point), cut.axis) >= cut.at;
        cutting->part_of[point] = 2 * cutting->part_of[point] + upper;
    }
    free(weights);
    free(profiles);
}

static void cut_cell(struct cutting cutting)
{
    int ranks = (int)cutting.layout->ranks;
    struct part *parts = TS_NEW(struct part, 2 * (size_t)ranks);
    parts[0] = whole_cell(cutting.layout);
    cutting.part_of = TS_NEW(int32_t, ranks > 1 ? cutting.points.count : 0);
    for (int count = 1; count < ranks; count *= 2) {
        cut_parts(&cutting, parts, count);
        for (int index = 2 * count - 1; index >= 0; index--) {
            struct part part = parts[index / 2];
            parts[index] = is_shared(&part) ? half_of(cutting.layout, part, index % 2) : part;
        }
    }
    free(parts);
    free(cutting.part_of);
}

bool layout_plan(struct layout *layout, const struct survey *survey, int ranks, struct point_array points,
                 struct error *error)
{
    if (ranks > MOST_RANKS)
        return error_set(error, "tessera takes any count of ranks up to %d, but not %d; give each rank more threads",
                         MOST_RANKS, ranks);
    layout->ranks = ranks;
    cut_cell((struct cutting){layout, survey, NULL, points, 1, NULL});
    return true;
}

void layout_balance(struct layout *layout, const struct survey *survey, struct comm *comm, struct point_array points,
                    double work)
{
    cut_cell((struct cutting){layout, survey, comm, points, llround(work / int_max(points.count, 1)), NULL});
}
