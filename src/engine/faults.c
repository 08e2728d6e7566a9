/* What the host does when it looks at the device: learn how far it got, make room, or explain a blow-up. */
#include "engine/parts.h"

static const char machine_remedy[] = "No input can cause that, so tessera, MPI or the machine is at fault; resume with "
                                     "TESSERA_PEERS=1 or on other nodes, and report it.";

static struct status download_status(struct engine *engine)
{
    struct status status;
    device_download(engine->device, &status, engine->domain->atoms.status, sizeof status);
    return status;
}

static int32_t largest_of_ranks(const struct engine *engine, int32_t value)
{
    comm_max_int32(engine->comm, &value, 1);
    return value;
}

bool engine_has_fault(struct engine *engine)
{
    return largest_of_ranks(engine, download_status(engine).fault) != FAULT_NONE;
}

bool engine_met_close_pairs(struct engine *engine)
{
    return largest_of_ranks(engine, download_status(engine).close_pairs);
}

void engine_upload_fault(struct engine *engine, enum fault fault)
{
    device_upload(engine->device, &engine->domain->atoms.status->fault, &(int32_t){fault}, sizeof(int32_t));
}

static bool explain_census(enum census_subject subject, const char *remedy, struct error *error)
{
    static const char *const subjects[] = {[CENSUS_ATOMS] = "atom",
                                           [CENSUS_BONDED_TERMS] = "bonded term",
                                           [CENSUS_GROUPS] = "rigid group",
                                           [CENSUS_SITES] = "virtual site"};
    if (subject == CENSUS_EXCLUSIONS)
        return error_append(error, "the count of excluded pairs is off, so bonded atoms have been torn apart. %s.",
                            remedy);
    return error_append(error, "the ranks no longer hold each %s exactly once. %s", subjects[subject], machine_remedy);
}

static bool explain(const struct engine *engine, const struct status *status, struct error *error)
{
    static const char *const terms[ENERGY_TERMS] = {"bond",           "angle",     "dihedral",
                                                    "correction map", "improper",  "electrostatic",
                                                    "nonbonded",      "restraint", "applied"};
    const char *remedy = "Minimize the structure first, and check the cell and the time step (tessera check does both)";
    const struct topology *topology = &engine->input->topology;
    struct atom_label atom = topology_label(topology, int_max(status->fault_atom, 0));
    error_set(error, "the simulation blew up at step %lld: ", (long long)engine->progress.step);
    switch (status->fault) {
    case FAULT_FORCE:
        return error_append(error,
                            "the %s force on %s is not a number or is beyond %.0e kcal/mol/A, so atoms overlap. %s.",
                            terms[status->fault_detail], atom.text, WIDE_LIMIT / FORCE_UNITS, remedy);
    case FAULT_SUM:
        return error_append(
            error,
            "many large forces on %s, or on an atom held rigidly to it, add up to over %.0f kcal/mol/A. "
            "Check the charges, restraints and coordinates there.",
            atom.text, NARROW_SUM_LIMIT / FORCE_UNITS);
    case FAULT_CONSTRAINT:
        return error_append(error, "the rigid bonds (constraints) at %s could not be restored. %s.", atom.text, remedy);
    case FAULT_SPEED:
        return error_append(error, "%s, or an atom held rigidly to it, is moving too fast. %s.", atom.text, remedy);
    case FAULT_CENSUS:
        return explain_census(status->fault_detail, remedy, error);
    case FAULT_STRAY:
        return error_append(error, "%s is moving so fast that it outran its rank's domain. %s.", atom.text, remedy);
    case FAULT_HALO:
        return error_append(error, "a rank's copy of %s differs from the original. %s", atom.text, machine_remedy);
    case FAULT_TERM:
        return error_append(error, "%s and %s share a bonded term but have been torn apart. %s.", atom.text,
                            topology_label(topology, status->fault_detail).text, remedy);
    default:
        return error_append(
            error,
            "the barostat tried to change the cell by over 6%% at once. Minimize and equilibrate at constant volume "
            "first, or lengthen the piston's period.");
    }
}

static void note_progress(struct engine *engine, int64_t step)
{
    struct progress *progress = &engine->progress;
    if (step == progress->step)
        return;
    engine->cell_changed = engine->cell_changed && step < progress->step + engine->plan.mesh_interval;
    engine->needs_search = engine->searched = engine->evaluated = false;
    progress->step = step;
    progress->on_step = false;
    progress->conjugacy = progress->line_step = 0;
    if (engine->physics.barostat.kind != BAROSTAT_NONE)
        device_download(engine->device, &progress->cell, &engine->domain->atoms.box->cell, sizeof progress->cell);
    if (engine->physics.barostat.kind == BAROSTAT_PISTON || engine->physics.thermostat.rescaling == RESCALE_PERIODIC)
        device_download(engine->device, &progress->control, integrator_memory(engine->integrator),
                        sizeof progress->control);
}

/* These faults arise in a search, before any atom has moved, so the step can simply be tried again. */
static enum outcome recover(struct engine *engine, enum fault fault, struct error *error)
{
    if (fault == FAULT_LIST_FULL) {
        engine->device_bytes += nonbonded_make_room(engine->nonbonded);
        engine->list_growths++;
        engine_forget_recordings(engine);
        return OUTCOME_RETRY;
    }
    *(fault == FAULT_NO_ROOM ? &engine->plan.domain.headroom : &engine->plan.domain.term_reach) *= 1.5;
    return engine_load(engine, engine_unload(engine), false, error) ? OUTCOME_RETRY : OUTCOME_FAILED;
}

/* What the lowest rank that saw the fault says of it. Only the root has the names to explain that. */
static struct status status_of_witness(struct engine *engine, struct status own, bool is_witness)
{
    const int32_t precedence = is_witness ? comm_size(engine->comm) - comm_rank(engine->comm) : 0;
    const bool speaks = largest_of_ranks(engine, precedence) == precedence;
    int32_t words[3] = {speaks * own.fault, speaks * own.fault_atom, speaks * own.fault_detail};
    comm_sum_int32(engine->comm, words, TS_COUNT(words));
    return (struct status){.fault = words[0], .fault_atom = words[1], .fault_detail = words[2]};
}

enum outcome engine_settle(struct engine *engine, struct error *error)
{
    struct status status = download_status(engine);
    int64_t reached = fault_interrupts_move(status.fault) && status.fault_detail > 0
                          ? status.step[status.fault_detail - 1]
                          : status_step(&status);
    /* A rank stops at its own fault, while the others run on until they hear of it. Later faults follow from the first.
     */
    int32_t worst[2] = {status.fault, (int32_t)(engine->progress.step - reached)};
    comm_max_int32(engine->comm, worst, 2);
    note_progress(engine, engine->progress.step - worst[1]);
    int32_t first = reached == engine->progress.step ? status.fault : FAULT_NONE;
    enum fault fault = worst[0] == FAULT_NONE ? FAULT_NONE : largest_of_ranks(engine, first);
    TS_REQUIRE((fault == FAULT_NONE) == (worst[0] == FAULT_NONE));
    engine->mixed = fault_interrupts_move(fault) || !domain_is_alone(engine->domain);
    if (fault == FAULT_NONE)
        return OUTCOME_DONE;
    domain_discard_forces(engine->domain);
    engine_upload_status(engine, (struct status){.fault = FAULT_NONE});
    engine->evaluated = false;
    engine->needs_search = engine->cell_changed = true;
    const double longest_term = 1000;
    if (fault < FAULT_TERM || (fault == FAULT_TERM && engine->plan.domain.term_reach < longest_term))
        return recover(engine, fault, error);
    status = status_of_witness(engine, status, first == (int32_t)fault);
    comm_agree(engine->comm, !engine_is_root(engine) || explain(engine, &status, error), error);
    return OUTCOME_FAILED;
}
