/* X-PLOR's parameter files: statements in free format, with comments after ! and between braces. */
#include "io/structure/parameters.h"

#include <string.h>
#include <strings.h>

struct reader {
    struct text *text;
    struct parameter_set *set;
    struct error *error;
    char *word; /* The current one; NULL at the end of the file. */
    char *cursor;
    int brace_depth;
};

static bool starts_with(const char *word, const char *keyword)
{
    return word && !strncasecmp(word, keyword, strlen(keyword));
}

static void blank_comments(struct reader *reader, char *line)
{
    if (reader->brace_depth == 0 && starts_with(line + strspn(line, " \t"), "REMA"))
        *line = '\0';
    for (char *at = line; *at; at++) {
        if (*at == '!' && reader->brace_depth == 0) {
            *at = '\0';
            return;
        }
        reader->brace_depth += *at == '{';
        bool hidden = reader->brace_depth > 0;
        reader->brace_depth -= hidden && *at == '}';
        if (hidden || *at == '=')
            *at = ' ';
    }
}

static void advance(struct reader *reader)
{
    reader->word = text_word(&reader->cursor);
    while (!reader->word && text_next(reader->text)) {
        reader->cursor = reader->text->line;
        blank_comments(reader, reader->cursor);
        reader->word = text_word(&reader->cursor);
    }
}

static bool read_numbers(struct reader *reader, double *values, int count)
{
    for (int i = 0; i < count; i++) {
        advance(reader);
        if (!text_real(reader->text, reader->word, "a parameter", &values[i], reader->error))
            return error_append(reader->error, "; for CHARMM's syntax set paraTypeCharmm");
    }
    return true;
}

static bool line_goes_on_with(const struct reader *reader, const char *keyword)
{
    return starts_with(reader->cursor + strspn(reader->cursor, " \t"), keyword);
}

static bool parse_entry(struct reader *reader, enum parameter_kind kind)
{
    char *types[4];
    for (int i = 0; i < parameter_type_count(kind); i++) {
        advance(reader);
        types[i] = reader->word;
        if (!types[i])
            return text_fail(reader->text, reader->error, "the file ends inside a %s entry", parameter_kind_name(kind));
    }
    bool torsion = kind == PARAMETER_DIHEDRAL || kind == PARAMETER_IMPROPER;
    int terms = 1, count = torsion ? 3 : kind == PARAMETER_BOND ? 2 : 4;
    if (torsion && line_goes_on_with(reader, "MULT")) {
        advance(reader);
        advance(reader);
        if (!text_int(reader->text, reader->word, "MULTIPLE", &terms, reader->error))
            return false;
    }
    do {
        double values[4] = {0};
        if (!read_numbers(reader, values, kind == PARAMETER_ANGLE ? 2 : count))
            return false;
        if (kind == PARAMETER_ANGLE && line_goes_on_with(reader, "UB")) {
            advance(reader);
            if (!read_numbers(reader, values + 2, 2))
                return false;
        }
        /* X-PLOR gives sigma, where the energy is zero. */
        for (int i = 1; kind == PARAMETER_LJ && i < count; i += 2)
            values[i] *= pow(2, 1.0 / 6);
        if (!parameters_define(reader->set, reader->text, kind, types, values, count, reader->error))
            return false;
    } while (terms-- > 1);
    return true;
}

/* Leaves the reader on the statement's last word. */
static bool parse_statement(struct reader *reader)
{
    static const struct {
        const char *keyword;
        enum parameter_kind kind;
    } entries[] = {{"BOND", PARAMETER_BOND},     {"ANGL", PARAMETER_ANGLE}, {"DIHE", PARAMETER_DIHEDRAL},
                   {"IMPR", PARAMETER_IMPROPER}, {"NONB", PARAMETER_LJ},    {"NBFI", PARAMETER_LJ_PAIR}};
    /* Hydrogen-bond terms serve only analysis. */
    static const char *const ignored_lines[] = {"HBON", "AEXP", "REXP", "HAEX", "AAEX", "CHECKVERSION"};
    for (int i = 0; i < TS_COUNT(entries); i++)
        if (starts_with(reader->word, entries[i].keyword))
            return parse_entry(reader, entries[i].kind);
    for (int i = 0; i < TS_COUNT(ignored_lines); i++)
        if (starts_with(reader->word, ignored_lines[i])) {
            reader->cursor += strlen(reader->cursor);
            return true;
        }
    /* The deck sets what NBONDS would. */
    if (!starts_with(reader->word, "SET") && !starts_with(reader->word, "NBON"))
        return text_fail(reader->text, reader->error,
                         "\"%.40s\" is not a supported X-PLOR statement; for CHARMM's syntax set paraTypeCharmm",
                         reader->word);
    int opened = reader->text->line_number;
    while (reader->word && strcasecmp(reader->word, "END") != 0)
        advance(reader);
    return reader->word || error_set(reader->error, "%s:%d: this statement lacks its END", reader->text->path, opened);
}

bool parameters_parse_xplor(struct text *text, struct parameter_set *set, struct error *error)
{
    struct reader reader = {.text = text, .set = set, .error = error, .cursor = text->end};
    for (advance(&reader); reader.word; advance(&reader))
        if (!parse_statement(&reader))
            return false;
    return reader.brace_depth == 0 || text_fail(text, error, "the file ends inside a comment, which lacks its }");
}
