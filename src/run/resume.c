#include "run/resume.h"

#include "base/memory.h"
#include "io/safe_file.h"
#include "run/analyses.h"
#include "run/fingerprint.h"
#include "run/joining.h"
#include "run/journal.h"

#include <inttypes.h>
#include <stdlib.h>

/* A check takes no steps, so a loop that waits for energies to change would never end. */
enum { MAX_CHECKED_COMMANDS = 100000 };

struct heading {
    uint64_t system_hash, start_hash, seed;
    struct place place;
};

/* What the startup needs. */
static void archive_heading(struct run *run, struct heading *heading, struct archive *archive)
{
    archive_uint64(archive, &heading->system_hash);
    archive_uint64(archive, &heading->start_hash);
    archive_uint64(archive, &heading->seed);
    archive_int64(archive, &heading->place.command);
    archive_int64(archive, &heading->place.steps_done);
    archive_uint64(archive, &heading->place.history);
    archive_bool(archive, &heading->place.finished);
    archive->failed |= heading->place.command < 1 || heading->place.steps_done < 0;
    claims_archive(&run->claims, archive);
    void *journal = run->journal.bytes;
    archive_block(archive, &journal, &run->journal.size);
    run->journal.bytes = journal;
    run->journal.reading = archive->reading;
}

/* What is restored when the deck has come back to the checkpoint. */
static bool archive_rest(struct run *run, struct archive *archive, struct error *error)
{
    archive_int64(archive, &run->moment);
    archive_int64(archive, &run->thermo_written);
    for (int kind = 0; kind < SERIES_KINDS; kind++)
        archive_int64(archive, &run->series_written[kind]);
    int count = run->kept_state_count;
    archive_count(archive, &count);
    for (int i = 0; i < count && !archive->failed; i++) {
        if (archive->reading)
            TS_APPEND(run->kept_states, run->kept_state_count, (struct kept_state){0});
        archive_text(archive, &run->kept_states[i].key);
        archive_block(archive, &run->kept_states[i].bytes, &run->kept_states[i].size);
    }
    return analyses_archive(run, archive, error);
}

bool resume_write_checkpoint(struct run *run, struct error *error)
{
    struct resumption *resumption = &run->resumption;
    analyses_collect(run);
    struct checkpoint checkpoint = {0};
    struct heading heading = {resumption->system_hash, resumption->start_hash, run->physics.seed, run->place};
    archive_heading(run, &heading, &checkpoint.parts[CHECKPOINT_RUN]);
    archive_rest(run, &checkpoint.parts[CHECKPOINT_RUN], NULL);
    void *bytes = NULL;
    team_save(&run->team, &bytes, &checkpoint.parts[CHECKPOINT_ENGINE].size);
    checkpoint.parts[CHECKPOINT_ENGINE].bytes = bytes;
    if (!joining_settle(run, SHARES_ON_DISK, error)) {
        checkpoint_clear(&checkpoint);
        return false;
    }
    recorder_write_checkpoint(run->recorder, resumption->path, resumption->previous_path, &checkpoint);
    resumption->last_written = timing_now();
    resumption->moment_written = run->moment;
    return true;
}

void resume_rescue(struct run *run, struct error *error)
{
    const struct resumption *resumption = &run->resumption;
    if (resumption->command_failed)
        run->place = resumption->before_command;
    if (run->phase != PHASE_LIVE || is_dry(run) || run->blown_up || run->place.command == 0 ||
        run->moment == resumption->moment_written || !engine_has_atoms(run->team.engine))
        return;
    struct error second;
    if (resume_write_checkpoint(run, &second) && recorder_flush(run->recorder, &second))
        error_append(error, "\nThe state at step %" PRId64 " is in %s. Mend the deck, and go on with --resume",
                     run->step, resumption->path);
}

bool resume_refuse(struct run *run, const char *difference, struct error *error)
{
    error_set(error,
              "%s belongs to other inputs: %s. Put the inputs back as they were, or leave out --resume to start over; "
              "the earlier files then go to backups",
              run->resumption.source, difference);
    return run_end(run, PHASE_FAILED, error);
}

static bool inconsistent(struct error *error)
{
    return error_set(error, "its contents are inconsistent");
}

static bool read_heading(struct run *run, bool seed_is_arbitrary, struct error *error)
{
    struct resumption *resumption = &run->resumption;
    struct archive *parts = resumption->checkpoint.parts;
    struct series_files *files = recorder_files(run->recorder, error);
    struct heading heading = {0};
    archive_heading(run, &heading, &parts[CHECKPOINT_RUN]);
    series_archive(files, &parts[CHECKPOINT_FILES]);
    if (parts[CHECKPOINT_RUN].failed || parts[CHECKPOINT_FILES].failed)
        return inconsistent(error) || error_prefix(error, "cannot resume from %s: ", resumption->source);
    if (heading.system_hash != resumption->system_hash)
        return resume_refuse(run, "the structure, its parameters or its restraints differ", error);
    if (heading.start_hash != resumption->start_hash)
        return resume_refuse(run, "the starting positions, velocities, cell or step differ", error);
    if (seed_is_arbitrary)
        run->physics.seed = heading.seed;
    resumption->place = heading.place;
    resumption->replaying = true;
    return true;
}

/* Leaves `source` NULL if there is no checkpoint at all. */
static bool read_newest(struct run *run, struct error *error)
{
    struct resumption *resumption = &run->resumption;
    const char *const paths[] = {resumption->path, resumption->previous_path};
    bool damaged = false;
    for (int i = 0; i < TS_COUNT(paths) && !resumption->source; i++) {
        if (!file_exists(paths[i]))
            continue;
        if (damaged)
            printf("Warning: %s; trying the previous checkpoint\n", error->message);
        enum checkpoint_verdict verdict = checkpoint_read(paths[i], &resumption->checkpoint, error);
        if (verdict == CHECKPOINT_UNUSABLE)
            return false;
        damaged = verdict == CHECKPOINT_DAMAGED;
        resumption->source = damaged ? NULL : paths[i];
    }
    return !damaged || error_append(error, ", and there is no other checkpoint. Start a deck from the restart files, "
                                           "or leave out --resume to start over");
}

bool resume_prepare(struct run *run, const struct frame *start, bool seed_is_arbitrary, struct error *error)
{
    struct resumption *resumption = &run->resumption;
    resumption->path = memory_format("%s.checkpoint", run->first_prefix);
    resumption->previous_path = memory_format("%s.previous.checkpoint", run->first_prefix);
    resumption->system_hash = fingerprint_system(&run->system);
    resumption->start_hash = fingerprint_frame(start);
    resumption->last_written = timing_now();
    resumption->moment_written = run->moment;
    if (!run->options.resume)
        return true;
    if (!read_newest(run, error))
        return false;
    if (resumption->source)
        return read_heading(run, seed_is_arbitrary, error);
    printf("Info: There is no %s, so the run starts from the beginning\n", resumption->path);
    return true;
}

bool resume_start_over(struct run *run, struct error *error)
{
    return run->options.resume || run->options.check_only ||
           (claims_move_aside(&run->claims, run->resumption.previous_path, error) &&
            claims_move_aside(&run->claims, run->resumption.path, error));
}

void resume_clear(struct resumption *resumption)
{
    free(resumption->path);
    free(resumption->previous_path);
    checkpoint_clear(&resumption->checkpoint);
}

static bool replay_callbacks(struct run *run, struct error *error)
{
    bool ok = true;
    run->stepping = true;
    while (ok && journal_enter(&run->journal, JOURNAL_ENERGIES, run->place.command)) {
        struct observables observables = {0};
        journal_energies(&run->journal, &observables);
        ok = !run->callback || run->callback(run->callback_context, &observables, error);
    }
    run->stepping = false;
    return ok;
}

static bool arrive(struct run *run, struct error *error)
{
    struct resumption *resumption = &run->resumption;
    if (run->place.history != resumption->place.history)
        return resume_refuse(run, "the physics, or the commands up to the checkpoint, differ", error);
    struct archive *parts = resumption->checkpoint.parts;
    bool ok = archive_rest(run, &parts[CHECKPOINT_RUN], error) &&
              (!parts[CHECKPOINT_RUN].failed || inconsistent(error)) &&
              team_restore(&run->team, parts[CHECKPOINT_ENGINE].bytes, parts[CHECKPOINT_ENGINE].size, error);
    if (!ok)
        return error_prefix(error, "cannot resume from %s: ", resumption->source);
    /* A damaged checkpoint must not take the place of the good one when the next is written. */
    if (resumption->source != resumption->path && !claims_move_aside(&run->claims, resumption->path, error))
        return false;
    checkpoint_clear(&resumption->checkpoint);
    journal_go_live(&run->journal);
    resumption->replaying = false;
    resumption->moment_written = run->moment;
    run->place = resumption->place;
    run->step = engine_step(run->team.engine);
    printf("Info: Resuming from %s at step %" PRId64 "\n", resumption->source, run->step);
    return true;
}

enum course resume_begin_command(struct run *run, enum command_kind kind, uint64_t details, struct error *error)
{
    if (!run_accepts_commands(run, error))
        return COURSE_FAILED;
    if (!run->resumption.command_failed)
        run->resumption.before_command = run->place;
    run->resumption.command_failed = false;
    uint64_t history = fingerprint_integer(run->place.history, run->place.steps_done);
    history = fingerprint_integer(fingerprint_integer(history, kind), details);
    run->place = (struct place){.command = run->place.command + 1, .history = history};
    if (run->options.check_only && run->place.command > MAX_CHECKED_COMMANDS) {
        error_set(error, "The check ends after %d commands", MAX_CHECKED_COMMANDS);
        run_end(run, PHASE_CHECK_ENDED, error);
        return COURSE_FAILED;
    }
    if (!run->resumption.replaying)
        return run->options.check_only ? COURSE_SKIP : COURSE_PERFORM;
    bool arrives = run->place.command == run->resumption.place.command;
    if (replay_callbacks(run, error) && (!arrives || arrive(run, error)))
        return arrives ? COURSE_ARRIVED : COURSE_SKIP;
    run_end(run, PHASE_FAILED, error);
    return COURSE_FAILED;
}

bool resume_end_command(struct run *run, bool ok)
{
    run->resumption.command_failed = !ok;
    return ok;
}

void resume_leave_state(struct run *run)
{
    run->resumption.before_command = (struct place){0};
}
