/* The syntax of Colvars files: "keyword value" lines, and keywords followed by a block in braces. */
#pragma once

#include "io/text.h"

struct block_entry {
    char *keyword;
    char *value; /* The rest of the line; NULL if a block follows. */
    int line_number;
    struct block_entry *entries;
    int entry_count;
    char *joined; /* Holds a value that stood in braces. */
    bool taken;
};

/* Makes the whole file the block of `root`. Clear it also after a failure. */
bool blocks_parse(struct text *text, struct block_entry *root, struct error *error);
void blocks_clear(struct block_entry *block);

/* The first entry with this keyword, in any case, that has not been taken yet; NULL if there is none. */
struct block_entry *blocks_take(struct block_entry *block, const char *keyword);

/* The same for a keyword with a value, which may stand in braces and span lines. The entry's value is never NULL. */
struct block_entry *blocks_take_value(struct block_entry *block, const char *keyword);
