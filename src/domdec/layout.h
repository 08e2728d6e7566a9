/* How space is shared out. Plain data, made on the root from a configuration and kept in checkpoints. */
#pragma once

#include "comm/comm.h"
#include "domdec/survey.h"

enum { MOST_RANKS = 16384 };

/* A plane across one edge of the cell, in units from its origin. */
struct cut {
    int32_t axis, at;
};

/* The cell is cut in two, and each part again, until every rank has a box. The ranks from `first` to before `end`
   part at cuts[(first + end) / 2], and that rank is the first above the cut. */
struct layout {
    int64_t ranks;
    struct cut cuts[MOST_RANKS];
};

/* In units; `high` is outside. */
struct bounds {
    int64_t low[3], high[3];
};

/* Gives each rank as many atoms, by the cuts that pass through the fewest. */
bool layout_plan(struct layout *layout, const struct survey *survey, int ranks, struct point_array points,
                 struct error *error);

/* Collective. Moves the cuts along their axes so that each rank gets as much work, if each of the caller's points is
   an equal part of its `work`. */
void layout_balance(struct layout *layout, const struct survey *survey, struct comm *comm, struct point_array points,
                    double work);

struct bounds layout_bounds(const struct layout *layout, int rank);

/* The axis of the cut between two different ranks. */
int layout_parting_axis(const struct layout *layout, int rank, int other);

/* The bytes at its start that are in use. */
TS_INLINE size_t layout_bytes(const struct layout *layout)
{
    return offsetof(struct layout, cuts) + (size_t)layout->ranks * sizeof(struct cut);
}

TS_INLINE bool bounds_are_whole(const struct bounds *bounds, int axis)
{
    return bounds->high[axis] - bounds->low[axis] == (int64_t)TURN;
}

TS_INLINE int layout_owner(const struct cut *cuts, int ranks, struct point point)
{
    int first = 0;
    for (int end = ranks; end - first > 1;) {
        int middle = (first + end) / 2;
        *(point_at(point, cuts[middle].axis) < cuts[middle].at ? &end : &first) = middle;
    }
    return first;
}
