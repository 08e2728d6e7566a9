/* The physics that a deck asks for, as plain data without pointers. Units are the deck's: Å, fs, K, bar, kcal/mol. */
#pragma once

#include "base/units.h"
#include "base/vector.h"

enum lj_form { LJ_PLAIN, LJ_ENERGY_SWITCH, LJ_FORCE_SWITCH };
enum coulomb_form { COULOMB_PLAIN, COULOMB_SHIFTED, COULOMB_MESH };
enum rigid_bonds { RIGID_NONE, RIGID_WATER, RIGID_ALL };
enum barostat_kind { BAROSTAT_NONE, BAROSTAT_PISTON, BAROSTAT_BERENDSEN };
enum cell_motion { CELL_ISOTROPIC, CELL_FLEXIBLE, CELL_CONSTANT_RATIO, CELL_CONSTANT_AREA };

/* Thermostats that scale all velocities. */
enum rescaling_kind { RESCALE_NONE, RESCALE_STOCHASTIC, RESCALE_PERIODIC, RESCALE_COUPLED };

/* Smooth PME settings only state an accuracy. A size of 0 follows from the spacing. */
struct pme_request {
    double tolerance, spacing;
    int order, size[3];
};

struct implicit_solvent {
    bool on;
    double alpha_cutoff, dielectric, ion_concentration, temperature;
    double radius_offset, alpha_max, delta, beta, gamma;
};

struct nonbonded_physics {
    double cutoff, switch_distance;
    enum lj_form lj;
    enum coulomb_form coulomb;
    bool lj_correction;
    double dielectric, scaling;
    double ewald_accuracy; /* kcal/mol/Å; 0 to take it from `pme`. */
    struct pme_request pme;
    double coulomb_cutoff; /* Of the Ewald split; 0 lets the engine choose. */
    bool tables;           /* Interpolate pair forces from tables. */
    struct implicit_solvent implicit;
};

/* What multiplies q q / r. */
TS_INLINE double coulomb_factor(const struct nonbonded_physics *physics)
{
    return COULOMB_CONSTANT * physics->scaling / physics->dielectric;
}

struct thermostat_physics {
    bool langevin, langevin_hydrogen;
    double langevin_temperature, langevin_damping; /* 1/ps */
    enum rescaling_kind rescaling;
    int rescale_interval;
    double rescale_temperature, rescale_period; /* The period is in fs; for RESCALE_COUPLED it is 1 / coefficient. */
    int reassign_interval;                      /* 0: never. */
    double reassign_temperature, reassign_increment, reassign_hold;
};

struct barostat_physics {
    enum barostat_kind kind;
    enum cell_motion motion;
    bool fixed_axis[3];
    double target, surface_tension;     /* bar, dyn/cm */
    double period, decay, temperature;  /* The piston's. */
    double compressibility, relaxation; /* Berendsen's; 1/bar and fs. */
    int interval;                       /* Berendsen's. */
};

struct spherical_wall {
    double radius, k; /* k = 0: no wall. */
    int exponent;
};

/* The settings of the applied forces whose atoms are in model/system.h. */
struct applied_physics {
    double restraint_scaling;
    int restraint_exponent;
    bool restrained_axis[3];
    struct dvec3 restraint_velocity; /* Å per step */
    double constant_force_scaling;
    struct dvec3 electric_field;
    bool field_normalised;
    struct dvec3 wall_centre;
    struct spherical_wall walls[2];
};

struct physics {
    double timestep;
    int mesh_interval; /* fullElectFrequency; the engine may evaluate the mesh more often. */
    uint64_t seed;
    enum rigid_bonds rigid;
    bool keep_com_motion, zero_momentum;
    bool fixed_atoms, fixed_atom_forces;
    bool test_halo;
    struct nonbonded_physics nonbonded;
    struct thermostat_physics thermostat;
    struct barostat_physics barostat;
    struct applied_physics applied;
};

/* NAMD's defaults. The cutoff is left 0. */
struct physics physics_defaults(void);
