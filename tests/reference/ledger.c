#include "reference/ledger.h"

#include "base/memory.h"

#include <stdlib.h>

void ledger_force(const struct ledger *ledger, int atom, struct dvec3 arm, struct dvec3 force)
{
    ledger->sums->forces[atom] = dvec3_add(ledger->sums->forces[atom], force);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            ledger->sums->virial[a][b] += dvec3_at(arm, a) * dvec3_at(force, b);
}

void ledger_radial(const struct ledger *ledger, enum energy_term term, int i, int j, struct dvec3 d,
                   struct energy_slope value)
{
    ledger->sums->energy[term] += value.energy;
    if (value.slope == 0)
        return;
    struct dvec3 on_j = dvec3_scale(d, -value.slope / dvec3_length(d));
    ledger_force(ledger, j, d, on_j);
    ledger->sums->forces[i] = dvec3_sub(ledger->sums->forces[i], on_j);
}

struct dvec3 ledger_separation(const struct ledger *ledger, int i, int j)
{
    return cell_nearest_image(ledger->cell, dvec3_sub(ledger->sums->positions[j], ledger->sums->positions[i]));
}

struct image_range {
    int low[3], high[3];
};

/* The shifts that can bring a separation, given in edges, within `reach` edges along every axis. */
static bool images_in_reach(const double from[3], const double to[3], const double reach[3], struct image_range *range)
{
    for (int axis = 0; axis < 3; axis++) {
        range->low[axis] = (int)ceil(from[axis] - to[axis] - reach[axis]);
        range->high[axis] = (int)floor(from[axis] - to[axis] + reach[axis]);
        if (range->low[axis] > range->high[axis])
            return false;
    }
    return true;
}

static void visit_images(const struct ledger *ledger, int i, int j, const struct image_range *images, double range,
                         pair_visitor *visit, void *context)
{
    const struct dvec3 *edge = ledger->cell->edge;
    struct dvec3 direct = dvec3_sub(ledger->sums->positions[j], ledger->sums->positions[i]);
    for (int a = images->low[0]; a <= images->high[0]; a++)
        for (int b = images->low[1]; b <= images->high[1]; b++)
            for (int c = images->low[2]; c <= images->high[2]; c++) {
                /* An atom meets its own images n and -n as one pair. */
                if (i == j && (a ? a : b ? b : c) <= 0)
                    continue;
                struct dvec3 d =
                    dvec3_add_scaled(dvec3_add_scaled(dvec3_add_scaled(direct, a, edge[0]), b, edge[1]), c, edge[2]);
                if (dvec3_dot(d, d) < range * range)
                    visit(ledger, i, j, d, context);
            }
}

void ledger_each_pair(const struct ledger *ledger, double range, pair_visitor *visit, void *context)
{
    int count = ledger->topology->atom_count;
    struct cell full = cell_completed(ledger->cell, 1);
    double reach[3] = {0}, *fractions = TS_NEW(double, 3 * count);
    for (int axis = 0; axis < 3; axis++) {
        if (!cell_is_periodic_along(ledger->cell, axis))
            continue;
        reach[axis] = range / cell_width(&full, axis);
        for (int atom = 0; atom < count; atom++)
            fractions[3 * atom + axis] = dvec3_dot(cell_reciprocal(&full, axis), ledger->sums->positions[atom]);
    }
    for (int i = 0; i < count; i++)
        for (int j = i; j < count; j++) {
            struct image_range images;
            if (images_in_reach(&fractions[3 * i], &fractions[3 * j], reach, &images))
                visit_images(ledger, i, j, &images, range, visit, context);
        }
    free(fractions);
}

struct dvec3 numerical_force(point_function *function, const void *parameters, struct dvec3 *r, int point)
{
    const double step = 1e-5; /* Balances truncation, step^2, against rounding, 1e-16 / step. */
    struct dvec3 saved = r[point];
    double force[3];
    for (int axis = 0; axis < 3; axis++) {
        struct dvec3 unit = dvec3_make(axis == 0, axis == 1, axis == 2);
        r[point] = dvec3_add_scaled(saved, -step, unit);
        double before = function(r, parameters);
        r[point] = dvec3_add_scaled(saved, step, unit);
        force[axis] = (before - function(r, parameters)) / (2 * step);
    }
    r[point] = saved;
    return dvec3_make(force[0], force[1], force[2]);
}
