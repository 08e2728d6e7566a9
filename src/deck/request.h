/* What a deck asks for: the fields that the keyword table fills. Texts belong to the entries that they came from. */
#pragma once

#include "io/structure/structure.h"
#include "model/physics.h"
#include "run/settings.h"

struct path_list {
    const char **paths;
    int count;
};

/* One number for each atom, in a column of a PDB file. Without a path, that file is the one of `coordinates`. */
struct atom_column {
    const char *path;
    enum pdb_column column;
};

enum water_model { WATER_THREE_SITES, WATER_FOUR_SITES };

enum table_interpolation { TABLE_LINEAR, TABLE_CUBIC };

struct force_field_request {
    bool amber, gromacs, charmm_syntax, xplor_syntax, read_exclusions, geometric_sigma;
    const char *psf, *prmtop, *top, *macros, *table_path;
    bool tables;
    enum table_interpolation interpolation;
    struct path_list parameters, extra_bonds;
    bool has_extra_bonds, cosine_extra_angles;
    enum exclusion_policy exclude;
    enum water_model water;
    double coulomb_scale, lj_divisor, hydrogen_mass;
};

struct start_request {
    const char *pdb, *amber, *gro, *binary_positions, *velocity_pdb, *binary_velocities, *xsc;
    double temperature;
    struct cell cell;
    struct dvec3 strain_rate;
    int64_t step;
    int copies[3];
};

struct pull_request {
    bool on;
    const char *path;
    double k, transverse_k, speed;
    struct dvec3 direction;
};

struct target_request {
    bool on;
    const char *path;
    double k, initial_rmsd, final_rmsd;
    int64_t first_step, last_step;
};

struct applied_request {
    bool restraints, select_axes, selected_axis[3], moving_restraints, constant_force, field, walls, colvars;
    const char *restraint_references, *constant_force_path, *colvars_state;
    struct atom_column restraint_k, fixed;
    struct pull_request pull;
    struct target_request target;
    struct path_list colvars_paths;
};

struct bath_request {
    bool stochastic, coupled;
    double stochastic_temperature, stochastic_period, coupled_temperature, periodic_temperature;
    int stochastic_interval, periodic_interval;
    struct atom_column damping, coupling;
    bool piston, berendsen, flexible, constant_area, constant_ratio, fix_axes;
    double piston_target, berendsen_target;
};

struct request {
    struct physics physics;
    struct output_settings outputs;
    struct force_field_request force_field;
    struct start_request start;
    struct applied_request applied;
    struct bath_request bath;
    bool switching, force_switching, other_lj_correction, pme, minimization, gpu_resident;
    int nonbonded_interval, steps_per_cycle;
    int64_t last_step;
    const char *folder;
};
