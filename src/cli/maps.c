#include "cli/maps.h"

#include "base/memory.h"
#include "io/grid.h"

#include <stdlib.h>

static bool write_grid(const char *path, struct analysis *analysis, const char *title, struct error *error)
{
    struct analysis_series map = analysis_value(analysis);
    struct analysis_results constants = analysis_constants(analysis);
    const double *origin = constants.series[0].values, *spacing = constants.series[1].values;
    struct grid grid = {.size = {(int)map.shape[0], (int)map.shape[1], (int)map.shape[2]},
                        .origin = {origin[0], origin[1], origin[2]},
                        .step = {{spacing[0], 0, 0}, {0, spacing[1], 0}, {0, 0, spacing[2]}},
                        .values = TS_NEW(float, analysis_series_length(&map))};
    for (size_t point = 0; point < grid_count(&grid); point++)
        grid.values[point] = (float)map.values[point];
    bool ok = grid_write(path, &grid, &(struct grid_notes){.title = title, .unit = map.unit ? map.unit : "1"}, error);
    free(grid.values);
    return ok;
}

bool maps_write(const struct invocation *invocation, const struct analysis_kind *kind, const char *title,
                struct error *error)
{
    const char *path = frames_output_path(invocation, error);
    if (!comm_agree(invocation->comm, path && grid_check_path(path, error), error))
        return false;
    struct analysis *analysis = frames_average(invocation, kind, error);
    bool ok = analysis && (comm_rank(invocation->comm) != ROOT || write_grid(path, analysis, title, error));
    analysis_destroy(analysis);
    return ok;
}
