/* A map from names to indices. A zeroed one is empty. */
#pragma once

struct name_table {
    void *root;
};

/* -1 if the name is absent. */
int name_table_find(const struct name_table *table, const char *name);

/* Copies the name. */
void name_table_set(struct name_table *table, const char *name, int index);
void name_table_clear(struct name_table *table);
