#include "cli/manual.h"

#include "cli/options.h"

#include <stdlib.h>
#include <string.h>

#define PURPOSE "molecular dynamics on GPUs and CPUs, from NAMD decks"
#define NAMD_USAGE "tessera DECK [+pN] [+devices I,J] [--keyword value]"

void manual_print_overview(const struct command *const *commands)
{
    puts("tessera: " PURPOSE "\n\n"
         "Usage: [mpirun -n N] tessera COMMAND [options]\n"
         "       [mpirun -n N] " NAMD_USAGE "    in place of namd3\n\nCommands:");
    for (; *commands; commands++)
        printf("  %-13s%s\n", (*commands)->name, (*commands)->summary);
    puts("\n`tessera COMMAND --help` gives a command's options and an example.\n"
         "`tessera --version` describes the build; --man and --completion print the man page and bash completion.");
}

void manual_print_version(const struct command *const *commands)
{
    char *mpi = comm_library_name();
    printf("tessera %s\ncommit: %s\nCUDA: %s\nMPI: %s\nHDF5: %s\n", TS_VERSION, TS_COMMIT, TS_CUDA_VERSION, mpi,
           TS_HDF5_VERSION);
    free(mpi);
}

/* One line of text for roff, which gives a meaning to backslashes, hyphens, and a dot or quote at the start. */
static void print_roff(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++)
        if (*text == '\\' || *text == '-')
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        else
            putchar(*text == '\n' ? ' ' : *text);
    putchar('\n');
}

static void print_roff_options(const struct option_form *option)
{
    for (; option && option->name; option++) {
        char head[256];
        snprintf(head, sizeof head, "%s %s", option->name, option->value ? option->value : "");
        puts(".TP\n.B");
        print_roff(head);
        print_roff(option->help);
    }
}

void manual_print_man_page(const struct command *const *commands)
{
    puts(".\\\" -*- coding: utf-8 -*-\n.TH TESSERA 1 \"\" \"tessera " TS_VERSION "\"\n.SH NAME\ntessera \\- " PURPOSE);
    puts(".SH SYNOPSIS");
    print_roff("[mpirun -n N] tessera COMMAND [options]");
    puts(".br");
    print_roff("[mpirun -n N] " NAMD_USAGE);
    puts(".SH OPTIONS OF ALL COMMANDS");
    print_roff_options(common_options);
    puts(".SH COMMANDS");
    for (; *commands; commands++) {
        printf(".SS %s\ntessera %s\n", (*commands)->name, (*commands)->name);
        print_roff((*commands)->usage);
        puts(".PP");
        print_roff((*commands)->summary);
        print_roff_options((*commands)->options);
        puts(".PP\nExample:");
        print_roff((*commands)->example);
    }
    puts(".SH EXIT STATUS\n0 for success, 1 after an error, 75 for a run that was stopped and can be resumed.");
    puts(
        ".SH FILES\nUnder the prefix of the installation, share/doc/tessera holds the manual, and share/tessera/inputs "
        "the example decks. Copy those before running them.");
}

static void print_option_names(const struct option_form *option)
{
    for (; option && option->name; option++)
        printf(" %s", option->name);
}

/* Where it offers nothing, bash offers file names. */
void manual_print_completion(const struct command *const *commands)
{
    puts("_tessera()\n{\n    local words\n    case $COMP_CWORD:${COMP_WORDS[1]}:$2 in");
    fputs("    1:* | 2:help:*) words='--help --version --man --completion help", stdout);
    for (const struct command *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("' ;;");
    for (; *commands; commands++) {
        printf("    *:%s:-*) words='", (*commands)->name);
        print_option_names((*commands)->options);
        print_option_names(common_options);
        puts("' ;;");
    }
    puts("    esac\n    [[ $3 == --device ]] && words='auto cpu gpu'\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
         "complete -o default -F _tessera tessera");
}
