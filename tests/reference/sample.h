/* Small made-up systems for tests. The same recipe always gives the same system, fit to run dynamics on. */
#pragma once

#include "model/frame.h"
#include "model/physics.h"
#include "model/system.h"

enum sample_solvent {
    SOLVENT_FLEXIBLE,  /* Three-site water with bonds and an angle, for rigidBonds to hold or not. */
    SOLVENT_SETTLED,   /* The same with constraints instead. */
    SOLVENT_FOUR_SITE, /* Settled, with its negative charge on a virtual site. */
    SOLVENT_ARGON,     /* At the density of the liquid. */
    SOLVENT_NONE,
};

struct sample_recipe {
    uint64_t seed;
    double size[3]; /* The extent of the cell along x, y and z, in Å. Water has an atom in each 10 Å^3. */
    double shear;   /* 0 for a rectangular cell; 0.3 is strongly triclinic. */
    int open_axes;  /* How many of the last axes are not periodic: 1 for a slab, 3 for no cell. */
    enum sample_solvent solvent;
    int chains;      /* Neutral, 10 Å long, with CH, CH2, CH3, NH and OH groups and every kind of bonded term. */
    bool lone_pairs; /* Gives each chain a virtual site of each kind. */
    int ammonium, sodium, chloride; /* Sodium and chloride have an LJ pair that follows no combination rule. */
};

struct sample {
    struct system system;
    struct physics physics; /* 1 fs, NVE, LJ switched from 6.5 to 8 Å; mesh Ewald if periodic, else shifted. */
    struct frame frame;     /* At rest, with whole molecules. Virtual sites lie on their first hosts. */
};

struct sample sample_create(struct sample_recipe recipe);
void sample_clear(struct sample *sample);

/* Adds restraints, constant forces, a field, two walls and a bias of each kind. The sample needs two chains. */
void sample_add_applied_forces(struct sample *sample);

/* Moves the atoms and cell edges by `amount` times their coordinate `from`, about the origin, along axis `to`. */
void sample_strain(struct frame *frame, int from, int to, double amount);

/* Uniform in [0, 1), and in the ball of radius 1. `state` starts as any seed. */
double sample_uniform(uint64_t *state);
struct dvec3 sample_in_ball(uint64_t *state);
