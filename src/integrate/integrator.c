#include "integrate/integrator.h"

#include "base/memory.h"
#include "integrate/sites.h"

#include <stdlib.h>

struct integrator {
    struct domain *domain;
    struct term_lists groups, sites;
    struct group_shape *shapes;
    struct friction *friction_of;
    double *coupling;
    struct advance_groups_args advance;
    struct run_control_args control;
    int32_t *longest;
    struct motion *summed_forces; /* On a GPU with a barostat. */
};

static struct group_shape shape_of(const struct group *group, const struct atom *atoms)
{
    const double *length = group->lengths;
    if (group->kind != GROUP_WATER)
        return (struct group_shape){{(float)length[0], (float)length[1], (float)length[2], (float)length[3]}};
    double hydrogen = atoms[group->atoms[1]].mass, share = hydrogen / (atoms[group->atoms[0]].mass + 2 * hydrogen);
    double height = sqrt(length[0] * length[0] - length[2] * length[2] / 4);
    return (struct group_shape){
        {(float)(2 * share * height), (float)((1 - 2 * share) * height), (float)(length[2] / 2), (float)share}};
}

/* Force fields have few shapes, so looking through the latest ones finds nearly all repeats. */
static int shape_index(struct group_shape **shapes, int *count, struct group_shape shape)
{
    for (int index = *count - 1; index >= int_max(*count - 256, 0); index--) {
        const float *known = (*shapes)[index].value;
        if (known[0] == shape.value[0] && known[1] == shape.value[1] && known[2] == shape.value[2] &&
            known[3] == shape.value[3])
            return index;
    }
    TS_APPEND(*shapes, *count, shape);
    return *count - 1;
}

static void create_groups(struct integrator *integrator, const struct system *system, const struct groups *groups)
{
    struct device *device = integrator->domain->device;
    const struct atom *atoms = system->topology.atoms;
    struct term_table tables[GROUP_KINDS];
    struct group_shape *shapes = NULL;
    int shape_count = 0;
    for (enum group_kind kind = 0; kind < GROUP_KINDS; kind++)
        tables[kind] = (struct term_table){.atoms_per_term = group_size(kind), .names_owner = true};
    for (const struct group *group = groups->groups; group < groups->groups + groups->count; group++) {
        union term term = {{0}};
        for (int k = 0; k < group_size(group->kind); k++) {
            term.atom[k] = group->atoms[k];
            term.atom[WORD_HYDROGENS] |= atom_is_hydrogen(&atoms[group->atoms[k]]) << k;
        }
        term.atom[WORD_SHAPE] = shape_index(&shapes, &shape_count, shape_of(group, atoms));
        TS_APPEND(tables[group->kind].terms, tables[group->kind].count, term);
    }
    integrator->shapes = device_duplicate(device, shapes, shape_count, sizeof *shapes);
    integrator->groups = term_lists_create(integrator->domain, CENSUS_GROUPS, tables, GROUP_KINDS);
    free(shapes);
}

static void create_sites(struct integrator *integrator, const struct system *system)
{
    const struct topology *topology = &system->topology;
    struct term_table tables[SITE_TERMS] = {{.atoms_per_term = 4}, {.atoms_per_term = 4}, {.atoms_per_term = 4}};
    for (const struct virtual_site *site = topology->sites; site < topology->sites + topology->site_count; site++) {
        const double *p = site->p;
        enum site_term kind = site->kind == SITE_LINEAR  ? SITE_TERM_LINEAR
                              : site->kind == SITE_ALONG ? SITE_TERM_ALONG
                                                         : SITE_TERM_FRAME;
        const double in_frame[3] = {p[0] * cos(p[1]), p[0] * sin(p[1]) * cos(p[2]), p[0] * sin(p[1]) * sin(p[2])};
        union term term = {{site->site, site->hosts[0], site->hosts[1], site->hosts[2]}};
        for (int k = 0; k < 3; k++)
            term.parameter[4 + k] = (float)(kind == SITE_TERM_FRAME ? in_frame[k] : p[k]);
        term.parameter[7] = site->kind == SITE_BISECTOR;
        TS_APPEND(tables[kind].terms, tables[kind].count, term);
    }
    integrator->sites = term_lists_create(integrator->domain, CENSUS_SITES, tables, SITE_TERMS);
}

struct integrator *integrator_create(struct domain *domain, const struct system *system, const struct groups *groups)
{
    struct integrator *integrator = TS_NEW(struct integrator, 1);
    integrator->domain = domain;
    create_groups(integrator, system, groups);
    create_sites(integrator, system);
    if (system->damping_count > 0)
        integrator->friction_of = TS_DEVICE_NEW(domain->device, struct friction, system->damping_count);
    if (system->coupling_count > 0)
        integrator->coupling =
            device_duplicate(domain->device, system->coupling, system->coupling_count, sizeof *system->coupling);
    integrator->control.control = TS_DEVICE_NEW(domain->device, struct control, 1);
    integrator->longest = TS_DEVICE_NEW(domain->device, int32_t, 1);
    return integrator;
}

void integrator_destroy(struct integrator *integrator)
{
    if (!integrator)
        return;
    struct device *device = integrator->domain->device;
    term_lists_destroy(device, &integrator->groups);
    term_lists_destroy(device, &integrator->sites);
    TS_DEVICE_FREE(device, integrator->shapes, integrator->friction_of, integrator->coupling,
                   integrator->control.control, integrator->longest, integrator->summed_forces);
    free(integrator);
}

/* `damping` is in 1/ps. The noise is sized for the rounded friction, so that they balance at the right temperature. */
static struct friction friction_at(const struct physics *physics, double damping)
{
    double kept = (float)exp(-damping * physics->timestep / 1000);
    return (struct friction){(float)kept,
                             (float)sqrt((1 - kept * kept) * BOLTZMANN * physics->thermostat.langevin_temperature)};
}

static struct piston piston_of(const struct physics *physics, double groups, int interval)
{
    const struct barostat_physics *barostat = &physics->barostat;
    double thermal = BOLTZMANN * barostat->temperature, period = barostat->period / FS_PER_TIME_UNIT;
    double mass = groups * thermal * period * period, kept = exp(-interval * physics->timestep / barostat->decay);
    return (struct piston){interval * physics->timestep / FS_PER_TIME_UNIT, thermal, 1 / mass, kept,
                           sqrt((1 - kept * kept) * thermal / mass)};
}

void integrator_configure(struct integrator *integrator, const struct system *system, const struct physics *physics,
                          struct control_constants constants, int barostat_interval)
{
    const struct thermostat_physics *thermostat = &physics->thermostat;
    const struct atoms *atoms = &integrator->domain->atoms;
    if (integrator->friction_of) {
        struct friction *friction_of = TS_NEW(struct friction, system->damping_count);
        for (int atom = 0; atom < system->damping_count; atom++)
            friction_of[atom] = friction_at(physics, system->damping[atom]);
        device_upload(integrator->domain->device, integrator->friction_of, friction_of,
                      system->damping_count * sizeof *friction_of);
        free(friction_of);
    }
    if (integrator->domain->device->is_gpu && physics->barostat.kind != BAROSTAT_NONE && !integrator->summed_forces)
        integrator->summed_forces = TS_DEVICE_NEW(integrator->domain->device, struct motion, atoms->capacity);
    integrator->advance = (struct advance_groups_args){
        .langevin = thermostat->langevin,
        .heavy = friction_at(physics, thermostat->langevin_damping),
        .hydrogen = friction_at(physics, thermostat->langevin_hydrogen ? thermostat->langevin_damping : 0),
        .friction_of = integrator->friction_of,
        .seed = physics->seed,
        .control = integrator->control.control,
    };
    integrator->control =
        (struct run_control_args){.control = integrator->control.control,
                                  .box = atoms->box,
                                  .status = atoms->status,
                                  .tallies = atoms->tallies,
                                  .thermostat = *thermostat,
                                  .barostat = physics->barostat,
                                  .constants = constants,
                                  .timestep = physics->timestep,
                                  .barostat_interval = barostat_interval,
                                  .seed = physics->seed,
                                  .coupling = thermostat->rescaling == RESCALE_COUPLED ? integrator->coupling : NULL};
    if (physics->barostat.kind == BAROSTAT_PISTON)
        integrator->control.piston = piston_of(physics, constants.mobile_groups, barostat_interval);
}

void integrator_assign(struct integrator *integrator)
{
    term_lists_assign(integrator->domain, &integrator->groups);
    term_lists_assign(integrator->domain, &integrator->sites);
}

static struct group_source source_of(const struct integrator *integrator)
{
    return (struct group_source){integrator->domain->atoms, integrator->groups.local, integrator->shapes};
}

static struct kick kick_of(const struct integrator *integrator, struct integrator_step step)
{
    return (struct kick){(float)(integrator->control.timestep / FS_PER_TIME_UNIT), step.slow_weight, step.on_step};
}

void integrator_place_sites(struct integrator *integrator)
{
    struct place_sites_args args = {integrator->domain->atoms, integrator->sites.local};
    TS_LAUNCH(integrator->domain->device, place_sites, term_items(&args.sites), &args);
}

void integrator_pass_site_forces(struct integrator *integrator, enum wanted wanted)
{
    struct pass_site_forces_args args = {integrator->domain->atoms, integrator->sites.local, wanted};
    TS_LAUNCH(integrator->domain->device, pass_site_forces, term_items(&args.sites), &args);
    if (term_items(&args.sites) > 0)
        domain_fold_forces(integrator->domain);
}

/* What a kernel on groups reads before it waits for the forces, only a search changes. */
static void overlap_unless_searched(const struct integrator *integrator, struct integrator_step step)
{
    if (!step.after_search)
        device_overlap_next(integrator->domain->device);
}

/* Measuring the pressure sums each atom's forces, so an update that follows at once need not. */
static struct motion *forces_handed_on(const struct integrator *integrator, struct integrator_step step)
{
    bool follows = step.actions & CONTROL_PRESSURE && !step.after_search;
    return follows && term_items(&integrator->groups.local) > 0 ? integrator->summed_forces : NULL;
}

static void fold(struct domain *domain)
{
    device_overlap_next(domain->device);
    TS_LAUNCH(domain->device, fold_tallies, TALLIES, &(struct fold_tallies_args){domain->atoms.tallies});
    domain_sum_int64(domain, (int64_t *)&domain->atoms.tallies->total, 2 * TALLY_ROW);
}

void integrator_observe(struct integrator *integrator, struct integrator_step step, bool everything)
{
    struct device *device = integrator->domain->device;
    struct observe_centres_args centres = {source_of(integrator),
                                           kick_of(integrator, step),
                                           everything ? CONTROL_NEEDS_TALLIES : step.actions,
                                           everything ? WANT_ENERGY : WANT_VIRIAL,
                                           &integrator->control.control->previous_box,
                                           forces_handed_on(integrator, step)};
    int items = term_items(&centres.source.groups);
    overlap_unless_searched(integrator, step);
    TS_LAUNCH(device, observe_centres, int_max(items, 1), &centres);
    if (everything)
        TS_LAUNCH(device, observe_groups, items, &((struct observe_groups_args){centres.source, centres.kick, NULL}));
    fold(integrator->domain);
}

void integrator_read_velocities(struct integrator *integrator, struct integrator_step step, struct motion *velocities)
{
    struct observe_groups_args args = {source_of(integrator), kick_of(integrator, step), velocities};
    TS_LAUNCH(integrator->domain->device, observe_groups, term_items(&args.source.groups), &args);
}

void integrator_advance(struct integrator *integrator, struct integrator_step step)
{
    struct device *device = integrator->domain->device;
    if (step.actions) {
        integrator->control.actions = step.actions;
        integrator->control.step_parity = step.parity;
        overlap_unless_searched(integrator, step);
        TS_LAUNCH(device, run_control, 1, &integrator->control);
    }
    struct advance_groups_args args = integrator->advance;
    args.source = source_of(integrator);
    args.kick = kick_of(integrator, step);
    args.step_parity = step.parity;
    args.actions = step.actions;
    args.forces = forces_handed_on(integrator, step);

    if (integrator->control.coupling)
        TS_LAUNCH(device, couple_atoms, args.source.atoms.home_count,
                  &((struct couple_atoms_args){args.source.atoms, args.control, integrator->coupling}));
    else if (!step.actions || step.actions & CONTROL_PRESSURE)
        overlap_unless_searched(integrator, step);
    /* Item 0 counts the step, even on a rank without atoms. */
    TS_LAUNCH(device, advance_groups, int_max(term_items(&args.source.groups), 1), &args);
    integrator_place_sites(integrator);
}

struct edit_result integrator_edit(struct integrator *integrator, struct edit_groups_args args)
{
    struct domain *domain = integrator->domain;
    struct edit_result result = {.longest = 0};
    args.source = source_of(integrator);
    args.longest = integrator->longest;
    device_zero(domain->device, args.longest, sizeof *args.longest);
    TS_LAUNCH(domain->device, edit_groups, term_items(&args.source.groups), &args);
    if (args.edit == EDIT_MOVE) {
        integrator_place_sites(integrator);
        return result;
    }
    fold(domain);
    device_download(domain->device, &result.total, &domain->atoms.tallies->total, sizeof result.total);
    if (args.edit == EDIT_TURN) {
        int32_t bits = 0;
        device_download(domain->device, &bits, args.longest, sizeof bits);
        comm_max_int32(domain->comm, &bits, 1);
        result.longest = sqrtf(float_from_bits(bits));
    }
    return result;
}

struct control_memory *integrator_memory(struct integrator *integrator)
{
    return &integrator->control.control->memory;
}
