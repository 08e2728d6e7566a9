/* The kernels of dynamics. The state is the positions at step n and the velocities at n - 1/2, or at n if `on_step`. */
#pragma once

#include "base/random.h"
#include "integrate/control.h"
#include "integrate/group_access.h"

struct kick {
    float timestep;    /* In time units. */
    float slow_weight; /* Of the mesh's force, if that is summed apart. */
    bool on_step;
};

TS_INLINE struct lane3 kicking_force(const struct kick *kick, const struct group_forces *forces, int k)
{
    return lane3_add_scaled(forces->fast[k], lane_set(kick->slow_weight), forces->slow[k]);
}

/* The friction of one step keeps `kept` of a velocity, and adds `noise` times the root of the inverse mass. */
struct friction {
    float kept, noise;
};

/* Kick, Langevin friction, drift and constraints: BAOAB in its leapfrog form. Clears the forces. */
struct advance_groups_args {
    struct group_source source;
    struct kick kick;
    bool langevin;
    struct friction heavy, hydrogen;
    const struct friction *friction_of; /* By atom of the topology, in place of the two above; or NULL. */
    uint64_t seed;
    int step_parity;
    const struct control *control;
    unsigned actions;            /* Those that run_control has just taken. */
    const struct motion *forces; /* GPU: those that observe_centres has summed, or NULL. */
};
TS_DECLARE_KERNEL(advance_groups)

/* Tallies what run_control needs for the given actions. */
struct observe_centres_args {
    struct group_source source;
    struct kick kick;
    unsigned actions;
    enum wanted wanted;
    struct box *box_copy;  /* Gets the box, for an update that starts while a barostat changes it. */
    struct motion *forces; /* If not NULL, gets the force that is to kick each atom. */
};
TS_DECLARE_KERNEL(observe_centres)

/* Tallies the rest of what the log needs. It tries the step without friction and without storing it. */
struct observe_groups_args {
    struct group_source source;
    struct kick kick;
    struct motion *velocities; /* If not NULL, gets the on-step velocities, and nothing is tallied. */
};
TS_DECLARE_KERNEL(observe_groups)
