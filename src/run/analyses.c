#include "run/analyses.h"

#include "base/memory.h"
#include "run/declaration.h"
#include "run/fingerprint.h"
#include "run/outputs.h"
#include "run/results.h"
#include "run/resume.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static struct declared_analysis *find(struct run *run, const char *name)
{
    for (int i = 0; i < run->analysis_count; i++)
        if (strcmp(run->analyses[i].name, name) == 0)
            return &run->analyses[i];
    return NULL;
}

static void forget(struct declared_analysis *declared)
{
    if (declared->analysis)
        analysis_destroy(declared->analysis);
    declaration_clear(declared);
}

void analyses_clear(struct run *run)
{
    for (int i = 0; i < run->analysis_count; i++)
        forget(&run->analyses[i]);
    free(run->analyses);
}

static bool create(struct run *run, struct declared_analysis *declared, struct error *error)
{
    declared->analysis = analysis_create(run->team.device, declared->words[0], (const char *const *)declared->words + 1,
                                         declared->word_count - 1, run_all_atoms(run), &run->start, error);
    return declared->analysis != NULL;
}

static bool count_as_command(struct run *run, const struct declared_analysis *declared, struct error *error)
{
    uint64_t hash = fingerprint_text(fingerprint_integer(0, declared->interval), declared->name);
    for (int i = 0; i < declared->word_count; i++)
        hash = fingerprint_text(hash, declared->words[i]);
    return resume_begin_command(run, COMMAND_ANALYZE, hash, error) != COURSE_FAILED;
}

bool analyses_start(struct run *run, struct error *error)
{
    for (int i = 0; i < run->analysis_count; i++)
        if (!create(run, &run->analyses[i], error))
            return error_prefix(error, "analyze %s %s: ", run->analyses[i].words[0], run->analyses[i].name);
    for (int i = 0; i < run->analysis_count; i++)
        if (!count_as_command(run, &run->analyses[i], error))
            return false;
    return true;
}

bool run_analyze(struct run *run, int word_count, const char *const *words, struct error *error)
{
    if (!run_accepts_commands(run, error))
        return false;
    if (word_count >= 2 && find(run, words[1]))
        return error_set(error, "there already is an analysis named %s; choose another name", words[1]);
    struct declared_analysis declared = {0};
    if (!declaration_parse(word_count, words, &declared, error) || (run->started && !create(run, &declared, error))) {
        forget(&declared);
        return error_prefix(error, "analyze %s %s: ", words[0], words[1]);
    }
    TS_APPEND(run->analyses, run->analysis_count, declared);
    return !run->started || count_as_command(run, &declared, error);
}

static bool declare_results(const struct declared_analysis *declared, const struct analysis_results *results,
                            int *handles, struct h5md_writer *writer, struct error *error)
{
    struct analysis_results lists = analysis_constants(declared->analysis);
    struct h5md_constant constants[ANALYSIS_MAX_SERIES];
    for (int i = 0; i < lists.count; i++)
        constants[i] = (struct h5md_constant){lists.series[i].name, lists.series[i].values,
                                              (int)analysis_series_length(&lists.series[i])};
    bool ok = true;
    for (int i = 0; ok && i < results->count; i++) {
        const struct analysis_series *result = &results->series[i];
        bool is_value = strcmp(result->name, "value") == 0;
        char *name = memory_format("%s%s%s", declared->name, is_value ? "" : "_", is_value ? "" : result->name);
        struct h5md_series series = {.section = H5MD_ANALYSIS,
                                     .name = name,
                                     .kind = is_value ? declared->words[0] : NULL,
                                     .unit = result->unit,
                                     .rank = result->triangular ? 0 : result->rank,
                                     .triangular = result->triangular,
                                     .single = result->rank == SERIES_MAX_RANK,
                                     .constants = constants,
                                     .constant_count = is_value ? lists.count : 0};
        for (int axis = 0; axis < series.rank; axis++)
            series.shape[axis] = (int)result->shape[axis];
        ok = h5md_writer_declare_series(writer, &series, &handles[i], error);
        free(name);
    }
    return ok;
}

bool analyses_declare_series(struct run *run, struct h5md_writer *writer, struct error *error)
{
    for (int i = 0; i < run->analysis_count; i++) {
        struct declared_analysis *declared = &run->analyses[i];
        if (declared->in_file)
            continue;
        struct analysis_results newest = analysis_newest(declared->analysis);
        if (!declare_results(declared, &newest, declared->newest_handles, writer, error))
            return false;
        struct analysis_results summary = analysis_summary(declared->analysis);
        if (!declare_results(declared, &summary, declared->summary_handles, writer, error))
            return false;
        declared->in_file = true;
    }
    return true;
}

int64_t analyses_next_sample(const struct run *run, int64_t step)
{
    for (int i = 0; i < run->analysis_count; i++)
        step = next_multiple_before(run, run->analyses[i].interval, step);
    return step;
}

static bool fetch_positions(struct run *run, const struct dvec3 **positions, struct frame *now, struct error *error)
{
    struct atom_set needed = atom_set_empty(run_atom_count(run));
    for (int i = 0; i < run->analysis_count; i++)
        if (is_due(run, run->analyses[i].interval, run->analyses[i].sampled))
            atom_set_join(&needed, analysis_needed_atoms(run->analyses[i].analysis));
    bool ok = team_read_frame(&run->team, 0, now, error) &&
              team_call(&run->team, (struct call_scalars){.kind = CALL_DEVICE_POSITIONS},
                        (struct call_data){.needed = &needed, .device_positions = positions}, error);
    free(needed.bits);
    return ok;
}

bool analyses_sample(struct run *run, struct error *error)
{
    analyses_collect(run);
    const struct dvec3 *positions = NULL;
    struct frame now = {0};
    for (int i = 0; i < run->analysis_count; i++) {
        struct declared_analysis *declared = &run->analyses[i];
        if (!is_due(run, declared->interval, declared->sampled))
            continue;
        if (!positions && !fetch_positions(run, &positions, &now, error))
            return false;
        if (!analysis_sample(declared->analysis, positions, &now.cell, error))
            return error_prefix(error, "analysis %s: ", declared->name);
        declared->sampled = run->moment;
        declared->sampled_at = now;
        declared->uncollected = true;
    }
    return true;
}

static void append_rows(struct run *run, const struct declared_analysis *declared, struct analysis_results results,
                        const int *handles)
{
    for (int i = 0; i < results.count; i++)
        recorder_append_row(run->recorder, handles[i], &declared->sampled_at, results.series[i].values,
                            analysis_series_length(&results.series[i]));
}

void analyses_collect(struct run *run)
{
    for (int i = 0; i < run->analysis_count; i++) {
        struct declared_analysis *declared = &run->analyses[i];
        if (declared->uncollected)
            append_rows(run, declared, analysis_newest(declared->analysis), declared->newest_handles);
        declared->uncollected = false;
    }
}

void analyses_summarise(struct run *run)
{
    analyses_collect(run);
    for (int i = 0; i < run->analysis_count; i++) {
        struct declared_analysis *declared = &run->analyses[i];
        if (declared->summarised != declared->sampled)
            append_rows(run, declared, analysis_summary(declared->analysis), declared->summary_handles);
        declared->summarised = declared->sampled;
    }
}

bool analyses_archive(struct run *run, struct archive *archive, struct error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < run->analysis_count; i++) {
        struct declared_analysis *declared = &run->analyses[i];
        archive_int64(archive, &declared->sampled);
        archive_int64(archive, &declared->summarised);
        archive_int64(archive, &declared->sampled_at.step);
        archive_bytes(archive, &declared->sampled_at.time, sizeof declared->sampled_at.time);
        void *bytes = NULL;
        size_t size = 0;
        if (!archive->reading)
            analysis_save(declared->analysis, &bytes, &size);
        archive_block(archive, &bytes, &size);
        ok = !archive->reading || archive->failed || analysis_restore(declared->analysis, bytes, size, error);
        free(bytes);
    }
    return ok;
}

bool run_analysis(struct run *run, const char *name, const double **values, int *count, struct error *error)
{
    if (run->phase != PHASE_LIVE)
        return run_accepts_commands(run, error);
    struct declared_analysis *declared = find(run, name);
    if (!declared)
        return error_set(error, "there is no analysis named %s; declare it with analyze first", name);
    if (run->options.check_only) {
        error_set(error, "The check ends at `analysis %s`, because the rest of the deck depends on its result", name);
        return run_end(run, PHASE_CHECK_ENDED, error);
    }
    if (run->resumption.replaying)
        return results_replay(run, values, count, error);
    if (!declared->sampled && !(outputs_open(run, error) && analyses_sample(run, error)))
        return false;
    analyses_collect(run);
    struct analysis_series series = analysis_value(declared->analysis);
    *values = series.values;
    *count = (int)analysis_series_length(&series);
    results_record(run, *values, *count);
    return true;
}
