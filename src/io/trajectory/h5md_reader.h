/* What an open H5MD file offers beyond its frames. */
#pragma once

#include "io/hdf5_scope.h"
#include "io/trajectory/frame_source.h"
#include "model/topology.h"

/* Opens any H5MD file for reading, also while it grows. `version` is tessera's format version, or 0. */
bool h5md_open_file(struct hdf5_scope *scope, const char *path, hid_t *file, int *version, struct error *error);

/* The particle group "trajectory" if it has positions, or else the first that has. Returns 0 if none has. */
hid_t h5md_open_particles(struct hdf5_scope *scope, hid_t file);

bool h5md_source_has_topology(const struct frame_source *source);
bool h5md_source_topology(const struct frame_source *source, struct topology *topology, struct error *error);
