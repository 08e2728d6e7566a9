/* Moves a rank's atoms: rigid groups, virtual sites, thermostats and barostats. All functions only queue work, unless
   they say otherwise. */
#pragma once

#include "domdec/domain.h"
#include "integrate/dynamics.h"
#include "integrate/edits.h"
#include "model/system.h"

struct integrator;

/* What the schedule asks of one step. */
struct integrator_step {
    int parity;
    bool on_step, after_search;
    float slow_weight;
    unsigned actions; /* Of enum control_action. */
};

struct integrator *integrator_create(struct domain *domain, const struct system *system, const struct groups *groups);
void integrator_destroy(struct integrator *integrator);
void integrator_configure(struct integrator *integrator, const struct system *system, const struct physics *physics,
                          struct control_constants constants, int barostat_interval);

/* After domain_repartition. */
void integrator_assign(struct integrator *integrator);

/* Advancing and moving do this by themselves. */
void integrator_place_sites(struct integrator *integrator);

/* Once all forces have arrived, in this order. The last two tally; observing is collective and folds the tallies. */
void integrator_pass_site_forces(struct integrator *integrator, enum wanted wanted);
void integrator_observe(struct integrator *integrator, struct integrator_step step, bool everything);
void integrator_advance(struct integrator *integrator, struct integrator_step step);

/* Writes the on-step velocity of each home atom with mass. */
void integrator_read_velocities(struct integrator *integrator, struct integrator_step step, struct motion *velocities);

/* Collective, and waits. `args` needs no source. Returns the tallies, and the longest direction after EDIT_TURN. */
struct edit_result {
    struct tally_totals total;
    double longest;
};
struct edit_result integrator_edit(struct integrator *integrator, struct edit_groups_args args);

/* In device memory. */
struct control_memory *integrator_memory(struct integrator *integrator);
