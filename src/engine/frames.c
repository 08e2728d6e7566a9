/* From a frame in host memory to the atoms on the ranks. */
#include "engine/parts.h"

#include "base/memory.h"

#include <stdlib.h>

/* A direction that is not periodic gets an edge this long, in Å, or eight times the atoms' distance from the origin. */
#define OPEN_EDGE 1024

static bool set_cell(struct engine *engine, struct cell cell, const struct dvec3 *positions, int count,
                     struct error *error)
{
    double farthest = 0;
    for (int atom = 0; atom < count; atom++) {
        double distance = dvec3_length(dvec3_sub(positions[atom], cell.origin));
        if (!(distance < 1e6))
            return error_set(error, "the position of %s is not a number, or over a million A from the origin",
                             topology_label(&engine->input->topology, atom).text);
        farthest = fmax(farthest, distance);
    }
    for (int axis = 0; axis < 3; axis++)
        engine->periodic[axis] = cell_is_periodic_along(&cell, axis);
    const struct nonbonded_physics *nonbonded = &engine->physics.nonbonded;
    double reach = nonbonded->implicit.on ? born_reach(&engine->input->topology, nonbonded) : nonbonded->cutoff;
    engine->progress.cell = cell_completed(&cell, fmax(OPEN_EDGE, 8 * farthest + 4 * reach));
    if (!(cell_volume(&engine->progress.cell) > 1) || isinf(cell_volume(&engine->progress.cell)))
        return error_set(error,
                         "the cell has no volume: two cellBasisVectors are parallel, or all three lie in a plane");
    if (cell_periodic_axes(&cell) < 3 &&
        (engine->physics.nonbonded.coulomb == COULOMB_MESH || engine->physics.barostat.kind != BAROSTAT_NONE))
        return error_set(error, "PME and barostats need a cell with three cellBasisVectors");
    return true;
}

static void place_atom(const struct cell *cell, const struct dvec3 reciprocal[3], struct dvec3 position,
                       struct atom_state *state)
{
    int32_t fine[3], coarse[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t units = llround(dvec3_dot(reciprocal[axis], dvec3_sub(position, cell->origin)) * TURN);
        fine[axis] = (int32_t)(uint32_t)units;
        coarse[axis] = (int32_t)(units >> 24);
    }
    state->position = (struct point){fine[0], fine[1], fine[2], 0};
    state->coarse = (struct coarse_point){coarse[0], coarse[1], coarse[2], 0};
}

/* The frame has all atoms and their cell, or one copy and its cell. */
static bool set_positions(struct engine *engine, const struct frame *frame, struct atom_state *states,
                          struct error *error)
{
    const struct system *system = engine->input;
    const int size = system->topology.atom_count, *copies = system->copies;
    bool tiling = frame->atom_count < system_atom_count(system), whole = true;
    struct dvec3 *positions = memory_duplicate(frame->positions, frame->atom_count, sizeof *positions);
    struct cell cell = frame->cell;
    for (int axis = 0; tiling && axis < 3; axis++) {
        cell.edge[axis] = dvec3_scale(frame->cell.edge[axis], copies[axis]);
        cell.origin = dvec3_add_scaled(cell.origin, (copies[axis] - 1) / 2.0, frame->cell.edge[axis]);
        whole = whole && (copies[axis] == 1 || cell_is_periodic_along(&cell, axis));
    }
    bool ok = set_cell(engine, cell, positions, frame->atom_count, error);
    for (int first = 0; ok && first < frame->atom_count; first += size)
        whole = topology_make_whole(&system->topology, &frame->cell, positions + first) && whole;
    if (ok && tiling && !whole)
        ok = error_set(error, "replicate needs a cell that is periodic along each repeated edge, and no molecule that "
                              "is bonded to its own image");
    const struct cell *full = &engine->progress.cell;
    const struct dvec3 reciprocal[3] = {cell_reciprocal(full, 0), cell_reciprocal(full, 1), cell_reciprocal(full, 2)};
    for (int copy = 0; ok && copy < system_copies(system); copy++) {
        const int index[3] = {copy / (copies[1] * copies[2]), copy / copies[2] % copies[1], copy % copies[2]};
        struct dvec3 shift = {0, 0, 0};
        for (int axis = 0; tiling && axis < 3; axis++)
            shift = dvec3_add_scaled(shift, index[axis], frame->cell.edge[axis]);
        for (int atom = copy * size; atom < (copy + 1) * size; atom++)
            place_atom(full, reciprocal, dvec3_add(positions[atom % frame->atom_count], shift), &states[atom]);
    }
    free(positions);
    return ok;
}

static bool set_velocities(struct engine *engine, const struct frame *frame, struct atom_state *states,
                           struct error *error)
{
    const struct topology *topology = &engine->input->topology;
    double twice_kinetic = 0;
    for (int atom = 0; atom < system_atom_count(&engine->system); atom++) {
        struct dvec3 v = frame->velocities[atom % frame->atom_count];
        if (!(dvec3_length(v) < 1e6))
            return error_set(error, "the velocity of %s is not a number, or absurdly large",
                             topology_label(topology, atom).text);
        states[atom].velocity = (struct motion){(float)v.x, (float)v.y, (float)v.z, 0};
        twice_kinetic += topology->atoms[atom % topology->atom_count].mass * dvec3_dot(v, v);
    }
    /* Rigid water leaves an atom two degrees of freedom. */
    double freedom = (engine->physics.rigid == RIGID_NONE ? 3.0 : 2.0) * system_atom_count(&engine->system);
    engine->progress.hottest = fmax(engine->progress.hottest, fmin(twice_kinetic / (freedom * BOLTZMANN), 1e4));
    engine->progress.on_step = true;
    return true;
}

/* Under rigidBonds none, constraints that the topology declares act only once atoms move. */
static bool tidy_positions(struct engine *engine, struct error *error)
{
    if (engine->physics.rigid != RIGID_NONE)
        integrator_edit(engine->integrator, (struct edit_groups_args){.edit = EDIT_MOVE});
    integrator_place_sites(engine->integrator);
    return engine_settle(engine, error) == OUTCOME_DONE;
}

bool engine_set_frame(struct engine *engine, const struct frame *frame, struct error *error)
{
    const int total = system_atom_count(&engine->system);
    bool first = !engine->domain, ok = true;
    struct atom_state *states =
        first ? TS_NEW(struct atom_state, engine_is_root(engine) ? total : 0) : engine_unload(engine);
    struct {
        struct progress progress;
        bool periodic[3], moved, replan;
    } old = {engine->progress, {engine->periodic[0], engine->periodic[1], engine->periodic[2]}, false, false},
      next = old;
    if (engine_is_root(engine)) {
        if (frame->atom_count != total && frame->atom_count != engine->input->topology.atom_count)
            ok = error_set(error, "the coordinates have %d atoms, but the structure has %d", frame->atom_count, total);
        ok = ok && (!frame->positions || set_positions(engine, frame, states, error)) &&
             (!frame->velocities || set_velocities(engine, frame, states, error));
        next.progress = engine->progress;
        next.progress.conjugacy = 0;
        memcpy(next.periodic, engine->periodic, sizeof next.periodic);
        next.moved = frame->positions;
        next.replan = first || (ok && (cell_periodic_axes(&frame->cell) < 3 ||
                                       !plan_suits_cell(&engine->plan, &next.progress.cell) ||
                                       !plan_suits_physics(&engine->plan, &engine->physics, next.progress.hottest)));
    }
    ok = comm_agree(engine->comm, ok, error);
    comm_broadcast(engine->comm, &next, sizeof next);
    engine->progress = (ok ? next : old).progress;
    memcpy(engine->periodic, ok ? next.periodic : old.periodic, sizeof engine->periodic);
    if (!ok)
        free(states);
    return ok && engine_load(engine, states, next.replan, error) && (!next.moved || tidy_positions(engine, error));
}
