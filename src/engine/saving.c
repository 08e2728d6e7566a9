/* The engine's part of a checkpoint: a header, struct progress, the plan, and the state of each atom in global order.
 */
#include "engine/parts.h"

#include "base/memory.h"

#include <stdlib.h>

enum { STATE_VERSION = 1 };

struct saved_header {
    int64_t version, atom_count, plan_version, plan_bytes;
    struct progress progress;
};

_Static_assert(sizeof(struct saved_header) == 216 && sizeof(struct atom_state) == 64,
               "a change needs a new STATE_VERSION");

void engine_save(struct engine *engine, void **bytes, size_t *size)
{
    engine_sync(engine);
    struct atom_state *states = engine_unload(engine);
    *bytes = NULL;
    *size = 0;
    if (engine_is_root(engine)) {
        struct saved_header header = {STATE_VERSION, system_atom_count(&engine->system), PLAN_VERSION,
                                      sizeof engine->plan, engine->progress};
        *size = sizeof header + sizeof engine->plan + header.atom_count * sizeof *states;
        char *out = *bytes = memory_resize(NULL, *size, 1);
        memcpy(out, &header, sizeof header);
        memcpy(out + sizeof header, &engine->plan, sizeof engine->plan);
        memcpy(out + sizeof header + sizeof engine->plan, states, header.atom_count * sizeof *states);
    }
    free(states);
}

static bool read_header(const struct engine *engine, const char *bytes, size_t size, struct saved_header *header,
                        struct error *error)
{
    if (size >= sizeof *header)
        memcpy(header, bytes, sizeof *header);
    if (header->version > STATE_VERSION)
        return error_set(error, "the saved state has format %lld; use a newer tessera", (long long)header->version);
    if (header->version == STATE_VERSION && header->atom_count != system_atom_count(&engine->system))
        return error_set(error, "the saved state has %lld atoms, but the structure has %d",
                         (long long)header->atom_count, system_atom_count(&engine->system));
    bool whole = header->version == STATE_VERSION && header->plan_bytes >= 0 &&
                 size == sizeof *header + header->plan_bytes + header->atom_count * sizeof(struct atom_state);
    return whole || error_set(error, "the saved state is damaged");
}

bool engine_restore(struct engine *engine, const void *bytes, size_t size, struct error *error)
{
    struct saved_header header = {0};
    struct atom_state *states = NULL;
    bool ok = !engine_is_root(engine) || read_header(engine, bytes, size, &header, error), replan = true;
    if (!comm_agree(engine->comm, ok, error))
        return false;
    if (engine_is_root(engine)) {
        const char *plan = (const char *)bytes + sizeof header;
        states = memory_duplicate(plan + header.plan_bytes, header.atom_count, sizeof *states);
        if (header.plan_version == PLAN_VERSION && header.plan_bytes == sizeof engine->plan) {
            memcpy(&engine->plan, plan, sizeof engine->plan);
            replan = engine->plan.ranks != comm_size(engine->comm) || engine->plan.for_gpu != engine->device->is_gpu ||
                     !plan_suits_physics(&engine->plan, &engine->physics, header.progress.hottest);
        }
    }
    comm_broadcast(engine->comm, &header, sizeof header);
    engine->progress = header.progress;
    return engine_load(engine, states, replan, error);
}
