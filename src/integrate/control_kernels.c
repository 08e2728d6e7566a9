#include "integrate/control.h"

#include "base/random.h"

TS_INLINE void fold_tallies_item(const struct fold_tallies_args *a, int which)
{
    struct tallies *tallies = a->tallies;
    int64_t sum = 0, coarse = tallies->coarse[which];
    TS_UNROLL
    for (int bin = 0; bin < TALLY_BINS; bin++)
        sum += tallies->fine[bin][which];
    for (int bin = 0; bin < TALLY_BINS; bin++)
        tallies->fine[bin][which] = 0;
    tallies->coarse[which] = 0;
    tallies->total.fine[which] = sum;
    tallies->total.coarse[which] = coarse;
}

TS_KERNEL(fold_tallies)

TS_INLINE struct random_stream stream_for(const struct run_control_args *a, enum random_purpose purpose)
{
    struct random_stream stream = {a->seed, a->status->step[a->step_parity], (uint32_t)purpose};
    return stream;
}

/* A sum of `count` squared normal numbers, by Marsaglia and Tsang's method for the gamma distribution. */
TS_INLINE double chi_squared(struct random_stream stream, double count)
{
    double d = count / 2 - 1.0 / 3;
    for (int attempt = 1; count >= 2; attempt++) {
        double x = random_normal(stream, 2 * attempt).x, root = 1 + x / sqrt(9 * d), v = root * root * root;
        if (v > 0 &&
            log((double)random_uniform(random_bits(stream, 2 * attempt + 1).x)) < x * x / 2 + d - d * v + d * log(v))
            return 2 * d * v;
    }
    double x = random_normal(stream, 1).x;
    return count * x * x;
}

TS_INLINE double velocity_scale(const struct run_control_args *a, struct control_memory *memory)
{
    const struct thermostat_physics *thermostat = &a->thermostat;
    double kinetic = tally_value(&a->tallies->total, TALLY_KINETIC_BEFORE), freedom = a->constants.degrees_of_freedom;
    double wanted = freedom * BOLTZMANN * thermostat->rescale_temperature / 2;
    if (!(kinetic > 0))
        return 1;
    if (thermostat->rescaling == RESCALE_PERIODIC) {
        double mean = memory->kinetic_sum / memory->kinetic_samples;
        memory->kinetic_sum = memory->kinetic_samples = 0;
        return sqrt(wanted / mean);
    }
    double elapsed = thermostat->rescale_interval * a->timestep / thermostat->rescale_period;
    if (thermostat->rescaling == RESCALE_COUPLED)
        return exp(fmin(elapsed * (wanted / kinetic - 1), 0.5));
    /* Bussi, Donadio and Parrinello (2007). */
    struct random_stream stream = stream_for(a, RANDOM_RESCALE);
    double kept = exp(-elapsed), fresh = (1 - kept) * wanted / (freedom * kinetic);
    double along = sqrt(kept) + random_normal(stream, 0).x * sqrt(fresh);
    return sqrt(along * along + fresh * chi_squared(stream, freedom - 1));
}

/* Axes that move together have the same leader; -1 stands still. */
TS_INLINE int axis_leader(const struct barostat_physics *barostat, int axis)
{
    if (barostat->fixed_axis[axis] || (barostat->motion == CELL_CONSTANT_AREA && axis < 2))
        return -1;
    return barostat->motion == CELL_ISOTROPIC || (barostat->motion == CELL_CONSTANT_RATIO && axis < 2) ? 0 : axis;
}

/* The mean of pressure minus target over the axes that move with this one, and their count. */
TS_INLINE double excess_pressure(const struct run_control_args *a, int axis, int *count)
{
    const struct cell *cell = &a->box->cell;
    const double bar_angstrom_per_tension = 100;
    double sum = 0;
    *count = 0;
    for (int other = 0; other < 3; other++) {
        if (axis_leader(&a->barostat, other) != axis_leader(&a->barostat, axis))
            continue;
        double tension = other < 2 && a->barostat.surface_tension != 0
                             ? bar_angstrom_per_tension * a->barostat.surface_tension / cell_width(cell, 2)
                             : 0;
        sum +=
            pressure_component(&a->tallies->total, TALLY_GROUP, other, cell_volume(cell), a->constants.volume_virial) -
            (a->barostat.target - tension) / BAR_PER_PRESSURE_UNIT;
        ++*count;
    }
    return sum / *count;
}

/* The Langevin piston (Feller et al. 1995) is split as kick, half move, friction, the steps of the interval, half
   move. Moving all at once would heat the piston, because the pressure relaxes before it is next measured. */
TS_INLINE double piston_strain(const struct run_control_args *a, int axis, double *rate)
{
    const struct barostat_physics *barostat = &a->barostat;
    double interval = a->barostat_interval * a->timestep / FS_PER_TIME_UNIT, strain = 0;
    if (a->actions & CONTROL_PRESSURE) {
        int count = 0;
        double excess = excess_pressure(a, axis, &count), thermal = BOLTZMANN * barostat->temperature,
               period = barostat->period / FS_PER_TIME_UNIT;
        double mass = a->constants.mobile_groups * thermal * period * period;
        /* The k T makes the distribution flat in the volume instead of in its logarithm. */
        *rate += interval * (cell_volume(&a->box->cell) * excess + thermal) / mass;
        strain = *rate * interval / 2;
        double kept = exp(-a->barostat_interval * a->timestep / barostat->decay);
        double noise = random_normal(stream_for(a, RANDOM_PISTON), axis_leader(barostat, axis)).x;
        *rate = kept * *rate + sqrt((1 - kept * kept) * thermal / (count * mass)) * noise;
    }
    return strain + (a->actions & CONTROL_PISTON_DRIFT ? *rate * interval / 2 : 0);
}

#define LARGEST_STRAIN 0.03

TS_INLINE double berendsen_strain(const struct run_control_args *a, int axis)
{
    int count = 0;
    double excess = excess_pressure(a, axis, &count) * BAR_PER_PRESSURE_UNIT;
    double change =
        a->barostat.compressibility * a->barostat_interval * a->timestep * excess / (3 * a->barostat.relaxation);
    return log1p(fmax(fmin(change, LARGEST_STRAIN), -LARGEST_STRAIN));
}

TS_INLINE void strain_cell(const struct run_control_args *a, struct control_memory *memory)
{
    double strain[3] = {0, 0, 0};
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int leader = axis_leader(&a->barostat, axis);
        bool follows = leader == 0 && axis > 0 && axis_leader(&a->barostat, 0) == 0;
        if (follows || leader < 0) {
            strain[axis] = follows ? strain[0] : 0;
            memory->strain_rate[axis] = follows ? memory->strain_rate[0] : 0;
        } else {
            strain[axis] = a->barostat.kind == BAROSTAT_PISTON ? piston_strain(a, axis, &memory->strain_rate[axis])
                                                               : berendsen_strain(a, axis);
        }
    }
    if (!(fmax(fabs(strain[0]), fmax(fabs(strain[1]), fabs(strain[2]))) < 2 * LARGEST_STRAIN)) {
        status_raise(a->status, FAULT_CELL, -1, 0);
        return;
    }
    struct cell cell = a->box->cell;
    struct dvec3 growth = dvec3_make(exp(strain[0]), exp(strain[1]), exp(strain[2]));
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        cell.edge[axis] =
            dvec3_make(cell.edge[axis].x * growth.x, cell.edge[axis].y * growth.y, cell.edge[axis].z * growth.z);
        a->control->shrink[axis] = (float)(1 / dvec3_at(growth, axis) - 1);
    }
    a->control->previous_box = *a->box;
    box_set(a->box, &cell);
}

TS_INLINE void run_control_item(const struct run_control_args *a, int item)
{
    if (a->status->fault)
        return;
    struct control *control = a->control;
    struct control_memory memory = control->memory;
    if (a->actions & CONTROL_SAMPLE) {
        memory.kinetic_sum += tally_value(&a->tallies->total, TALLY_KINETIC_BEFORE);
        memory.kinetic_samples++;
    }
    control->velocity_scale = a->actions & CONTROL_RESCALE ? (float)velocity_scale(a, &memory) : 1;
    for (int axis = 0; axis < 3; axis++)
        control->velocity_shift[axis] =
            a->actions & CONTROL_MOMENTUM
                ? (float)(-tally_value(&a->tallies->total, TALLY_MOMENTUM + axis) / a->constants.mass)
                : 0;
    if (a->actions & CONTROL_CHANGES_CELL)
        strain_cell(a, &memory);
    control->memory = memory;
}

TS_KERNEL(run_control)
