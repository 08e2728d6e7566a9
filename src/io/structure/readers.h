/* Readers of files that are already in memory, for the entry points that tell formats apart by their content. */
#pragma once

#include "io/structure/structure.h"
#include "io/text.h"

/* Atoms and bonds only, whatever else the file holds. */
bool amber_parse_atoms(struct text *text, struct topology *topology, struct error *error);

bool amber_parse_netcdf(const char *path, char *bytes, size_t size, struct frame *frame, struct error *error);
bool amber_parse_restart(struct text *text, struct frame *frame, struct error *error);

/* Reads past END records, as joined files have them, while it has fewer than `wanted_atoms`. */
bool pdb_parse(struct text *text, int wanted_atoms, struct pdb *pdb, struct error *error);
/* Only the positions and cell of the next model. It leaves the text behind the record that ends the model. */
bool pdb_parse_frame(struct text *text, struct frame *frame, struct error *error);
bool pdb_starts_atom(const char *line);

/* Whether the size is what the atom count at the start calls for. */
bool namd_holds_vectors(const char *bytes, size_t size);
bool namd_parse_vectors(const char *path, const char *bytes, size_t size, struct dvec3 **vectors, int *count,
                        struct error *error);
