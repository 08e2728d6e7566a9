#include "io/gromacs/name_table.h"

#include "base/error.h"
#include "base/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct named_index {
    const char *name;
    int index;
    char characters[];
};

static int compare(const void *left, const void *right)
{
    return strcmp(((const struct named_index *)left)->name, ((const struct named_index *)right)->name);
}

static struct named_index *find(const struct name_table *table, const char *name)
{
    struct named_index key = {.name = name}, **node = tfind(&key, &table->root, compare);
    return node ? *node : NULL;
}

int name_table_find(const struct name_table *table, const char *name)
{
    const struct named_index *entry = find(table, name);
    return entry ? entry->index : -1;
}

void name_table_set(struct name_table *table, const char *name, int index)
{
    struct named_index *entry = find(table, name);
    if (!entry) {
        size_t bytes = strlen(name) + 1;
        entry = memory_allocate(1, sizeof *entry + bytes);
        entry->name = memcpy(entry->characters, name, bytes);
        if (!tsearch(entry, &table->root, compare))
            fatal("out of host memory; use a smaller system");
    }
    entry->index = index;
}

void name_table_clear(struct name_table *table)
{
    tdestroy(table->root, free);
    table->root = NULL;
}
