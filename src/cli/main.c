#include "base/spelling.h"
#include "cli/options.h"
#include "cli/placement.h"

#include <stdlib.h>
#include <string.h>

/* Each X(name) stands for the `const struct command name_command` that cli/name.c defines. */
// clang-format off
#define COMMANDS(X) \
    /* Simulation */ \
    \
    /* Analysis */ \
    X(rmsd) X(rmsd_matrix) X(rdf) X(potential) X(ligand_map) X(select) \
    \
    /* Orbitals */ \
    X(orbital) \
    \
    /* Files */ \
    X(convert) X(info) X(report) \
    \
    /* The machine */
// clang-format on

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,
COMMANDS(DECLARE)
static const struct command *const commands[] = {COMMANDS(LIST) NULL};

static void print_overview(void)
{
    puts("tessera: molecular dynamics on GPUs and CPUs, from NAMD decks\n\n"
         "Usage: [mpirun -n N] tessera COMMAND [options]\n\nCommands:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-13s%s\n", (*command)->name, (*command)->summary);
    puts("\n`tessera COMMAND --help` gives a command's options and an example; `tessera --version` the build.");
}

static const struct command *find_command(const char *name, struct error *error)
{
    struct spelling spelling = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (!strcmp((*command)->name, name))
            return *command;
        spelling_offer(&spelling, (*command)->name);
    }
    error_set(error, "`%s` is neither a command nor a deck that exists; ", name);
    if (spelling.best)
        error_append(error, "did you mean `tessera %s`?", spelling.best);
    else
        error_append(error, "see `tessera --help`");
    return NULL;
}

static int invoke(struct comm *comm, const struct command *command, char **words, int word_count, struct error *error)
{
    struct invocation invocation = {.comm = comm};
    int status = EXIT_FAILURE;
    bool parsed = options_parse(&invocation, command, words, word_count, error);
    if (parsed && option_text(&invocation, "--help")) {
        if (comm_rank(comm) == ROOT)
            options_print_help(command, stdout);
        status = EXIT_SUCCESS;
    } else if (parsed) {
        invocation.device = placement_open_device(&invocation, command->host_only, error);
        if (invocation.device)
            status = command->run(&invocation, error);
    }
    device_destroy(invocation.device);
    options_clear(&invocation);
    return status;
}

static int dispatch(struct comm *comm, char **words, int word_count, struct error *error)
{
    bool is_root = comm_rank(comm) == ROOT;
    if (word_count == 0 || !strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help")) {
        if (is_root)
            print_overview();
        return EXIT_SUCCESS;
    }
    if (!strcmp(words[0], "--version")) {
        if (is_root)
            puts("tessera " TS_VERSION);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(words[0], error);
    return command ? invoke(comm, command, words + 1, word_count - 1, error) : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct comm *comm = comm_create_world(&argc, &argv);
    struct error error = {""};
    int status = dispatch(comm, argv + 1, argc - 1, &error);
    if ((fflush(stdout) || ferror(stdout)) && status == EXIT_SUCCESS) {
        error_set(&error, "cannot write to standard output; check that the disk has room");
        status = EXIT_FAILURE;
    }
    if (!comm_agree(comm, status != EXIT_FAILURE, &error)) {
        status = EXIT_FAILURE;
        if (comm_rank(comm) == ROOT)
            fprintf(stderr, "FATAL ERROR: %s\n", error.message);
    }
    comm_destroy(comm);
    return status;
}
