/* The parts of a report, and the sample of a series that they draw. */
#pragma once

#include "io/report/figures.h"
#include "io/trajectory/h5md_contents.h"

#define TIME_LABEL "Time (ps)"
enum { MAX_CURVE_ROWS = 2000 };

/* Evenly spaced rows that end with the newest. */
struct sample {
    struct row_range rows;
    int64_t width;
    double *times, *values;
};

struct row_range sample_rows(const struct stored_series *series, int64_t most);

/* Clear the sample also after a failure. */
bool sample_read(struct sample *sample, const struct h5md_contents *contents, const struct stored_series *series,
                 int64_t most, struct error *error);
void sample_clear(struct sample *sample);

struct numbers sample_times(const struct sample *sample);
struct numbers sample_column(const struct sample *sample, int64_t column);

/* The figures of /thermo/energies. */
bool report_energies(FILE *page, const struct h5md_contents *contents, const struct stored_series *series,
                     struct error *error);

/* The figure of /thermo/speed. */
bool report_speed(FILE *page, const struct h5md_contents *contents, const struct stored_series *series,
                  struct error *error);

/* The figure of any other series, chosen by its shape and kind. */
bool report_series(FILE *page, const struct h5md_contents *contents, const struct stored_series *series,
                   struct error *error);
