/* Readers and writers of structures, force fields and single configurations. Any input may be gzipped.
   A reader overwrites its result, and leaves it empty when it fails; those that add to one say so. */
#pragma once

#include "base/error.h"
#include "model/exclusions.h"
#include "model/frame.h"
#include "model/system.h"

/* Any format */

/* Atoms and bonds from a psf, prmtop, pdb, top or gro file. Parameters are there only if the file holds them. */
bool structure_read_atoms(const char *path, struct topology *topology, struct error *error);

/* The first configuration in a pdb, gro, NAMD binary, or Amber text or NetCDF restart file. */
bool structure_read_frame(const char *path, struct frame *frame, struct error *error);

/* All configurations in such a file: a pdb or gro file may hold several. Only the first must be readable. */
struct frame_list {
    struct frame *frames; /* Of one atom count. Where the file gives no step, they count on by one. */
    int count;
    bool broken; /* Another frame follows them, which `cause` says is unfit. */
    struct error cause;
};
bool structure_read_frames(const char *path, struct frame_list *list, struct error *error);
void frame_list_clear(struct frame_list *list);

/* A number for each atom, parted by blanks or lines. NULL after a failure. Release with free(). */
double *charges_read(const char *path, int atom_count, struct error *error);
double *weights_read(const char *path, int atom_count, struct error *error);

/* Amber */

struct amber_options {
    enum exclusion_policy exclude;
    bool read_exclusions;             /* Take the file's list; otherwise follow `exclude`. */
    double coulomb_scale, lj_divisor; /* Of 1-4 pairs, for old files that have no factors of their own. */
};

/* NULL options give Amber's own conventions. */
bool amber_read_topology(const char *path, const struct amber_options *options, struct topology *topology,
                         struct error *error);

/* A text or NetCDF restart, with its velocities, time and cell if it has them. The cell's origin is left zero. */
bool amber_read_coordinates(const char *path, struct frame *frame, struct error *error);

/* CHARMM and X-PLOR */

/* tabulatedEnergies; off without a path. */
struct table_options {
    const char *path;
    bool cubic;
    double cutoff; /* Which the tables must reach. */
};

struct charmm_options {
    const char *const *parameter_paths;
    int parameter_count;
    bool xplor; /* The syntax of the parameter files. */
    enum exclusion_policy exclude;
    double coulomb_scale; /* Of 1-4 pairs. */
    bool geometric_sigma; /* vdwGeometricSigma */
    bool four_site_water; /* waterModel tip4 */
    struct table_options tables;
    struct error *warning; /* If not NULL, gets one message on parameters that were replaced, or an empty one. */
};

bool charmm_read_topology(const char *psf_path, const struct charmm_options *options, struct topology *topology,
                          struct error *error);

/* PDB */

/* The first model of a file. Atoms have names, residues and elements, and the masses of those elements. */
struct pdb {
    struct topology topology; /* Bonds come from CONECT records. */
    struct frame frame;       /* The cell comes from CRYST1. */
};

/* Fails unless the file has this many atoms. */
bool pdb_read_matching(const char *path, int atom_count, struct pdb *pdb, struct error *error);

/* Fails if the file has more atoms than this. It may end early, as a target without solvent does. */
bool pdb_read_leading(const char *path, int atom_count, struct pdb *pdb, struct error *error);
void pdb_clear(struct pdb *pdb);

/* For a PDB file that gives the coordinates of a topology with as many atoms. Chains stay those of the topology. */
void pdb_copy_marks(const struct topology *of_pdb, struct topology *topology);

enum pdb_column { PDB_X, PDB_Y, PDB_Z, PDB_OCCUPANCY, PDB_BETA };

/* X, Y, Z, O or B, in any case. */
bool pdb_column_from_name(const char *name, enum pdb_column *column, struct error *error);
double pdb_value(const struct pdb *pdb, enum pdb_column column, int atom);

/* Writes `scale` times the vectors. There may be more of them than atoms, for copies of the topology. The cell may be
   NULL. */
bool pdb_write(const char *path, const struct topology *topology, const struct cell *cell, const struct dvec3 *vectors,
               int count, double scale, struct error *error);

/* NAMD */

/* A binary .coor, .vel or .force file. An `expected_count` of 0 accepts any. Release the vectors with free(). */
bool namd_read_vectors(const char *path, int expected_count, struct dvec3 **vectors, int *count, struct error *error);
bool namd_write_vectors(const char *path, const struct dvec3 *vectors, int count, struct error *error);

/* What an .xsc file, or a line of an .xst file, holds. */
struct extended_system {
    int64_t step;
    struct cell cell;
    bool has_strain_rate;
    struct dvec3 strain_rate; /* 1/fs */
};

bool xsc_read(const char *path, struct extended_system *extended, struct error *error);
bool xsc_write(const char *path, const struct extended_system *extended, struct error *error);

/* The "#$LABELS" line and the line of numbers, each with its line end. Release with free(). */
char *xsc_format_labels(const struct extended_system *extended);
char *xsc_format_values(const struct extended_system *extended);

/* Adds the terms of an extraBonds file to a topology; after a failure it has added none. */
bool extra_bonds_read(const char *path, bool cosine_angles, struct topology *topology, struct error *error);

/* Colvars */

struct colvar {
    char name[64];
    double width;
    int bias; /* The first of the system's biases on this variable. Its k is 0 while nothing restrains it. */
    bool restrained;
};

/* Start from colvars_defaults(). */
struct colvars {
    int trajectory_interval, restart_interval; /* The second is 0 if no file sets it. */
    struct colvar *variables;
    int variable_count;
};

struct colvars colvars_defaults(void);

/* Adds a file's variables to `colvars` and their biases to the system, whose topology must be there. A later file may
   restrain the variables of an earlier one. After a failure both are only fit to be cleared. */
bool colvars_read(const char *path, struct colvars *colvars, struct system *system, struct error *error);
void colvars_clear(struct colvars *colvars);
