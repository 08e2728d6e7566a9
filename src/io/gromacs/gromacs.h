/* GROMACS topologies and coordinates, converted to the units of base/units.h. docs/gromacs-files.md lists what is read.
   The readers fill empty structs, and leave them empty when they fail. */
#pragma once

#include "base/error.h"
#include "io/text.h"
#include "model/frame.h"
#include "model/topology.h"

#define ANGSTROMS_PER_NM 10.0

/* A .top file with all that it includes. The topology is complete: exclusions, 1-4 pairs and their scaling, and the
   combination rule come from the file, whatever the deck says. `macros` is NULL, or words NAME and NAME=VALUE, each
   with or without -D. */
bool gromacs_read_top(const char *path, const char *macros, struct topology *topology, struct error *error);

/* The first frame of a .gro file: positions, cell, and velocities if it has them. */
bool gromacs_read_gro(const char *path, struct frame *frame, struct error *error);

/* The next frame of an open file. Unless `names` is NULL, it gets atoms with names and residues, but no masses,
   charges or elements. */
bool gromacs_parse_gro(struct text *text, struct topology *names, struct frame *frame, struct error *error);
