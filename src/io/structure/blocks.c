#include "io/structure/blocks.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEEPEST_NESTING = 16 };

struct nesting {
    struct block_entry *open[DEEPEST_NESTING + 1];
    int depth;
};

/* What stands between two braces or line ends. */
static void add_entry(const struct text *text, char *piece, struct block_entry *block)
{
    char *keyword = text_word(&piece);
    if (keyword)
        TS_APPEND(
            block->entries, block->entry_count,
            (struct block_entry){.keyword = keyword, .value = text_trim(piece), .line_number = text->line_number});
}

static bool open_block(const struct text *text, struct nesting *nesting, struct error *error)
{
    struct block_entry *block = nesting->open[nesting->depth];
    struct block_entry *last = block->entry_count ? &block->entries[block->entry_count - 1] : NULL;
    if (!last || !last->value || *last->value)
        return text_fail(text, error, "a { must follow a keyword that has no value; put each keyword on its own line");
    if (nesting->depth == DEEPEST_NESTING)
        return text_fail(text, error, "blocks are nested deeper than the limit of %d", DEEPEST_NESTING);
    last->value = NULL;
    nesting->open[++nesting->depth] = last;
    return true;
}

bool blocks_parse(struct text *text, struct block_entry *root, struct error *error)
{
    *root = (struct block_entry){0};
    struct nesting nesting = {{root}, 0};
    while (text_next(text)) {
        text_cut_comment(text->line, "#");
        char *piece = text->line;
        for (char brace = ' '; brace;) {
            char *stop = piece + strcspn(piece, "{}");
            brace = *stop;
            *stop = '\0';
            add_entry(text, piece, nesting.open[nesting.depth]);
            if (brace == '{' && !open_block(text, &nesting, error))
                return false;
            if (brace == '}' && nesting.depth-- == 0)
                return text_fail(text, error, "this } closes no block");
            piece = stop + 1;
        }
    }
    const struct block_entry *open = nesting.open[nesting.depth];
    return nesting.depth == 0 ||
           error_set(error, "%s:%d: the block of %.40s lacks its }", text->path, open->line_number, open->keyword);
}

void blocks_clear(struct block_entry *block)
{
    for (int i = 0; i < block->entry_count; i++)
        blocks_clear(&block->entries[i]);
    free(block->entries);
    free(block->joined);
    *block = (struct block_entry){0};
}

struct block_entry *blocks_take(struct block_entry *block, const char *keyword)
{
    for (int i = 0; i < block->entry_count; i++)
        if (!block->entries[i].taken && !strcasecmp(block->entries[i].keyword, keyword)) {
            block->entries[i].taken = true;
            return &block->entries[i];
        }
    return NULL;
}

static const char *value_text(const struct block_entry *entry)
{
    return entry->value ? entry->value : "{}";
}

struct block_entry *blocks_take_value(struct block_entry *block, const char *keyword)
{
    struct block_entry *entry = blocks_take(block, keyword);
    if (!entry || entry->value)
        return entry;
    size_t size = 1;
    for (int i = 0; i < entry->entry_count; i++)
        size += strlen(entry->entries[i].keyword) + strlen(value_text(&entry->entries[i])) + 2;
    char *end = entry->joined = TS_NEW(char, size);
    for (int i = 0; i < entry->entry_count; i++)
        end += sprintf(end, "%s %s ", entry->entries[i].keyword, value_text(&entry->entries[i]));
    entry->value = text_trim(entry->joined);
    return entry;
}
