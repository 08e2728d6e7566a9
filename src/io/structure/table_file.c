#include "io/structure/table_file.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_WORDS = 3, MOST_TABLES = 1024 };

/* The number of words of the next line that has any; 0 at the end. */
static int next_words(struct text *text, char *words[MOST_WORDS])
{
    while (text_next(text)) {
        text_cut_comment(text->line, "#");
        int count = text_split(text->line, words, MOST_WORDS);
        if (count > 0)
            return count;
    }
    return 0;
}

/* A cubic table needs no forces. */
static bool read_point(const struct text *text, char *const *words, int word_count, bool cubic,
                       struct named_table *table, struct error *error)
{
    struct table_point point = {0};
    if (word_count > MOST_WORDS)
        return text_fail(text, error, "the line has %d words; give a distance, an energy and a force", word_count);
    if (!text_real(text, words[0], "the distance", &point.distance, error) ||
        !text_real(text, words[1], "the energy", &point.energy, error) ||
        ((!cubic || words[2]) && !text_real(text, words[2], "the force", &point.force, error)))
        return false;
    if (point.distance < 0 || (table->count > 0 && point.distance <= table->points[table->count - 1].distance))
        return text_fail(text, error, "the distance is %g; distances must rise from line to line, from 0 or more",
                         point.distance);
    TS_APPEND(table->points, table->count, point);
    return true;
}

static bool read_table(const struct table_options *options, double spacing, struct text *text,
                       struct named_table *table, struct error *error)
{
    char *words[MOST_WORDS];
    for (int count; (count = next_words(text, words)) == 0 || strcasecmp(words[0], "END") != 0;) {
        if (count == 0 || !strcasecmp(words[0], "TYPE"))
            return text_fail(text, error, "the table %.60s lacks its END", table->name);
        if (!read_point(text, words, count, options->cubic, table, error))
            return false;
    }
    if (table->count < 2)
        return text_fail(text, error, "the table %.60s needs two lines or more", table->name);
    /* Many tables leave out their last line. */
    double last = table->points[table->count - 1].distance;
    return last + 1.001 * spacing >= options->cutoff ||
           text_fail(text, error, "the table %.60s ends at %g Å; extend it to the cutoff of %g Å, or shorten that",
                     table->name, last, options->cutoff);
}

bool table_file_read(const struct table_options *options, struct table_file *file, struct error *error)
{
    *file = (struct table_file){0};
    struct text *text = &file->text;
    char *words[MOST_WORDS];
    int declared = 0;
    double spacing = 0, reach = 0;
    if (!text_open(text, options->path, error))
        return false;
    if (next_words(text, words) != MOST_WORDS || !text_to_int(words[0], &declared) ||
        !text_to_real(words[1], &spacing) || !text_to_real(words[2], &reach))
        return text_fail(
            text, error,
            "the file must start with the number of tables, their spacing and their reach, as in `3 0.01 12`");
    if (declared > MOST_TABLES)
        return text_fail(text, error, "%d tables are more than the limit of %d", declared, MOST_TABLES);
    for (int count; file->count <= declared && (count = next_words(text, words)) > 0;) {
        if (count != 2 || strcasecmp(words[0], "TYPE") != 0)
            return text_fail(text, error, "a table starts with TYPE and its name");
        if (table_file_find(file, words[1]))
            return text_fail(text, error, "there is a table named %.60s already", words[1]);
        TS_APPEND(file->tables, file->count, (struct named_table){.name = words[1]});
        if (!read_table(options, spacing, text, &file->tables[file->count - 1], error))
            return false;
    }
    return file->count == declared || error_set(error, "%s declares %d tables, but has %s; correct its first line",
                                                options->path, declared, file->count < declared ? "fewer" : "more");
}

void table_file_clear(struct table_file *file)
{
    for (int i = 0; i < file->count; i++)
        free(file->tables[i].points);
    free(file->tables);
    text_close(&file->text);
}

struct named_table *table_file_find(const struct table_file *file, const char *name)
{
    for (int i = 0; i < file->count; i++)
        if (!strcasecmp(file->tables[i].name, name))
            return &file->tables[i];
    return NULL;
}
