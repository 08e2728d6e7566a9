#include "engine/parts.h"

#include "base/memory.h"

#include <stdlib.h>

void engine_keep_positions(struct engine *engine)
{
    const struct atoms *atoms = &engine->domain->atoms;
    TS_LAUNCH(engine->device, keep_positions, int_max(atoms->home_count, 1),
              &((struct keep_positions_args){*atoms, engine->fallback}));
}

/* Atoms may have changed ranks since, so each rank adds those that it had to a list of all. */
static struct kept_point *gather_points(struct engine *engine, int home_count)
{
    const int total = system_atom_count(&engine->system), most_at_once = 1 << 24;
    struct kept_point *own = TS_NEW(struct kept_point, home_count), *all = TS_NEW(struct kept_point, total);
    device_download(engine->device, own, engine->fallback.points, home_count * sizeof *own);
    for (int atom = 0; atom < home_count; atom++)
        all[own[atom].global] = own[atom];
    free(own);
    for (int first = 0; first < total; first += most_at_once)
        comm_sum_int32(engine->comm, (int32_t *)&all[first], 4 * int_min(total - first, most_at_once));
    return all;
}

bool engine_fall_back(struct engine *engine, struct error *error)
{
    struct kept_moment moment;
    device_download(engine->device, &moment, engine->fallback.moment, sizeof moment);
    struct kept_point *points = gather_points(engine, moment.home_count);
    struct atom_state *states = engine_unload(engine);
    for (int atom = 0; engine_is_root(engine) && atom < system_atom_count(&engine->system); atom++)
        states[atom].position = (struct point){points[atom].x, points[atom].y, points[atom].z, 0};
    free(points);
    engine->progress.step = moment.step;
    engine->progress.cell = moment.cell;
    return engine_load(engine, states, false, error);
}
