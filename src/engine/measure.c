/* From tallies to what the log prints. */
#include "engine/parts.h"

struct cell engine_user_cell(const struct engine *engine)
{
    struct cell cell = engine->progress.cell;
    for (int axis = 0; axis < 3; axis++)
        if (!engine->periodic[axis])
            cell.edge[axis] = dvec3_make(0, 0, 0);
    return cell;
}

static double total(const struct engine *engine, int which)
{
    return tally_value(&engine->totals, which);
}

static struct dvec3 total_vector(const struct engine *engine, int first)
{
    return dvec3_make(total(engine, first), total(engine, first + 1), total(engine, first + 2));
}

double engine_potential(const struct engine *engine, double energy[ENERGY_TERMS])
{
    double volume = cell_volume(&engine->progress.cell), potential = 0;
    for (int term = 0; term < ENERGY_TERMS; term++)
        energy[term] = total(engine, term);
    bonded_add_constants(engine->bonded, energy);
    energy[ENERGY_COULOMB] += engine->self_energy + engine->background / volume;
    energy[ENERGY_LJ] += engine->tail.energy / volume;
    for (int term = 0; term < ENERGY_TERMS; term++)
        potential += energy[term];
    return potential;
}

static void fill_pressure(const struct engine *engine, int kinetic, double pressure[3][3])
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            pressure[row][column] = BAR_PER_PRESSURE_UNIT * pressure_component(&engine->totals, kinetic,
                                                                               row == column ? row : row + column + 2,
                                                                               cell_volume(&engine->progress.cell),
                                                                               engine->constants.volume_virial);
}

bool engine_measure(struct engine *engine, struct observables *observables, struct error *error)
{
    /* Between two iterations of the minimiser, a clash is no fault yet. */
    if (!engine_evaluate(engine, engine->progress.line_step > 0, error))
        return false;
    const double *rate = engine->progress.control.strain_rate;
    double half_step = (total(engine, TALLY_KINETIC_BEFORE) + total(engine, TALLY_KINETIC_AFTER)) / 2;
    *observables = (struct observables){
        .step = engine->progress.step,
        .kinetic = total(engine, TALLY_KINETIC_NOW),
        .temperature = 2 * half_step / (BOLTZMANN * fmax(engine->constants.degrees_of_freedom, 1)),
        .cell = engine_user_cell(engine),
        .strain_rate = dvec3_scale(dvec3_make(rate[0], rate[1], rate[2]), 1 / FS_PER_TIME_UNIT),
        .momentum = total_vector(engine, TALLY_MOMENTUM),
        .angular_momentum = total_vector(engine, TALLY_ANGULAR_MOMENTUM),
    };
    observables->potential = engine_potential(engine, observables->energy);
    /* Leapfrog conserves this exactly for a harmonic oscillator. */
    observables->shadow_total = observables->potential + 2 * observables->kinetic - half_step;
    if (cell_periodic_axes(&observables->cell) == 3) {
        fill_pressure(engine, TALLY_ATOMIC, observables->pressure);
        fill_pressure(engine, TALLY_GROUP, observables->group_pressure);
    }
    return true;
}

struct bias_reading engine_bias_reading(const struct engine *engine, int bias)
{
    struct bias_solution solution = biases_solution(engine->domain, &engine->biases, bias);
    return (struct bias_reading){solution.value, solution.centre, solution.force, solution.position,
                                 solution.total_force};
}
