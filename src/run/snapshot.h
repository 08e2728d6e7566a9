/* One state as NAMD's set of files: BASE.coor, .vel, .xsc, .force and .colvars.state. */
#pragma once

#include "base/error.h"
#include "model/frame.h"
#include "model/topology.h"

enum snapshot_file { SNAPSHOT_COOR, SNAPSHOT_VEL, SNAPSHOT_XSC, SNAPSHOT_FORCE, SNAPSHOT_COLVARS, SNAPSHOT_FILES };
enum { SNAPSHOT_STATE = 1 << SNAPSHOT_COOR | 1 << SNAPSHOT_VEL | 1 << SNAPSHOT_XSC };

struct snapshot {
    const char *base;
    int files;      /* A bit for each snapshot_file. */
    bool binary;    /* Otherwise vectors are PDB text. */
    bool keeps_old; /* The files that are replaced get the ending .old. */
    bool has_strain_rate;
    struct dvec3 strain_rate;
    char *colvars_state;
};

/* Release with free(). */
char *snapshot_path(const char *base, enum snapshot_file file, bool old);

/* No file is replaced until all are written. */
bool snapshot_write(const struct snapshot *snapshot, const struct topology *topology, const struct frame *frame,
                    struct error *error);

/* Reads the positions, velocities, cell and strain rate. Clear the frame also after a failure. */
bool snapshot_read(struct snapshot *snapshot, int atom_count, struct frame *frame, struct error *error);
