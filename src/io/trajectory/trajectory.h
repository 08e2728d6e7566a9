/* Reading trajectories, and writing DCD and XTC. Nothing here is collective, and a handle serves one thread at a time.
 */
#pragma once

#include "base/error.h"
#include "io/trajectory/format.h"
#include "io/trajectory/raw_frame.h"
#include "model/frame.h"
#include "model/topology.h"

/* Counts frames from 0 over all files. `last` is included, and is -1 for the final frame. */
struct frame_range {
    int64_t first, last, stride;
};
#define ALL_FRAMES ((struct frame_range){0, -1, 1})

struct trajectory;

/* Several files as one, of which any number may be given: one is open at a time.
   Fails if the files differ in their atom counts, if one is cut off, or if the range holds no frame. */
struct trajectory *trajectory_open(char *const *paths, int path_count, struct frame_range range, struct error *error);
void trajectory_close(struct trajectory *trajectory);

/* The same frames for another thread. NULL unless all files are DCD or XTC, and not zipped: the libraries of other
   formats serve one thread at a time. */
struct trajectory *trajectory_duplicate(const struct trajectory *trajectory);

int trajectory_atom_count(const struct trajectory *trajectory);

/* The frames in the range, and the number that the range's frame `index` has among all frames. */
int64_t trajectory_frame_count(const struct trajectory *trajectory);
int64_t trajectory_frame_number(const struct trajectory *trajectory, int64_t index);

/* Reads the range's frame `index`, in any order. `frame` starts zeroed; later calls reuse its arrays, and frame_clear
   frees them. Positions are finite. Velocities and forces are read only after trajectory_read_motion. */
bool trajectory_read(struct trajectory *trajectory, int64_t index, struct frame *frame, struct error *error);
void trajectory_read_motion(struct trajectory *trajectory);

/* Where the positions of the range's frame `index` lie. Frames of one file get the same pointer as their path. */
bool trajectory_locate(struct trajectory *trajectory, int64_t index, struct raw_frame *raw, struct error *error);

/* Whether the first file is an H5MD file that names its atoms. The topology then has atoms and bonds,
   and of parameters at most the Lennard-Jones ones. */
bool trajectory_has_topology(const struct trajectory *trajectory);
bool trajectory_topology(const struct trajectory *trajectory, struct topology *topology, struct error *error);

/* What a DCD or XTC file is to hold. */
struct trajectory_layout {
    enum trajectory_format format;
    int atom_count;   /* Of each frame in the file. */
    const int *atoms; /* Their indices in the frames that are appended, or NULL for all. Copied. */
    bool velocities;  /* DCD: store velocities in place of positions, as velDCDfile does. */
    bool forces;      /* DCD: store forces in place of positions, as forceDCDfile does. */
    bool cell;        /* DCD: store each frame's cell. */
    int64_t interval; /* DCD: steps between frames. */
    double timestep;  /* DCD: fs. */
    double precision; /* XTC: Å, or 0 for the usual 0.01. */
};

struct trajectory_writer;

/* Replaces any file at `path`; making a backup is the caller's job. */
struct trajectory_writer *trajectory_writer_create(const char *path, const struct trajectory_layout *layout,
                                                   struct error *error);

/* Keeps the first `frame_count` frames of a finished or killed file, and appends after them. */
struct trajectory_writer *trajectory_writer_resume(const char *path, const struct trajectory_layout *layout,
                                                   int64_t frame_count, struct error *error);

/* Nothing is buffered. A frame that does not fit on the disk is taken back. Both formats imply a cell with its first
   edge along x and its second in the xy plane; DCD, which cannot state another, gets the frame rotated into it. */
bool trajectory_writer_append(struct trajectory_writer *writer, const struct frame *frame, struct error *error);

/* Forces the frames to the disk and gives their count, for a checkpoint. */
bool trajectory_writer_mark(struct trajectory_writer *writer, int64_t *frame_count, struct error *error);

/* Frees the writer whether or not it succeeds. NULL is allowed. */
bool trajectory_writer_close(struct trajectory_writer *writer, struct error *error);
