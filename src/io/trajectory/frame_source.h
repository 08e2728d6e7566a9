/* What trajectory.c asks of each file format. Errors do not name the file; the caller does that. */
#pragma once

#include "base/error.h"
#include "io/trajectory/raw_frame.h"
#include "model/frame.h"

struct frame_source {
    int atom_count;
    int64_t frame_count; /* Whole frames. */
    bool cut_off;        /* Part of another frame follows them. */
    bool has_velocities, has_forces;
    bool found_finite; /* A read may set this, to spare the caller a pass over the positions. */
    void *state;
};

struct frame_reader {
    /* `source` arrives zeroed. Its state is closed also after a failure. */
    bool (*open)(struct frame_source *source, const char *path, struct error *error);
    /* Fills the frame's step, time and cell, which arrive zeroed, and each array that it has. */
    bool (*read)(struct frame_source *source, int64_t index, struct frame *frame, struct error *error);
    void (*close)(void *state);
    /* May be NULL. Fills all but the path, or returns false if the frame does not lie raw. */
    bool (*locate)(struct frame_source *source, int64_t index, struct raw_frame *raw);
};

extern const struct frame_reader dcd_reader, xtc_reader, h5md_reader, netcdf_reader, coordinates_reader;
