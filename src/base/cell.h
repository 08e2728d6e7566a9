/* The periodic cell, in any orientation. */
#pragma once

#include "base/vector.h"

struct cell {
    struct dvec3 edge[3]; /* A zero edge marks a direction that is not periodic. */
    struct dvec3 origin;  /* The centre of the cell. */
};

TS_INLINE bool cell_is_periodic_along(const struct cell *cell, int axis)
{
    return dvec3_dot(cell->edge[axis], cell->edge[axis]) > 0;
}

TS_INLINE int cell_periodic_axes(const struct cell *cell)
{
    return (int)cell_is_periodic_along(cell, 0) + (int)cell_is_periodic_along(cell, 1) +
           (int)cell_is_periodic_along(cell, 2);
}

/* Negative for a left-handed cell. */
TS_INLINE double cell_determinant(const struct cell *cell)
{
    return dvec3_dot(cell->edge[0], dvec3_cross(cell->edge[1], cell->edge[2]));
}

TS_INLINE double cell_volume(const struct cell *cell)
{
    return fabs(cell_determinant(cell));
}

/* Its dot product with a displacement is that displacement in units of edge `axis`. Needs three edges. */
TS_INLINE struct dvec3 cell_reciprocal(const struct cell *cell, int axis)
{
    return dvec3_scale(dvec3_cross(cell->edge[(axis + 1) % 3], cell->edge[(axis + 2) % 3]), 1 / cell_determinant(cell));
}

/* The distance between the two faces that edge `axis` joins. Needs three edges. */
TS_INLINE double cell_width(const struct cell *cell, int axis)
{
    return 1 / dvec3_length(cell_reciprocal(cell, axis));
}

TS_BEGIN_C

/* The first edge lies along x and the second in the xy plane. Angles are alpha, beta, gamma in degrees. */
struct cell cell_from_parameters(const double lengths[3], const double angles[3]);
void cell_parameters(const struct cell *cell, double lengths[3], double angles[3]);

/* Gives each direction that is not periodic an edge of this length, at right angles to the others. */
struct cell cell_completed(const struct cell *cell, double length);

/* The image of a displacement that lies within half an edge along each periodic edge. */
struct dvec3 cell_wrap(const struct cell *cell, struct dvec3 displacement);

/* The shortest image of a displacement. */
struct dvec3 cell_nearest_image(const struct cell *cell, struct dvec3 displacement);

TS_END_C
