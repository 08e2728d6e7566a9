/* The keyword table. It drives parsing, checks, reading back and docs/keywords.md. */
#pragma once

#include "deck/request.h"

enum keyword_type {
    TYPE_ANY, /* Any text is taken, and none is used. */
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_STEP,
    TYPE_SEED,
    TYPE_REAL,
    TYPE_VECTOR,
    TYPE_COUNTS,
    TYPE_CHOICE,
    TYPE_NAME, /* Copied into the output settings. */
    TYPE_TEXT,
    TYPE_PATHS,
};

enum keyword_class {
    CLASS_ACTS,
    CLASS_HINT,    /* Tunes NAMD without changing results, so it is accepted and not used. */
    CLASS_MOOT,    /* Acts in NAMD, but tessera's method gives what it asks for anyway. The log says how. */
    CLASS_REFUSED, /* Not built: only its default is accepted. */
};

enum keyword_change { CHANGE_NEVER, CHANGE_BETWEEN_RUNS, CHANGE_IF_STARTED_ON };

struct keyword_range {
    bool applies, excludes_low;
    double low, high;
};

struct keyword {
    const char *name; /* With a final *, every name that starts so and has no entry of its own. */
    const char *alias, *help, *unit;
    enum keyword_type type;
    enum keyword_class class;
    enum keyword_change change;
    bool stored;
    size_t offset;       /* In struct request, if stored. */
    const char *initial; /* The default, where it is not that of physics_defaults or output_settings_defaults. */
    const char *implied; /* Words for a default that depends on other keywords, or for having none. */
    const char *choices; /* Parted by blanks, in the order of the field's enum. */
    const char *unbuilt; /* Choices that NAMD has besides. */
    const char *parent;  /* The switch without which it has no effect. */
    struct keyword_range range;
    bool required, is_input_file;
    bool any_ending; /* A word need only start with its choice. */
};

struct keyword_section {
    const char *title;
    const struct keyword *keywords; /* Ends with an entry without a name. */
};

/* Ends with a section without a title. */
extern const struct keyword_section keyword_sections[];

/* In any case, or by its alias. NULL if there is none. */
const struct keyword *keyword_find(const char *name);

/* For names in the source code, which must exist. */
const struct keyword *keyword_named(const char *name);

/* Walks the whole table: start with a zeroed cursor; NULL at the end. */
struct keyword_cursor {
    int section, index;
};
const struct keyword *keyword_next(struct keyword_cursor *cursor);

bool keyword_may_repeat(const struct keyword *keyword);
