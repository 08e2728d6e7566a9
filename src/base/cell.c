#include "base/cell.h"

#include "base/units.h"

/* Exactly zero at a right angle, so that a rectangular cell stays rectangular. */
static double cosine(double degrees)
{
    return sin((90 - degrees) * RADIANS_PER_DEGREE);
}

struct cell cell_from_parameters(const double lengths[3], const double angles[3])
{
    double cos_gamma = cosine(angles[2]), sin_gamma = sqrt(1 - cos_gamma * cos_gamma);
    double x = cosine(angles[1]), y = (cosine(angles[0]) - x * cos_gamma) / sin_gamma;
    return (struct cell){.edge = {{lengths[0], 0, 0},
                                  {lengths[1] * cos_gamma, lengths[1] * sin_gamma, 0},
                                  dvec3_scale(dvec3_make(x, y, sqrt(1 - x * x - y * y)), lengths[2])}};
}

void cell_parameters(const struct cell *cell, double lengths[3], double angles[3])
{
    for (int axis = 0; axis < 3; axis++)
        lengths[axis] = dvec3_length(cell->edge[axis]);
    for (int axis = 0; axis < 3; axis++) {
        int one = (axis + 1) % 3, other = (axis + 2) % 3;
        double product = lengths[one] * lengths[other];
        angles[axis] =
            product > 0 ? 90 - asin(dvec3_dot(cell->edge[one], cell->edge[other]) / product) / RADIANS_PER_DEGREE : 90;
    }
}

struct cell cell_completed(const struct cell *cell, double length)
{
    struct cell full = *cell;
    for (int axis = 0; axis < 3; axis++) {
        if (cell_is_periodic_along(&full, axis))
            continue;
        struct dvec3 one = full.edge[(axis + 1) % 3], other = full.edge[(axis + 2) % 3];
        struct dvec3 normal = dvec3_cross(one, other), known = dvec3_add(one, other);
        for (int turn = 0; dvec3_length(normal) < 0.5; turn++) {
            int along = (axis + turn) % 3;
            normal = dvec3_make(along == 0, along == 1, along == 2);
            if (dvec3_dot(known, known) > 0)
                normal = dvec3_add_scaled(normal, -dvec3_dot(normal, known) / dvec3_dot(known, known), known);
        }
        full.edge[axis] = dvec3_scale(normal, length / dvec3_length(normal));
    }
    return full;
}

struct dvec3 cell_wrap(const struct cell *cell, struct dvec3 displacement)
{
    struct cell full = cell_completed(cell, 1);
    struct dvec3 wrapped = displacement;
    for (int axis = 0; axis < 3; axis++) {
        double turns = floor(dvec3_dot(cell_reciprocal(&full, axis), displacement) + 0.5);
        wrapped = dvec3_add_scaled(wrapped, -turns, cell->edge[axis]);
    }
    return wrapped;
}

struct dvec3 cell_nearest_image(const struct cell *cell, struct dvec3 displacement)
{
    struct dvec3 wrapped = cell_wrap(cell, displacement), nearest = wrapped;
    for (int image = 0; image < 27; image++) {
        struct dvec3 moved = wrapped;
        for (int axis = 0, digits = image; axis < 3; axis++, digits /= 3)
            moved = dvec3_add_scaled(moved, digits % 3 - 1, cell->edge[axis]);
        if (dvec3_dot(moved, moved) < dvec3_dot(nearest, nearest))
            nearest = moved;
    }
    return nearest;
}
