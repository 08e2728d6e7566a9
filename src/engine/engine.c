#include "engine/parts.h"

#include "base/memory.h"
#include "model/molecule_types.h"

#include <stdlib.h>

enum { LARGEST_SYSTEM = 1000000000 };

/* A lone rank's smaller topology takes little memory as it is, and its kernels then need no look-up. */
enum { LEAST_TO_FOLD_ALONE = 500000 };

/* Buffers are never planned for less, in K: a cold start warms up. */
#define ROOM_TEMPERATURE 300

static void adopt_system(struct engine *engine, const struct system *system)
{
    struct system copy = system_duplicate(system);
    engine->input = &engine->system;
    if ((comm_size(engine->comm) > 1 || copy.topology.atom_count >= LEAST_TO_FOLD_ALONE) &&
        molecule_types_fold(&copy, &engine->system)) {
        engine->unfolded = copy;
        engine->input = &engine->unfolded;
    } else {
        engine->system = copy;
    }
}

static void share_system(struct engine *engine, const struct system *system)
{
    if (engine_is_root(engine))
        adopt_system(engine, system);
    comm_broadcast(engine->comm, &engine->system, sizeof engine->system);
    struct topology_array arrays[SYSTEM_ARRAYS];
    system_arrays(&engine->system, arrays);
    for (const struct topology_array *array = arrays; array < arrays + SYSTEM_ARRAYS; array++) {
        if (!engine_is_root(engine))
            *array->items = memory_allocate(topology_array_items(array), array->size);
        comm_broadcast(engine->comm, *array->items, topology_array_items(array) * array->size);
    }
    engine->repeats = system_count_repeats(&engine->system);
}

static void forget_system(struct engine *engine)
{
    system_clear(&engine->system);
    system_clear(&engine->unfolded);
    free(engine->repeats);
}

static void share_physics(struct engine *engine, const struct physics *physics)
{
    if (engine_is_root(engine))
        engine->physics = *physics;
    comm_broadcast(engine->comm, &engine->physics, sizeof engine->physics);
    const struct thermostat_physics *thermostat = &engine->physics.thermostat;
    double target = fmax(thermostat->langevin ? thermostat->langevin_temperature : 0,
                         thermostat->rescaling != RESCALE_NONE ? thermostat->rescale_temperature : 0);
    engine->progress.hottest = fmax(engine->progress.hottest, target);
}

static bool accepts(const struct engine *engine, const struct system *system, struct error *error)
{
    double atoms = (double)system->topology.atom_count * system->copies[0] * system->copies[1] * system->copies[2];
    if (atoms < 1 || atoms > LARGEST_SYSTEM)
        return error_set(error, "the system has %.0f atoms; tessera takes 1 to %d", atoms, LARGEST_SYSTEM);
    return nonbonded_accepts(&system->topology, error) && bonded_accepts(&system->topology, error) &&
           biases_accept(system, error) && born_accepts(&system->topology, &engine->physics.nonbonded, error);
}

static struct edit_result adjust_velocities(struct engine *engine, double factor, struct dvec3 shift)
{
    engine_forget_forces(engine);
    struct edit_groups_args edit = {.edit = EDIT_SCALE_VELOCITIES,
                                    .amount = (float)factor,
                                    .shift = {(float)shift.x, (float)shift.y, (float)shift.z}};
    return integrator_edit(engine->integrator, edit);
}

void engine_scale_and_note_temperature(struct engine *engine, double factor)
{
    struct edit_result sums = adjust_velocities(engine, factor, dvec3_make(0, 0, 0));
    double temperature = 2 * tally_value(&sums.total, TALLY_KINETIC_BEFORE) /
                         (BOLTZMANN * fmax(engine->constants.degrees_of_freedom, 1));
    engine->progress.hottest = fmax(engine->progress.hottest, fmin(temperature, 1e4));
}

static void stop_centre_of_mass(struct engine *engine)
{
    if (engine->physics.keep_com_motion || (engine->physics.fixed_atoms && engine->system.fixed_atom_count > 0))
        return;
    struct edit_result sums = adjust_velocities(engine, 1, dvec3_make(0, 0, 0));
    struct dvec3 momentum = {tally_value(&sums.total, TALLY_MOMENTUM), tally_value(&sums.total, TALLY_MOMENTUM + 1),
                             tally_value(&sums.total, TALLY_MOMENTUM + 2)};
    adjust_velocities(engine, 1, dvec3_scale(momentum, -1 / engine->constants.mass));
}

struct engine *engine_create(struct comm *comm, struct device *device, const struct system *system,
                             const struct physics *physics, const struct frame *start, struct error *error)
{
    struct engine *engine = TS_NEW(struct engine, 1);
    engine->comm = comm;
    engine->device = device;
    engine->meter = meter_create(device);
    engine->lookout = lookout_create(device);
    engine->recordings = TS_NEW(struct recording, GRAPHS);
    engine->progress = (struct progress){
        .step = engine_is_root(engine) ? start->step : 0, .on_step = true, .hottest = ROOM_TEMPERATURE};
    share_physics(engine, physics);
    bool ok = comm_agree(comm, !engine_is_root(engine) || accepts(engine, system, error), error);
    if (ok)
        share_system(engine, system);
    if (!ok || !engine_set_frame(engine, start, error)) {
        engine_destroy(engine);
        return NULL;
    }
    stop_centre_of_mass(engine);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    meter_destroy(&engine->meter);
    lookout_destroy(engine->lookout);
    engine_disassemble(engine);
    forget_system(engine);
    free(engine->recordings);
    free(engine);
}

static bool keep_plan_suitable(struct engine *engine, struct error *error)
{
    return plan_suits_physics(&engine->plan, &engine->physics, engine->progress.hottest) ||
           engine_load(engine, engine_unload(engine), true, error);
}

bool engine_configure(struct engine *engine, const struct physics *physics, struct error *error)
{
    struct physics before = engine->physics;
    share_physics(engine, physics);
    struct cell cell = engine_user_cell(engine);
    if (engine->physics.barostat.kind != BAROSTAT_NONE && cell_periodic_axes(&cell) < 3) {
        engine->physics = before;
        return error_set(error, "barostats need a cell with three cellBasisVectors");
    }
    engine_forget_forces(engine);
    engine_apply_physics(engine);
    engine->cell_changed = true;
    return keep_plan_suitable(engine, error);
}

bool engine_change_system(struct engine *engine, const struct system *system, struct error *error)
{
    bool recharged = false;
    for (int atom = 0; engine_is_root(engine) && atom < system->topology.atom_count; atom++)
        recharged |= system->topology.atoms[atom].charge != engine->input->topology.atoms[atom].charge;
    struct atom_state *states = engine_unload(engine);
    engine_disassemble(engine);
    forget_system(engine);
    share_system(engine, system);
    return engine_load(engine, states, recharged, error);
}

bool engine_has_atoms(const struct engine *engine)
{
    return engine->domain != NULL;
}

int64_t engine_step(const struct engine *engine)
{
    return engine->progress.step;
}

int64_t engine_degrees_of_freedom(const struct engine *engine)
{
    return (int64_t)engine->constants.degrees_of_freedom;
}

void engine_set_step(struct engine *engine, int64_t step)
{
    engine_forget_forces(engine);
    engine->progress.step = step;
    engine->needs_search = engine->cell_changed = true;
    engine_upload_status(engine, (struct status){.fault = FAULT_NONE});
}

void engine_set_strain_rate(struct engine *engine, struct dvec3 rate)
{
    for (int axis = 0; axis < 3; axis++)
        engine->progress.control.strain_rate[axis] = dvec3_at(rate, axis) * FS_PER_TIME_UNIT;
    device_upload(engine->device, integrator_memory(engine->integrator), &engine->progress.control,
                  sizeof engine->progress.control);
}

bool engine_redraw(struct engine *engine, double temperature, int64_t draw, struct error *error)
{
    engine_forget_forces(engine);
    struct random_stream stream = {engine->physics.seed, engine->progress.step,
                                   RANDOM_VELOCITIES + 256 * LARGEST_GROUP * (uint32_t)draw};
    integrator_edit(engine->integrator,
                    (struct edit_groups_args){.edit = EDIT_DRAW_VELOCITIES,
                                              .amount = (float)sqrt(BOLTZMANN * fmax(temperature, 0)),
                                              .stream = stream});
    stop_centre_of_mass(engine);
    engine->progress.on_step = true;
    engine->progress.hottest = fmax(engine->progress.hottest, temperature);
    return keep_plan_suitable(engine, error);
}

bool engine_draw_velocities(struct engine *engine, double temperature, struct error *error)
{
    return engine_redraw(engine, temperature, ++engine->progress.draws, error);
}

bool engine_scale_velocities(struct engine *engine, double factor, struct error *error)
{
    /* It is the velocities at this step that the user means. */
    if (!engine->progress.on_step) {
        if (!engine_evaluate(engine, false, error))
            return false;
        struct integrator_step step = engine_integrator_step(engine, engine_step_flags(engine, engine->progress.step));
        integrator_read_velocities(engine->integrator, step, engine->domain->atoms.velocities);
        engine->progress.on_step = true;
    }
    engine_scale_and_note_temperature(engine, factor);
    return keep_plan_suitable(engine, error);
}
