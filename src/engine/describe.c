/* The opening lines of the log. */
#include "engine/parts.h"

static void describe_nonbonded(const struct engine *engine, FILE *log)
{
    const struct nonbonded_physics *physics = &engine->physics.nonbonded;
    const struct plan *plan = &engine->plan;
    fprintf(log, "Info: Lennard-Jones: cutoff %g A", physics->cutoff);
    if (physics->lj != LJ_PLAIN)
        fprintf(log, ", %s switched from %g A", physics->lj == LJ_FORCE_SWITCH ? "force" : "energy",
                physics->switch_distance);
    fprintf(log, ", %s tail correction%s\n", engine->tail.energy != 0 ? "with" : "no",
            physics->tables ? ", from tables" : "");
    if (plan->has_mesh) {
        const struct ewald_plan *ewald = &plan->ewald;
        fprintf(log,
                "Info: Coulomb: prolate mesh Ewald every %d step%s; RMS force error at most %.2g kcal/mol/A (asked: "
                "%.2g)\n",
                plan->mesh_interval, plan->mesh_interval == 1 ? "" : "s", ewald->error, plan->accuracy);
        fprintf(log, "Info: Mesh: pair cutoff %g A, grid %d x %d x %d, order %d, %d terms, window bandwidth %.1f\n",
                ewald->cutoff, ewald->size[0], ewald->size[1], ewald->size[2], ewald->order, ewald->terms,
                ewald->window_bandwidth);
    } else if (physics->coulomb != COULOMB_MESH) {
        fprintf(log, "Info: Coulomb: %s at %g A\n",
                physics->coulomb == COULOMB_SHIFTED ? "shifted to zero" : "truncated", physics->cutoff);
    }
    if (physics->implicit.on)
        fprintf(log, "Info: GBIS (OBC II): solvent dielectric %g, %g mol/L of salt at %g K, alphaCutoff %g A\n",
                physics->implicit.dielectric, physics->implicit.ion_concentration, physics->implicit.temperature,
                physics->implicit.alpha_cutoff);
    for (const struct list_plan *list = plan->nonbonded.lists;
         list < plan->nonbonded.lists + plan->nonbonded.list_count; list++)
        fprintf(log, "Info: Pair list for %s: %g + %.2f A every %d steps, pruned to + %.2f A every %d\n",
                list->coulomb && list->lj ? "Coulomb and LJ"
                : list->lj                ? "LJ"
                                          : "Coulomb",
                list->cutoff, list->outer_buffer, plan->search_interval, list->inner_buffer, plan->prune_interval);
}

static void describe_special_pairs(const struct topology *topology, FILE *log)
{
    double least = INFINITY, most = -INFINITY;
    for (int i = 0; i < topology->special_pair_count; i++) {
        least = fmin(least, topology->special_pairs[i].coulomb_scale);
        most = fmax(most, topology->special_pairs[i].coulomb_scale);
    }
    fprintf(log, "Info: %d exclusions, of which %d are 1-4 pairs", topology->exclusion_count,
            topology->special_pair_count);
    if (topology->special_pair_count > 0)
        fprintf(log,
                least == most ? " with their own LJ and Coulomb scaled by %g"
                              : " with their own LJ and Coulomb scaled by %g to %g",
                least, most);
    fputc('\n', log);
}

static void describe_ranks(const struct engine *engine, FILE *log)
{
    const struct layout *layout = &engine->plan.layout;
    int cuts[3] = {0, 0, 0};
    for (int rank = 1; rank < layout->ranks; rank++)
        cuts[layout->cuts[rank].axis]++;
    fprintf(log, "Info: %lld rank%s on %s\n", (long long)layout->ranks, layout->ranks == 1 ? "" : "s",
            engine->device->name);
    if (layout->ranks == 1)
        return;
    fprintf(log, "Info: Domains: %d, %d and %d cuts across the cell's edges, moved by counted work\n", cuts[0], cuts[1],
            cuts[2]);
}

void engine_describe(const struct engine *engine, FILE *log)
{
    fprintf(log, "Info: %d ATOMS\n", system_atom_count(&engine->system));
    fprintf(log, "Info: %lld RIGID BONDS\n", (long long)engine->groups.constraint_count);
    fprintf(log, "Info: %lld DEGREES OF FREEDOM\n", (long long)engine_degrees_of_freedom(engine));
    fprintf(log, "Info: RANDOM NUMBER SEED %llu\n", (unsigned long long)engine->physics.seed);
    describe_special_pairs(&engine->input->topology, log);
    if (engine->system.repetition_count > 0)
        fprintf(log, "Info: Each type of molecule is stored once, which makes %d atoms\n",
                engine->system.topology.atom_count);
    describe_nonbonded(engine, log);
    if (engine->physics.barostat.kind != BAROSTAT_NONE)
        fprintf(log, "Info: The barostat acts on the group pressure, every %d steps\n", engine->barostat_interval);
    describe_ranks(engine, log);
}
