/* Tcl parses a deck's syntax. What tessera parses itself are keywords, their values and command lines. */
#include "base/option.h"
#include "cli/namd_line.h"
#include "cli/options.h"
#include "deck/value.h"
#include "io/text.h"
#include "io/trajectory/trajectory.h"
#include "model/wavefunction.h"
#include "run/declaration.h"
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

static const struct option_form options[] = {{"--spacing", "X", ""},  {"--resume", NULL, ""},
                                             {"--max-time", "T", ""}, {"--first", "N", ""},
                                             {"--last", "N", ""},     {"--stride", "N", ""},
                                             {"--frame", "N", ""},    {"--before", "TCL", ""},
                                             {"--after", "TCL", ""},  {0}};
static const struct command command = {.name = "sample", .options = options};

static int split(char *line, char *words[MOST_WORDS])
{
    return int_min(text_split(line, words, MOST_WORDS), MOST_WORDS);
}

static bool read_values(char **words, int count, struct error *error)
{
    struct invocation invocation = {0};
    struct frame_range range = ALL_FRAMES;
    enum device_kind kind = DEVICE_AUTO;
    int threads = 1;
    int64_t steps = 0;
    double spacing = 1, seconds = 1;
    int gpu = 0;
    bool ok = options_parse(&invocation, &command, words, count, error) &&
              option_integer(&invocation.options, "--threads", 1, 64, &threads, error) &&
              option_count(&invocation.options, "--first", &steps, error) &&
              option_real(&invocation.options, "--spacing", 0.1, 10, &spacing, error) &&
              option_duration(&invocation.options, "--max-time", &seconds, error) &&
              option_device(&invocation.options, &kind, error) &&
              option_gpu(&invocation.options, count % 2 * 8, count, &gpu, error) &&
              option_frame_range(&invocation.options, &range, error);
    TS_REQUIRE(threads >= 1 && threads <= 64 && spacing >= 0.1 && spacing <= 10 && gpu >= 0 && steps >= 0);
    TS_REQUIRE(!ok || (seconds > 0 && isfinite(seconds) && range.first >= 0 && range.stride >= 1));
    options_clear(&invocation);
    return ok;
}

static bool read_options(char *line, struct error *error)
{
    char *words[MOST_WORDS];
    return read_values(words, split(line, words), error);
}

static bool read_namd_line(char *line, struct error *error)
{
    char *words[MOST_WORDS];
    struct word_list given = {words, split(line, words)}, translated = {0};
    struct namd_launch launch = {.ranks = 2, .ranks_on_node = 1, .cores = 16};
    bool ok = namd_line_translate(&launch, &command, given, &translated, error) &&
              read_values(translated.words, translated.count, error);
    word_list_clear(&translated);
    return ok;
}

static bool read_declaration(char *line, struct error *error)
{
    char *words[MOST_WORDS];
    struct declared_analysis declared = {0};
    bool ok = declaration_parse(split(line, words), (const char *const *)words, &declared, error);
    TS_REQUIRE(!ok || declared.interval > 0);
    const char *names[MOST_WORDS], *values[MOST_WORDS];
    struct options given = {names, values, 0};
    for (int i = 1; ok && i + 1 < declared.word_count; i += 2) {
        names[given.count] = declared.words[i];
        values[given.count++] = declared.words[i + 1];
    }
    int bins = 1;
    double reach = 1;
    ok = ok && option_integer(&given, "bins", 1, 1000, &bins, error) &&
         option_real(&given, "max", 0, 100, &reach, error);
    TS_REQUIRE(bins >= 1 && bins <= 1000 && reach >= 0 && reach <= 100);
    declaration_clear(&declared);
    return ok;
}

static bool read_orbital_name(char *line, struct error *error)
{
    struct orbital orbitals[] = {
        {.energy = -1, .occupation = 2}, {.energy = -0.5, .occupation = 1}, {.energy = 0.1}, {.energy = 0.2}};
    struct wavefunction wavefunction = {.spins = {{.orbitals = orbitals, .count = TS_COUNT(orbitals)}}};
    enum spin spin = SPIN_ALPHA;
    int index = 0;
    const char *spin_name = text_word(&line);
    bool ok = spin_from_name(spin_name ? spin_name : "", &spin, error) &&
              wavefunction_find_orbital(&wavefunction, spin, text_trim(line), &index, error);
    TS_REQUIRE(!ok || (index >= 0 && index < 4));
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

static bool read_namd_lines(const char *path, struct error *error)
{
    return read_lines(path, read_namd_line, error);
}

static bool read_declarations(const char *path, struct error *error)
{
    return read_lines(path, read_declaration, error);
}

static bool read_orbital_names(const char *path, struct error *error)
{
    return read_lines(path, read_orbital_name, error);
}

const struct fuzz_target fuzz_targets[] = {
    {"keywords", "tests/deck/files/keywords.txt", read_keywords},
    {"command_line", "tests/deck/files/command_lines.txt", read_command_lines},
    {"namd_line", "tests/deck/files/namd_lines.txt", read_namd_lines},
    {"analyze", "tests/deck/files/declarations.txt", read_declarations},
    {"orbital_name", "tests/deck/files/orbital_names.txt", read_orbital_names},
    {0},
};
