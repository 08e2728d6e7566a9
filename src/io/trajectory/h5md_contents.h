/* What an H5MD file holds besides its frames: where it came from, and its series. */
#pragma once

#include "io/trajectory/h5md_writer.h"

/* A string is NULL if the file does not give it. */
struct stored_series {
    enum h5md_section section;
    char *name, *path, *kind, *unit, *columns;
    int64_t rows; /* When the file was opened. */
    int rank;
    int64_t shape[H5MD_MAX_RANK], width; /* Of one row; the width is its count of numbers. */
    bool triangular;
};

struct h5md_contents {
    int version; /* tessera's format version, or 0. */
    char *creator, *creator_version, *deck;
    bool has_seed, has_frames, has_topology;
    uint64_t seed;
    int atom_count;     /* 0 for another program's file. */
    double system_mass; /* amu, of all simulated atoms; 0 if unknown. */
    struct stored_series *series;
    int series_count;
    struct open_contents *file;
};

/* Close the contents also after a failure. Errors name the file. */
bool h5md_contents_open(struct h5md_contents *contents, const char *path, struct error *error);
void h5md_contents_close(struct h5md_contents *contents);

/* The series with this name in the section, or NULL. */
const struct stored_series *h5md_contents_find(const struct h5md_contents *contents, enum h5md_section section,
                                               const char *name);

/* `count` rows, `stride` apart. */
struct row_range {
    int64_t first, count, stride;
};

/* Each returns a new allocation, or NULL with an error. Times are in ps. */
double *h5md_contents_values(const struct h5md_contents *contents, const struct stored_series *series,
                             struct row_range rows, struct error *error);
double *h5md_contents_times(const struct h5md_contents *contents, const struct stored_series *series,
                            struct row_range rows, struct error *error);

/* A constant of the series in a new allocation, or NULL unless it has one of this name and length. */
double *h5md_contents_constant(const struct h5md_contents *contents, const struct stored_series *series,
                               const char *name, int64_t count);

bool h5md_contents_topology(const struct h5md_contents *contents, struct topology *topology, struct error *error);
