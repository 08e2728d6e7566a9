#include "analysis/map/map.h"

#include "base/memory.h"
#include "io/points.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = 1 << 28 };

static bool lay_grid(struct map *map, const struct analysis_setup *setup, const char *acting, struct error *error)
{
    double spacing = 1, padding = 5;
    struct selection around;
    if (!option_real(&setup->options, "spacing", 1e-3, 1e3, &spacing, error) ||
        !option_real(&setup->options, "padding", 0, 1e4, &padding, error) ||
        !selection_require(option_text_or(&setup->options, "around", acting), setup->topology, setup->start, &around,
                           error))
        return false;
    struct dvec3 *positions = TS_NEW(struct dvec3, around.count);
    for (int i = 0; i < around.count; i++)
        positions[i] = setup->start->positions[around.atoms[i]];
    bool ok = grid_around(&map->grid, positions, around.count, padding, spacing, error);
    free(positions);
    free(around.atoms);
    if (ok && grid_count(&map->grid) > MOST_POINTS)
        return error_set(error,
                         "the grid would have %zu points, more than %d; use a wider spacing, or the option around",
                         grid_count(&map->grid), MOST_POINTS);
    map->point_count = (int)grid_count(&map->grid);
    for (int axis = 0; axis < 3; axis++) {
        map->origin[axis] = dvec3_at(map->grid.origin, axis);
        map->spacing[axis] = spacing;
    }
    return ok;
}

static bool read_points(struct map *map, const struct options *options, const char *path, struct error *error)
{
    static const char *const of_grids[] = {"spacing", "padding", "around"};
    for (int i = 0; i < TS_COUNT(of_grids); i++)
        if (option_text(options, of_grids[i]))
            return error_set(error, "option %s shapes a grid, so it cannot go with points", of_grids[i]);
    return points_read(path, &map->points, &map->point_count, error);
}

bool map_create(struct map *map, const struct analysis_setup *setup, struct selection *acting, struct error *error)
{
    *map = (struct map){.device = setup->device, .atom_count = setup->start->atom_count};
    const char *selection = option_text_or(&setup->options, "select", "all");
    const char *fit = option_text_or(&setup->options, "fit", "none");
    const char *points = option_text(&setup->options, "points");
    if (!setup->topology)
        return error_set(error, "a map needs a topology; give one with --top");
    if (!(points ? read_points(map, &setup->options, points, error) : lay_grid(map, setup, selection, error)) ||
        !(strcmp(fit, "none") == 0 || group_create(&map->fit, setup, fit, NULL, NULL, error)))
        return false;
    if (map->fit.count > 0) {
        map->workspace = fit_workspace_create(map->device);
        map->aligned = TS_DEVICE_NEW(map->device, struct dvec3, map->atom_count);
    }
    map->sums = TS_DEVICE_NEW(map->device, double, 2 * (size_t)map->point_count);
    map->latest = map->sums + map->point_count;
    map->host_mean = TS_NEW(double, map->point_count);
    map->host_latest = map->points ? TS_NEW(double, map->point_count) : NULL;
    if (!selection_require(selection, setup->topology, setup->start, acting, error))
        return false;
    analysis_needs(setup, acting->atoms, acting->count);
    return true;
}

void map_clear(struct map *map)
{
    group_clear(map->device, &map->fit);
    device_free(map->device, map->workspace);
    device_free(map->device, map->aligned);
    device_free(map->device, map->sums);
    free(map->points);
    free(map->host_mean);
    free(map->host_latest);
}

struct dvec3 map_point(const struct map *map, int index)
{
    const int *size = map->grid.size;
    return map->points ? map->points[index]
                       : grid_point(&map->grid, index / size[2] / size[1], index / size[2] % size[1], index % size[2]);
}

const struct dvec3 *map_align(struct map *map, const struct dvec3 *positions, struct cell *cell)
{
    if (map->fit.count == 0)
        return positions;
    fit_superpose(map->device, map->workspace, &map->fit, positions);
    struct map_align_args args = {map->workspace, positions, map->aligned};
    TS_LAUNCH(map->device, map_align, map->atom_count, &args);
    struct motion motion;
    device_download(map->device, &motion, &map->workspace->motion, sizeof motion);
    for (int axis = 0; axis < 3; axis++)
        cell->edge[axis] = qcp_rotate(&motion.rotation, cell->edge[axis]);
    return map->aligned;
}

void map_add_latest(struct map *map)
{
    struct map_add_args args = {map->latest, map->sums};
    TS_LAUNCH(map->device, map_add, map->point_count, &args);
    map->samples++;
}

double *map_mean(struct map *map)
{
    device_download(map->device, map->host_mean, map->sums, map->point_count * sizeof(double));
    for (int point = 0; point < map->point_count; point++)
        map->host_mean[point] /= fmax(map->samples, 1);
    return map->host_mean;
}

double *map_latest(struct map *map)
{
    TS_REQUIRE(map->points);
    device_download(map->device, map->host_latest, map->latest, map->point_count * sizeof(double));
    return map->host_latest;
}

struct analysis_series map_series(const struct map *map, const char *name, const char *unit, const double *values)
{
    const int *size = map->grid.size;
    return map->points ? (struct analysis_series){name, unit, 1, {map->point_count}, values, false}
                       : (struct analysis_series){name, unit, 3, {size[0], size[1], size[2]}, values, false};
}

static void add_lengths(struct analysis_results *results, const char *name, size_t count, const double *values)
{
    analysis_results_add(results, (struct analysis_series){name, "Angstrom", 1, {count}, values, false});
}

void map_constants(void *state, struct analysis_results *results)
{
    const struct map *map = state;
    if (map->points) {
        add_lengths(results, "points", 3 * (size_t)map->point_count, &map->points->x);
        return;
    }
    add_lengths(results, "origin", 3, map->origin);
    add_lengths(results, "spacing", 3, map->spacing);
}

/* Only a list of points reports its latest values. */
static size_t saved_array_bytes(const struct map *map)
{
    return (map->points ? 2 : 1) * sizeof(double) * map->point_count;
}

void map_save(void *state, void **bytes, size_t *size)
{
    const struct map *map = state;
    *size = sizeof map->samples + saved_array_bytes(map);
    double *saved = memory_allocate(*size, 1);
    saved[0] = map->samples;
    device_download(map->device, saved + 1, map->sums, saved_array_bytes(map));
    *bytes = saved;
}

bool map_restore(void *state, const void *bytes, size_t size, struct error *error)
{
    struct map *map = state;
    if (!analysis_check_saved_size(size, sizeof map->samples + saved_array_bytes(map), error))
        return false;
    memcpy(&map->samples, bytes, sizeof map->samples);
    device_upload(map->device, map->sums, (const char *)bytes + sizeof map->samples, saved_array_bytes(map));
    return true;
}
