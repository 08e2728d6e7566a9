/* The simulation on all ranks. Every function is collective, takes the same scalar arguments on every rank, and
   succeeds or fails on all ranks alike. Arrays over all atoms are read and filled on the root only.

   The trajectory's bits depend on the inputs, the device, the rank and thread counts, and the steps at which
   engine_sync was called. They do not depend on where engine_advance stops, or on measuring and reading. */
#pragma once

#include "base/tally.h"
#include "comm/comm.h"
#include "device/device.h"
#include "model/atom_set.h"
#include "model/frame.h"
#include "model/physics.h"
#include "model/system.h"

#include <stdio.h>

struct engine;

/* Pressures are in bar, and zero unless the cell has three edges. */
struct observables {
    int64_t step;
    double energy[ENERGY_TERMS], potential;
    double kinetic;      /* From on-step velocities. */
    double shadow_total; /* The estimate of the total energy that fluctuates least. */
    double temperature;  /* From half-step velocities, as are the pressures. */
    double pressure[3][3], group_pressure[3][3];
    struct cell cell;
    struct dvec3 strain_rate; /* 1/fs */
    struct dvec3 momentum, angular_momentum;
};

/* `system`, `physics` and `start` are read on the root, and copied. `start` holds one copy of the topology and its
   cell; without velocities the atoms are at rest. Molecules are made whole, sites placed, rigid bonds enforced. */
struct engine *engine_create(struct comm *comm, struct device *device, const struct system *system,
                             const struct physics *physics, const struct frame *start, struct error *error);
void engine_destroy(struct engine *engine);

/* Changes the physics between runs. `physics` is read on the root. Cheap unless nonbonded or rigid settings change. */
bool engine_configure(struct engine *engine, const struct physics *physics, struct error *error);

/* Takes a system with the same atoms and terms, but other charges or constant forces. It is read on the root. */
bool engine_change_system(struct engine *engine, const struct system *system, struct error *error);

/* "Info:" lines on the physics in force, the decomposition and memory. For the root alone. */
void engine_describe(const struct engine *engine, FILE *log);

/* "Info:" lines on where the time has gone and what was sent, which the root writes. */
void engine_account(struct engine *engine, FILE *log);

/* Not collective. */
bool engine_has_atoms(const struct engine *engine); /* False after a change for which no plan could be made. */
int64_t engine_step(const struct engine *engine);
int64_t engine_degrees_of_freedom(const struct engine *engine);
void engine_set_step(struct engine *engine, int64_t step);

/* Replaces positions and cell, velocities, or both: whichever arrays the frame of all atoms has. */
bool engine_set_frame(struct engine *engine, const struct frame *frame, struct error *error);
void engine_set_strain_rate(struct engine *engine, struct dvec3 rate);
bool engine_draw_velocities(struct engine *engine, double temperature, struct error *error);
bool engine_scale_velocities(struct engine *engine, double factor, struct error *error);

/* Dynamics up to `step`. After a blow-up the error names step, atoms and remedy, and the engine stands at the last
   step whose positions are whole and good, at most a search earlier. Only those may then be read. */
bool engine_advance(struct engine *engine, int64_t step, struct error *error);

/* One iteration of conjugate gradients, which counts as a step and leaves the atoms at rest. */
bool engine_minimize(struct engine *engine, struct error *error);

/* At the current step, on all ranks. */
bool engine_measure(struct engine *engine, struct observables *observables, struct error *error);

/* The value and the force -dE/dvalue of each bias, and the centre of its first group, as last measured. Not collective.
 */
struct bias_reading {
    double value, centre, force;
    struct dvec3 position, total_force;
};
struct bias_reading engine_bias_reading(const struct engine *engine, int bias);

/* Fills step, time and cell on all ranks, and the chosen arrays on the root, allocating those that are NULL.
   Positions are continuous in time, so molecules are whole. Velocities are on-step. */
enum { READ_POSITIONS = 1, READ_VELOCITIES = 2, READ_FORCES = 4 };
bool engine_read_frame(struct engine *engine, int arrays, struct frame *frame, struct error *error);

/* The same positions in the root's device memory, queued on the main stream and valid until the next call here. Only
   those of the needed atoms are sure to be renewed; the set is read on the root. */
const struct dvec3 *engine_device_positions(struct engine *engine, const struct atom_set *needed);

/* A rank gets those of the audience's atoms that lie from `first` to before `end`. Ranges may overlap, but neither
   bound may go down from one recipient to the next. */
struct recipient {
    int32_t rank, first, end;
};

struct audience {
    struct recipient *recipients;
    int count;
    struct atom_set atoms;
};

/* Returns what this rank gets, in no order, in a new allocation. */
struct atom_position *engine_send_positions(struct engine *engine, const struct audience *audience, int *count);

/* A copy of the root's set on every rank. */
struct atom_set engine_share_atom_set(struct comm *comm, const struct atom_set *set);

/* The first step at or after the current one at which the state can be saved without changing the trajectory. It is
   at most some hundred steps away. Not collective. */
int64_t engine_next_sync(const struct engine *engine);

/* Makes the current step such a step, by searching for pairs anew. */
void engine_sync(struct engine *engine);

/* The exact state as bytes, which the root gets in a new allocation; implies engine_sync. Any rank count and device
   can restore it into an engine of the same system; with the same ones, the run continues bit for bit. */
void engine_save(struct engine *engine, void **bytes, size_t *size);
bool engine_restore(struct engine *engine, const void *bytes, size_t size, struct error *error);
