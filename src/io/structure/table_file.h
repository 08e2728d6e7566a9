/* The file of tabulatedEnergies: a line with the number of tables, their spacing and their reach; then for each table
   "TYPE name", lines of distance, energy and force, and "END". */
#pragma once

#include "io/structure/structure.h"
#include "io/text.h"

struct named_table {
    const char *name;
    struct table_point *points;
    int count;
    int number; /* Free for the caller; starts at 0. */
};

struct table_file {
    struct text text;
    struct named_table *tables;
    int count;
};

/* Clear it after a failure too. */
bool table_file_read(const struct table_options *options, struct table_file *file, struct error *error);
void table_file_clear(struct table_file *file);

/* In any case. NULL if there is none. */
struct named_table *table_file_find(const struct table_file *file, const char *name);
