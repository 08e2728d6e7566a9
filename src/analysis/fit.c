#include "analysis/fit.h"

struct fit_workspace *fit_workspace_create(struct device *device)
{
    struct fit_workspace *workspace = TS_DEVICE_NEW(device, struct fit_workspace, 1);
    struct motion at_rest = {.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    device_upload(device, &workspace->motion, &at_rest, sizeof at_rest);
    return workspace;
}

/* One thread sums each part, and then one sums the parts, so the two loops are about equally long. */
static void reduce(struct device *device, struct fit_args args, enum fit_pass last_pass)
{
    args.parts = int_min((int)ceil(sqrt(args.group.count)), FIT_MOST_PARTS);
    TS_LAUNCH(device, fit, args.parts, &args);
    args.pass = last_pass;
    TS_LAUNCH(device, fit, 1, &args);
}

void fit_superpose(struct device *device, struct fit_workspace *workspace, const struct group *group,
                   const struct dvec3 *positions)
{
    reduce(device, (struct fit_args){FIT_SUM_PRODUCTS, 0, *group, positions, workspace}, FIT_SOLVE);
}

void fit_measure(struct device *device, struct fit_workspace *workspace, const struct group *group,
                 const struct dvec3 *positions)
{
    reduce(device, (struct fit_args){FIT_SUM_DEVIATIONS, 0, *group, positions, workspace}, FIT_FINISH);
}
