/* Tcl parses a deck's syntax. What tessera parses itself are keywords, their values and command lines. */
#include "cli/options.h"
#include "deck/value.h"
#include "io/text.h"
#include "support/fuzz/fuzz.h"

#include <stdlib.h>

enum { MOST_WORDS = 64 };

static bool read_keyword(char *line, struct error *error)
{
    const char *name = text_word(&line);
    const struct keyword *keyword = name ? keyword_find(name) : NULL;
    if (!keyword)
        return error_set(error, "no such keyword");
    struct value value;
    if (!value_parse(keyword, text_trim(line), &value, error) || !value_check_range(keyword, &value, error))
        return false;
    if (!value.unbuilt && !keyword_may_repeat(keyword)) {
        struct request request = {0};
        value_store(keyword, &value, &request);
        free(value_format(keyword, &request));
    }
    return true;
}

static bool read_options(char *line, struct error *error)
{
    static const struct command_option options[] = {{"--spacing", "X", ""}, {"--resume", NULL, ""}, {0}};
    static const struct command command = {.name = "sample", .options = options};
    struct invocation invocation = {0};
    char *words[MOST_WORDS];
    int count = int_min(text_split(line, words, MOST_WORDS), MOST_WORDS);
    long threads = 1;
    double spacing = 1;
    bool ok = options_parse(&invocation, &command, words, count, error) &&
              option_integer(&invocation, "--threads", 1, 64, &threads, error) &&
              option_real(&invocation, "--spacing", 0.1, 10, &spacing, error);
    TS_REQUIRE(threads >= 1 && threads <= 64 && spacing >= 0.1 && spacing <= 10);
    options_clear(&invocation);
    return ok;
}

static bool read_lines(const char *path, bool (*read_line)(char *line, struct error *error), struct error *error)
{
    struct text text;
    if (!text_open(&text, path, error))
        return false;
    bool ok = true;
    while (text_next_filled(&text))
        ok &= read_line(text.line, error);
    text_close(&text);
    return ok;
}

static bool read_keywords(const char *path, struct error *error)
{
    return read_lines(path, read_keyword, error);
}

static bool read_command_lines(const char *path, struct error *error)
{
    return read_lines(path, read_options, error);
}

const struct fuzz_target fuzz_targets[] = {
    {"keywords", "tests/deck/files/keywords.txt", read_keywords},
    {"command_line", "tests/deck/files/command_lines.txt", read_command_lines},
    {0},
};
