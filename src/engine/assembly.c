/* Builds the engine's parts from a plan and the state of all atoms. Starting, restoring, and adapting to a changed
   cell or changed physics all come through here. */
#include "engine/parts.h"

#include "base/memory.h"

#include <stdlib.h>

void engine_disassemble(struct engine *engine)
{
    engine_forget_recordings(engine);
    if (engine->domain) {
        applied_destroy(engine->domain, &engine->applied);
        biases_destroy(engine->domain, &engine->biases);
        integrator_destroy(engine->integrator);
        bonded_destroy(engine->bonded);
        mesh_destroy(engine->mesh);
        engine_destroy_frozen_mesh(engine);
        born_destroy(engine->born);
        nonbonded_destroy(engine->nonbonded);
        domain_destroy(engine->domain);
        TS_DEVICE_FREE(engine->device, engine->exported, engine->fallback.moment, engine->fallback.points);
    }
    groups_clear(&engine->groups);
    free(engine->fixed);
    engine->domain = NULL;
    engine->mesh = NULL;
    engine->exported = NULL;
    engine->fixed = NULL;
}

struct atom_state *engine_unload(struct engine *engine)
{
    struct atom_state *states =
        TS_NEW(struct atom_state, engine_is_root(engine) ? system_atom_count(&engine->system) : 0);
    domain_collect_states(engine->domain, states);
    return states;
}

void engine_upload_status(struct engine *engine, struct status status)
{
    status.step[0] = status.step[1] = engine->progress.step;
    device_upload(engine->device, engine->domain->atoms.status, &status, sizeof status);
}

/* The longest interval that still resolves the piston's fastest swing; docs/methods.md has the reasoning. */
static int barostat_interval(const struct physics *physics)
{
    const struct barostat_physics *barostat = &physics->barostat;
    if (barostat->kind == BAROSTAT_BERENDSEN)
        return int_max(barostat->interval, 1);
    static const int choices[] = {20, 10, 4, 2};
    for (int k = 0; k < TS_COUNT(choices); k++)
        if (choices[k] * physics->timestep * 25 <= barostat->period)
            return choices[k];
    return 1;
}

static struct control_constants constants_of(const struct engine *engine)
{
    const struct system *system = &engine->system;
    const struct physics *physics = &engine->physics;
    /* NAMD's rule. */
    bool momentum_is_zero = !(physics->fixed_atoms && system->fixed_atom_count > 0) && system->restraint_count == 0 &&
                            !physics->thermostat.langevin && !physics->keep_com_motion;
    struct control_constants constants = {(double)engine->groups.degrees_of_freedom - 3 * momentum_is_zero,
                                          fmax((double)engine->groups.mobile_count, 1), 1e-30,
                                          engine->tail.virial + engine->background};
    for (int atom = 0; atom < system->topology.atom_count; atom++)
        constants.mass += engine->fixed[atom] ? 0 : system->topology.atoms[atom].mass * engine->repeats[atom];
    return constants;
}

void engine_apply_physics(struct engine *engine)
{
    const struct nonbonded_physics *nonbonded = &engine->physics.nonbonded;
    bool has_tail = nonbonded->lj_correction && engine->periodic[0] && engine->periodic[1] && engine->periodic[2];
    engine->tail = has_tail ? lj_tail_of(&engine->system.topology, engine->repeats, nonbonded) : (struct lj_tail){0, 0};
    engine->constants = constants_of(engine);
    engine->barostat_interval = barostat_interval(&engine->physics);
    integrator_configure(engine->integrator, &engine->system, &engine->physics, engine->constants,
                         engine->barostat_interval);
    engine_forget_recordings(engine);
}

static void create_mesh(struct engine *engine)
{
    const struct ewald_plan *plan = &engine->plan.ewald;
    const struct topology *topology = &engine->system.topology;
    double factor = coulomb_factor(&engine->physics.nonbonded), squares = 0, total = 0, frozen_total = 0;
    const bool *frozen = engine_frozen_atoms(engine);
    for (int atom = 0; atom < topology->atom_count; atom++) {
        double charge = (float)topology->atoms[atom].charge;
        if (frozen && frozen[atom])
            frozen_total += engine->repeats[atom] * charge;
        else
            squares += engine->repeats[atom] * charge * charge;
        total += engine->repeats[atom] * charge;
    }
    struct split *split = TS_NEW(struct split, 1);
    split_make(split, plan->split_weights, plan->terms);
    engine->plan.nonbonded.split = split->polynomial;
    engine->self_energy = -factor * squares * split->at_zero / (2 * plan->cutoff);
    engine->background = -factor * (total * total - frozen_total * frozen_total) * PI * plan->cutoff * plan->cutoff *
                         split->second_moment;
    engine->mesh = mesh_create(engine->domain, plan, split, factor, engine->plan.nonbonded.wander);
    engine_create_frozen_mesh(engine, split, factor);
    free(split);
}

static void assemble(struct engine *engine, const struct atom_state *states)
{
    const struct system *system = &engine->system;
    const struct topology *topology = &system->topology;
    const struct groups *groups = &engine->groups;
    struct device *device = engine->device;
    size_t allocated = device->bytes_allocated;
    struct domain *domain =
        domain_create(&(struct domain_setup){engine->comm, &engine->meter, &engine->plan.domain, &engine->plan.layout,
                                             groups->anchor_of, states, system, engine->repeats});
    engine->domain = domain;
    struct box box;
    box_set(&box, &engine->progress.cell);
    device_upload(device, domain->atoms.box, &box, sizeof box);
    engine_upload_status(engine, (struct status){.fault = FAULT_NONE});
    engine->fallback = (struct fallback){TS_DEVICE_NEW(device, struct kept_moment, 1),
                                         TS_DEVICE_NEW(device, struct kept_point, domain->atoms.capacity)};
    engine->self_energy = engine->background = 0;
    if (engine->plan.has_mesh)
        create_mesh(engine);
    engine->nonbonded = nonbonded_create(domain, topology, &engine->physics.nonbonded, &engine->plan.nonbonded,
                                         engine_frozen_atoms(engine));
    engine->born = born_create(domain, engine->nonbonded, topology, &engine->physics.nonbonded);
    struct omitted_terms omitted = {groups->rigid_bonds, groups->rigid_angles, groups->rigid_urey_bradleys,
                                    engine_frozen_atoms(engine)};
    engine->bonded = bonded_create(domain, topology, &engine->physics.nonbonded, omitted);
    engine->applied = applied_create(domain, system);
    engine->biases = biases_create(domain, system);
    engine->integrator = integrator_create(domain, system, groups);
    device_upload(device, integrator_memory(engine->integrator), &engine->progress.control,
                  sizeof engine->progress.control);
    engine_apply_physics(engine);
    /* With one rank the lists of terms never change their size, so no recorded search has to allocate. */
    integrator_assign(engine->integrator);
    if (domain_is_alone(domain))
        bonded_assign(engine->bonded);
    engine->device_bytes = (int64_t)(device->bytes_allocated - allocated);
    engine->needs_search = engine->cell_changed = true;
    engine->searched = engine->evaluated = false;
}

/* Charges and masses are not state: they come from the topology, and from which atoms are fixed just now. */
static void dress_states(const struct engine *engine, struct atom_state *states)
{
    const struct topology *topology = &engine->system.topology;
    const struct atom_map map = system_atom_map(&engine->system);
    for (int global = 0; global < system_atom_count(&engine->system); global++) {
        const int in_topology = atom_in_topology(&map, global);
        const struct atom *atom = &topology->atoms[in_topology];
        states[global].coarse.global = global;
        states[global].position.charge = (float)atom->charge;
        if (atom->mass > 0 && !engine->fixed[in_topology])
            states[global].velocity.inverse_mass = (float)(1 / atom->mass);
        else
            states[global].velocity = (struct motion){0, 0, 0, 0};
    }
}

static bool find_groups(const struct engine *engine, const struct system *system, struct groups *groups, bool **fixed,
                        struct error *error)
{
    *fixed = TS_NEW(bool, system->topology.atom_count);
    for (int i = 0; engine->physics.fixed_atoms && i < system->fixed_atom_count; i++)
        (*fixed)[system->fixed_atoms[i]] = true;
    int *repeats = system_count_repeats(system);
    bool ok = groups_find(groups, &system->topology, engine->physics.rigid, *fixed, repeats, error);
    free(repeats);
    return ok;
}

/* The plan goes by positions, so it needs the input's own atoms. */
static bool make_plan(struct engine *engine, const struct atom_state *states, struct error *error)
{
    struct groups groups = {0};
    bool *fixed = NULL, folded = engine->input != &engine->system;
    struct plan_request request = {engine->input,
                                   folded ? &groups : &engine->groups,
                                   &engine->physics,
                                   &engine->progress.cell,
                                   engine->periodic,
                                   states,
                                   engine->progress.hottest,
                                   comm_size(engine->comm),
                                   engine->device->is_gpu};
    bool ok = (!folded || find_groups(engine, engine->input, &groups, &fixed, error)) &&
              plan_make(&engine->plan, &request, error);
    groups_clear(&groups);
    free(fixed);
    return ok;
}

bool engine_load(struct engine *engine, struct atom_state *states, bool replan, struct error *error)
{
    engine_disassemble(engine);
    bool ok = find_groups(engine, &engine->system, &engine->groups, &engine->fixed, error);
    if (!ok && engine_is_root(engine) && engine->input != &engine->system)
        make_plan(engine, states, error); /* It fails alike, and names the atom as the input does. */
    ok = ok && engine_accepts_frozen(engine, error);
    if (ok && engine_is_root(engine)) {
        dress_states(engine, states);
        ok = !replan || make_plan(engine, states, error);
    }
    ok = comm_agree(engine->comm, ok, error);
    if (ok) {
        comm_broadcast(engine->comm, &engine->plan, sizeof engine->plan);
        assemble(engine, states);
    }
    free(states);
    return ok;
}
