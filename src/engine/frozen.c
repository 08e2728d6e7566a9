/* What the engine leaves out among fixed atoms; nonbonded/fixed_atoms.h has the method. */
#include "engine/parts.h"

const bool *engine_frozen_atoms(const struct engine *engine)
{
    return engine->physics.fixed_atom_forces ? NULL : engine->fixed;
}

bool engine_accepts_frozen(const struct engine *engine, struct error *error)
{
    struct topology split = fixed_types_make(&engine->system.topology, engine_frozen_atoms(engine));
    int types = split.lj_type_count;
    fixed_types_clear(&split);
    return types <= MOST_KERNEL_LJ_TYPES ||
           error_set(error,
                     "fixed atoms need Lennard-Jones types of their own, which makes %d, and tessera takes at most %d; "
                     "set `fixedAtomsForces on`",
                     types, MOST_KERNEL_LJ_TYPES);
}

void engine_create_frozen_mesh(struct engine *engine, const struct split *split, double factor)
{
    struct frozen_mesh *frozen = &engine->frozen_mesh;
    frozen->fixed = fixed_charges_upload(engine->device, &engine->system.topology, engine_frozen_atoms(engine));
    if (!frozen->fixed)
        return;
    frozen->points = TS_DEVICE_NEW(engine->device, struct point, engine->domain->atoms.capacity);
    frozen->mesh = mesh_create(engine->domain, &engine->plan.ewald, split, -factor, engine->plan.nonbonded.wander);
    mesh_use_points(frozen->mesh, frozen->points);
}

void engine_destroy_frozen_mesh(struct engine *engine)
{
    mesh_destroy(engine->frozen_mesh.mesh);
    TS_DEVICE_FREE(engine->device, engine->frozen_mesh.fixed, engine->frozen_mesh.points);
    engine->frozen_mesh = (struct frozen_mesh){0};
}

void engine_subtract_frozen_mesh(struct engine *engine, enum wanted wanted)
{
    const struct frozen_mesh *frozen = &engine->frozen_mesh;
    const struct atoms *atoms = &engine->domain->atoms;
    if (!frozen->mesh || wanted == WANT_FORCES)
        return;
    struct keep_fixed_charges_args args = {atoms->positions, atoms->forces.global, atoms->forces.global_stride,
                                           atoms->map,       frozen->fixed,        frozen->points};
    TS_LAUNCH(engine->device, keep_fixed_charges, atoms->home_count, &args);
    mesh_start(frozen->mesh, true, wanted);
    mesh_finish(frozen->mesh);
}
