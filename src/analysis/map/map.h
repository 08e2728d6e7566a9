/* What potential and ligand maps share: a field at fixed points, from aligned frames, summed over samples. The state of
   such a kind starts with a `struct map`, so the functions that take a `void *` can stand in its table. */
#pragma once

#include "analysis/fit.h"
#include "io/grid.h"

/* A GPU thread, or each lane of a CPU thread, takes this many points. */
enum { POINTS_PER_ITEM = 4 };

struct map {
    struct device *device;
    int atom_count, point_count;
    struct grid grid;     /* Without values; its sizes are 0 for a list of points. */
    struct dvec3 *points; /* On the host; NULL for a grid. */
    struct group fit;     /* Empty if frames are not aligned. */
    struct fit_workspace *workspace;
    struct dvec3 *aligned;
    double *sums, *latest; /* In one device allocation. A kind writes `latest` and calls map_add_latest. */
    double samples;
    double *host_mean, *host_latest, origin[3], spacing[3];
};

struct map_align_args {
    const struct fit_workspace *workspace;
    const struct dvec3 *positions;
    struct dvec3 *aligned;
};
TS_DECLARE_KERNEL(map_align)

struct map_add_args {
    const double *latest;
    double *sums;
};
TS_DECLARE_KERNEL(map_add)

TS_BEGIN_C

/* From MAP_OPTIONS and --points; `acting` gets the atoms of --select. Clear the map after a failure too. */
bool map_create(struct map *map, const struct analysis_setup *setup, struct selection *acting, struct error *error);
void map_clear(struct map *map);

struct dvec3 map_point(const struct map *map, int index);

/* The positions after the fit, in device memory. The cell turns with them. */
const struct dvec3 *map_align(struct map *map, const struct dvec3 *positions, struct cell *cell);
void map_add_latest(struct map *map);

/* Both are in host memory, which the caller may change. */
double *map_mean(struct map *map);
double *map_latest(struct map *map);
struct analysis_series map_series(const struct map *map, const char *name, const char *unit, const double *values);

/* A grid's constants are "origin" and "spacing"; those of a list are its "points". */
void map_constants(void *state, struct analysis_results *results);
void map_save(void *state, void **bytes, size_t *size);
bool map_restore(void *state, const void *bytes, size_t size, struct error *error);

TS_END_C
