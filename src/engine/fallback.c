#include "engine/parts.h"

#include "base/memory.h"

#include <stdlib.h>

void engine_keep_positions(struct engine *engine)
{
    const struct atoms *atoms = &engine->domain->atoms;
    TS_LAUNCH(engine->device, keep_positions, int_max(atoms->home_count, 1),
              &((struct keep_positions_args){*atoms, engine->fallback}));
}

/* Atoms may have changed ranks since, so the root gets each rank's own list. */
static struct kept_point *gather_points(struct engine *engine, int home_count, int *total)
{
    struct kept_point *own = TS_NEW(struct kept_point, home_count);
    device_download(engine->device, own, engine->fallback.points, home_count * sizeof *own);
    struct kept_point *all = comm_gather(engine->comm, own, home_count, sizeof *own, total);
    free(own);
    return all;
}

bool engine_fall_back(struct engine *engine, struct error *error)
{
    struct kept_moment moment;
    device_download(engine->device, &moment, engine->fallback.moment, sizeof moment);
    int count = 0;
    struct kept_point *points = gather_points(engine, moment.home_count, &count);
    struct atom_state *states = engine_unload(engine);
    for (const struct kept_point *point = points; point < points + count; point++)
        states[point->global].position = (struct point){point->x, point->y, point->z, 0};
    free(points);
    engine->progress.step = moment.step;
    engine->progress.cell = moment.cell;
    return engine_load(engine, states, false, error);
}
