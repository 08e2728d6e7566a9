/* The best fit of a group onto its reference, and the deviation that remains. Everything stays on the device, and
   sums are taken in a fixed order, whatever the number of threads. */
#pragma once

#include "analysis/group.h"
#include "base/qcp.h"
#include "device/kernel.h"

enum { FIT_MOST_PARTS = 1024 };

/* Takes x to rotation (x - from) + to. */
struct motion {
    struct qcp_matrix rotation;
    struct dvec3 from, to;
};

/* Positions are taken from the group's first atom, so that a distant origin costs no digits. */
struct fit_sums {
    struct dvec3 position, reference;
    struct qcp_matrix products;
};

struct fit_workspace {
    struct motion motion;
    double rmsd;
    struct fit_sums sums[FIT_MOST_PARTS];
    double deviations[FIT_MOST_PARTS];
};

enum fit_pass { FIT_SUM_PRODUCTS, FIT_SOLVE, FIT_SUM_DEVIATIONS, FIT_FINISH };

struct fit_args {
    enum fit_pass pass;
    int parts;
    struct group group;
    const struct dvec3 *positions;
    struct fit_workspace *workspace;
};
TS_DECLARE_KERNEL(fit)

TS_INLINE struct dvec3 motion_apply(const struct motion *motion, struct dvec3 position)
{
    return dvec3_add(qcp_rotate(&motion->rotation, dvec3_sub(position, motion->from)), motion->to);
}

TS_BEGIN_C

/* In device memory, with a motion that moves nothing. Release with device_free. */
struct fit_workspace *fit_workspace_create(struct device *device);

/* Sets the workspace's motion. */
void fit_superpose(struct device *device, struct fit_workspace *workspace, const struct group *group,
                   const struct dvec3 *positions);

/* Sets the workspace's rmsd, after its motion. The differences themselves are summed, which is exact near zero. */
void fit_measure(struct device *device, struct fit_workspace *workspace, const struct group *group,
                 const struct dvec3 *positions);

TS_END_C
