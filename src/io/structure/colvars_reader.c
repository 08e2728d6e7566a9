#include "io/structure/colvars_reader.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

const struct text *colvars_at(const struct colvars_reader *reader, const struct block_entry *entry)
{
    reader->text->line_number = entry->line_number;
    return reader->text;
}

bool colvars_check_keywords(const struct colvars_reader *reader, const struct block_entry *block, const char *known)
{
    if (block->value)
        return text_fail(colvars_at(reader, block), reader->error, "%s needs a block in braces", block->keyword);
    for (int i = 0; i < block->entry_count; i++) {
        const struct block_entry *entry = &block->entries[i];
        char word[64];
        snprintf(word, sizeof word, " %s ", entry->keyword);
        if (!strcasestr(known, word))
            return text_fail(colvars_at(reader, entry), reader->error,
                             "the Colvars keyword %.60s is not supported here; use only:%s", entry->keyword, known);
        for (int j = 0; block->keyword && strncasecmp(entry->keyword, "atomN", strlen("atomN")) != 0 && j < i; j++)
            if (!strcasecmp(entry->keyword, block->entries[j].keyword))
                return text_fail(colvars_at(reader, entry), reader->error, "%s is given twice in one block",
                                 entry->keyword);
    }
    return true;
}

struct block_entry *colvars_require(const struct colvars_reader *reader, struct block_entry *block, const char *keyword,
                                    bool with_block)
{
    struct block_entry *entry = (with_block ? blocks_take : blocks_take_value)(block, keyword);
    if (entry && (with_block ? !entry->value : *entry->value != '\0'))
        return entry;
    text_fail(colvars_at(reader, entry ? entry : block), reader->error, "%s needs %s with a %s", block->keyword,
              keyword, with_block ? "block" : "value");
    return NULL;
}

bool colvars_read_real(const struct colvars_reader *reader, struct block_entry *block, const char *keyword,
                       double *value)
{
    const struct block_entry *entry = blocks_take_value(block, keyword);
    return !entry || text_real(colvars_at(reader, entry), entry->value, entry->keyword, value, reader->error);
}

bool colvars_read_vector(const struct colvars_reader *reader, struct block_entry *entry, struct dvec3 *vector)
{
    char *words[3];
    for (char *letter = entry->value; *letter; letter++)
        if (strchr("(,)", *letter))
            *letter = ' ';
    if (text_split(entry->value, words, 3) != 3 || !text_to_real(words[0], &vector->x) ||
        !text_to_real(words[1], &vector->y) || !text_to_real(words[2], &vector->z))
        return text_fail(colvars_at(reader, entry), reader->error, "%s needs three numbers, as in ( 0.0, 0.0, 1.0 )",
                         entry->keyword);
    return true;
}
