/* What a deck asks to be logged and written, as plain data without pointers. */
#pragma once

#include "base/compiler.h"

enum { SETTING_TEXT_SIZE = 1024 };

/* An interval is in steps, and 0 means never. An empty path stands for the prefix with the usual ending. */
struct series_settings {
    int interval;
    char path[SETTING_TEXT_SIZE];
};

struct output_settings {
    char prefix[SETTING_TEXT_SIZE];         /* outputName */
    char restart_prefix[SETTING_TEXT_SIZE]; /* restartName; empty for the default */
    int restart_interval;
    bool keep_restarts; /* restartSave */
    bool binary_output, binary_restart;
    double checkpoint_minutes; /* The longest time without a checkpoint. */

    int energy_interval, pressure_interval, momentum_interval;
    int timing_interval; /* Negative for the larger of 100 and 10 energy intervals. */
    int energy_decimals;
    bool merge_crossterms;

    struct series_settings dcd, velocity_dcd, force_dcd, xtc, xst, h5md;
    struct series_settings colvars;         /* Its interval follows from colvars_interval. */
    bool dcd_cell;                          /* Has no effect without a periodic cell. */
    double h5md_precision;                  /* Å; 0 for exact. */
    int h5md_parts;                         /* 0 to choose by size. */
    char h5md_selection[SETTING_TEXT_SIZE]; /* Empty for all atoms. */
    bool wrap_all, wrap_water, wrap_nearest;

    int smd_interval, tmd_interval, colvars_interval;
};

/* NAMD's defaults. The prefix is left empty. */
struct output_settings output_settings_defaults(void);

/* Where the value of a bias is reported: an SMD line, a TMD line, or a column of prefix.colvars.traj. */
enum bias_source { BIAS_SMD, BIAS_TMD, BIAS_COLVARS };

struct bias_label {
    enum bias_source source;
    char name[64]; /* Of the collective variable. Several biases on one variable share a column. */
};
