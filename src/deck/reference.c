#include "deck/reference.h"

#include "deck/commands.h"

#include <stdlib.h>
#include <string.h>

static const char introduction[] =
    "# Deck keywords and commands\n\n"
    "`tessera keywords` writes this page from the tables in `src/deck/`.\n\n"
    "A deck is a Tcl script in which every keyword is a command. [Coming from NAMD](from-namd.md) lists where the two\n"
    "programs differ.\n\n"
    "| Topic | Rule |\n|---|---|\n"
    "| Spelling | Keywords may be in any case; commands may not. `name value` and `name = value` are the same |\n"
    "| Comments | `# text` on a line of its own, `;# text`, or `# text` after a value |\n"
    "| Switches | on, yes, true or 1; off, no, false or 0 |\n"
    "| Numbers | A real may carry its unit: `300K`, `2fs`, `1.2nm`. A whole number is digits alone |\n"
    "| Vectors | Three numbers, parted by blanks or commas, with or without braces |\n"
    "| Paths | Relative paths start from the deck's folder. After the startup, `cd` moves no file that a keyword "
    "names. Input files may be gzipped |\n"
    "| Order | Free until the startup, which the first command that needs atoms brings about. Each keyword is set once "
    "|\n"
    "| Between runs | Keywords marked ↻ may be set again after the startup |\n"
    "| Needs | A keyword whose switch is off draws a warning, and its file is not opened |\n"
    "| Reading back | A keyword without a value gives its value: `[timestep]` |\n"
    "| End | A deck without `run` or `minimize` runs to step `numsteps`. The final files are written after the last "
    "line |\n";

/* A bar would end the cell. */
static void write_cell_text(const char *text, FILE *out)
{
    for (; *text; text++)
        fprintf(out, "%s%c", *text == '|' ? "\\" : "", *text);
}

static void write_value(const struct keyword *keyword, FILE *out)
{
    static const char *const types[] = {
        [TYPE_ANY] = "any",       [TYPE_BOOLEAN] = "switch", [TYPE_INTEGER] = "whole", [TYPE_STEP] = "whole",
        [TYPE_SEED] = "whole",    [TYPE_REAL] = "real",      [TYPE_VECTOR] = "vector", [TYPE_COUNTS] = "three whole",
        [TYPE_CHOICE] = "one of", [TYPE_NAME] = "text",      [TYPE_TEXT] = "text",     [TYPE_PATHS] = "text"};
    char *range = value_format_range(keyword);
    fputs(keyword->is_input_file ? "file" : types[keyword->type], out);
    if (keyword->type == TYPE_CHOICE)
        fprintf(out, " `%s`", keyword->choices);
    if (range[0])
        fprintf(out, " %s", range);
    if (keyword->unit)
        fprintf(out, ", %s", keyword->unit);
    free(range);
}

static void write_acting(const struct keyword *keyword, FILE *out)
{
    struct request defaults = value_defaults();
    fputs("| Keyword | Value | Default | Needs | Meaning |\n|---|---|---|---|---|\n", out);
    for (; keyword->name; keyword++) {
        fprintf(out, "| `%s`", keyword->name);
        if (keyword->alias)
            fprintf(out, ", `%s`", keyword->alias);
        fputs(keyword->change == CHANGE_NEVER ? " | " : " ↻ | ", out);
        write_value(keyword, out);
        char *initial = value_format(keyword, &defaults);
        const char *quote = keyword->parent ? "`" : "";
        fprintf(out, " | %s | %s%s%s | %s%s |\n",
                keyword->required  ? "required"
                : keyword->implied ? keyword->implied
                                   : initial,
                quote, keyword->parent ? keyword->parent : "", quote, keyword->help,
                keyword->change == CHANGE_IF_STARTED_ON ? ". It can be turned on again only if it was on at the startup"
                                                        : "");
        free(initial);
    }
}

/* A row holds neighbours with the same help, and the settings of a switch. */
static void write_unused(const struct keyword *keyword, FILE *out)
{
    fputs(
        keyword->class != CLASS_REFUSED
            ? "These tune how NAMD computes a result, not the result. A final `*` stands for any ending.\n\n"
              "| Topic | Keywords |\n|---|---|"
            : "tessera does not have these features. A deck that turns one on stops before any file is read. One that\n"
              "leaves it off or at its default may keep the keywords.\n\n| Feature | Keywords |\n|---|---|",
        out);
    for (const char *topic = NULL; keyword->name; keyword++) {
        bool new_row = keyword->help && (!topic || strcmp(topic, keyword->help));
        if (new_row) {
            fprintf(out, "%s\n| %s | ", topic ? " |" : "", keyword->help);
            topic = keyword->help;
        }
        fprintf(out, "%s`%s`", new_row ? "" : ", ", keyword->name);
    }
    fputs(" |\n", out);
}

static void write_commands(FILE *out)
{
    fputs("\n## Commands\n\nAll of Tcl 8.6 is there too. `?word?` is optional.\n\n| Command | Meaning |\n|---|---|\n",
          out);
    for (const struct deck_command *command = deck_commands; command->name; command++)
        if (command->act) {
            fprintf(out, "| `%s%s", command->name, command->usage[0] ? " " : "");
            write_cell_text(command->usage, out);
            fprintf(out, "` | %s |\n", command->help);
        }
    fputs("\nThese commands of NAMD are refused:", out);
    for (const struct deck_command *command = deck_commands; command->name; command++)
        if (!command->act)
            fprintf(out, " `%s`%c", command->name, command[1].name ? ',' : '.');
    fputc('\n', out);
}

void reference_write(FILE *out)
{
    fputs(introduction, out);
    write_commands(out);
    for (const struct keyword_section *section = keyword_sections; section->title; section++) {
        fprintf(out, "\n## %s\n\n", section->title);
        (section->keywords->class == CLASS_ACTS ? write_acting : write_unused)(section->keywords, out);
    }
}
