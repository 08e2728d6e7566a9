/* The Coulomb potential of point charges, in kcal/mol/e. A charge does not act on a point that coincides with it. */
#pragma once

#include "analysis/bins.h"
#include "device/fft.h"

#define COINCIDENT_DISTANCE 1e-3f

/* Positions are taken from the middle of the points, where floats are finest. */
struct point_charge {
    struct vec3 position;
    float charge;
} __attribute__((aligned(16)));

/* In device memory. Positions and charges are those of all atoms. */
struct charged_atoms {
    const struct dvec3 *positions;
    const double *charges;
    const int *atoms;
    int count;
};

struct coulomb_pack_args {
    struct charged_atoms sources;
    struct dvec3 middle;
    struct point_charge *packed;
};
TS_DECLARE_KERNEL(coulomb_pack)

struct coulomb_direct_args {
    const struct point_charge *charges;
    const struct vec3 *points;
    int charge_count, point_count;
    double *potential;
};
TS_DECLARE_KERNEL(coulomb_direct)

enum { SPLINE_ORDER = 6 };

/* The smooth part of the Ewald sum as B-spline coefficients over the cell (Essmann et al. 1995). */
struct coulomb_mesh {
    struct dvec3 reciprocal[3];
    int size[3];
    /* In device memory. Charge is spread into integers, so that the order of the atoms does not matter. */
    int64_t *counts;
    float *values;
    struct complex_float *modes;
    double *responses[3];
    struct fft *fft;
};

struct coulomb_spread_args {
    struct coulomb_mesh mesh;
    struct charged_atoms sources;
};
TS_DECLARE_KERNEL(coulomb_spread)

/* Turns the counts into values, and leaves them zero. */
struct coulomb_collect_args {
    struct coulomb_mesh mesh;
};
TS_DECLARE_KERNEL(coulomb_collect)

struct coulomb_green_args {
    struct coulomb_mesh mesh;
    double beta, volume;
};
TS_DECLARE_KERNEL(coulomb_green)

/* The mesh points that a position touches along each axis, and their weights. */
struct spline {
    int index[3][SPLINE_ORDER];
    float weight[3][SPLINE_ORDER];
};

TS_INLINE void spline_weights(float offset, float weight[SPLINE_ORDER])
{
    weight[0] = 1;
    TS_UNROLL
    for (int order = 1; order < SPLINE_ORDER; order++) {
        weight[order] = 0;
        TS_UNROLL
        for (int i = order; i >= 0; i--)
            weight[i] =
                ((offset + (float)i) * weight[i] + (i > 0 ? ((float)(order + 1 - i) - offset) * weight[i - 1] : 0)) *
                (1.f / (float)order);
    }
}

TS_INLINE struct spline spline_at(const struct coulomb_mesh *mesh, struct dvec3 position)
{
    struct spline spline;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double along = dvec3_dot(mesh->reciprocal[axis], position), place = (along - floor(along)) * mesh->size[axis];
        spline_weights((float)(place - floor(place)), spline.weight[axis]);
        int index = int_clamp((int)place, 0, mesh->size[axis]) % mesh->size[axis];
        TS_UNROLL
        for (int i = 0; i < SPLINE_ORDER; i++)
            spline.index[axis][i] = index - i + (index < i ? mesh->size[axis] : 0);
    }
    return spline;
}

TS_INLINE size_t spline_row(const struct coulomb_mesh *mesh, const struct spline *spline, int i, int j)
{
    return ((size_t)spline->index[0][i] * mesh->size[1] + spline->index[1][j]) * mesh->size[2];
}

/* Without a cutoff, only the mesh is read. */
struct coulomb_periodic_args {
    struct coulomb_mesh mesh;
    struct bins near;
    const double *charges;
    const struct vec3 *points;
    struct dvec3 middle;
    float beta, cutoff;
    double background;
    double *potential;
};
TS_DECLARE_KERNEL(coulomb_periodic)

TS_BEGIN_C

/* The mesh for Gaussian charges exp(-beta^2 r^2), with a mean potential of zero. It starts zeroed, and allocates what
   it needs. */
bool coulomb_mesh_solve(struct device *device, struct coulomb_mesh *mesh, const struct cell *cell, double beta,
                        struct charged_atoms sources, struct error *error);
void coulomb_mesh_clear(struct device *device, struct coulomb_mesh *mesh);

TS_END_C
