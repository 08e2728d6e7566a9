/* What the readers of Colvars files share. Each function leaves its message in the reader's error. */
#pragma once

#include "io/structure/blocks.h"
#include "io/structure/structure.h"

struct colvars_reader {
    struct text *text;
    struct colvars *colvars;
    struct system *system;
    struct error *error;
};

/* colvars_reader.c */

/* The text, with messages pointed at this entry's line. */
const struct text *colvars_at(const struct colvars_reader *reader, const struct block_entry *entry);

/* `known` has a blank before and after each keyword. Those that start with "atomN" may repeat. */
bool colvars_check_keywords(const struct colvars_reader *reader, const struct block_entry *block, const char *known);

/* NULL, with a message, unless the block has the keyword with a block or else with a value. */
struct block_entry *colvars_require(const struct colvars_reader *reader, struct block_entry *block, const char *keyword,
                                    bool with_block);

/* Leaves the value alone if the block lacks the keyword. */
bool colvars_read_real(const struct colvars_reader *reader, struct block_entry *block, const char *keyword,
                       double *value);
bool colvars_read_vector(const struct colvars_reader *reader, struct block_entry *entry, struct dvec3 *vector);

/* colvars_groups.c */

/* Adds the group's atoms to the system's members. A group may be a fixed point if `point` is not NULL. */
bool colvars_read_group(const struct colvars_reader *reader, struct block_entry *component, const char *keyword,
                        int *size, struct dvec3 *point);

/* Gives the members of an RMSD their reference positions. */
bool colvars_read_references(const struct colvars_reader *reader, struct block_entry *component,
                             const struct bias *bias);
