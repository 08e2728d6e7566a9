/* Conjugate gradients (Polak and Ribiere), preconditioned with the masses, on the surface that the constraints allow.
 */
#include "engine/parts.h"

/* No atom moves further in one iteration, in Å. */
#define LONGEST_MOVE 0.3

struct probe {
    double step, energy, slope;
    double squared, overlap; /* The force times the descent here, and times the descent where the line began. */
};

static void move_along(struct engine *engine, double step)
{
    engine_forget_forces(engine);
    integrator_edit(engine->integrator, (struct edit_groups_args){.edit = EDIT_MOVE, .amount = (float)step});
    engine->needs_search = true;
}

static bool probe_here(struct engine *engine, struct edit_groups_args edit, struct probe *probe, double *longest,
                       struct error *error)
{
    double terms[ENERGY_TERMS];
    if (!engine_evaluate(engine, true, error))
        return false;
    struct edit_result result = integrator_edit(engine->integrator, edit);
    probe->energy = engine_potential(engine, terms);
    probe->slope = tally_value(&result.total, TALLY_SLOPE);
    probe->squared = tally_value(&result.total, TALLY_GRADIENT_SQUARED);
    probe->overlap = tally_value(&result.total, TALLY_GRADIENT_OVERLAP);
    *longest = result.longest;
    return true;
}

/* Leaves the atoms at `end`, whose step is 0 if the energy would not fall. */
static bool search_line(struct engine *engine, const struct probe *start, double limit, struct probe *end,
                        struct error *error)
{
    /* The rounding of single-precision terms, summed over the system. */
    const double noise = 1e-5 * sqrt(system_atom_count(&engine->system)) + 1e-7 * fabs(start->energy);
    double step = fmin(engine->progress.line_step, limit), unused = 0;
    *end = *start;
    for (int attempt = 0; attempt < 6; attempt++) {
        move_along(engine, step - end->step);
        end->step = step;
        if (!probe_here(engine, (struct edit_groups_args){.edit = EDIT_COMPARE}, end, &unused, error))
            return false;
        bool lower = end->energy < start->energy + noise;
        if (lower && (fabs(end->slope) < -0.5 * start->slope || (end->slope < 0 && step == limit) || attempt >= 2))
            return true;
        double secant = end->slope > start->slope ? start->slope / (start->slope - end->slope) : INFINITY;
        step = fmin(step * fmax(fmin(secant, lower ? 4 : 0.5), 0.1), limit);
    }
    move_along(engine, -end->step);
    end->step = 0;
    return true;
}

bool engine_minimize(struct engine *engine, struct error *error)
{
    struct progress *progress = &engine->progress;
    struct probe start = {0}, end = {0};
    double longest = 0;
    progress->on_step = true;
    engine->meter.sampling = false;
    if (engine->evaluated && engine_met_close_pairs(engine))
        engine_forget_forces(engine);
    engine->soft_cores = true;
    if (progress->line_step == 0)
        progress->line_step = 1e-3;
    struct edit_groups_args turn = {.edit = EDIT_TURN, .amount = (float)progress->conjugacy};
    bool ok = probe_here(engine, turn, &start, &longest, error);
    turn.amount = 0;
    if (ok && start.slope > -0.01 * start.squared)
        ok = probe_here(engine, turn, &start, &longest, error);
    if (ok && start.slope < 0 && longest > 0)
        ok = search_line(engine, &start, LONGEST_MOVE / longest, &end, error);
    engine->soft_cores = false;
    engine_forget_forces(engine);
    integrator_edit(engine->integrator, (struct edit_groups_args){.edit = EDIT_SCALE_VELOCITIES, .amount = 0});
    if (!ok)
        return false;
    progress->conjugacy = end.step > 0 ? fmin(fmax((end.squared - end.overlap) / start.squared, 0), 2) : 0;
    progress->line_step = end.step > 0 ? end.step * 1.2 : fmax(progress->line_step / 10, 1e-7);
    engine_set_step(engine, progress->step + 1);
    return true;
}
