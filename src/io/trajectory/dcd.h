/* DCD files: Fortran records of a header, then of each frame's cell and its x, y and z. */
#pragma once

#include "io/binary_file.h"
#include "io/trajectory/trajectory.h"

/* The four-byte words of the first record, after "CORD". */
enum dcd_word {
    DCD_FRAMES = 0,
    DCD_FIRST_STEP = 1,
    DCD_INTERVAL = 2,
    DCD_LAST_STEP = 3,
    DCD_FIXED_ATOMS = 8,
    DCD_TIMESTEP = 9,
    DCD_HAS_CELL = 10,
    DCD_FOUR_AXES = 11,
    DCD_VERSION = 19,
    DCD_WORDS
};
enum { DCD_FIRST_RECORD = 4 + 4 * DCD_WORDS, DCD_CELL_RECORD = 6 * sizeof(double) };

/* Whether a file that starts with these bytes is a DCD file. */
enum { DCD_START_BYTES = 12 };
bool dcd_has_signature(const char start[DCD_START_BYTES]);

/* Each takes or gives `offset`, where the file's whole frames end. */
void dcd_start(struct binary_file *file, const struct trajectory_layout *layout, uint64_t *offset);
bool dcd_find_end(struct binary_file *file, const struct trajectory_layout *layout, int64_t frame_count,
                  uint64_t *offset, struct error *error);

/* The bytes of a frame of these vectors, in a new allocation. */
void *dcd_encode(const struct trajectory_layout *layout, const struct cell *cell, const struct dvec3 *vectors,
                 size_t *size);

/* Brings the header up to date. `step`, that of the newest frame, counts only if it is the first. */
void dcd_note_frames(struct binary_file *file, int64_t frame_count, int64_t step);
