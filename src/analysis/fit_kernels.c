#include "analysis/fit.h"

TS_INLINE int first_of_part(const struct fit_args *a, int part)
{
    return (int)((int64_t)a->group.count * part / a->parts);
}

TS_INLINE void sum_products(const struct fit_args *a, int part)
{
    const struct group *group = &a->group;
    struct dvec3 x0 = a->positions[group->atoms[0]], y0 = group->reference[0], zero = {0, 0, 0};
    struct fit_sums sums = {zero, zero, {{zero, zero, zero}}};
    for (int i = first_of_part(a, part), end = first_of_part(a, part + 1); i < end; i++) {
        struct dvec3 x = dvec3_scale(dvec3_sub(a->positions[group->atoms[i]], x0), group->weights[i]);
        struct dvec3 y = dvec3_sub(group->reference[i], y0);
        sums.position = dvec3_add(sums.position, x);
        sums.reference = dvec3_add_scaled(sums.reference, group->weights[i], y);
        TS_UNROLL
        for (int axis = 0; axis < 3; axis++)
            sums.products.row[axis] = dvec3_add_scaled(sums.products.row[axis], dvec3_at(x, axis), y);
    }
    a->workspace->sums[part] = sums;
}

TS_INLINE void solve(const struct fit_args *a)
{
    struct fit_sums total = a->workspace->sums[0];
    for (int part = 1; part < a->parts; part++) {
        const struct fit_sums *sums = &a->workspace->sums[part];
        total.position = dvec3_add(total.position, sums->position);
        total.reference = dvec3_add(total.reference, sums->reference);
        for (int axis = 0; axis < 3; axis++)
            total.products.row[axis] = dvec3_add(total.products.row[axis], sums->products.row[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        total.products.row[axis] =
            dvec3_add_scaled(total.products.row[axis], -dvec3_at(total.position, axis), total.reference);
    struct motion *motion = &a->workspace->motion;
    motion->rotation = qcp_superpose(&total.products, INFINITY).rotation;
    motion->from = dvec3_add(a->positions[a->group.atoms[0]], total.position);
    motion->to = dvec3_add(a->group.reference[0], total.reference);
}

TS_INLINE void sum_deviations(const struct fit_args *a, int part)
{
    const struct motion motion = a->workspace->motion;
    double sum = 0;
    for (int i = first_of_part(a, part), end = first_of_part(a, part + 1); i < end; i++) {
        struct dvec3 d = dvec3_sub(motion_apply(&motion, a->positions[a->group.atoms[i]]), a->group.reference[i]);
        sum += a->group.weights[i] * dvec3_dot(d, d);
    }
    a->workspace->deviations[part] = sum;
}

TS_INLINE void finish(const struct fit_args *a)
{
    double sum = 0;
    for (int part = 0; part < a->parts; part++)
        sum += a->workspace->deviations[part];
    a->workspace->rmsd = sqrt(sum);
}

TS_INLINE void fit_item(const struct fit_args *a, int item)
{
    if (a->pass == FIT_SUM_PRODUCTS)
        sum_products(a, item);
    else if (a->pass == FIT_SOLVE)
        solve(a);
    else if (a->pass == FIT_SUM_DEVIATIONS)
        sum_deviations(a, item);
    else
        finish(a);
}

TS_KERNEL(fit)
