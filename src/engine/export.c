/* From the atoms on the ranks to frames, analyses and the ranks that write. */
#include "engine/export.h"

#include "base/memory.h"
#include "engine/parts.h"

#include <stdlib.h>

/* The home atoms' vectors, in device memory: in `by_global` if that is given, and else in their own order. */
static struct dvec3 *export_home(struct engine *engine, enum exported what, struct dvec3 *by_global)
{
    struct domain *domain = engine->domain;
    /* The staging area is idle between searches, and has room for a velocity and a vector of each atom. */
    struct motion *velocities = (struct motion *)domain->staging;
    struct dvec3 *vectors = by_global ? by_global : (struct dvec3 *)(velocities + domain->atoms.capacity);
    if (what == EXPORT_VELOCITIES) {
        device_zero(engine->device, velocities, domain->atoms.home_count * sizeof *velocities);
        integrator_read_velocities(engine->integrator,
                                   engine_integrator_step(engine, engine_step_flags(engine, engine->progress.step)),
                                   velocities);
    }
    TS_LAUNCH(engine->device, export_atoms, domain->atoms.home_count,
              &((struct export_atoms_args){domain->atoms, what, velocities, by_global != NULL, vectors}));
    return vectors;
}

static struct dvec3 *room_for_all(struct engine *engine)
{
    if (!engine->exported && engine_is_root(engine))
        engine->exported = TS_DEVICE_NEW(engine->device, struct dvec3, system_atom_count(&engine->system));
    return engine->exported;
}

static void read_vectors(struct engine *engine, enum exported what, struct dvec3 *host)
{
    if (domain_is_alone(engine->domain))
        device_download(engine->device, host, export_home(engine, what, room_for_all(engine)),
                        system_atom_count(&engine->system) * sizeof *host);
    else
        domain_collect(engine->domain, export_home(engine, what, NULL), sizeof *host, host);
}

bool engine_read_frame(struct engine *engine, int arrays, struct frame *frame, struct error *error)
{
    if (arrays & (READ_VELOCITIES | READ_FORCES) && !engine_evaluate(engine, engine->progress.line_step > 0, error))
        return false;
    frame->atom_count = system_atom_count(&engine->system);
    frame->step = engine->progress.step;
    frame->time = (double)frame->step * engine->physics.timestep / 1000;
    frame->cell = engine_user_cell(engine);
    struct dvec3 **wanted[] = {&frame->positions, &frame->velocities, &frame->forces};
    for (enum exported what = EXPORT_POSITIONS; what <= EXPORT_FORCES; what++) {
        if (!(arrays & 1 << what))
            continue;
        if (!*wanted[what] && engine_is_root(engine))
            *wanted[what] = TS_NEW(struct dvec3, frame->atom_count);
        read_vectors(engine, what, *wanted[what]);
    }
    return true;
}

static const struct recipient *first_to_end_after(const struct audience *audience, int atom)
{
    int low = 0, high = audience->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (audience->recipients[middle].end > atom)
            high = middle;
        else
            low = middle + 1;
    }
    return audience->recipients + low;
}

struct atom_position *engine_send_positions(struct engine *engine, const struct audience *audience, int *count)
{
    const struct atoms *atoms = &engine->domain->atoms;
    const int ranks = comm_size(engine->comm), home = atoms->home_count;
    struct dvec3 *positions = TS_NEW(struct dvec3, home);
    struct coarse_point *names = TS_NEW(struct coarse_point, home);
    device_download(engine->device, positions, export_home(engine, EXPORT_POSITIONS, NULL), home * sizeof *positions);
    device_download(engine->device, names, atoms->coarse, home * sizeof *names);
    int32_t *first = TS_NEW(int32_t, ranks + 2);
    struct atom_position *outgoing = NULL;
    const struct recipient *const end = audience->recipients + audience->count;
    for (int pass = 0; pass < 2; pass++) {
        for (int atom = 0; atom < home; atom++) {
            int global = names[atom].global;
            if (!atom_set_has(&audience->atoms, global))
                continue;
            for (const struct recipient *to = first_to_end_after(audience, global); to < end && to->first <= global;
                 to++)
                if (outgoing)
                    outgoing[first[to->rank + 1]++] = (struct atom_position){positions[atom], global};
                else
                    first[to->rank + 2]++;
        }
        for (int rank = 0; !outgoing && rank < ranks; rank++)
            first[rank + 2] += first[rank + 1];
        outgoing = outgoing ? outgoing : TS_NEW(struct atom_position, first[ranks + 1]);
    }
    free(positions);
    free(names);
    struct atom_position *received =
        comm_deliver(engine->comm, (struct comm_parcels){outgoing, first}, sizeof *outgoing, count);
    free(outgoing);
    free(first);
    return received;
}

struct atom_set engine_share_atom_set(struct comm *comm, const struct atom_set *set)
{
    const bool is_root = comm_rank(comm) == ROOT;
    int32_t shape[2] = {is_root ? set->end : 0, is_root && set->bits}; /* The second is 0 for all atoms. */
    comm_broadcast(comm, shape, sizeof shape);
    if (!shape[1])
        return (struct atom_set){NULL, shape[0]};
    size_t bytes = atom_set_bytes(shape[0]);
    struct atom_set shared = {is_root ? memory_duplicate(set->bits, bytes, 1) : memory_allocate(bytes, 1), shape[0]};
    comm_broadcast(comm, shared.bits, bytes);
    return shared;
}

const struct dvec3 *engine_device_positions(struct engine *engine, const struct atom_set *needed)
{
    if (domain_is_alone(engine->domain))
        return export_home(engine, EXPORT_POSITIONS, room_for_all(engine));
    struct atom_set shared = engine_share_atom_set(engine->comm, needed);
    struct recipient root = {ROOT, 0, shared.end};
    int count = 0;
    struct atom_position *received = engine_send_positions(engine, &(struct audience){&root, 1, shared}, &count);
    if (count > 0) {
        struct place_positions_args args = {device_duplicate(engine->device, received, count, sizeof *received),
                                            room_for_all(engine)};
        TS_LAUNCH(engine->device, place_positions, count, &args);
        device_wait(engine->device);
        device_free(engine->device, args.positions);
    }
    free(received);
    free(shared.bits);
    return room_for_all(engine);
}
