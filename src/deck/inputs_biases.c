/* SMD, TMD and Colvars, as the biases of model/system.h. */
#include "deck/inputs.h"

#include "base/memory.h"
#include "base/qcp.h"

#include <stdio.h>
#include <stdlib.h>

/* Labels the biases from `first` on. */
static void label_biases(struct inputs *inputs, int first, enum bias_source source)
{
    int count = inputs->setup.system.bias_count;
    inputs->setup.bias_labels = inputs->bias_labels =
        memory_resize(inputs->bias_labels, count + 1, sizeof(struct bias_label));
    for (int bias = first; bias < count; bias++)
        inputs->bias_labels[bias] = (struct bias_label){.source = source};
}

static bool fail_unmarked(const struct inputs *inputs, const char *keyword, struct error *error)
{
    error_set(error, "it marks no atom; give the steered atoms an occupancy other than 0");
    return entries_blame(inputs->entries, keyword, error);
}

static void add_member(struct system *system, struct bias *bias, struct bias_member member)
{
    TS_APPEND(system->bias_members, system->bias_member_count, member);
    bias->group_size[0]++;
}

static bool read_pull(struct inputs *inputs, struct error *error)
{
    const struct pull_request *pull = &inputs->request->applied.pull;
    struct system *system = &inputs->setup.system;
    struct pdb pdb;
    if (!inputs_read_pdb(inputs, "SMDFile", pull->path, &pdb, error))
        return false;
    struct bias bias = {.kind = VARIABLE_PULL,
                        .first_member = system->bias_member_count,
                        .axis = dvec3_scale(pull->direction, 1 / dvec3_length(pull->direction)),
                        .k = pull->k,
                        .transverse_k = pull->transverse_k,
                        .rate = pull->speed,
                        .last_step = INT64_MAX};
    double mass = 0;
    for (int atom = 0; atom < system->topology.atom_count; atom++)
        if (pdb_value(&pdb, PDB_OCCUPANCY, atom) != 0) {
            add_member(system, &bias, (struct bias_member){atom, pdb.frame.positions[atom], 1});
            mass += system->topology.atoms[atom].mass;
            bias.point = dvec3_add_scaled(bias.point, system->topology.atoms[atom].mass, pdb.frame.positions[atom]);
        }
    pdb_clear(&pdb);
    if (mass == 0)
        return fail_unmarked(inputs, "SMDFile", error);
    bias.point = dvec3_scale(bias.point, 1 / mass);
    TS_APPEND(system->biases, system->bias_count, bias);
    label_biases(inputs, system->bias_count - 1, BIAS_SMD);
    printf("Info: SMD pulls %d atoms\n", bias.group_size[0]);
    return true;
}

/* Of the starting structure, with whole molecules as the engine will have them. */
static double measure_rmsd(const struct inputs *inputs, const struct bias *bias)
{
    const struct system *system = &inputs->setup.system;
    const struct frame *start = &inputs->setup.start;
    int count = bias->group_size[0];
    const struct bias_member *members = system->bias_members + bias->first_member;
    struct dvec3 *whole = memory_duplicate(start->positions, start->atom_count, sizeof *whole);
    topology_make_whole(&system->topology, &start->cell, whole);
    struct dvec3 centre = {0}, reference_centre = {0};
    double total = 0;
    for (int i = 0; i < count; i++)
        total += members[i].weight;
    for (int i = 0; i < count; i++) {
        centre = dvec3_add_scaled(centre, members[i].weight / total, whole[members[i].atom]);
        reference_centre = dvec3_add_scaled(reference_centre, members[i].weight / total, members[i].reference);
    }
    struct qcp_matrix products = {0};
    double squares = 0;
    for (int i = 0; i < count; i++) {
        struct dvec3 x = dvec3_sub(whole[members[i].atom], centre),
                     y = dvec3_sub(members[i].reference, reference_centre);
        for (int axis = 0; axis < 3; axis++)
            products.row[axis] = dvec3_add_scaled(products.row[axis], members[i].weight * dvec3_at(x, axis), y);
        squares += members[i].weight * (dvec3_dot(x, x) + dvec3_dot(y, y));
    }
    free(whole);
    return qcp_rmsd(qcp_overlap(&products, squares), squares, total);
}

/* The marked atoms that share the beta value of `first`. Their marks are taken off. */
static bool add_domain(struct inputs *inputs, struct pdb *pdb, int first, struct error *error)
{
    const struct target_request *target = &inputs->request->applied.target;
    struct system *system = &inputs->setup.system;
    bool has_k = entries_have(inputs->entries, "TMDk");
    double first_k = pdb_value(pdb, PDB_OCCUPANCY, first), weights = 0;
    struct bias bias = {.kind = VARIABLE_RMSD,
                        .first_member = system->bias_member_count,
                        .first_step = target->first_step,
                        .last_step = target->last_step};
    for (int atom = first; atom < pdb->frame.atom_count; atom++) {
        if (pdb_value(pdb, PDB_OCCUPANCY, atom) == 0 ||
            pdb_value(pdb, PDB_BETA, atom) != pdb_value(pdb, PDB_BETA, first))
            continue;
        if (!has_k && pdb_value(pdb, PDB_OCCUPANCY, atom) < 0)
            return error_set(error, "%s has the occupancy %g as its spring constant; give none below 0, or set `TMDk`",
                             topology_label(&system->topology, atom).text, pdb_value(pdb, PDB_OCCUPANCY, atom));
        double weight = has_k ? 1 : pdb_value(pdb, PDB_OCCUPANCY, atom) / first_k;
        add_member(system, &bias, (struct bias_member){atom, pdb->frame.positions[atom], weight});
        weights += weight;
        pdb->topology.atoms[atom].marks.occupancy = 0;
    }
    if (bias.group_size[0] < 3)
        return error_set(
            error,
            "the domain with the beta value %g has too few atoms for a fit; give the steered atoms one beta value",
            pdb_value(pdb, PDB_BETA, first));
    bias.k = (has_k ? target->k : first_k * (weights / bias.group_size[0])) / bias.group_size[0];
    bias.centre = entries_have(inputs->entries, "TMDInitialRMSD") ? target->initial_rmsd : measure_rmsd(inputs, &bias);
    bias.rate = (target->final_rmsd - bias.centre) / (double)(target->last_step - target->first_step);
    bias.slack = (bias.rate > 0) - (bias.rate < 0);
    TS_APPEND(system->biases, system->bias_count, bias);
    printf("Info: TMD steers %d atoms from an RMSD of %g Å to %g Å\n", bias.group_size[0], bias.centre,
           target->final_rmsd);
    return true;
}

static bool read_targets(struct inputs *inputs, struct error *error)
{
    const struct target_request *target = &inputs->request->applied.target;
    const struct system *system = &inputs->setup.system;
    if (inputs->setup.start.step > target->first_step && inputs->setup.start.step < target->last_step &&
        !entries_have(inputs->entries, "TMDInitialRMSD")) {
        error_set(
            error,
            "the run starts after TMDFirstStep, so the RMSD at that step cannot be measured; set `TMDInitialRMSD`");
        return entries_blame(inputs->entries, "TMD", error);
    }
    struct pdb pdb;
    if (!pdb_read_leading(target->path, system->topology.atom_count, &pdb, error))
        return entries_blame(inputs->entries, "TMDFile", error);
    int first_bias = system->bias_count;
    bool ok = true;
    for (int atom = 0; ok && atom < pdb.frame.atom_count; atom++)
        ok = pdb_value(&pdb, PDB_OCCUPANCY, atom) == 0 || add_domain(inputs, &pdb, atom, error) ||
             entries_blame(inputs->entries, "TMDFile", error);
    pdb_clear(&pdb);
    label_biases(inputs, first_bias, BIAS_TMD);
    return ok && (system->bias_count > first_bias || fail_unmarked(inputs, "TMDFile", error));
}

static bool read_colvars(struct inputs *inputs, struct error *error)
{
    const struct path_list *files = &inputs->request->applied.colvars_paths;
    struct system *system = &inputs->setup.system;
    struct colvars colvars = colvars_defaults();
    int first_bias = system->bias_count;
    bool ok = true;
    for (int i = 0; ok && i < files->count; i++)
        ok = colvars_read(files->paths[i], &colvars, system, error) || entries_blame(inputs->entries, "colvars", error);
    label_biases(inputs, first_bias, BIAS_COLVARS);
    for (int i = 0; ok && i < colvars.variable_count; i++) {
        const struct colvar *variable = &colvars.variables[i];
        /* The biases on one variable share its atoms. */
        for (int bias = first_bias; bias < system->bias_count; bias++)
            if (system->biases[bias].first_member == system->biases[variable->bias].first_member)
                snprintf(inputs->bias_labels[bias].name, sizeof inputs->bias_labels->name, "%s", variable->name);
    }
    if (ok && colvars.restart_interval > 0)
        puts("Info: colvarsRestartFrequency has no effect: the state is written with each set of restart files");
    inputs->setup.outputs.colvars_interval = colvars.trajectory_interval;
    colvars_clear(&colvars);
    return ok;
}

bool inputs_read_biases(struct inputs *inputs, struct error *error)
{
    const struct applied_request *applied = &inputs->request->applied;
    return (!applied->pull.on || read_pull(inputs, error)) && (!applied->target.on || read_targets(inputs, error)) &&
           (!applied->colvars || read_colvars(inputs, error));
}
