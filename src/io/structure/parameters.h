/* Force-field parameters by atom type, from files in CHARMM's or X-PLOR's syntax. Type names ignore case. */
#pragma once

#include "io/text.h"
#include "model/topology.h"

/* The values of each kind. Angles are in degrees. */
enum parameter_kind {
    PARAMETER_BOND,        /* k, length */
    PARAMETER_ANGLE,       /* k, angle, and the Urey-Bradley k and length */
    PARAMETER_DIHEDRAL,    /* k, n, phase for each term */
    PARAMETER_IMPROPER,    /* The same. */
    PARAMETER_CMAP,        /* The grid. */
    PARAMETER_LJ,          /* The well's depth and distance; the same for 1-4 pairs. */
    PARAMETER_LJ_PAIR,     /* a, b; the same for 1-4 pairs. */
    PARAMETER_TABLE,       /* None: an NBTABLE section names a table for the pair of types. */
    PARAMETER_TYPE_NUMBER, /* None: the key is the number of a MASS record. */
};

struct parameter_key {
    enum parameter_kind kind;
    char types[8][NAME_SIZE];
};

struct parameter {
    struct parameter_key key;
    double *values;
    int value_count;
    char type[NAME_SIZE]; /* What a type number stands for; empty if the files disagree. */
    char *table;          /* The name of a table. */
    int index;            /* Free for the caller; starts at -1. */
};

/* Starts zeroed. */
struct parameter_set {
    void *tree;
    struct parameter **lj_patterns; /* Those whose type has a wildcard. */
    int lj_pattern_count;
    int replaced_count;       /* Entries that a later one changed. */
    char first_replaced[512]; /* Where the first of them was changed. */
};

const char *parameter_kind_name(enum parameter_kind kind);
int parameter_type_count(enum parameter_kind kind);

/* Finds the entry for exactly these types, or adds one without values. Names must be shorter than NAME_SIZE. */
struct parameter *parameters_entry(struct parameter_set *set, enum parameter_kind kind, const char *const *types);

/* NULL if nothing matches. Torsions may match entries with X in any places; the fewest X win. */
struct parameter *parameters_match(struct parameter_set *set, enum parameter_kind kind, const char *const *types);

/* Stores what the text's current line defines. It replaces an earlier entry, or for a torsion the term with its n. */
bool parameters_define(struct parameter_set *set, const struct text *text, enum parameter_kind kind, char *const *types,
                       const double *values, int value_count, struct error *error);
void parameters_clear(struct parameter_set *set);

/* Each adds a file to the set. */
bool parameters_read(const char *path, bool xplor, struct parameter_set *set, struct error *error);
bool parameters_parse_charmm(struct text *text, struct parameter_set *set, struct error *error);
bool parameters_parse_xplor(struct text *text, struct parameter_set *set, struct error *error);
