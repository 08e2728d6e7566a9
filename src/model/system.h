/* All that a simulation needs besides its physics and its starting frame. */
#pragma once

#include "model/atom_map.h"
#include "model/topology.h"

/* k d^exponent, with d the distance from the nearest image of the reference. */
struct restraint {
    int atom;
    double k;
    struct dvec3 reference;
    bool free_axis[3]; /* Components that d leaves out. */
};

struct constant_force {
    int atom;
    struct dvec3 force;
};

/* What a bias acts on. Positions are continuous: they are never wrapped into the cell. */
enum variable_kind {
    VARIABLE_PULL,       /* SMD: (centre of mass of group 0 - point) . axis */
    VARIABLE_DISTANCE_Z, /* nearest image of (centre of mass of group 0 - that of group 1, or point if empty) . axis */
    VARIABLE_RMSD,       /* Of group 0 from its references, after the best fit. */
    VARIABLE_DISTANCE,   /* The length of distanceZ's vector across the axis; with a zero axis, its whole length. */
};

/* k (value - centre)^2 / 2, where the centre is `centre + rate (step - first_step)`, from first_step to last_step. */
struct bias {
    enum variable_kind kind;
    int first_member, group_size[2]; /* Group 1 follows group 0 in `bias_members`. */
    struct dvec3 point, axis;
    double k, transverse_k; /* The second acts on a pull's displacement across its axis. */
    double centre, rate;
    int64_t first_step, last_step;
    int slack; /* 1: no force while the value is above the centre; -1: none while it is below; 0: force on both sides.
                */
};

struct bias_member {
    int atom;
    struct dvec3 reference;
    double weight; /* In an RMSD. */
};

/* The simulated atoms are copies[0] x copies[1] x copies[2] copies of the topology, the last index running fastest.
   Restraints, constant forces and biases name atoms of the first copy only. */
struct system {
    struct topology topology;
    int copies[3];
    int *fixed_atoms;
    double *damping;  /* Langevin friction of each atom of the topology in 1/ps, if damping_count is not 0. */
    double *coupling; /* Likewise, each atom's share of the coefficient of RESCALE_COUPLED. */
    struct restraint *restraints;
    struct constant_force *constant_forces;
    struct bias *biases;
    struct bias_member *bias_members;
    int fixed_atom_count, damping_count, coupling_count, restraint_count, constant_force_count, bias_count,
        bias_member_count;
    /* Only in a folded system, whose topology is shorter than a copy: see molecule_types.h. */
    struct repetition *repetitions;
    int repetition_count, copy_size;
};

TS_INLINE int system_copies(const struct system *system)
{
    return system->copies[0] * system->copies[1] * system->copies[2];
}

TS_INLINE struct atom_map system_atom_map(const struct system *system)
{
    struct atom_map map = {system->repetitions, system->repetition_count,
                           system->repetition_count ? system->copy_size : system->topology.atom_count};
    return map;
}

TS_INLINE int system_atom_count(const struct system *system)
{
    return system_atom_map(system).copy_size * system_copies(system);
}

/* For each atom of the topology, the simulated atoms that it describes. Release with free(). */
int *system_count_repeats(const struct system *system);

enum { SYSTEM_ARRAYS = TOPOLOGY_ARRAYS + 8 };
void system_arrays(struct system *system, struct topology_array arrays[SYSTEM_ARRAYS]);
struct system system_duplicate(const struct system *system);
void system_clear(struct system *system);
