#include "bonded/biases.h"

#include "base/memory.h"

#include <stdlib.h>

static const struct bias_member *group_members(const struct system *system, const struct bias *bias, int group)
{
    return system->bias_members + bias->first_member + (group ? bias->group_size[0] : 0);
}

static double member_weight(const struct system *system, const struct bias *bias, const struct bias_member *member)
{
    const struct atom_map map = system_atom_map(system);
    return bias->kind == VARIABLE_RMSD ? member->weight
                                       : system->topology.atoms[atom_in_topology(&map, member->atom)].mass;
}

static double group_weight(const struct system *system, const struct bias *bias, int group)
{
    double total = 0;
    for (int i = 0; i < bias->group_size[group]; i++)
        total += member_weight(system, bias, &group_members(system, bias, group)[i]);
    return total;
}

bool biases_accept(const struct system *system, struct error *error)
{
    for (int index = 0; index < system->bias_count; index++) {
        const struct bias *bias = &system->biases[index];
        if (group_weight(system, bias, 0) == 0 || (bias->group_size[1] > 0 && group_weight(system, bias, 1) == 0))
            return error_set(error, "a group of bias %d has no atom with mass, and so no centre; add one", index + 1);
    }
    return true;
}

/* Returns the mean square of the centred references. */
static double list_group(const struct system *system, int index, int group, struct biased_atom *listed)
{
    const struct bias *bias = &system->biases[index];
    const struct bias_member *members = group_members(system, bias, group);
    double total = group_weight(system, bias, group), squares = 0;
    struct dvec3 mean = {0, 0, 0};
    for (int i = 0; i < bias->group_size[group]; i++) {
        listed[i] = (struct biased_atom){members[i].atom, index, group,
                                         member_weight(system, bias, &members[i]) / total, members[i].reference};
        mean = dvec3_add_scaled(mean, listed[i].weight, listed[i].reference);
    }
    for (int i = 0; i < bias->group_size[group]; i++) {
        listed[i].reference = dvec3_sub(listed[i].reference, mean);
        squares += listed[i].weight * dvec3_dot(listed[i].reference, listed[i].reference);
    }
    return squares;
}

struct biases biases_create(struct domain *domain, const struct system *system)
{
    struct device *device = domain->device;
    int count = system->bias_count, member_count = 0;
    if (count == 0)
        return (struct biases){0};
    struct biased_atom *members = NULL;
    double *squares = TS_NEW(double, count);
    for (int index = 0; index < count; index++) {
        const int *size = system->biases[index].group_size;
        members = memory_resize(members, member_count + size[0] + size[1], sizeof *members);
        squares[index] = list_group(system, index, 0, members + member_count);
        list_group(system, index, 1, members + member_count + size[0]);
        member_count += size[0] + size[1];
    }
    const bool *periodic = domain->plan.survey.periodic;
    struct biases biases = {.list = device_duplicate(device, system->biases, count, sizeof *system->biases),
                            .members = device_duplicate(device, members, member_count, sizeof *members),
                            .reference_squares = device_duplicate(device, squares, count, sizeof *squares),
                            .sums = TS_DEVICE_NEW(device, int64_t, (size_t)BIAS_SUMS * count),
                            .solutions = TS_DEVICE_NEW(device, struct bias_solution, count),
                            .count = count,
                            .member_count = member_count,
                            .periodic = {periodic[0], periodic[1], periodic[2]},
                            .counts_energy = comm_rank(domain->comm) == ROOT};
    free(members);
    free(squares);
    return biases;
}

void biases_destroy(struct domain *domain, struct biases *biases)
{
    TS_DEVICE_FREE(domain->device, (void *)biases->list, (void *)biases->members, (void *)biases->reference_squares,
                   biases->sums, biases->solutions);
}

void biases_add_forces(struct domain *domain, const struct biases *biases, int step_parity, enum wanted wanted)
{
    if (biases->count == 0)
        return;
    struct biases now = *biases;
    now.atoms = domain->atoms;
    now.step_parity = step_parity;
    now.wanted = wanted;
    TS_LAUNCH(domain->device, sum_biases, now.member_count, &(struct sum_biases_args){now});
    domain_sum_int64(domain, now.sums, BIAS_SUMS * now.count);
    TS_LAUNCH(domain->device, solve_biases, now.count, &(struct solve_biases_args){now});
    TS_LAUNCH(domain->device, apply_biases, now.member_count, &(struct apply_biases_args){now});
}

struct bias_solution biases_solution(struct domain *domain, const struct biases *biases, int bias)
{
    TS_REQUIRE(bias >= 0 && bias < biases->count);
    struct bias_solution solution;
    device_download(domain->device, &solution, biases->solutions + bias, sizeof solution);
    return solution;
}
