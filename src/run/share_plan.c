#include "run/share_plan.h"

#include "base/memory.h"

#include <stdlib.h>

/* What the root works from. */
struct planner {
    const struct h5md_description *description;
    const struct h5md_parts *parts;
    int *leaders, *last_of_leader; /* By atom of the topology. */
    struct atom_set stored;
};

struct sent_atom {
    int32_t global, leader, stored;
};

static int first_part_of(int writer, int writers, int part_count)
{
    return writer * part_count / writers;
}

static int stored_atom(const struct planner *planner, int index)
{
    return planner->description->selection ? planner->description->selection[index] : index;
}

static int leader_of(const struct planner *planner, int global)
{
    int atom = global % planner->description->topology->atom_count;
    return planner->leaders[atom] < 0 ? -1 : global - atom + planner->leaders[atom];
}

/* The writers are spread evenly over the ranks that can write. */
static struct audience choose_writers(struct comm *comm, int part_count, bool reaches_folder)
{
    int32_t *able = TS_NEW(int32_t, comm_size(comm));
    able[comm_rank(comm)] = reaches_folder;
    comm_max_int32(comm, able, comm_size(comm));
    int count = 0;
    for (int rank = 0; rank < comm_size(comm); rank++)
        if (able[rank] || rank == ROOT)
            able[count++] = rank;
    struct audience audience = {.count = int_min(count, part_count)};
    audience.recipients = TS_NEW(struct recipient, audience.count);
    for (int writer = 0; writer < audience.count; writer++)
        audience.recipients[writer].rank = able[(int64_t)writer * count / audience.count];
    free(able);
    return audience;
}

static struct planner planner_make(const struct shares_setup *setup)
{
    const struct h5md_description *description = setup->description;
    const struct topology *topology = description->topology;
    struct planner planner = {description, &setup->parts, wrap_find_leaders(topology, setup->wrapping),
                              TS_NEW(int, topology->atom_count), atom_set_empty(description->atom_count)};
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (planner.leaders[atom] >= 0)
            planner.last_of_leader[planner.leaders[atom]] = atom;
    for (int index = 0; index < setup->parts.atom_count; index++)
        atom_set_add(&planner.stored, stored_atom(&planner, index));
    return planner;
}

static struct atom_set find_needed(const struct planner *planner)
{
    const int total = planner->description->atom_count;
    if (!planner->description->selection)
        return (struct atom_set){NULL, total};
    struct atom_set needed = atom_set_empty(total);
    for (int atom = 0; atom < total; atom++)
        if (atom_set_has(&planner->stored, atom))
            atom_set_add(&needed, leader_of(planner, atom) < 0 ? atom : leader_of(planner, atom));
    for (int atom = 0; atom < total; atom++)
        if (leader_of(planner, atom) >= 0 && atom_set_has(&needed, leader_of(planner, atom)))
            atom_set_add(&needed, atom);
    return needed;
}

static int first_stored_by(const struct planner *planner, int writer, int writers)
{
    return h5md_part_start(planner->parts, first_part_of(writer, writers, planner->parts->count));
}

static void find_ranges(const struct planner *planner, struct audience *audience)
{
    const int size = planner->description->topology->atom_count, writers = audience->count;
    struct recipient *to = audience->recipients;
    for (int writer = 0; writer < writers; writer++) {
        to[writer].first = INT32_MAX;
        to[writer].end = writer > 0 ? to[writer - 1].end : 0;
        for (int index = first_stored_by(planner, writer, writers);
             index < first_stored_by(planner, writer + 1, writers); index++) {
            int atom = stored_atom(planner, index), leader = leader_of(planner, atom);
            int last = leader < 0 ? atom : leader - leader % size + planner->last_of_leader[leader % size];
            to[writer].first = int_min(to[writer].first, leader < 0 ? atom : leader);
            to[writer].end = int_max(to[writer].end, last + 1);
        }
    }
    for (int writer = writers - 2; writer >= 0; writer--)
        to[writer].first = int_min(to[writer].first, to[writer + 1].first);
}

/* Also says where each rank's atoms start. */
static struct sent_atom *list_atoms(const struct planner *planner, const struct audience *audience, int ranks,
                                    int32_t *first)
{
    struct sent_atom *atoms = NULL;
    int count = 0;
    for (int writer = 0; writer < audience->count; writer++) {
        const struct recipient *to = &audience->recipients[writer];
        int low = stored_atom(planner, first_stored_by(planner, writer, audience->count));
        int high = stored_atom(planner, first_stored_by(planner, writer + 1, audience->count) - 1);
        for (int atom = to->first; atom < to->end; atom++)
            if (atom_set_has(&audience->atoms, atom))
                TS_APPEND(atoms, count,
                          (struct sent_atom){atom, leader_of(planner, atom),
                                             atom >= low && atom <= high && atom_set_has(&planner->stored, atom)});
        for (int rank = to->rank; rank < ranks; rank++)
            first[rank + 1] = count;
    }
    return atoms;
}

static void receive_atoms(struct comm *comm, struct comm_parcels sending, struct share_plan *plan)
{
    struct sent_atom *atoms = comm_deliver(comm, sending, sizeof *atoms, &plan->atom_count);
    plan->atoms = TS_NEW(int, plan->atom_count);
    plan->leaders = TS_NEW(int, plan->atom_count);
    plan->stored = TS_NEW(bool, plan->atom_count);
    for (int i = 0; i < plan->atom_count; i++) {
        plan->atoms[i] = atoms[i].global;
        plan->stored[i] = atoms[i].stored;
    }
    for (int i = 0; i < plan->atom_count; i++)
        plan->leaders[i] = share_plan_find(plan, atoms[i].leader);
    free(atoms);
}

struct share_plan share_plan_make(struct comm *comm, const struct shares_setup *setup, int part_count,
                                  bool reaches_folder)
{
    struct share_plan plan = {.audience = choose_writers(comm, part_count, reaches_folder)};
    struct audience *audience = &plan.audience;
    int32_t *first = TS_NEW(int32_t, comm_size(comm) + 1);
    struct sent_atom *atoms = NULL;
    struct atom_set needed = {0};
    if (comm_rank(comm) == ROOT) {
        struct planner planner = planner_make(setup);
        audience->atoms = needed = find_needed(&planner);
        find_ranges(&planner, audience);
        atoms = list_atoms(&planner, audience, comm_size(comm), first);
        free(planner.leaders);
        free(planner.last_of_leader);
        free(planner.stored.bits);
    }
    comm_broadcast(comm, audience->recipients, audience->count * sizeof *audience->recipients);
    audience->atoms = engine_share_atom_set(comm, &needed);
    receive_atoms(comm, (struct comm_parcels){atoms, first}, &plan);
    for (int writer = 0; writer < audience->count; writer++)
        if (audience->recipients[writer].rank == comm_rank(comm)) {
            plan.first_part = first_part_of(writer, audience->count, part_count);
            plan.end_part = first_part_of(writer + 1, audience->count, part_count);
        }
    free(needed.bits);
    free(atoms);
    free(first);
    return plan;
}

void share_plan_clear(struct share_plan *plan)
{
    free(plan->atoms);
    free(plan->leaders);
    free(plan->stored);
    free(plan->audience.recipients);
    free(plan->audience.atoms.bits);
}

static int compare_integers(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

int share_plan_find(const struct share_plan *plan, int global)
{
    if (plan->atom_count == 0 || global < plan->atoms[0])
        return -1;
    int without_gaps = global - plan->atoms[0];
    if (without_gaps < plan->atom_count && plan->atoms[without_gaps] == global)
        return without_gaps;
    const int *found = bsearch(&global, plan->atoms, plan->atom_count, sizeof global, compare_integers);
    return found ? (int)(found - plan->atoms) : -1;
}
