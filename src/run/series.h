/* The files that grow during a run, and how far each had got at a checkpoint. For one thread at a time. */
#pragma once

#include "io/archive.h"
#include "io/trajectory/h5md_writer.h"
#include "io/trajectory/trajectory.h"

enum series_kind {
    SERIES_DCD,
    SERIES_VELOCITY_DCD,
    SERIES_FORCE_DCD,
    SERIES_XTC,
    SERIES_H5MD,
    SERIES_XST,
    SERIES_COLVARS,
    SERIES_KINDS
};

struct series_mark {
    char *path;
    int64_t length; /* Frames of a DCD or XTC file, or bytes of a text. */
    struct h5md_mark h5md;
};

struct series_file {
    bool is_open;
    int mark; /* Its index among the marks. */
    struct trajectory_writer *trajectory;
    struct h5md_writer *h5md;
    int descriptor;
};

/* Starts zeroed. Marks outlive their files' closing, so that a deck may return to a file. */
struct series_files {
    struct series_file files[SERIES_KINDS];
    struct series_mark *marks;
    int mark_count;
};

/* Whichever of these suits the kind of file. */
struct series_format {
    const struct trajectory_layout *layout;
    const struct h5md_description *description;
    const char *heading;
};

/* NULL if no file of the kind is open. */
const char *series_path(const struct series_files *series, enum series_kind kind);

/* The error for two outputs of one name. Returns false. */
bool series_refuse_twins(const char *path, struct error *error);

/* A file with a mark is trimmed to it and continued; any other is replaced. */
bool series_open(struct series_files *series, enum series_kind kind, const char *path, struct series_format format,
                 struct error *error);
bool series_close(struct series_files *series, enum series_kind kind, struct error *error);

bool series_append_frame(struct series_files *series, enum series_kind kind, const struct frame *frame,
                         struct error *error);
bool series_append_text(struct series_files *series, enum series_kind kind, const char *text, struct error *error);

/* Forces all open files to the disk and renews their marks. */
bool series_mark_all(struct series_files *series, struct error *error);
void series_archive(struct series_files *series, struct archive *archive);

/* Closes what a failure left open. */
void series_clear(struct series_files *series);
