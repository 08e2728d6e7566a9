/* The state of reading a .top file, and the readers of its directives. Each takes the source's current statement.
   Parameters stay in GROMACS's units until a term is made of them; LJ coefficients are converted at once. */
#pragma once

#include "base/units.h"
#include "io/gromacs/gromacs.h"
#include "io/gromacs/source.h"
#include "model/topology.h"

enum interaction {
    BONDS,
    PAIRS,
    ANGLES,
    DIHEDRALS,
    CONSTRAINTS,
    SETTLES,
    CMAPS,
    SITES_1,
    SITES_2,
    SITES_3,
    TETHERS,
    PLAIN_PAIRS
};

enum { MOST_ATOMS = 5, MOST_PARAMETERS = 6 };

/* One line of an interaction directive, with its parameters looked up if it gave none. */
struct term {
    const struct function *function;
    int atoms[MOST_ATOMS];
    double p[MOST_PARAMETERS];
};

struct top;

/* What a function number means in one directive. */
struct function {
    enum interaction interaction;
    int number, parameter_count;
    int table; /* The function number whose *types lines it takes its parameters from; 0 if there are none. */
    bool (*add)(struct top *top, const struct term *term, struct error *error);
};

struct atom_type {
    const char *name, *bonded_name;
    int element;
    double mass, charge, lj[2];
};

/* One line of a *types directive. Lines that belong to one dihedral follow each other. */
struct parameters {
    double p[MOST_PARAMETERS];
    bool continues_previous;
};

struct cmap_type {
    const char *names[5];
};

struct force_field {
    int combination_rule; /* 0 before [ defaults ]. */
    bool generate_pairs;
    double lj_14_scale, coulomb_14_scale;
    struct atom_type *types;
    struct parameters *parameters;
    struct cmap_type *cmap_types; /* One for each grid of the system's topology. */
    int type_count, parameter_count, cmap_type_count;
    struct name_table type_names, parameter_keys;
};

/* Its atoms' `lj_type` is an index into the force field's types. */
struct molecule_type {
    const char *name;
    int excluded_bonds; /* nrexcl */
    struct topology topology;
    struct bond *links; /* The bonds and constraints that exclusions are counted along. */
    int link_count;
};

struct top {
    struct source source;
    struct force_field force_field;
    struct molecule_type *molecules, *open_molecule;
    int molecule_count;
    enum interaction interaction; /* Of the current directive. */
    struct topology *system;
};

typedef bool statement_reader(struct top *top, struct error *error);

/* functions.c */

int top_interaction_atom_count(enum interaction interaction);

/* NULL if it is not supported. */
const struct function *top_find_function(enum interaction interaction, int number);

/* Reads the function number at word `index`, which is 1 if the statement ends before it. */
const struct function *top_read_function(const struct top *top, int index, struct error *error);

/* Reads the words from `index` on. Those of a free-energy B state are checked and dropped. */
bool top_read_parameters(const struct top *top, const struct function *function, int index, double *p,
                         struct error *error);

/* force_field.c */

statement_reader top_read_defaults, top_read_atom_type, top_read_interaction_type, top_read_cmap_type;
void top_clear_force_field(struct force_field *force_field);
bool top_find_atom_type(const struct top *top, const char *name, int *type, struct error *error);

/* The first line for these atom types, with dihedrals the one with the fewest wildcards; -1 if there is none. */
int top_find_parameters(const struct force_field *force_field, const struct function *function, const int *types);

/* From the two numbers that a line gives, which the combination rule makes C6 and C12, or sigma and epsilon. */
struct lj_pair top_convert_lj(const struct force_field *force_field, const double values[2]);
struct lj_pair top_lj(const struct force_field *force_field, int one, int other);

/* molecule.c */

statement_reader top_read_molecule_type, top_read_atom, top_read_exclusions, top_read_term, top_read_centre_site;

/* Checks the open molecule type, if there is one, and gives it its exclusions and elements. */
bool top_finish_molecule_type(struct top *top, struct error *error);
