/* Thermostats and barostats that act on the whole system. One device thread runs them, between the measurement of a
   step and its update, so the host has no part in it. */
#pragma once

#include "device/kernel.h"
#include "domdec/atoms.h"
#include "model/physics.h"

/* What they remember from step to step. */
struct control_memory {
    double strain_rate[3]; /* Per time unit. */
    double kinetic_sum, kinetic_samples;
};

/* In device memory. */
struct control {
    struct control_memory memory;
    /* For this step's update: */
    float velocity_scale, velocity_shift[3];
    float coupled_scale;     /* In place of the first, where each atom has its own share of it. */
    float shrink[3];         /* 1 / (the cell's growth) - 1, along x, y and z. */
    struct box previous_box; /* The one that the positions still refer to. */
};

enum control_action {
    CONTROL_PRESSURE = 1,     /* Measure it. A piston is kicked and moves for half an interval. */
    CONTROL_PISTON_DRIFT = 2, /* The other half, just before the next measurement. */
    CONTROL_SAMPLE = 4,       /* Add the kinetic energy to its mean. */
    CONTROL_RESCALE = 8,
    CONTROL_MOMENTUM = 16,
    CONTROL_NEEDS_TALLIES = CONTROL_PRESSURE | CONTROL_SAMPLE | CONTROL_RESCALE | CONTROL_MOMENTUM,
    CONTROL_CHANGES_CELL = CONTROL_PRESSURE | CONTROL_PISTON_DRIFT,
};

/* Properties of the whole system. */
struct control_constants {
    double degrees_of_freedom, mobile_groups, mass;
    double volume_virial; /* What the LJ tail and the neutralising background add to the virial's diagonal, times V. */
};

/* For one axis, in time units. */
struct piston {
    double interval, thermal_energy, inverse_mass;
    double kept, noise; /* By the friction of one interval. */
};

struct run_control_args {
    struct control *control;
    struct box *box;
    struct status *status;
    const struct tallies *tallies;
    struct thermostat_physics thermostat;
    struct barostat_physics barostat;
    struct control_constants constants;
    struct piston piston;
    double timestep; /* fs */
    int barostat_interval, step_parity;
    uint64_t seed;
    unsigned actions;
    const double *coupling; /* By atom of the topology, or NULL. */
};
TS_DECLARE_KERNEL(run_control)

/* Runs on the home atoms, after run_control, if there is a `coupling`. */
struct couple_atoms_args {
    struct atoms atoms;
    const struct control *control;
    const double *coupling;
};
TS_DECLARE_KERNEL(couple_atoms)

/* One component of the pressure in kcal/mol/Å^3; `kinetic` is TALLY_ATOMIC or TALLY_GROUP. */
TS_INLINE double pressure_component(const struct tally_totals *total, int kinetic, int component, double volume,
                                    double volume_virial)
{
    double inverse = 1 / volume;
    return (tally_value(total, TALLY_VIRIAL + component) + tally_value(total, kinetic + component) +
            (component < 3 ? volume_virial * inverse : 0)) *
           inverse;
}

/* Sums the bins into the totals and clears them; one item a tally. */
struct fold_tallies_args {
    struct tallies *tallies;
};
TS_DECLARE_KERNEL(fold_tallies)
