/* What the parts of the selection language share. A selection is evaluated while it is parsed: each piece of it
   yields a column, with one entry for each atom. */
#pragma once

#include "analysis/selection.h"

struct selection_context {
    const char *at; /* The next character. */
    int depth, atom_count;
    const struct topology *topology;
    const struct frame *frame;
    struct error *error;
};

/* Texts are the names in a topology, and short labels made from them. */
struct label {
    char text[NAME_SIZE];
};

/* One array is set, or none after a failure. */
struct column {
    bool *mask;
    double *numbers;
    struct label *labels;
    struct label *spare_labels; /* Beside labels, or NULL: these answer to a name that no label has. */
};

/* A piece of the selection's text, without its quotes. */
struct word {
    const char *start;
    int length;
    char quote; /* '"' for a pattern, '\'' for a literal, or 0. */
};

/* column.c */
void column_clear(struct column *column);
bool column_is_valid(struct column column);
struct column column_new_mask(const struct selection_context *context);
struct column column_constant(const struct selection_context *context, double value);

/* Selects the atoms that have the same key as an atom of the mask. */
void column_spread(const struct selection_context *context, struct column keys, bool *mask);

/* scanner.c. All skip leading blanks, and the scan_ functions move on only if they succeed. */
char scanner_peek(struct selection_context *context);
struct word scanner_identifier(struct selection_context *context);
bool scan_symbol(struct selection_context *context, const char *symbol);
bool scan_keyword(struct selection_context *context, const char *keyword);
bool scan_number(struct selection_context *context, double *number);
bool scan_value(struct selection_context *context, struct word *value);
bool scanner_at_list_end(struct selection_context *context);
bool word_is(struct word word, const char *text);

/* Says what was expected at the current place; returns false. */
bool scanner_expected(struct selection_context *context, const char *what);

/* properties.c: `name`, `resid`, `x` and the like. `user` is the word that a message names. */
struct property;
const struct property *property_find(struct word word);
struct column property_values(const struct selection_context *context, const struct property *property);
struct column property_structure(const struct selection_context *context, const char *user);

/* classes.c: `protein`, `water` and the like. */
struct atom_class;
const struct atom_class *atom_class_find(struct word word);
struct column atom_class_members(const struct selection_context *context, const struct atom_class *atom_class);

#define PEPTIDE_OXYGENS "O OXT OT1 OT2 O1 O2 OC1 OC2"

/* The names of a list are parted by blanks. */
bool name_is_listed(const char *name, const char *list);

/* Both name the closest known word in a spelling. */
struct spelling;
void property_offer_names(struct spelling *spelling);
void atom_class_offer_names(struct spelling *spelling);

/* matching.c. These read the values that follow a property, and free the column. */
struct column match_labels(struct selection_context *context, struct column column);
struct column match_numbers(struct selection_context *context, struct column column);

/* Whether what follows a numeric property is a list of values, and not the rest of a formula. */
bool number_list_follows(struct selection_context *context);

/* distance.c. Replaces the mask by the atoms within the radius of it. */
bool select_within(const struct selection_context *context, double radius, bool periodic, bool *mask);

/* Adds the atoms that at most so many bonds part from the mask. */
bool select_within_bonds(const struct selection_context *context, int bonds, bool *mask);

/* The atom after the last of a residue. */
int context_residue_end(const struct selection_context *context, int first);

/* Fail with a message that names `word` if the context lacks them. */
bool context_needs_topology(const struct selection_context *context, const char *word);
bool context_needs_positions(const struct selection_context *context, const char *word);
bool context_needs_bonds(const struct selection_context *context, const char *word);
