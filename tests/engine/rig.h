/* An engine under test. Every rank gets the root's copy of all that is read or measured, so an assertion fails on all
   ranks or on none, and no rank is left waiting. All functions are collective. */
#pragma once

#include "reference/reference.h"
#include "reference/sample.h"
#include "support/testing.h"

struct rig {
    struct comm *comm;
    struct sample sample; /* Change `sample.physics`, then call rig_configure. */
    struct engine *engine;
    struct frame frame; /* As rig_read left it. */
};

/* About 1,000 atoms: flexible water, two chains and ions, with a net charge. */
struct sample_recipe rig_mixture(void);
/* A cube of the liquid, which is the cheapest system to run for long. */
struct sample rig_argon(double edge);

/* The rig takes the sample over. The second leaves `engine` NULL when it cannot be created. */
struct rig rig_start(void **state, struct sample sample);
struct rig rig_try_start(void **state, struct sample sample, struct error *error);
void rig_stop(struct rig *rig);

void rig_configure(struct rig *rig);
void rig_heat(struct rig *rig, double temperature);
void rig_advance(struct rig *rig, int steps);
struct observables rig_measure(struct rig *rig);

/* Positions, velocities and forces. */
const struct frame *rig_read(struct rig *rig);

/* The reference for a frame, computed on the root only. */
struct reference rig_reference(const struct rig *rig, const struct frame *frame);

void use_langevin(struct physics *physics, double temperature, double damping);
void use_piston(struct physics *physics, double pressure, double temperature, double period);

/* The root mean square of the lengths of one[i] - other[i]; `other` may be NULL for zeros. */
double rms_difference(const struct dvec3 *one, const struct dvec3 *other, int count);

/* Compares the engine's current forces and energies with the reference, and the virial too if the atoms rest, nothing
   is rigid and the time step is too short for them to gain kinetic energy. The engine keeps the virial's upper
   triangle; the lower differs from it only where applied forces have a torque. */
enum comparison { COMPARE_FORCES, COMPARE_ENERGIES_TOO, COMPARE_VIRIAL_TOO };
void assert_matches_reference(struct rig *rig, enum comparison comparison);

/* The cell, positions and velocities. */
void assert_same_bits(struct rig *one, struct rig *other);

/* Runs the first rig straight through, and the second with a measurement every `stride` steps. They must agree with
   the reference and, to the bit, with each other. */
void assert_measuring_changes_nothing(struct rig rigs[2], int steps, int stride);

/* Constraints, and the bonds that rigidBonds holds, have their lengths; virtual sites are in place. */
void assert_geometry_holds(struct rig *rig);

void assert_says(const struct error *error, const char *words);
