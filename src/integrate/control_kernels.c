#include "integrate/control.h"

#include "base/random.h"

TS_INLINE void fold_tallies_item(const struct fold_tallies_args *a, int which)
{
    struct tallies *tallies = a->tallies;
    let_next_kernel_start();
    wait_for_previous_kernel();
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

/* What the barostat knows before the pressure has been tallied. */
struct cell_state {
    struct cell cell;
    double volume, lateral_target; /* The second includes the surface tension. */
    struct lane3 noise;
};

TS_INLINE struct cell_state cell_state_of(const struct run_control_args *a)
{
    const double bar_angstrom_per_tension = 100;
    struct cell_state state = {a->box->cell, 0, a->barostat.target, random_normal(stream_for(a, RANDOM_PISTON), 0)};
    state.volume = cell_volume(&state.cell);
    if (a->barostat.surface_tension != 0)
        state.lateral_target -= bar_angstrom_per_tension * a->barostat.surface_tension / cell_width(&state.cell, 2);
    return state;
}

/* The Langevin piston (Feller et al. 1995) is split as kick, half move, friction, the steps of the interval, half
   move. Moving all at once would heat the piston, because the pressure relaxes before it is next measured. */
TS_INLINE double piston_strain(const struct run_control_args *a, double excess_work, float noise, double *rate)
{
    const struct piston *piston = &a->piston;
    double strain = 0;
    if (a->actions & CONTROL_PRESSURE) {
        /* The k T makes the distribution flat in the volume instead of in its logarithm. */
        *rate += piston->interval * piston->inverse_mass * (excess_work + piston->thermal_energy);
        strain = *rate * piston->interval / 2;
        *rate = piston->kept * *rate + piston->noise * noise;
    }
    return strain + (a->actions & CONTROL_PISTON_DRIFT ? *rate * piston->interval / 2 : 0);
}

#define LARGEST_STRAIN 0.03

TS_INLINE double berendsen_strain(const struct run_control_args *a, double excess)
{
    double change = a->barostat.compressibility * a->barostat_interval * a->timestep * excess * BAR_PER_PRESSURE_UNIT /
                    (3 * a->barostat.relaxation);
    return fmax(fmin(change, LARGEST_STRAIN), -LARGEST_STRAIN);
}

/* Axes that move together share the mean of their pressures, and one random number. */
TS_INLINE void find_strain(const struct run_control_args *a, const struct cell_state *state, double rate[3],
                           double strain[3])
{
    double excess[3];
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        excess[axis] =
            pressure_component(&a->tallies->total, TALLY_GROUP, axis, state->volume, a->constants.volume_virial) -
            (axis < 2 ? state->lateral_target : a->barostat.target) * (1 / BAR_PER_PRESSURE_UNIT);
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int leader = axis_leader(&a->barostat, axis), count = 0;
        double sum = 0;
        TS_UNROLL
        for (int other = 0; other < 3; other++)
            if (axis_leader(&a->barostat, other) == leader)
                sum += excess[other], count++;
        double mean = sum * (count == 1 ? 1 : count == 2 ? 0.5 : 1.0 / 3);
        float noise = (leader == 0   ? state->noise.x
                       : leader == 1 ? state->noise.y
                                     : state->noise.z) *
                      reciprocal_root((float)count);
        if (leader < 0)
            rate[axis] = strain[axis] = 0;
        else if (axis > 0 && leader == axis_leader(&a->barostat, 0))
            rate[axis] = rate[0], strain[axis] = strain[0];
        else
            strain[axis] = a->barostat.kind == BAROSTAT_PISTON
                               ? piston_strain(a, state->volume * mean, noise, &rate[axis])
                               : berendsen_strain(a, mean);
    }
}

TS_INLINE void strain_cell(const struct run_control_args *a, const struct cell_state *state,
                           struct control_memory *memory)
{
    double strain[3], growth[3];
    find_strain(a, state, memory->strain_rate, strain);
    if (!(fabs(strain[0]) < 2 * LARGEST_STRAIN && fabs(strain[1]) < 2 * LARGEST_STRAIN &&
          fabs(strain[2]) < 2 * LARGEST_STRAIN)) {
        status_raise(a->status, FAULT_CELL, -1, 0);
        return;
    }
    if (!(a->actions & CONTROL_PRESSURE))
        a->control->previous_box = *a->box;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float change = expm1f((float)strain[axis]);
        growth[axis] = 1.0 + change;
        a->control->shrink[axis] = -change / (1 + change);
    }
    struct cell cell = state->cell;
    TS_UNROLL
    for (int axis = 0; axis < 3; axis++)
        cell.edge[axis] =
            dvec3_make(cell.edge[axis].x * growth[0], cell.edge[axis].y * growth[1], cell.edge[axis].z * growth[2]);
    box_set(a->box, &cell);
}

TS_INLINE void run_control_item(const struct run_control_args *a, int item)
{
    struct control *control = a->control;
    struct control_memory memory = control->memory;
    const struct cell_state state = cell_state_of(a);
    wait_for_previous_kernel();
    let_next_kernel_start();
    if (a->status->fault)
        return;
    if (a->actions & CONTROL_SAMPLE) {
        memory.kinetic_sum += tally_value(&a->tallies->total, TALLY_KINETIC_BEFORE);
        memory.kinetic_samples++;
    }
    control->coupled_scale = a->actions & CONTROL_RESCALE ? (float)velocity_scale(a, &memory) : 1;
    control->velocity_scale = a->coupling ? 1 : control->coupled_scale;
    for (int axis = 0; axis < 3; axis++)
        control->velocity_shift[axis] =
            a->actions & CONTROL_MOMENTUM
                ? (float)(-tally_value(&a->tallies->total, TALLY_MOMENTUM + axis) / a->constants.mass)
                : 0;
    if (a->actions & CONTROL_CHANGES_CELL)
        strain_cell(a, &state, &memory);
    control->memory = memory;
}

TS_KERNEL(run_control)

TS_INLINE void couple_atoms_item(const struct couple_atoms_args *a, int atom)
{
    if (a->atoms.status->fault)
        return;
    float scale = powf(a->control->coupled_scale,
                       (float)a->coupling[atom_in_topology(&a->atoms.map, a->atoms.coarse[atom].global)]);
    struct motion *velocity = &a->atoms.velocities[atom];
    velocity->x *= scale, velocity->y *= scale, velocity->z *= scale;
}

TS_KERNEL(couple_atoms)
