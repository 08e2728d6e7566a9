/* Selected atoms with weights and reference positions, in device memory. */
#pragma once

#include "analysis/insitu.h"
#include "analysis/selection.h"

struct group {
    int count;
    int *atoms;
    double *weights; /* They add up to 1. */
    struct dvec3 *reference;
};

/* The option --weights, on the host: "none", "mass", or a file with a number for each atom. */
double *group_read_weights(const struct analysis_setup *setup, struct error *error);

/* `weights` and `reference` are host arrays over all atoms. With NULL they are equal, and those of the start. */
bool group_create(struct group *group, const struct analysis_setup *setup, const char *selection, const double *weights,
                  const struct dvec3 *reference, struct error *error);
void group_clear(struct device *device, struct group *group);

/* A copy of the indices on the host. Release with free(). */
int *group_download_atoms(struct device *device, const struct group *group);
