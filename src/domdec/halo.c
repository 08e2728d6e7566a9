#include "domdec/halo.h"

#include "base/memory.h"
#include "domdec/exchange.h"

#include <stdlib.h>

/* How far the cell may shrink before the engine makes a new plan. */
#define CELL_SLACK 1.05

void domain_import(struct domain *domain, int role, const bool *needed, double reach)
{
    if (domain_is_alone(domain))
        return;
    int count = domain->topology_atoms;
    uint8_t *roles_of = TS_NEW(uint8_t, count);
    device_download(domain->device, roles_of, domain->roles_of, count);
    for (int atom = 0; atom < count; atom++)
        roles_of[atom] |= needed[atom] << role;
    device_upload(domain->device, domain->roles_of, roles_of, count);
    free(roles_of);
    domain->reach[role] = (float)(reach + domain->plan.anchor_reach);
}

/* The least that a length in units may be while the plan lasts, in Å. */
static double length_of(const struct domain_plan *plan, int axis, int64_t units)
{
    return (double)units / TURN * cell_width(&plan->survey.cell, axis) / CELL_SLACK;
}

/* Of two ranks, the one that is behind along the cut between them computes their pairs. When each is behind the other,
   once round the cell, each takes the pairs across its own upper face, if the boxes are wide enough to tell the faces
   apart. */
static void share_pairs(const struct domain *domain, const struct bounds *own, const struct bounds *theirs,
                        struct neighbour *other)
{
    const struct domain_plan *plan = &domain->plan;
    int rank = comm_rank(domain->comm), axis = layout_parting_axis(domain->layout, rank, other->rank);
    const struct bounds *lower = rank < other->rank ? own : theirs, *upper = rank < other->rank ? theirs : own;
    double inner_gap = length_of(plan, axis, upper->low[axis] - lower->high[axis]);
    double outer_gap = length_of(plan, axis, lower->low[axis] + (int64_t)TURN - upper->high[axis]);
    double narrower = fmin(length_of(plan, axis, own->high[axis] - own->low[axis]),
                           length_of(plan, axis, theirs->high[axis] - theirs->low[axis]));
    other->split_axis = axis;
    other->split = (int32_t)((own->low[axis] + own->high[axis]) / 2);
    if (fmax(inner_gap, outer_gap) < plan->pair_reach + 2 * plan->anchor_reach &&
        narrower / 2 > plan->pair_reach + plan->anchor_reach)
        other->share = SHARE_LOWER_HALF;
    else
        other->share = (inner_gap <= outer_gap) == (other->rank < rank) ? SHARE_ALL : SHARE_NONE;
}

/* The ranks whose boxes are in reach of this one's atoms. */
static struct neighbour *find_neighbours(const struct domain *domain, int *count)
{
    const struct domain_plan *plan = &domain->plan;
    int rank = comm_rank(domain->comm);
    double reach = fmax(plan->pair_reach, plan->term_reach) + 2 * plan->anchor_reach;
    const struct bounds own = layout_bounds(domain->layout, rank);
    struct neighbour *neighbours = TS_NEW(struct neighbour, comm_size(domain->comm));
    *count = 0;
    for (int other = 0; other < comm_size(domain->comm); other++) {
        const struct bounds theirs = layout_bounds(domain->layout, other);
        struct neighbour neighbour = {.rank = other};
        bool near = other != rank;
        for (int axis = 0; axis < 3; axis++) {
            int64_t width = theirs.high[axis] - theirs.low[axis], own_width = own.high[axis] - own.low[axis];
            neighbour.centre[axis] = (int32_t)(theirs.low[axis] + width / 2);
            neighbour.half_width[axis] = (float)width / 2;
            int64_t apart = llabs(wrapping_sub(neighbour.centre[axis], (int32_t)(own.low[axis] + own_width / 2)));
            near = near && length_of(plan, axis, apart - (width + own_width) / 2) < reach;
        }
        if (!near)
            continue;
        share_pairs(domain, &own, &theirs, &neighbour);
        neighbours[(*count)++] = neighbour;
    }
    return neighbours;
}

static void make_room_to_send(struct domain *domain)
{
    const struct route *halo = &domain->halo;
    _Static_assert(sizeof(struct halo_entry) >= sizeof(struct packed_force), "entries are the largest items");
    exchange_reserve(domain, int_max(halo->sent_count, halo->received_count) * sizeof(struct halo_entry));
    if (halo->sent_count <= domain->sent_capacity)
        return;
    domain->sent_capacity = halo->sent_count + halo->sent_count / 4;
    device_free(domain->device, domain->sent_atoms);
    domain->sent_atoms = TS_DEVICE_NEW(domain->device, int32_t, domain->sent_capacity);
}

bool import_halo(struct domain *domain)
{
    struct device *device = domain->device;
    struct atoms *atoms = &domain->atoms;
    struct route *halo = &domain->halo;
    if (!domain->neighbours) {
        struct neighbour *found = find_neighbours(domain, &domain->neighbour_count);
        domain->neighbours = device_duplicate(device, found, domain->neighbour_count, sizeof *found);
        free(found);
    }
    struct select_halo_args args = {.atoms = *atoms,
                                    .neighbours = domain->neighbours,
                                    .neighbour_count = domain->neighbour_count,
                                    .roles_of = domain->roles_of,
                                    .cursors = domain->cursors};
    memcpy(args.reach, domain->reach, sizeof args.reach);
    device_zero(device, domain->cursors, (comm_size(domain->comm) << ROLES) * sizeof *domain->cursors);
    TS_LAUNCH(device, select_halo, atoms->home_count, &args);
    exchange_plan(domain, halo, 1 << ROLES);
    if (!exchange_has_room(domain, atoms->home_count + halo->received_count))
        return false;
    make_room_to_send(domain);
    args.sent_atoms = domain->sent_atoms;
    args.entries = domain->outgoing;
    TS_LAUNCH(device, select_halo, atoms->home_count, &args);
    atoms->count = atoms->home_count + halo->received_count;
    struct admit_halo_args admit = {*atoms, exchange_items(domain, halo, sizeof *args.entries), domain->roles_here};
    TS_LAUNCH(device, admit_halo, halo->received_count, &admit);
    domain->from_owners = channel_route(domain->to_halos, halo->sent, halo->received, sizeof(struct point));
    domain->from_halos = channel_route(domain->to_owners, halo->received, halo->sent, sizeof(struct packed_force));
    return true;
}

void domain_send_positions(struct domain *domain)
{
    const size_t size = sizeof(struct point);
    for (int first = 0; first < domain->halo.sent_count;) {
        const struct outlet outlet = channel_outlet(domain->to_halos, domain->outgoing, first, size);
        struct pack_positions_args args = {domain->atoms.positions, domain->sent_atoms + first, outlet.count,
                                           outlet.to};
        TS_LAUNCH(domain->device, pack_positions, outlet.count, &args);
        first += outlet.count;
    }
    channel_send_outlets(domain->to_halos, domain->outgoing, size);
}

bool domain_has_positions(struct domain *domain)
{
    return channel_has_arrived(domain->to_halos);
}

void domain_receive_positions(struct domain *domain)
{
    channel_receive(domain->to_halos);
    TS_LAUNCH(domain->device, unpack_positions, domain->halo.received_count,
              &((struct unpack_positions_args){domain->atoms, domain->from_owners, domain->roles_here}));
}

void domain_send_forces(struct domain *domain)
{
    const size_t size = sizeof(struct packed_force);
    domain_fold_forces(domain);
    for (int first = 0; first < domain->halo.received_count;) {
        const struct outlet outlet = channel_outlet(domain->to_owners, domain->outgoing, first, size);
        struct pack_forces_args args = {domain->atoms, domain->atoms.home_count + first, outlet.to, domain->roles_here};
        TS_LAUNCH(domain->device, pack_forces, outlet.count, &args);
        first += outlet.count;
    }
    channel_send_outlets(domain->to_owners, domain->outgoing, size);
}

bool domain_has_forces(struct domain *domain)
{
    return channel_has_arrived(domain->to_owners);
}

void domain_receive_forces(struct domain *domain)
{
    channel_receive(domain->to_owners);
    struct unpack_forces_args args = {domain->atoms.forces, domain->sent_atoms, domain->halo.sent_count,
                                      domain->from_halos};
    TS_LAUNCH(domain->device, unpack_forces, domain->halo.sent_count, &args);
}

void domain_test_halo(struct domain *domain)
{
    struct stamp_atoms_args owners = {domain->atoms, domain->sent_atoms, NULL, domain->outgoing, NULL};
    TS_LAUNCH(domain->device, stamp_atoms, domain->halo.sent_count, &owners);
    channel_send(domain->to_halos, owners.stamps, sizeof *owners.stamps);
    channel_receive(domain->to_halos);
    struct stamp_atoms_args copies = {domain->atoms, NULL, domain->from_owners, domain->outgoing, domain->roles_here};
    TS_LAUNCH(domain->device, stamp_atoms, domain->halo.received_count, &copies);
    channel_send(domain->to_owners, copies.stamps, sizeof *copies.stamps);
    channel_receive(domain->to_owners);
    owners.expected = domain->from_halos;
    TS_LAUNCH(domain->device, stamp_atoms, domain->halo.sent_count, &owners);
}
