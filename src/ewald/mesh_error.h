/* The RMS force error of a mesh, as an integral over its Brillouin zone. docs/ewald.md has the formulas. */
#pragma once

#include "ewald/charge_model.h"
#include "ewald/prolate.h"

enum { ZONE_POINTS = 6 };

/* The window at the points where half an axis of the zone is sampled. */
struct zone_modes {
    struct window_mode at[ZONE_POINTS];
};

struct zone_modes zone_modes_of(struct window window);

struct mesh_geometry {
    struct cell voxel; /* The cell's edges over the grid's size. */
    double cutoff;
    bool cubic; /* Its symmetry makes the integrals 15 times cheaper. */
};

struct mesh_geometry mesh_geometry_cubic(double spacing, double cutoff);
struct mesh_geometry mesh_geometry_of(const struct cell *cell, const int size[3], double cutoff);
double mesh_widest_spacing(const struct mesh_geometry *geometry);

/* A mesh whose split is a weighted sum of `count` parts, the first with weight 1. */
struct mesh_trial {
    const struct split_transform *parts;
    int count;
    const struct zone_modes *modes;
    const struct mesh_geometry *geometry;
};

/* The least RMS force error in kcal/mol/Å, and the weights that reach it. */
double mesh_force_error(const struct charge_model *charges, const struct mesh_trial *trial, double weights[SPLIT_LONG]);
