#include "io/gromacs/source.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MACRO_DEPTH_LIMIT = 8, STATEMENT_WORD_LIMIT = 200000 };

struct macro {
    const char **words;
    int word_count;
};

struct condition {
    int line_number;
    bool outer_active, holds, after_else;
};

static bool is_active(const struct source *source)
{
    if (source->condition_count == 0)
        return true;
    const struct condition *innermost = &source->conditions[source->condition_count - 1];
    return innermost->outer_active && innermost->holds != innermost->after_else;
}

static bool enter_file(struct source *source, const char *path, struct error *error)
{
    struct open_file *file = &source->files[source->depth + 1];
    if (!text_open(&file->text, path, error))
        return false;
    file->conditions_outside = source->condition_count;
    source->depth++;
    source->text = &file->text;
    return true;
}

/* The file's bytes are kept, because words and macros point into them. */
static void leave_file(struct source *source)
{
    TS_APPEND(source->finished, source->finished_count, source->files[source->depth].text);
    source->depth--;
    source->text = &source->files[int_max(source->depth, 0)].text;
}

/* Returns the path of the file, or of its gzipped form, if one is in the first `length` characters of `folder`. */
static char *find_in(const char *folder, int length, const char *separator, const char *name)
{
    for (int zipped = 0; zipped < 2; zipped++) {
        char *path = memory_format("%.*s%s%s%s", length, folder, separator, name, zipped ? ".gz" : "");
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static char *find_beside(const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    return find_in(file, slash ? (int)(slash + 1 - file) : 0, "", name);
}

static char *find_include(const struct source *source, const char *name)
{
    if (*name == '/')
        return find_in("", 0, "", name);
    char *path = find_beside(source->text->path, name);
    if (!path)
        path = find_beside(source->files[0].text.path, name);
    const char *folders = getenv("GMXLIB"), *installation = getenv("GMXDATA");
    while (!path && folders && *folders) {
        int length = (int)strcspn(folders, ":");
        path = length ? find_in(folders, length, "/", name) : NULL;
        folders += length + (folders[length] == ':');
    }
    if (!path && installation)
        path = find_in(installation, (int)strlen(installation), "/top/", name);
    return path;
}

static bool include(struct source *source, char *argument, struct error *error)
{
    char *name = argument + (*argument != '\0');
    char *stop = *argument == '"' ? strchr(name, '"') : *argument == '<' ? strchr(name, '>') : NULL;
    if (!stop || stop == name)
        return text_fail(source->text, error, "#include needs a file name in straight double quotes, not `%.200s`",
                         argument);
    *stop = '\0';
    for (char *slash = strchr(name, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    if (source->depth == INCLUDE_DEPTH_LIMIT)
        return text_fail(source->text, error,
                         "includes nest deeper than the limit of %d; does \"%.200s\" include itself?",
                         INCLUDE_DEPTH_LIMIT, name);
    char *path = find_include(source, name);
    if (!path)
        return text_fail(source->text, error,
                         "cannot find \"%.200s\". Copy it, or its force-field folder, beside the topology, or set "
                         "GMXLIB to the folder that holds it",
                         name);
    struct error cause;
    bool ok = enter_file(source, path, &cause) || text_fail(source->text, error, "%s", cause.message);
    free(path);
    return ok;
}

static void define(struct source *source, const char *name, char *body)
{
    struct macro macro = {0};
    for (const char *word = text_word(&body); word; word = text_word(&body))
        TS_APPEND(macro.words, macro.word_count, word);
    name_table_set(&source->macro_names, name, source->macro_count);
    TS_APPEND(source->macros, source->macro_count, macro);
}

static bool continue_condition(struct source *source, const char *command, struct error *error)
{
    if (source->condition_count == source->files[source->depth].conditions_outside)
        return text_fail(source->text, error, "#%s has no #ifdef or #ifndef before it in this file", command);
    struct condition *innermost = &source->conditions[source->condition_count - 1];
    if (!strcmp(command, "endif"))
        source->condition_count--;
    else if (innermost->after_else)
        return text_fail(source->text, error, "the condition on line %d has a second #else; remove one",
                         innermost->line_number);
    else
        innermost->after_else = true;
    return true;
}

static bool obey(struct source *source, char *line, struct error *error)
{
    if (!strncmp(line, "include", strlen("include")))
        return !is_active(source) || include(source, text_trim(line + strlen("include")), error);
    const char *command = text_word(&line);
    if (!command)
        return true;
    if (!strcmp(command, "else") || !strcmp(command, "endif"))
        return continue_condition(source, command, error);
    bool opens = !strcmp(command, "ifdef") || !strcmp(command, "ifndef");
    bool computes = !strcmp(command, "if") || !strcmp(command, "elif");
    if (!opens && !computes && !is_active(source))
        return true;
    if (!strcmp(command, "error"))
        return text_fail(source->text, error, "#error %.1000s", line);
    if (!opens && strcmp(command, "define") != 0 && strcmp(command, "undef") != 0)
        return text_fail(source->text, error,
                         "#%.60s is not one of #include, #define, #undef, #ifdef, #ifndef, #else, #endif and #error. "
                         "A comment starts with ;",
                         command);
    const char *name = text_word(&line);
    if (!name)
        return text_fail(source->text, error, "#%s needs the name of a macro", command);
    if (opens) {
        bool holds = (name_table_find(&source->macro_names, name) >= 0) == !strcmp(command, "ifdef");
        struct condition condition = {source->text->line_number, is_active(source), holds, false};
        TS_APPEND(source->conditions, source->condition_count, condition);
    } else if (!strcmp(command, "define")) {
        define(source, name, line);
    } else {
        name_table_set(&source->macro_names, name, -1);
    }
    return true;
}

/* `budget` counts macros too, so that those which expand to nothing cannot take for ever. */
static bool add_word(struct source *source, const char *word, int depth, int *budget, struct error *error)
{
    if (--*budget < 0)
        return text_fail(source->text, error, "the line has more than the limit of %d words", STATEMENT_WORD_LIMIT);
    int index = name_table_find(&source->macro_names, word);
    if (index < 0) {
        TS_APPEND(source->words, source->word_count, word);
        return true;
    }
    if (depth == MACRO_DEPTH_LIMIT)
        return text_fail(source->text, error, "macros nest deeper than the limit of %d; does %.60s name itself?",
                         MACRO_DEPTH_LIMIT, word);
    for (int i = 0; i < source->macros[index].word_count; i++)
        if (!add_word(source, source->macros[index].words[i], depth + 1, budget, error))
            return false;
    return true;
}

static bool add_words(struct source *source, char *line, int *budget, struct error *error)
{
    if (*line == '[') {
        char *close = strchr(line, ']');
        if (!close || close[1])
            return text_fail(source->text, error, "a directive must stand alone on its line, as in [ atoms ]");
        *close = '\0';
        TS_APPEND(source->words, source->word_count, "[");
        TS_APPEND(source->words, source->word_count, text_trim(line + 1));
        return true;
    }
    for (const char *word = text_word(&line); word; word = text_word(&line))
        if (!add_word(source, word, 0, budget, error))
            return false;
    return true;
}

bool source_next(struct source *source, struct error *error)
{
    int budget = STATEMENT_WORD_LIMIT;
    source->word_count = 0;
    for (bool continued = false; source->depth >= 0 && (continued || source->word_count == 0);) {
        struct open_file *file = &source->files[source->depth];
        if (!text_next(&file->text)) {
            if (source->word_count > 0)
                break;
            if (source->condition_count > file->conditions_outside)
                return text_fail(source->text, error, "the condition on line %d has no #endif; add one",
                                 source->conditions[source->condition_count - 1].line_number);
            leave_file(source);
            continue;
        }
        text_cut_comment(file->text.line, ";");
        char *line = text_trim(file->text.line);
        if (*line == '#') {
            if (!obey(source, text_trim(line + 1), error))
                return false;
        } else if (is_active(source)) {
            continued = *line && line[strlen(line) - 1] == '\\';
            if (continued)
                line[strlen(line) - 1] = '\0';
            if (!add_words(source, line, &budget, error))
                return false;
        }
    }
    return true;
}

const char *source_word(const struct source *source, int index)
{
    return index < source->word_count ? source->words[index] : NULL;
}

bool source_open(struct source *source, const char *path, const char *macros, struct error *error)
{
    *source = (struct source){.depth = -1, .predefined = memory_format("%s", macros ? macros : "")};
    char *cursor = source->predefined;
    for (char *word = text_word(&cursor); word; word = text_word(&cursor)) {
        char *name = word + (text_starts_with(word, "-D") ? 2 : 0), *body = name + strcspn(name, "=");
        if (body == name || *name == '-')
            return error_set(error, "`%.60s` defines no macro; write NAME or NAME=VALUE", word);
        if (*body)
            *body++ = '\0';
        define(source, name, body);
    }
    return enter_file(source, path, error);
}

void source_close(struct source *source)
{
    while (source->depth >= 0)
        leave_file(source);
    for (int i = 0; i < source->finished_count; i++)
        text_close(&source->finished[i]);
    for (int i = 0; i < source->macro_count; i++)
        free(source->macros[i].words);
    name_table_clear(&source->macro_names);
    free(source->predefined);
    free(source->finished);
    free(source->macros);
    free(source->conditions);
    free(source->words);
}
