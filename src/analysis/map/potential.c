/* The Coulomb potential on a grid or at points, by the direct sum or by Ewald's. */
#include "analysis/kinds.h"
#include "analysis/map/coulomb.h"
#include "analysis/map/map.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

#define BETA_TIMES_CUTOFF 3.123 /* Its erfc is 1e-5. */
#define POTENTIAL_UNIT "kcal mol-1 e-1"

struct potential {
    struct map map;
    bool periodic;
    double smoothing, net_charge;
    int charge_count;
    struct dvec3 middle;
    /* In device memory: */
    int *atoms;
    double *charges;
    struct vec3 *points;
    struct point_charge *packed;
    struct bins near;
    struct coulomb_mesh mesh;
};

static bool upload_charges(struct potential *potential, const struct topology *topology, struct selection acting,
                           struct error *error)
{
    struct device *device = potential->map.device;
    double *charges = TS_NEW(double, topology->atom_count);
    for (int i = 0; i < acting.count; i++) {
        int atom = acting.atoms[i];
        charges[atom] = topology->atoms[atom].charge;
        potential->net_charge += topology->atoms[atom].charge;
        if (topology->atoms[atom].charge != 0)
            acting.atoms[potential->charge_count++] = atom;
    }
    potential->atoms = device_duplicate(device, acting.atoms, potential->charge_count, sizeof(int));
    potential->charges = device_duplicate(device, charges, topology->atom_count, sizeof *charges);
    free(charges);
    potential->packed = TS_DEVICE_NEW(device, struct point_charge, potential->charge_count);
    return potential->charge_count > 0 ||
           error_set(error, "none of the atoms has a charge; pdb and gro files hold none, so use a psf, prmtop or top");
}

static void upload_points(struct potential *potential)
{
    const struct map *map = &potential->map;
    for (int i = 0; i < map->point_count; i++)
        potential->middle = dvec3_add_scaled(potential->middle, 1.0 / map->point_count, map_point(map, i));
    struct vec3 *points = TS_NEW(struct vec3, map->point_count);
    for (int i = 0; i < map->point_count; i++)
        points[i] = vec3_from(dvec3_sub(map_point(map, i), potential->middle));
    potential->points = device_duplicate(map->device, points, map->point_count, sizeof *points);
    free(points);
}

static void destroy(void *state)
{
    struct potential *potential = state;
    struct device *device = potential->map.device;
    TS_DEVICE_FREE(device, potential->atoms, potential->charges, potential->points, potential->packed);
    bins_clear(device, &potential->near);
    coulomb_mesh_clear(device, &potential->mesh);
    map_clear(&potential->map);
    free(potential);
}

static void *create(const struct analysis_setup *setup, struct error *error)
{
    struct potential *potential = TS_NEW(struct potential, 1);
    struct selection acting = {0};
    bool ok = map_create(&potential->map, setup, &acting, error) &&
              option_real(&setup->options, "smoothing", 0.1, 100, &potential->smoothing, error) &&
              upload_charges(potential, setup->topology, acting, error);
    free(acting.atoms);
    potential->periodic = potential->smoothing > 0 || option_text(&setup->options, "periodic");
    if (ok && potential->periodic && cell_periodic_axes(&setup->start->cell) < 3)
        ok = error_set(error, "the periodic potential needs a cell with three edges, and the coordinates have none");
    if (!ok) {
        destroy(potential);
        return NULL;
    }
    upload_points(potential);
    return potential;
}

static struct charged_atoms sources_at(const struct potential *potential, const struct dvec3 *positions)
{
    return (struct charged_atoms){positions, potential->charges, potential->atoms, potential->charge_count};
}

static void sum_directly(const struct potential *potential, const struct dvec3 *positions)
{
    const struct map *map = &potential->map;
    struct coulomb_pack_args pack = {sources_at(potential, positions), potential->middle, potential->packed};
    TS_LAUNCH(map->device, coulomb_pack, potential->charge_count, &pack);
    struct coulomb_direct_args direct = {potential->packed, potential->points, potential->charge_count,
                                         map->point_count, map->latest};
    TS_LAUNCH(map->device, coulomb_direct, divide_up(map->point_count, POINTS_PER_ITEM), &direct);
}

static bool sum_periodically(struct potential *potential, const struct dvec3 *positions, const struct cell *cell,
                             struct error *error)
{
    const struct map *map = &potential->map;
    /* The work grows as cutoff^3 for each point, and falls as that for each volume of mesh. */
    double cutoff = fmin(fmax(3.5 * pow(cell_volume(cell) / map->point_count, 1. / 6), 4.5), 10);
    double beta = potential->smoothing > 0 ? sqrt(0.5) / potential->smoothing : BETA_TIMES_CUTOFF / cutoff;
    struct coulomb_periodic_args args = {.charges = potential->charges,
                                         .points = potential->points,
                                         .middle = potential->middle,
                                         .beta = (float)beta,
                                         .potential = map->latest};
    if (potential->smoothing == 0) {
        if (!bins_fill(map->device, &potential->near, positions, potential->atoms, potential->charge_count, cell,
                       cutoff, error))
            return false;
        args.near = potential->near;
        args.cutoff = (float)cutoff;
        args.background = -PI * potential->net_charge / (cell_volume(cell) * beta * beta);
    }
    if (!coulomb_mesh_solve(map->device, &potential->mesh, cell, beta, sources_at(potential, positions), error))
        return false;
    args.mesh = potential->mesh;
    TS_LAUNCH(map->device, coulomb_periodic, map->point_count, &args);
    return true;
}

static bool sample(void *state, const struct dvec3 *positions, const struct cell *cell, struct error *error)
{
    struct potential *potential = state;
    struct cell turned = *cell;
    const struct dvec3 *aligned = map_align(&potential->map, positions, &turned);
    if (!potential->periodic)
        sum_directly(potential, aligned);
    else if (!sum_periodically(potential, aligned, &turned, error))
        return false;
    map_add_latest(&potential->map);
    return true;
}

static void newest(void *state, struct analysis_results *results)
{
    struct map *map = state;
    if (map->points)
        analysis_results_add(results, map_series(map, "value", POTENTIAL_UNIT, map_latest(map)));
}

static void summary(void *state, struct analysis_results *results)
{
    struct map *map = state;
    analysis_results_add(results, map_series(map, map->points ? "mean" : "value", POTENTIAL_UNIT, map_mean(map)));
}

static const struct option_form options[] = {POTENTIAL_OPTIONS, {0}};

const struct analysis_kind potential_kind = {"potential", options, create,        destroy,  sample,
                                             newest,      summary, map_constants, map_save, map_restore};
