#include "domdec/halo.h"

#include "base/memory.h"
#include "domdec/exchange.h"

#include <stdlib.h>

/* How far the cell may shrink before the engine makes a new plan. */
#define CELL_SLACK 1.05

static const int64_t *cuts_of(const struct layout *layout, int rank, int axis)
{
    return &layout->cut[axis][layout_domain_of_rank(layout, rank, axis)];
}

static double width_of(const struct domain_plan *plan, int rank, int axis)
{
    const int64_t *cut = cuts_of(&plan->layout, rank, axis);
    return (double)(cut[1] - cut[0]) / TURN * cell_width(&plan->survey.cell, axis) / CELL_SLACK;
}

/* The rank that is behind on the first axis where the two differ computes their pairs. When each is as far behind as
   ahead, each takes the pairs across its own upper face, if the domains are wide enough to tell the faces apart. */
static void share_pairs(const struct domain_plan *plan, int rank, struct neighbour *other)
{
    for (int axis = 0; axis < 3; axis++) {
        const struct layout *layout = &plan->layout;
        int domains = layout->domains[axis];
        int ahead = int_wrap(
            layout_domain_of_rank(layout, rank, axis) - layout_domain_of_rank(layout, other->rank, axis), domains);
        if (ahead == 0)
            continue;
        const int64_t *cut = cuts_of(layout, rank, axis);
        double narrower = fmin(width_of(plan, rank, axis), width_of(plan, other->rank, axis));
        other->split_axis = axis;
        other->split = (int32_t)((cut[0] + cut[1]) / 2);
        if (2 * ahead != domains)
            other->share = 2 * ahead < domains ? SHARE_ALL : SHARE_NONE;
        else if (narrower / 2 > plan->pair_reach + plan->anchor_reach)
            other->share = SHARE_LOWER_HALF;
        else
            other->share = other->rank < rank ? SHARE_ALL : SHARE_NONE;
        return;
    }
}

/* The ranks whose domains are in reach of this one's atoms. */
static struct neighbour *find_neighbours(const struct domain *domain, int *count)
{
    const struct domain_plan *plan = &domain->plan;
    int rank = comm_rank(domain->comm);
    double reach = CELL_SLACK * (fmax(plan->pair_reach, plan->term_reach) + 2 * plan->anchor_reach);
    struct neighbour *neighbours = TS_NEW(struct neighbour, comm_size(domain->comm));
    for (int other = 0; other < comm_size(domain->comm); other++) {
        struct neighbour neighbour = {.rank = other};
        bool near = other != rank;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t *own = cuts_of(&plan->layout, rank, axis), *cut = cuts_of(&plan->layout, other, axis);
            neighbour.centre[axis] = (int32_t)((cut[0] + cut[1]) / 2);
            neighbour.half_width[axis] = (float)(cut[1] - cut[0]) / 2;
            double apart = fabs((double)wrapping_sub(neighbour.centre[axis], (int32_t)((own[0] + own[1]) / 2)));
            double gap = apart - neighbour.half_width[axis] - (double)(own[1] - own[0]) / 2;
            near = near && gap / TURN * cell_width(&plan->survey.cell, axis) < reach;
        }
        share_pairs(plan, rank, &neighbour);
        if (near)
            neighbours[(*count)++] = neighbour;
    }
    return neighbours;
}

static int sent_count(const struct domain *domain)
{
    return domain->halo.first_sent[comm_size(domain->comm)];
}

static int halo_count(const struct domain *domain)
{
    return domain->halo.first_received[comm_size(domain->comm)];
}

bool import_halo(struct domain *domain)
{
    struct device *device = domain->device;
    struct atoms *atoms = &domain->atoms;
    const struct domain_plan *plan = &domain->plan;
    if (!domain->neighbours) {
        struct neighbour *found = find_neighbours(domain, &domain->neighbour_count);
        domain->neighbours = device_duplicate(device, found, domain->neighbour_count, sizeof *found);
        free(found);
    }
    struct select_halo_args args = {*atoms,
                                    domain->neighbours,
                                    domain->neighbour_count,
                                    (float)(plan->pair_reach + plan->anchor_reach),
                                    (float)(plan->term_reach + plan->anchor_reach),
                                    domain->cursors,
                                    NULL,
                                    NULL};
    device_zero(device, domain->cursors, comm_size(domain->comm) * sizeof *domain->cursors);
    TS_LAUNCH(device, select_halo, atoms->home_count, &args);
    exchange_plan(domain, domain->halo);
    if (!exchange_has_room(domain, atoms->home_count + halo_count(domain)))
        return false;
    exchange_reserve(domain, int_max(sent_count(domain), halo_count(domain)) * sizeof(struct halo_entry));
    args.sent_atoms = domain->sent_atoms;
    args.entries = domain->outgoing;
    TS_LAUNCH(device, select_halo, atoms->home_count, &args);
    exchange_items(domain, domain->halo, false, domain->incoming, sizeof(struct halo_entry));
    atoms->count = atoms->home_count + halo_count(domain);
    TS_LAUNCH(device, admit_halo, halo_count(domain),
              &((struct admit_halo_args){*atoms, domain->incoming, domain->in_pairs}));
    return true;
}

void domain_pack_positions(struct domain *domain)
{
    struct pack_positions_args args = {domain->atoms.positions, domain->sent_atoms, domain->outgoing};
    TS_LAUNCH(domain->device, pack_positions, sent_count(domain), &args);
}

void domain_exchange_positions(struct domain *domain)
{
    struct atoms *atoms = &domain->atoms;
    exchange_items(domain, domain->halo, false, atoms->positions + atoms->home_count, sizeof(struct point));
    TS_LAUNCH(domain->device, mirror_halo, halo_count(domain), &(struct mirror_halo_args){*atoms});
}

void domain_pack_forces(struct domain *domain)
{
    TS_LAUNCH(domain->device, pack_forces, halo_count(domain),
              &((struct pack_forces_args){domain->atoms, domain->outgoing}));
}

void domain_exchange_forces(struct domain *domain)
{
    exchange_items(domain, domain->halo, true, domain->incoming, sizeof(struct packed_force));
    struct unpack_forces_args args = {domain->atoms.forces, domain->sent_atoms, domain->incoming};
    TS_LAUNCH(domain->device, unpack_forces, sent_count(domain), &args);
}
