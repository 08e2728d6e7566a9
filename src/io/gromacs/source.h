/* The preprocessor of GROMACS topologies, which turns a file and its includes into statements: lists of words. */
#pragma once

#include "io/gromacs/name_table.h"
#include "io/text.h"

enum { INCLUDE_DEPTH_LIMIT = 32 };

struct source {
    const char **words; /* Valid until source_close. */
    int word_count;
    const struct text *text; /* Where the statement ends, for messages. */

    struct open_file {
        struct text text;
        int conditions_outside;
    } files[INCLUDE_DEPTH_LIMIT + 1];
    int depth;        /* Of the current file; -1 after the end. */
    char *predefined; /* The words of the macros that no file defines. */
    struct text *finished;
    struct macro *macros;
    struct condition *conditions;
    int finished_count, macro_count, condition_count;
    struct name_table macro_names;
};

/* Call source_close whether or not this succeeds. */
bool source_open(struct source *source, const char *path, const char *macros, struct error *error);
void source_close(struct source *source);

/* After the last statement, there are no words. A directive is the word "[" and its name. */
bool source_next(struct source *source, struct error *error);

/* NULL beyond the last word. */
const char *source_word(const struct source *source, int index);
