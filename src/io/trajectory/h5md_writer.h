/* Writes an H5MD file that is valid at every moment: after a kill, on a full disk, and to a reader during the run.
   Calls are synchronous and not collective, and a writer serves one thread at a time. docs/formats.md has the layout.
 */
#pragma once

#include "base/error.h"
#include "io/trajectory/h5md_parts.h"
#include "model/frame.h"
#include "model/topology.h"

/* A file gets the lowest format version that can describe it. */
enum { H5MD_VERSION_SINGLE = 1, H5MD_VERSION_IN_PARTS = 2, H5MD_FORMAT_VERSION = H5MD_VERSION_IN_PARTS };
enum { H5MD_MAX_SERIES = 48, H5MD_MAX_NAME = 47, H5MD_MAX_RANK = 4 };

/* What the file says about itself. Nothing here needs to outlive the call that takes it. */
struct h5md_description {
    const struct topology *topology; /* May be NULL. Repeated, if it has fewer atoms than the frames. */
    int atom_count;                  /* Of the frames that are appended. */
    const int *selection;            /* The ascending indices of the atoms to store, or NULL for all. */
    int selection_count;
    bool periodic[3];
    const char *deck; /* The deck's text; may be NULL. */
    uint64_t seed;
    int part_count; /* From 2 on, a new file has its positions in parts. */
};

struct h5md_frames {
    double precision; /* Å; positions are rounded to it and compressed. 0 stores float32. */
    bool velocities, forces;
};

enum h5md_section { H5MD_ANALYSIS, H5MD_THERMO };

/* Numbers that hold for the whole series, such as the radii of an RDF or the axes of a grid. */
struct h5md_constant {
    const char *name;
    const double *values;
    int count;
};

/* /analysis/NAME or /thermo/NAME, with the datasets step, time and value. */
struct h5md_series {
    enum h5md_section section;
    const char *name;
    const char *kind;    /* The KIND of `analyze`, which tells `tessera report` how to draw it; may be NULL. */
    const char *unit;    /* May be NULL. */
    const char *columns; /* Blank-separated names along the last axis; may be NULL. */
    int rank;            /* Of one row's value; 0 for a number. */
    int shape[H5MD_MAX_RANK];
    bool triangular; /* In place of a shape: row i has i + 1 numbers, and the rest of the square reads as 0. */
    bool single;     /* Store float32, not float64. */
    const struct h5md_constant *constants;
    int constant_count;
};

/* How far a file has got: plain data, for a checkpoint. */
struct h5md_mark {
    int64_t frames, rows[H5MD_MAX_SERIES];
};

struct h5md_writer;

/* Replaces any file at `path`; making a backup is the caller's job. The file gets its name with its first frame (or
   its first row, if it has no frames), at a mark, or when it is closed. */
struct h5md_writer *h5md_writer_create(const char *path, const struct h5md_description *description,
                                       struct error *error);

/* Opens a finished or killed file and trims it to the mark. Declare its frames and series again, in any order. */
struct h5md_writer *h5md_writer_resume(const char *path, const struct h5md_description *description,
                                       const struct h5md_mark *mark, struct error *error);

/* The caller writes the parts, and appends a frame here, without arrays, once all of them have it. */
const struct h5md_parts *h5md_writer_parts(const struct h5md_writer *writer);
int64_t h5md_writer_frame_count(const struct h5md_writer *writer);

/* Both may be called at any time. Declaring what the file already has continues it, and fails if the shape differs. */
bool h5md_writer_declare_frames(struct h5md_writer *writer, const struct h5md_frames *frames, struct error *error);
bool h5md_writer_declare_series(struct h5md_writer *writer, const struct h5md_series *series, int *handle,
                                struct error *error);

/* Whether the file has this series, or room for one more. */
bool h5md_writer_has_room(const struct h5md_writer *writer, const struct h5md_series *series);

/* Readers see the frame or row once the call returns. After a failure only h5md_writer_close is of use. Time is in ps.
 */
bool h5md_writer_append_frame(struct h5md_writer *writer, const struct frame *frame, struct error *error);
bool h5md_writer_append_row(struct h5md_writer *writer, int handle, int64_t step, double time, const double *values,
                            struct error *error);

/* Forces the file to the disk and says how far it has got. Call it before writing the checkpoint. */
bool h5md_writer_mark(struct h5md_writer *writer, struct h5md_mark *mark, struct error *error);

/* Frees the writer whether or not it succeeds. NULL is allowed. */
bool h5md_writer_close(struct h5md_writer *writer, struct error *error);
