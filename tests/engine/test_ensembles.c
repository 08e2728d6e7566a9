/* The distributions that thermostats and barostats give. Every run is seeded. */
#include "engine/rig.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

enum { BLOCKS = 20 };

/* Values are summed in blocks that are long enough to be independent. */
struct average {
    double blocks[BLOCKS];
};

/* Student's t with 19 degrees of freedom passes 4.5 once in 4,000 tries. `resolution` is the largest error of the mean
   that still makes the test worth running, and `bias` what is allowed besides. */
#define assert_average(average, expected, resolution, bias) \
    check_average(&(average), expected, resolution, bias, #average, __LINE__)

static void check_average(const struct average *average, double expected, double resolution, double bias,
                          const char *what, int line)
{
    double mean = 0, squares = 0;
    for (int block = 0; block < BLOCKS; block++)
        mean += average->blocks[block] / BLOCKS;
    for (int block = 0; block < BLOCKS; block++)
        squares += pow(average->blocks[block] - mean, 2);
    double error = sqrt(squares / (BLOCKS * (BLOCKS - 1)));
    testing_near(mean, expected, 4.5 * error + bias, what, __FILE__, line);
    testing_near(error, 0, resolution, "the error of the mean", __FILE__, line);
}

/* Spreads are mean squares of the distance from the expected value. */
struct statistics {
    struct average temperature, kinetic, kinetic_spread, volume, volume_spread, pressure[3];
};

static struct statistics gather(struct rig *rig, int samples, int stride, double kinetic, double volume)
{
    struct statistics all = {0};
    rig_advance(rig, samples * stride / 10);
    double weight = (double)BLOCKS / samples;
    for (int sample = 0; sample < samples; sample++) {
        rig_advance(rig, stride);
        struct observables now = rig_measure(rig);
        int block = sample * BLOCKS / samples;
        all.temperature.blocks[block] += weight * now.temperature;
        all.kinetic.blocks[block] += weight * now.kinetic / kinetic;
        all.kinetic_spread.blocks[block] += weight * pow(now.kinetic / kinetic - 1, 2);
        all.volume.blocks[block] += weight * cell_volume(&now.cell) / volume;
        all.volume_spread.blocks[block] += weight * pow(cell_volume(&now.cell) / volume - 1, 2);
        for (int axis = 0; axis < 3; axis++)
            all.pressure[axis].blocks[block] += weight * now.group_pressure[axis][axis];
    }
    return all;
}

static const double ARGON_TEMPERATURE = 110;

/* The kinetic energy has a gamma distribution, with mean N kT / 2 and relative variance 2 / N. On-step velocities are
   low by (omega dt / 2)^2, which is 0.2% for argon. */
static void assert_canonical(void **state, struct sample sample)
{
    struct rig rig = rig_start(state, sample);
    rig_heat(&rig, ARGON_TEMPERATURE / 2);
    double freedom = (double)engine_degrees_of_freedom(rig.engine);
    struct statistics found = gather(&rig, 800, 10, freedom * BOLTZMANN * ARGON_TEMPERATURE / 2, 1);
    assert_average(found.temperature, ARGON_TEMPERATURE, 0.006 * ARGON_TEMPERATURE, 0);
    assert_average(found.kinetic, 1, 0.006, 0.002);
    assert_average(found.kinetic_spread, 2 / freedom, 0.1 * 2 / freedom, 0);
    rig_stop(&rig);
}

static void langevin_is_canonical(void **state)
{
    struct sample sample = rig_argon(18.5);
    use_langevin(&sample.physics, ARGON_TEMPERATURE, 10);
    assert_canonical(state, sample);
}

static void stochastic_rescaling_is_canonical(void **state)
{
    struct sample sample = rig_argon(18.5);
    sample.physics.thermostat = (struct thermostat_physics){.rescaling = RESCALE_STOCHASTIC,
                                                            .rescale_interval = 4,
                                                            .rescale_temperature = ARGON_TEMPERATURE,
                                                            .rescale_period = 50};
    assert_canonical(state, sample);
}

static void reassignment_is_canonical(void **state)
{
    struct sample sample = rig_argon(18.5);
    sample.physics.thermostat =
        (struct thermostat_physics){.reassign_interval = 7, .reassign_temperature = ARGON_TEMPERATURE};
    assert_canonical(state, sample);
}

/* These two claim only the mean. */
static void rescaling_and_coupling_reach_the_temperature(void **state)
{
    for (int coupled = 0; coupled < 2; coupled++) {
        struct sample sample = rig_argon(18.5);
        sample.physics.thermostat =
            (struct thermostat_physics){.rescaling = coupled ? RESCALE_COUPLED : RESCALE_PERIODIC,
                                        .rescale_interval = coupled ? 1 : 7,
                                        .rescale_temperature = ARGON_TEMPERATURE,
                                        .rescale_period = 100};
        struct rig rig = rig_start(state, sample);
        rig_heat(&rig, ARGON_TEMPERATURE / 2);
        struct statistics found = gather(&rig, 200, 10, 1, 1);
        assert_average(found.temperature, ARGON_TEMPERATURE, 0.006 * ARGON_TEMPERATURE, 0);
        rig_stop(&rig);
    }
}

/* Wrong degrees of freedom, or noise along the constraints, would show here. */
static void langevin_heats_rigid_water_evenly(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.seed = 8, .size = {15.5, 15.5, 15.5}, .ammonium = 2});
    sample.physics.timestep = 2;
    sample.physics.rigid = RIGID_ALL;
    sample.physics.nonbonded.coulomb = COULOMB_SHIFTED;
    sample.physics.nonbonded.cutoff = 6;
    sample.physics.nonbonded.switch_distance = 5;
    use_langevin(&sample.physics, 300, 40);
    struct rig rig = rig_start(state, sample);
    rig_advance(&rig, 200);
    struct statistics found = gather(&rig, 400, 10, 1, 1);
    assert_average(found.temperature, 300, 1.5, 0);
    rig_stop(&rig);
}

/* N free molecules have a gamma distribution of volume, with mean (N + 1) kT / P and relative variance 1 / (N + 1).
   Barostats differ by one in N, according to the measure that they give the volume. */
static void assert_ideal_gas(void **state, struct sample sample, enum cell_motion motion)
{
    const double temperature = 300;
    const struct topology *topology = &sample.system.topology;
    double shape = topology->atoms[topology->atom_count - 1].residue + 2,
           volume = 1.2 * cell_volume(&sample.frame.cell);
    struct physics *physics = &sample.physics;
    physics->nonbonded.scaling = 0;
    physics->nonbonded.coulomb = COULOMB_SHIFTED;
    physics->nonbonded.lj = LJ_PLAIN;
    physics->nonbonded.cutoff = 4;
    use_langevin(physics, temperature, 20);
    use_piston(physics, shape * BOLTZMANN * temperature / volume * BAR_PER_PRESSURE_UNIT, temperature,
               16 * physics->timestep);
    physics->barostat.motion = motion;
    struct rig rig = rig_start(state, sample);
    rig_heat(&rig, temperature);
    struct statistics found = gather(&rig, 600, 20, 1, volume);
    assert_average(found.volume, 1, 0.012, 1 / shape);
    assert_average(found.volume_spread, 1 / shape, 0.15 / shape, 0);
    assert_average(found.temperature, temperature, 0.01 * temperature, 0);
    rig_stop(&rig);
}

static void piston_gives_an_ideal_gas_its_volumes(void **state)
{
    assert_ideal_gas(state, rig_argon(18.5), CELL_ISOTROPIC);
    assert_ideal_gas(state, rig_argon(18.5), CELL_CONSTANT_AREA);
}

static void piston_counts_rigid_molecules_as_particles(void **state)
{
    struct sample sample = sample_create((struct sample_recipe){.seed = 3, .size = {15.5, 15.5, 15.5}});
    sample.physics.rigid = RIGID_WATER;
    sample.physics.timestep = 2;
    assert_ideal_gas(state, sample, CELL_ISOTROPIC);
}

static void assert_pressures(void **state, struct barostat_physics barostat)
{
    struct sample sample = rig_argon(22.2);
    use_langevin(&sample.physics, ARGON_TEMPERATURE, 10);
    sample.physics.barostat = barostat;
    struct rig rig = rig_start(state, sample);
    rig_heat(&rig, ARGON_TEMPERATURE);
    struct statistics found = gather(&rig, 400, 5, 1, 1);
    const struct dvec3 *edge = rig_read(&rig)->cell.edge;
    struct average lateral, all;
    for (int block = 0; block < BLOCKS; block++) {
        lateral.blocks[block] = (found.pressure[0].blocks[block] + found.pressure[1].blocks[block]) / 2;
        all.blocks[block] = (2 * lateral.blocks[block] + found.pressure[2].blocks[block]) / 3;
    }
    assert_average(all, barostat.target, 15, 0);
    assert_average(lateral, barostat.target, 15, 0);
    assert_true((edge[0].x == edge[1].y) == (barostat.motion != CELL_FLEXIBLE));
    assert_true((edge[0].x == edge[2].z) == (barostat.motion == CELL_ISOTROPIC));
    rig_stop(&rig);
}

static void barostats_bring_a_liquid_to_the_pressure(void **state)
{
    const enum cell_motion motions[] = {CELL_ISOTROPIC, CELL_FLEXIBLE, CELL_CONSTANT_RATIO};
    for (int i = 0; i < TS_COUNT(motions); i++)
        assert_pressures(state, (struct barostat_physics){.kind = BAROSTAT_PISTON,
                                                          .motion = motions[i],
                                                          .target = 1200,
                                                          .period = 500,
                                                          .decay = 100,
                                                          .temperature = ARGON_TEMPERATURE,
                                                          .interval = 1});
    assert_pressures(
        state,
        (struct barostat_physics){
            .kind = BAROSTAT_BERENDSEN, .target = 1200, .compressibility = 1e-4, .relaxation = 300, .interval = 4});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(langevin_is_canonical),
        cmocka_unit_test(stochastic_rescaling_is_canonical),
        cmocka_unit_test(reassignment_is_canonical),
        cmocka_unit_test(rescaling_and_coupling_reach_the_temperature),
        cmocka_unit_test(langevin_heats_rigid_water_evenly),
        cmocka_unit_test(piston_gives_an_ideal_gas_its_volumes),
        cmocka_unit_test(piston_counts_rigid_molecules_as_particles),
        cmocka_unit_test(barostats_bring_a_liquid_to_the_pressure),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
