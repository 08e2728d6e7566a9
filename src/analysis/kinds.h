/* The kinds of analysis. Their options are lists of table entries, so that a subcommand can add those on files. */
#pragma once

#include "analysis/insitu.h"

// clang-format off
#define WEIGHTS_OPTION \
    {"--weights", "mass|FILE", "Weights in centring, fit and mean; a file has one number for each atom (default: equal)"}

#define RMSD_OPTIONS \
    {"--fit", "SEL|none", "The atoms to superpose (default: all)"}, \
    {"--measure", "SEL", "The atoms whose deviation is measured (default: those of the fit)"}, \
    WEIGHTS_OPTION, \
    {"--reference", "FILE", "Coordinates or a trajectory to compare with (default: frame 0)"}, \
    {"--reference-frame", "N", "Which frame of the reference, or without one, of TRAJ (default: 0)"}

#define RMSD_MATRIX_OPTIONS \
    {"--select", "SEL", "The atoms to superpose and compare (default: all)"}, \
    WEIGHTS_OPTION

#define RDF_OPTIONS \
    {"--a", "SEL", "The atoms at the centre"}, \
    {"--b", "SEL", "The atoms around them (default: the same)"}, \
    {"--min", "R", "The lower edge of the first bin, in Å (default: 0)"}, \
    {"--max", "R", "The upper edge of the last bin, in Å (default: 10)"}, \
    {"--bins", "N", "The number of bins (default: 100)"}

#define MAP_OPTIONS \
    {"--select", "SEL", "The atoms that act (default: all)"}, \
    {"--fit", "SEL", "Superpose each frame on the first by these atoms (default: no fit)"}, \
    {"--around", "SEL", "The atoms that the grid encloses in the first frame (default: those that act)"}, \
    {"--padding", "R", "How far the grid reaches beyond them, in Å (default: 5)"}, \
    {"--spacing", "H", "The distance between grid points, in Å (default: 1)"}

#define POTENTIAL_OPTIONS \
    {"--points", "FILE", "In place of a grid, the points in a file with x y z on each line"}, \
    {"--periodic", NULL, "The Ewald sum over all images, not the direct sum over one cell"}, \
    {"--smoothing", "SIGMA", "The periodic potential of Gaussian charges of this standard deviation, in Å"}, \
    MAP_OPTIONS

#define LIGAND_MAP_OPTIONS \
    {"--probe", "PROBE", "xenon, oxygen, carbon-monoxide, nitric-oxide, or a file of x y z epsilon Rmin/2 or x y z TYPE"}, \
    {"--parameters", "FILE", "CHARMM or X-PLOR parameters, if the topology has none; may be repeated"}, \
    {"--temperature", "T", "In K (default: 300)"}, \
    {"--orientations", "N", "Orientations of a probe with several atoms (default: 24)"}, \
    {"--subsample", "N", "Average over N x N x N places in each grid cell (default: 2)"}, \
    {"--cutoff", "R", "Of the Lennard-Jones energy, in Å (default: 10)"}, \
    {"--max-energy", "E", "Higher energies count as this, in kT (default: 150)"}, \
    {"--occupancy", NULL, "Give the density relative to a vacuum, exp(-W), not the free energy W"}, \
    MAP_OPTIONS
// clang-format on

extern const struct analysis_kind rmsd_kind, rmsd_matrix_kind, orbital_kind;

/* The saved states of these are arrays of doubles that add up over samples, so ranks can share frames. */
extern const struct analysis_kind rdf_kind, potential_kind, ligand_map_kind;
