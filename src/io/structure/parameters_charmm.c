/* CHARMM's parameter and stream files. */
#include "base/memory.h"
#include "io/structure/parameters.h"
#include "io/structure/terms.h"
#include "model/lj_types.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_WORDS = 12 };
enum state { IN_SCRIPT, IN_RESIDUES, IN_ENTRIES, IN_IGNORED_ENTRIES, FINISHED };

struct section {
    const char *keyword;
    enum parameter_kind kind;
    int fewest, most; /* Numbers after the types. */
    const char *form;
};

static const struct section sections[] = {
    {"ATOM", PARAMETER_TYPE_NUMBER, 1, 1, "MASS, a number, a type and a mass"},
    {"BOND", PARAMETER_BOND, 2, 2, "2 types, Kb and b0"},
    {"ANGL THET", PARAMETER_ANGLE, 2, 4, "3 types, Ktheta, Theta0, and perhaps Kub and S0"},
    {"DIHE PHI", PARAMETER_DIHEDRAL, 3, 3, "4 types, Kchi, n and delta"},
    {"IMPR IMPH", PARAMETER_IMPROPER, 3, 3, "4 types, Kpsi, n and psi0"},
    {"CMAP", PARAMETER_CMAP, 1, 1, "8 types and the grid's size"},
    {"NONB NBON", PARAMETER_LJ, 3, 6, "a type, 0, epsilon, Rmin/2, and perhaps the same three for 1-4 pairs"},
    {"NBFI", PARAMETER_LJ_PAIR, 2, 4, "2 types, Emin, Rmin, and perhaps the same two for 1-4 pairs"},
    {"NBTA", PARAMETER_TABLE, 0, 0, "2 types and the name of a table"},
};

struct reader {
    struct text *text;
    struct parameter_set *set;
    struct error *error;
    enum state state;
    const struct section *section;
    char *words[MOST_WORDS];
    int word_count;
    bool continued; /* The last line was a command that ended in a dash. */
};

/* CHARMM reads only the first four letters of a keyword. */
static bool is_one_of(const char *word, const char *keywords)
{
    size_t letters = strnlen(word, 4);
    for (const char *at = keywords; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == letters && !strncasecmp(at, word, length))
            return true;
        at += length;
    }
    return false;
}

static bool is_number(const char *word)
{
    double value = 0;
    return word && text_to_real(word, &value);
}

/* Only old psf files need these, to name their numbered types. */
static void note_type_number(struct reader *reader)
{
    int number = 0;
    char **words = reader->words, key[NAME_SIZE];
    if (!words[2] || !text_to_int(words[1], &number) || number < 0 || strlen(words[2]) >= NAME_SIZE)
        return;
    snprintf(key, sizeof key, "%d", number);
    struct parameter *entry = parameters_entry(reader->set, PARAMETER_TYPE_NUMBER, (const char *[]){key});
    bool agrees = entry->index < 0 || !strcasecmp(entry->type, words[2]);
    snprintf(entry->type, sizeof entry->type, "%s", agrees ? words[2] : "");
    entry->index = 0;
}

static bool parse_map(struct reader *reader, double size)
{
    struct text *text = reader->text;
    if (size < SMALLEST_CMAP || size > LARGEST_CMAP || size != round(size))
        return text_fail(text, reader->error, "the map's size is %g, but must be a whole number from %d to %d", size,
                         SMALLEST_CMAP, LARGEST_CMAP);
    double *values = NULL, value = 0;
    int count = 0, expected = (int)(size * size);
    bool ok = true;
    while (ok && count < expected && text_next(text)) {
        char *cursor = text->line;
        text_cut_comment(cursor, "!*");
        for (char *word = text_word(&cursor); ok && word; word = text_word(&cursor)) {
            ok = text_real(text, word, "a value of the map", &value, reader->error);
            TS_APPEND(values, count, value);
        }
    }
    if (ok && count != expected)
        ok = text_fail(text, reader->error, "the map has %d values, but its size calls for %d", count, expected);
    ok = ok && parameters_define(reader->set, text, PARAMETER_CMAP, reader->words, values, count, reader->error);
    free(values);
    return ok;
}

static void well_to_coefficients(double *values)
{
    struct lj_pair pair = lj_pair_of_well(-values[0], values[1]);
    values[0] = pair.a;
    values[1] = pair.b;
}

static bool define(struct reader *reader, const double *numbers, int count)
{
    enum parameter_kind kind = reader->section->kind;
    double values[4] = {numbers[0], numbers[1], numbers[2], numbers[3]};
    if (kind == PARAMETER_CMAP)
        return parse_map(reader, numbers[0]);
    if (kind == PARAMETER_LJ)
        for (int pair = 0; pair < 2; pair++) {
            const double *well = numbers + (count == 6 ? 3 * pair : 0);
            values[2 * pair] = -well[1];
            values[2 * pair + 1] = 2 * well[2];
        }
    if (kind == PARAMETER_LJ_PAIR) {
        memcpy(values + 2, numbers + count - 2, 2 * sizeof *values);
        well_to_coefficients(values);
        well_to_coefficients(values + 2);
    }
    int value_count = int_min(reader->section->most, TS_COUNT(values));
    return parameters_define(reader->set, reader->text, kind, reader->words, values, value_count, reader->error);
}

static bool parse_table_entry(struct reader *reader)
{
    char **words = reader->words;
    if (reader->word_count < 3)
        return text_fail(reader->text, reader->error, "an NBTABLE entry needs %s", reader->section->form);
    if (!parameters_define(reader->set, reader->text, PARAMETER_TABLE, words, NULL, 0, reader->error))
        return false;
    struct parameter *entry = parameters_entry(reader->set, PARAMETER_TABLE, (const char *const *)words);
    free(entry->table);
    entry->table = memory_format("%s", words[2]);
    return true;
}

/* Words after the numbers are a remark that lacks its "!". */
static bool parse_entry(struct reader *reader)
{
    const struct section *section = reader->section;
    int types = parameter_type_count(section->kind), count = 0;
    double numbers[MOST_WORDS] = {0};
    char **rest = reader->words + types;
    while (types + count < MOST_WORDS - 1 && rest[count] && text_to_real(rest[count], &numbers[count]))
        count++;
    if (rest[count] && strchr("0123456789.+-", *rest[count]) && strpbrk(rest[count], "0123456789") &&
        count < section->most)
        return text_real(reader->text, rest[count], "a parameter", &numbers[count], reader->error);
    if (rest[count] && !strcasecmp(rest[count], "cos"))
        return text_fail(reader->text, reader->error, "cosine-based angles are not supported");
    if (section->kind == PARAMETER_TYPE_NUMBER || reader->word_count < types ||
        (count != section->fewest && count != section->most))
        return text_fail(reader->text, reader->error,
                         "the line starting \"%.40s\" is neither a known section nor a %s entry, which needs %s",
                         reader->words[0], parameter_kind_name(section->kind), section->form);
    return define(reader, numbers, count);
}

/* A type may start like a keyword, but then numbers follow; among sections only NONBONDED has any. */
static bool start_section(struct reader *reader)
{
    bool has_number = false;
    for (int i = 1; i < MOST_WORDS; i++)
        has_number |= is_number(reader->words[i]);
    for (const struct section *section = sections; section < sections + TS_COUNT(sections); section++)
        if (is_one_of(reader->words[0], section->keyword) && (!has_number || section->kind == PARAMETER_LJ)) {
            reader->section = section;
            reader->state = IN_ENTRIES;
            return true;
        }
    /* Hydrogen-bond terms serve only analysis, and Thole screening only Drude particles, which a psf may not have. */
    if (!is_one_of(reader->words[0], "HBON THOL NBTH"))
        return false;
    reader->state = IN_IGNORED_ENTRIES;
    return true;
}

/* Whether the line is one of the script commands that change nothing here, or only the state. */
static bool follow_command(struct reader *reader)
{
    char **words = reader->words;
    if (!strcasecmp(words[0], "END"))
        reader->state = IN_SCRIPT;
    else if (is_one_of(words[0], "RETU STOP") && !words[1])
        reader->state = FINISHED;
    else if (is_one_of(words[0], "READ") && words[1] && is_one_of(words[1], "RTF PARA"))
        reader->state = is_one_of(words[1], "RTF") ? IN_RESIDUES : IN_SCRIPT;
    else
        return is_one_of(words[0], "BOML WRNL PRNL IOFO CUTN CTOF CTON") ||
               (reader->state == IN_SCRIPT && is_one_of(words[0], "SET IF ELSE ENDI CALC INCR DECR"));
    return true;
}

static bool parse_line(struct reader *reader, bool ends_in_dash)
{
    char **words = reader->words;
    bool continues = reader->continued && !(is_number(words[1]) && is_number(words[2]));
    reader->continued = ends_in_dash;
    if (continues)
        return true;
    if (!strcasecmp(words[0], "MASS")) {
        note_type_number(reader);
        return true;
    }
    if (reader->state == IN_RESIDUES && strcasecmp(words[0], "END") != 0 && strcasecmp(words[0], "READ") != 0)
        return true;
    if (start_section(reader) || follow_command(reader) || reader->state == IN_IGNORED_ENTRIES)
        return true;
    reader->continued = false;
    if (reader->state == IN_ENTRIES)
        return reader->section->kind == PARAMETER_TABLE ? parse_table_entry(reader) : parse_entry(reader);
    return text_fail(
        reader->text, reader->error,
        "\"%.40s\" is not a section or a supported command of a CHARMM parameter file. Give each streamed file "
        "its own `parameters` line, leave out topology files, and for X-PLOR's syntax set paraTypeXplor",
        words[0]);
}

bool parameters_parse_charmm(struct text *text, struct parameter_set *set, struct error *error)
{
    struct reader reader = {.text = text, .set = set, .error = error};
    while (reader.state != FINISHED && text_next(text)) {
        text_cut_comment(text->line, "!");
        char *line = text_trim(text->line);
        if (*line == '\0' || *line == '*')
            continue;
        char *last = line + strlen(line) - 1;
        bool ends_in_dash = *last == '-' && (last == line || last[-1] == ' ' || last[-1] == '\t');
        reader.word_count = text_split(line, reader.words, MOST_WORDS);
        if (!parse_line(&reader, ends_in_dash))
            return false;
    }
    return reader.state != IN_RESIDUES ||
           text_fail(text, error, "the file ends inside \"read rtf\", which lacks its END");
}
