/* One interface for every kind of analysis, during a run and on files. Nothing here is collective.

   A run calls analysis_create once and then, at each sampled step, analysis_sample. At any time before the next sample
   it appends each series of analysis_newest as a row. At the end of each `run` it appends those of analysis_summary
   in the same way. Exactly one of the two has a series named "value", which goes to /analysis/NAME; any other goes to
   /analysis/NAME_SERIES. Names and shapes are fixed, and can be asked for before the first sample. */
#pragma once

#include "base/option.h"
#include "device/device.h"
#include "model/atom_set.h"
#include "model/frame.h"
#include "model/topology.h"

enum { ANALYSIS_MAX_SERIES = 12, SERIES_MAX_RANK = 3 };

/* A row-major array of doubles in host memory, which the analysis owns and may change at the next call. */
struct analysis_series {
    const char *name, *unit;
    int rank; /* 0 for one number. */
    size_t shape[SERIES_MAX_RANK];
    const double *values;
    bool triangular; /* Sample i has i + 1 numbers, which is what shape[0] then says. */
};

struct analysis_results {
    struct analysis_series series[ANALYSIS_MAX_SERIES];
    int count;
};

/* Only the device must outlive the call that takes this. */
struct analysis_setup {
    struct device *device;
    const struct topology *topology; /* Of all atoms. NULL for a trajectory that came without one. */
    const struct frame *start;       /* With the positions of all atoms, in whole molecules. */
    struct options options;
    int64_t start_number;    /* Of the start among the frames of a trajectory; 0 in a run. */
    struct atom_set *needed; /* For analysis_needs; callers leave it NULL. */
};

/* What a kind implements. Its functions are those below, on the state that `create` returns. */
struct analysis_kind {
    const char *name;
    const struct option_form *options; /* Ends with an entry without a name. */
    void *(*create)(const struct analysis_setup *setup, struct error *error);
    void (*destroy)(void *state);
    bool (*sample)(void *state, const struct dvec3 *positions, const struct cell *cell, struct error *error);
    /* Each of the rest may be NULL. `results` arrives empty. */
    void (*newest)(void *state, struct analysis_results *results);
    void (*summary)(void *state, struct analysis_results *results);
    void (*constants)(void *state, struct analysis_results *results);
    void (*save)(void *state, void **bytes, size_t *size);
    bool (*restore)(void *state, const void *bytes, size_t size, struct error *error);
};

struct analysis;

/* `words` are those after `analyze KIND NAME`, without -every and its value. */
struct analysis *analysis_create(struct device *device, const char *kind, const char *const *words, int word_count,
                                 const struct topology *topology, const struct frame *start, struct error *error);
struct analysis *analysis_create_kind(const struct analysis_kind *kind, const struct analysis_setup *setup,
                                      struct error *error);
void analysis_destroy(struct analysis *analysis);

/* The atoms whose positions matter to it. */
const struct atom_set *analysis_needed_atoms(const struct analysis *analysis);

/* `positions` holds all atoms in device memory, and is read on the current stream only. The work may go on after
   this returns; the functions below wait for it. */
bool analysis_sample(struct analysis *analysis, const struct dvec3 *positions, const struct cell *cell,
                     struct error *error);

/* The results of the last sample. */
struct analysis_results analysis_newest(struct analysis *analysis);

/* Averages over all samples so far, which are too large to store at each one. */
struct analysis_results analysis_summary(struct analysis *analysis);

/* Lists that describe the series "value": the radii of an RDF, the origin and steps of a grid. */
struct analysis_results analysis_constants(struct analysis *analysis);

/* The series named "value", for `analysis NAME`. */
struct analysis_series analysis_value(struct analysis *analysis);

/* The state in a new allocation. It can be restored on any device, into an analysis created from the same words. */
void analysis_save(struct analysis *analysis, void **bytes, size_t *size);
bool analysis_restore(struct analysis *analysis, const void *bytes, size_t size, struct error *error);

/* For kinds. One that never calls the first gets the positions of all atoms. */
void analysis_needs(const struct analysis_setup *setup, const int *atoms, int count);
bool analysis_check_saved_size(size_t size, size_t expected, struct error *error);
size_t analysis_series_length(const struct analysis_series *series);
void analysis_results_add(struct analysis_results *results, struct analysis_series series);
