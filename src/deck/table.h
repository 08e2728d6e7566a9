/* The notation of the table_*.c files, which together are the keyword table. */
#pragma once

#include "deck/keyword.h"

/* The type follows from the field, so the two cannot disagree. */
// clang-format off
#define TYPE_OF(field) _Generic(((struct request *)0)->field, \
    bool: TYPE_BOOLEAN, int: TYPE_INTEGER, int64_t: TYPE_STEP, uint64_t: TYPE_SEED, double: TYPE_REAL, \
    struct dvec3: TYPE_VECTOR, int *: TYPE_COUNTS, unsigned: TYPE_CHOICE, char *: TYPE_NAME, \
    const char *: TYPE_TEXT, struct path_list: TYPE_PATHS)

/* In each, the help comes first after the named arguments, and then any other members. */
#define KEY(word, field, ...) \
    {.name = (word), .type = TYPE_OF(field), .stored = true, .offset = offsetof(struct request, field), \
     .help = __VA_ARGS__}
#define HINT(word, ...) {.name = (word), .class = CLASS_HINT, .change = CHANGE_BETWEEN_RUNS, .help = __VA_ARGS__}
#define MOOT(word, ...) {.name = (word), .class = CLASS_MOOT, .change = CHANGE_BETWEEN_RUNS, .help = __VA_ARGS__}
#define REFUSED_VALUE(word, kind, ...) \
    {.name = (word), .class = CLASS_REFUSED, .change = CHANGE_BETWEEN_RUNS, .type = (kind), .help = __VA_ARGS__}
#define REFUSED(word, ...) REFUSED_VALUE(word, TYPE_BOOLEAN, __VA_ARGS__)

/* A setting of a refused switch. */
#define PART_OF(owner, word) {.name = (word), .class = CLASS_REFUSED, .change = CHANGE_BETWEEN_RUNS, .parent = (owner)}

#define POSITIVE .range = {true, true, 0, INFINITY}
#define NOT_NEGATIVE .range = {true, false, 0, INFINITY}
#define BETWEEN(low, high) .range = {true, false, (low), (high)}
// clang-format on

#define REQUIRED .required = true
#define CHANGEABLE .change = CHANGE_BETWEEN_RUNS
#define INPUT_FILE .is_input_file = true
#define PDB_COLUMN .choices = "X Y Z O B"

extern const struct keyword structure_keywords[], start_keywords[], nonbonded_keywords[], implicit_solvent_keywords[],
    integration_keywords[], temperature_keywords[], pressure_keywords[], applied_keywords[], steering_keywords[],
    output_keywords[], hint_keywords[], refused_keywords[];
