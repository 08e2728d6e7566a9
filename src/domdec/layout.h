/* How space is shared out. Plain data, made on the root from a configuration and kept in checkpoints. */
#pragma once

#include "domdec/cell_sort.h"

enum { MOST_DOMAINS_ALONG = 128 };

/* Where the atoms are. */
struct survey {
    struct cell cell; /* With three edges. */
    bool periodic[3];
    struct region occupied; /* The whole turn along a periodic edge. */
    double density;         /* Atoms per Å^3 where there are atoms. */
};

/* Domain d along an axis runs from cut[d] to cut[d + 1], in units from the cell's origin. */
struct layout {
    int domains[3];
    int64_t cut[3][MOST_DOMAINS_ALONG + 1];
};

struct survey survey_atoms(const struct cell *cell, const bool periodic[3], const struct point *positions,
                           size_t stride, int count);

/* Picks the grid of domains with the smallest halo, and cuts each axis into slices with equal numbers of atoms. */
bool layout_plan(struct layout *layout, const struct survey *survey, int ranks, double reach,
                 const struct point *positions, size_t stride, int count, struct error *error);

/* The occupied part of a rank's domain, grown by `margin` Å. */
struct region layout_region(const struct layout *layout, const struct survey *survey, int rank, double margin);

TS_INLINE int layout_domain_of_rank(const struct layout *layout, int rank, int axis)
{
    const int *n = layout->domains;
    return axis == 0 ? rank / (n[1] * n[2]) : axis == 1 ? rank / n[2] % n[1] : rank % n[2];
}

TS_INLINE int layout_owner(const struct layout *layout, struct point point)
{
    int rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        int domain = 0;
        while (point_at(point, axis) >= layout->cut[axis][domain + 1])
            domain++;
        rank = rank * layout->domains[axis] + domain;
    }
    return rank;
}
