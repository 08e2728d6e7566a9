/* What the files of this folder share on the root. Nothing outside it includes this. */
#pragma once

#include "analysis/insitu.h"
#include "run/claims.h"
#include "run/energy_log.h"
#include "run/recorder.h"
#include "run/run.h"
#include "run/team.h"
#include "run/timing.h"

/* Where in the deck a run is. Only commands that change the simulation count. */
struct place {
    int64_t command;
    int64_t steps_done; /* Of that command. */
    uint64_t history;   /* A hash of the commands so far, without the length of the last. */
    bool finished;      /* The final files hold this state. */
};

struct declared_analysis {
    char **words; /* KIND and its options. */
    int word_count;
    char *name;
    int interval;
    struct analysis *analysis;   /* NULL before the startup. */
    int64_t sampled, summarised; /* Moments; 0 for never. */
    struct frame sampled_at;     /* Step and time only. */
    bool uncollected;            /* The last sample has no row yet. */
    bool in_file;                /* The handles are those of the open H5MD file. */
    int newest_handles[ANALYSIS_MAX_SERIES], summary_handles[ANALYSIS_MAX_SERIES];
};

struct kept_state {
    char *key;
    void *bytes;
    size_t size;
};

enum run_phase { PHASE_LIVE, PHASE_STOPPED, PHASE_CHECK_ENDED, PHASE_FAILED };

struct resumption {
    char *path, *previous_path; /* Of the checkpoints. */
    uint64_t system_hash, start_hash;
    bool replaying; /* The deck has not reached `place` yet. */
    struct place place;
    struct checkpoint checkpoint;
    const char *source; /* Whichever of the two paths was read. */
    double last_written;
    int64_t moment_written;
    bool command_failed;
    struct place before_command; /* Its `command` is 0 once the engine has left the state of that place. */
};

struct examination {
    bool structure_done;
    double timestep_done;
    int problems, warnings;
    struct observables observables;
};

struct run {
    struct run_options options;
    struct team team;
    enum run_phase phase;
    struct error ending; /* Why the phase is no longer live. */
    bool started, stepping;
    bool blown_up; /* Until the deck loads another state. */

    struct system system;
    struct topology all_atoms;      /* Empty until something needs all copies. */
    struct frame start;             /* The positions of all atoms after the startup. */
    struct dvec3 *start_velocities; /* Of one copy; NULL if they were drawn. */
    double start_temperature;
    struct dvec3 start_strain_rate;
    struct bias_label *bias_labels;
    char *deck_text;
    struct physics physics;
    struct output_settings outputs; /* With every path spelled out. */
    char first_prefix[SETTING_TEXT_SIZE];

    int64_t step;
    int64_t moment; /* Counts from 1, and goes up whenever the atoms move or the step changes. */
    int64_t series_written[SERIES_KINDS], thermo_written; /* Moments; 0 for never. */
    struct place place;
    struct archive journal;
    struct resumption resumption;
    struct examination examination;

    struct declared_analysis *analyses;
    struct kept_state *kept_states;
    int analysis_count, kept_state_count;
    void *result; /* The last that was measured or replayed. */
    energy_callback callback;
    void *callback_context;

    struct claims claims;
    struct recorder *recorder;
    bool h5md_is_open, h5md_has_frames;
    int thermo_handle, speed_handle; /* The second is -1 while the file has no such series. */
    struct frame *unjoined;          /* Steps and cells of the frames that some part may still lack. */
    int unjoined_count;
    struct energy_log log;
    struct timing timing;
    int64_t stretch; /* The steps that take about as long as a signal may wait. */
};

static inline bool is_multiple(int64_t step, int interval)
{
    return interval > 0 && step % interval == 0;
}

/* For a series that includes the starting step, and has each moment once. */
static inline bool is_due(const struct run *run, int interval, int64_t written)
{
    return interval > 0 && written != run->moment && (written == 0 || is_multiple(run->step, interval));
}

/* The earlier of `step` and the first multiple of the interval after the present step. */
static inline int64_t next_multiple_before(const struct run *run, int interval, int64_t step)
{
    if (interval <= 0)
        return step;
    int64_t multiple = run->step - (run->step % interval + interval) % interval + interval;
    return multiple < step ? multiple : step;
}

/* Whether commands only keep count, because the deck is being checked or has yet to reach its checkpoint. */
static inline bool is_dry(const struct run *run)
{
    return run->options.check_only || run->resumption.replaying;
}

/* run.c */

/* False, with the reason, after the run has ended or inside a callback. */
bool run_accepts_commands(const struct run *run, struct error *error);

/* Makes this and all later commands fail with the error. Returns false. */
bool run_end(struct run *run, enum run_phase phase, const struct error *error);
const struct topology *run_all_atoms(struct run *run);
