#include "nonbonded/mutual_aid.h"

#include "domdec/fold.h"
#include "nonbonded/parts.h"

enum { GUESTS = 7, ZONES = 2, ATOMS_PER_PIECE = 400, MOST_PIECES = 128 };

/* The pieces that nobody has claimed. The owner takes from the front and guests from the back. */
struct __attribute__((aligned(8))) offer {
    uint8_t front[ZONES], back[ZONES];
    uint16_t round;
    uint16_t open_to_guests;
};

enum seat { SEAT_FREE, SEAT_GUEST, SEAT_OWNER };

/* What a rank shows its mates. A guest holds a seat, which is a copy of the force sums, from before it claims a piece
   until it has finished it. The owner ends no step before it has held all seats. */
struct desk {
    _Alignas(64) struct offer offer;
    _Alignas(64) int32_t seats[GUESTS];
    int32_t visited;
    struct status status; /* The guests'. */
    _Alignas(64) struct pair_task task;
    int pieces;
    struct box box;
    struct pair_list lists[MIRRORS];
};

int desk_guests(const struct domain *domain)
{
    return commons_are_shared(domain->commons) ? GUESTS : 0;
}

/* A GPU's is never used. */
struct desk *desk_create(struct commons *commons)
{
    return TS_COMMONS_NEW(commons, struct desk, 1);
}

static struct offer offer_at(const struct desk *desk)
{
    struct offer offer;
    __atomic_load(&desk->offer, &offer, __ATOMIC_ACQUIRE);
    return offer;
}

/* If it fails, `seen` becomes what is there now. */
static bool change_offer(struct desk *desk, struct offer *seen, struct offer next)
{
    return __atomic_compare_exchange(&desk->offer, seen, &next, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static bool take_seat(struct desk *desk, int seat, enum seat as)
{
    int32_t found = SEAT_FREE;
    return __atomic_compare_exchange_n(&desk->seats[seat], &found, as, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static void leave_seat(struct desk *desk, int seat)
{
    __atomic_store_n(&desk->seats[seat], SEAT_FREE, __ATOMIC_RELEASE);
}

/* Energies and virials are tallied by the rank that computes them, in its own step; so guests get only forces. */
void aid_open_interior(struct nonbonded *nonbonded, struct pair_task task)
{
    const struct domain *domain = nonbonded->domain;
    struct desk *desk = nonbonded->desk;
    desk->task = task;
    desk->pieces = int_clamp(domain->atoms.home_count / (ATOMS_PER_PIECE * domain->device->threads), 1, MOST_PIECES);
    desk->box = *domain->atoms.box;
    for (int index = 0; index < nonbonded->set_count; index++)
        desk->lists[index] = *nonbonded_list(nonbonded, index);
    struct offer offer = {.back[CLUSTERS_INTERIOR] = (uint8_t)desk->pieces,
                          .round = (uint16_t)(offer_at(desk).round + 1),
                          .open_to_guests = task.wanted == WANT_FORCES};
    __atomic_store(&desk->offer, &offer, __ATOMIC_RELEASE);
}

void aid_open_boundary(struct nonbonded *nonbonded)
{
    struct desk *desk = nonbonded->desk;
    struct offer seen = offer_at(desk), next;
    do {
        next = seen;
        next.back[CLUSTERS_BOUNDARY] = (uint8_t)desk->pieces;
    } while (!change_offer(desk, &seen, next));
}

static int pieces_left(struct offer offer, enum cluster_zone zone)
{
    return offer.back[zone] - offer.front[zone];
}

static bool claim(struct desk *desk, enum cluster_zone zone, bool as_guest, struct pair_piece *piece)
{
    struct offer seen = offer_at(desk);
    while (pieces_left(seen, zone) > 0 && (!as_guest || seen.open_to_guests)) {
        struct offer next = seen;
        const int index = as_guest ? --next.back[zone] : next.front[zone]++;
        if (change_offer(desk, &seen, next)) {
            *piece = (struct pair_piece){zone, index, desk->pieces};
            return true;
        }
    }
    return false;
}

bool aid_take_own(struct nonbonded *nonbonded, enum cluster_zone zone, struct pair_piece *piece)
{
    return claim(nonbonded->desk, zone, false, piece);
}

static void take_over_from_guests(const struct domain *domain, struct desk *desk)
{
    struct status *status = domain->atoms.status;
    fold_forces_cpu(domain->device, 0, &(struct fold_forces_args){&domain->atoms});
    status->wide_used |= desk->status.wide_used;
    if (desk->status.fault)
        status_raise(status, desk->status.fault, desk->status.fault_atom, desk->status.fault_detail);
    desk->status = (struct status){.fault = FAULT_NONE};
    desk->visited = false;
}

bool aid_collect(struct nonbonded *nonbonded)
{
    struct desk *desk = nonbonded->desk;
    int held = 0;
    for (int seat = 0; seat < GUESTS; seat++)
        held +=
            __atomic_load_n(&desk->seats[seat], __ATOMIC_RELAXED) == SEAT_OWNER || take_seat(desk, seat, SEAT_OWNER);
    if (held < GUESTS)
        return false;
    if (desk->visited)
        take_over_from_guests(nonbonded->domain, desk);
    for (int seat = 0; seat < GUESTS; seat++)
        leave_seat(desk, seat);
    return true;
}

/* The mate with the most left to do, counting the steps that it is behind first; -1 if none has anything to give. */
static int neediest_mate(const struct nonbonded *nonbonded, enum aid_whom whom)
{
    const struct commons *commons = nonbonded->domain->commons;
    const uint16_t round = offer_at(nonbonded->desk).round;
    int neediest = -1, most = INT32_MIN;
    for (int mate = 0; mate < commons_mate_count(commons); mate++) {
        const struct desk *desk = commons_entrance(commons, mate);
        if (!desk)
            continue;
        const struct offer offer = offer_at(desk);
        const int behind = (int16_t)(round - offer.round),
                  left = pieces_left(offer, CLUSTERS_INTERIOR) + pieces_left(offer, CLUSTERS_BOUNDARY);
        const int need = behind * ZONES * MOST_PIECES + left;
        /* The owner would be done with a last piece as soon as a guest. */
        if (offer.open_to_guests && left > 1 && (behind > 0 || whom == AID_ANYONE) && need > most)
            neediest = mate, most = need;
    }
    return neediest;
}

static void compute_as_guest(struct nonbonded *nonbonded, int mate, int seat, struct pair_piece piece)
{
    const struct commons *commons = nonbonded->domain->commons;
    struct desk *desk = commons_entrance(commons, mate);
    const enum phase interrupted = meter_enter(nonbonded->domain->meter, PHASE_AID);
    for (int index = 0; index < nonbonded->set_count; index++) {
        struct pair_forces_args args = nonbonded->sets[index].forces;
        struct pair_list *list = &args.list;
        *list = desk->lists[index];
#define VIEW(array) list->array = commons_view(commons, mate, list->array);
        EACH_LIST_ARRAY(VIEW)
        list->box = &desk->box;
        list->mirror.forces.global = list->global;
        list->mirror.forces.status = &desk->status;
        args.first_copy = 1 + seat;
        nonbonded_run_piece(nonbonded, &nonbonded->sets[index], args, piece, desk->task);
    }
    __atomic_store_n(&desk->visited, true, __ATOMIC_RELAXED);
    meter_enter(nonbonded->domain->meter, interrupted);
}

bool aid_give(struct nonbonded *nonbonded, enum aid_whom whom)
{
    const int mate = neediest_mate(nonbonded, whom), self = comm_rank_on_node(nonbonded->domain->comm);
    struct desk *desk = mate < 0 ? NULL : commons_entrance(nonbonded->domain->commons, mate);
    /* Each rank tries the same seat first, whose sums it may still have in its cache. */
    for (int tries = 0; desk && tries < GUESTS; tries++) {
        const int seat = (self + tries) % GUESTS;
        if (__atomic_load_n(&desk->seats[seat], __ATOMIC_RELAXED) != SEAT_FREE || !take_seat(desk, seat, SEAT_GUEST))
            continue;
        struct pair_piece piece;
        const bool claimed =
            claim(desk, CLUSTERS_BOUNDARY, true, &piece) || claim(desk, CLUSTERS_INTERIOR, true, &piece);
        if (claimed)
            compute_as_guest(nonbonded, mate, seat, piece);
        leave_seat(desk, seat);
        return claimed;
    }
    return false;
}
