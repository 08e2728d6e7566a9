/* The engine's part of a checkpoint: a header, struct progress, the plan, and the state of each atom in global order.
 */
#include "engine/parts.h"

#include "base/memory.h"
#include "device/fft.h"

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
                                      (int64_t)plan_bytes(&engine->plan), engine->progress};
        *size = sizeof header + header.plan_bytes + header.atom_count * sizeof *states;
        char *out = *bytes = memory_resize(NULL, *size, 1);
        memcpy(out, &header, sizeof header);
        memcpy(out + sizeof header, &engine->plan, header.plan_bytes);
        memcpy(out + sizeof header + header.plan_bytes, states, header.atom_count * sizeof *states);
    }
    free(states);
}

/* The limits below lie far beyond any run. They keep loops, indices and allocations bounded whatever the bytes are. */
static bool within(double value, double low, double high)
{
    return value >= low && value <= high;
}

static bool all_within(const double *values, int count, double low, double high)
{
    for (int i = 0; i < count; i++)
        if (!within(values[i], low, high))
            return false;
    return true;
}

/* Reading a bool that is neither 0 nor 1 is undefined. */
static bool is_boolean(const bool *flag)
{
    return *(const unsigned char *)flag <= 1;
}

static bool cell_is_sound(const struct cell *cell)
{
    for (int axis = 0; axis < 3; axis++)
        if (!within(dvec3_length(cell->edge[axis]), 1, 1e8) || !within(cell_width(cell, axis), 1, 1e8))
            return false;
    return within(dvec3_length(cell->origin), 0, 1e12);
}

static bool progress_is_sound(const struct progress *progress)
{
    const struct control_memory *control = &progress->control;
    return within((double)progress->step, 0, 0x1p62) && within((double)progress->draws, 0, 0x1p62) &&
           within((double)progress->on_step, 0, 1) && cell_is_sound(&progress->cell) &&
           within(progress->hottest, 0, 1e12) && all_within(control->strain_rate, 3, -1e6, 1e6) &&
           within(control->kinetic_sum, 0, 1e30) && within(control->kinetic_samples, 0, 0x1p62) &&
           within(progress->line_step, 0, 1e30) && within(progress->conjugacy, 0, 2);
}

/* A cut that lies outside its part leaves an empty box, which does no harm. */
static bool layout_is_sound(const struct layout *layout, int ranks)
{
    for (int rank = 0; rank < ranks && rank < MOST_RANKS; rank++)
        if (!within(layout->cuts[rank].axis, 0, 2))
            return false;
    return layout->ranks == ranks && ranks <= MOST_RANKS;
}

static bool survey_is_sound(const struct survey *survey, const struct cell *cell, const bool periodic[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double low = survey->occupied.low[axis], high = survey->occupied.high[axis];
        if (!within(cell_width(&survey->cell, axis) / cell_width(cell, axis), 0.5, 2) ||
            !(low >= -0.5 && low < high && high <= 0.5) || (periodic[axis] && high - low != 1))
            return false;
    }
    return !memcmp(survey->periodic, periodic, sizeof survey->periodic) && cell_is_sound(&survey->cell) &&
           within(survey->density, 1e-24, 10);
}

static bool lists_are_sound(const struct nonbonded_plan *plan, double reach)
{
    if (!within(plan->list_count, 1, MIRRORS))
        return false;
    double longest = 0;
    for (const struct list_plan *list = plan->lists; list < plan->lists + plan->list_count; list++) {
        if (!is_boolean(&list->coulomb) || !is_boolean(&list->lj) || !(list->coulomb || list->lj) ||
            !within(list->cutoff, 0.1, 1e4) || !within(list->inner_buffer, 0, list->outer_buffer) ||
            !within(list->young_buffer, 0, list->inner_buffer) || !within(list->outer_buffer, 0, 1e4))
            return false;
        longest = fmax(longest, list->cutoff + list->outer_buffer);
    }
    return reach == longest && within(plan->longest_exclusion, 0, 1e4) && within(plan->wander, 0, 1e3);
}

static bool mesh_is_sound(const struct ewald_plan *plan, const struct cell *cell)
{
    for (int axis = 0; axis < 3; axis++)
        if (!within(plan->size[axis], 2.0 * plan->order,
                    fmin(MOST_GRID_SIZE, 32 + 8 * dvec3_length(cell->edge[axis]))) ||
            fft_size_from(plan->size[axis]) != plan->size[axis])
            return false;
    return (plan->terms == SPLIT_SHORT || plan->terms == SPLIT_MEDIUM || plan->terms == SPLIT_LONG) &&
           within(plan->order, LEAST_MESH_ORDER, MOST_MESH_ORDER) && within(plan->window_bandwidth, 1, 100) &&
           plan->split_weights[0] == 1 && all_within(plan->split_weights, plan->terms, -1e6, 1e6);
}

static bool plan_is_sound(const struct plan *plan, const struct engine *engine, const struct cell *cell)
{
    const struct domain_plan *domain = &plan->domain;
    const struct physics *physics = &plan->physics;
    const bool *flags[] = {&plan->has_mesh,           &plan->for_gpu,
                           &domain->slow_forces,      &physics->nonbonded.implicit.on,
                           &physics->fixed_atoms,     &physics->fixed_atom_forces,
                           &physics->nonbonded.tables};
    for (int i = 0; i < TS_COUNT(flags); i++)
        if (!is_boolean(flags[i]))
            return false;
    return layout_is_sound(&plan->layout, comm_size(engine->comm)) &&
           survey_is_sound(&domain->survey, cell, engine->periodic) && within(domain->anchor_reach, 0, 10) &&
           within(domain->term_reach, 0, 1e4) && within(domain->headroom, 1, 1e3) &&
           lists_are_sound(&plan->nonbonded, domain->pair_reach) &&
           within(plan->prune_interval, 1, plan->search_interval) && plan->search_interval <= MOST_SEGMENT_STEPS &&
           plan->search_interval % plan->prune_interval == 0 &&
           within(plan->mesh_interval, 1, plan->has_mesh ? int_max(engine->physics.mesh_interval, 1) : 1) &&
           domain->slow_forces == (plan->mesh_interval > 1) &&
           plan->has_mesh == (engine->physics.nonbonded.coulomb == COULOMB_MESH && plan->nonbonded.lists[0].coulomb) &&
           (!plan->has_mesh ||
            (plan->ewald.cutoff == plan->nonbonded.lists[0].cutoff && mesh_is_sound(&plan->ewald, cell)));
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
    return (whole && progress_is_sound(&header->progress)) || error_set(error, "the saved state is damaged");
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
        if (header.plan_version == PLAN_VERSION && (size_t)header.plan_bytes <= sizeof engine->plan) {
            bool had_mesh = engine->plan.has_mesh; /* The charges may have changed since the state was saved. */
            memcpy(&engine->plan, plan, header.plan_bytes);
            replan = !plan_is_sound(&engine->plan, engine, &header.progress.cell) ||
                     (size_t)header.plan_bytes != plan_bytes(&engine->plan) || engine->plan.has_mesh != had_mesh ||
                     engine->plan.for_gpu != engine->device->is_gpu ||
                     !plan_suits_physics(&engine->plan, &engine->physics, header.progress.hottest);
        }
    }
    comm_broadcast(engine->comm, &header, sizeof header);
    engine->progress = header.progress;
    return engine_load(engine, states, replan, error);
}
