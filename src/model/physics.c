#include "model/physics.h"

struct physics physics_defaults(void)
{
    return (struct physics){
        .timestep = 1,
        .mesh_interval = 1,
        .nonbonded = {.dielectric = 1,
                      .scaling = 1,
                      .ewald_accuracy = 0.01,
                      .pme = {.tolerance = 1e-6, .order = 4},
                      .implicit = {.alpha_cutoff = 15,
                                   .dielectric = 78.5,
                                   .ion_concentration = 0.2,
                                   .temperature = 300,
                                   .radius_offset = 0.09,
                                   .alpha_max = 30,
                                   .delta = 1,
                                   .beta = 0.8,
                                   .gamma = 4.85}},
        .thermostat = {.langevin_hydrogen = true},
        .barostat = {.interval = 1},
        .applied = {.restraint_scaling = 1,
                    .restraint_exponent = 2,
                    .restrained_axis = {true, true, true},
                    .constant_force_scaling = 1,
                    .walls = {{.exponent = 2}, {.exponent = 2}}},
    };
}
