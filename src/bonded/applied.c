#include "bonded/applied.h"

#include "domdec/term_lists.h"

struct applied_forces_args applied_create(struct domain *domain, const struct system *system)
{
    const bool *periodic = domain->plan.survey.periodic;
    return (struct applied_forces_args){
        .restraints =
            device_duplicate(domain->device, system->restraints, system->restraint_count, sizeof *system->restraints),
        .constant_forces = device_duplicate(domain->device, system->constant_forces, system->constant_force_count,
                                            sizeof *system->constant_forces),
        .restraint_items = round_up(system->restraint_count, TERM_ALIGNMENT),
        .constant_force_items = round_up(system->constant_force_count, TERM_ALIGNMENT),
        .restraint_count = system->restraint_count,
        .constant_force_count = system->constant_force_count,
        .periodic = {periodic[0], periodic[1], periodic[2]},
    };
}

void applied_destroy(struct domain *domain, struct applied_forces_args *applied)
{
    TS_DEVICE_FREE(domain->device, (void *)applied->restraints, (void *)applied->constant_forces);
}

void applied_add_forces(struct domain *domain, const struct applied_forces_args *applied,
                        const struct applied_physics *physics, int step_parity, enum wanted wanted)
{
    struct applied_forces_args args = *applied;
    args.atoms = domain->atoms;
    args.physics = *physics;
    args.step_parity = step_parity;
    args.wanted = wanted;
    bool on_all = dvec3_length(physics->electric_field) > 0 || physics->walls[0].k != 0 || physics->walls[1].k != 0;
    TS_LAUNCH(domain->device, applied_forces,
              args.restraint_items + args.constant_force_items + (on_all ? args.atoms.home_count : 0), &args);
}
