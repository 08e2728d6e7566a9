#include "base/spelling.h"
#include "cli/manual.h"
#include "cli/namd_line.h"
#include "cli/options.h"
#include "cli/placement.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Each X(name) stands for the `const struct command name_command` that cli/name.c defines. */
// clang-format off
#define COMMANDS(X) \
    X(run) X(check) X(keywords) \
    X(rmsd) X(rmsd_matrix) X(rdf) X(potential) X(ligand_map) X(select) X(orbital) \
    X(convert) X(info) X(report) X(devices)
// clang-format on

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,
COMMANDS(DECLARE)
static const struct command *const commands[] = {COMMANDS(LIST) NULL};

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
    bool parsed = comm_agree(comm, options_parse(&invocation, command, words, word_count, error), error);
    if (parsed && option_text(&invocation.options, "--help")) {
        if (comm_rank(comm) == ROOT)
            options_print_help(command, stdout);
        status = EXIT_SUCCESS;
    } else if (parsed && placement_open_device(&invocation, command->host_only, error)) {
        status = command->run(&invocation, error);
    }
    device_destroy(invocation.device);
    options_clear(&invocation);
    return status;
}

static void warn_of_devices(const struct namd_launch *launch)
{
    if (device_gpu_count() == 0)
        printf("Warning: +devices %s asks for a GPU, but there is none; running on the CPU\n", launch->devices);
    else if (launch->ranks == 1 && strchr(launch->devices, ','))
        printf("Warning: one rank uses one GPU; start a rank for each of %s with mpirun\n", launch->devices);
}

static int invoke_as_namd(struct comm *comm, struct word_list line, struct error *error)
{
    struct word_list words = {0};
    struct namd_launch launch = {comm_size(comm), comm_size_on_node(comm), omp_get_num_procs(), NULL};
    bool ok = namd_line_translate(&launch, &run_command, line, &words, error);
    if (ok && launch.devices && comm_rank(comm) == ROOT)
        warn_of_devices(&launch);
    int status = ok ? invoke(comm, &run_command, words.words, words.count, error) : EXIT_FAILURE;
    word_list_clear(&words);
    return status;
}

static int dispatch(struct comm *comm, char **words, int word_count, struct error *error)
{
    static const struct {
        const char *word;
        void (*print)(const struct command *const *commands);
    } pages[] = {{"--help", manual_print_overview}, {"-h", manual_print_overview},
                 {"help", manual_print_overview},   {"--version", manual_print_version},
                 {"--man", manual_print_man_page},  {"--completion", manual_print_completion}};
    if (word_count > 1 && !strcmp(words[0], "help")) {
        const struct command *topic = find_command(words[1], error);
        return topic ? invoke(comm, topic, (char *[]){"--help"}, 1, error) : EXIT_FAILURE;
    }
    for (int i = 0; i < TS_COUNT(pages); i++)
        if (word_count == 0 || !strcmp(words[0], pages[i].word)) {
            if (comm_rank(comm) == ROOT)
                pages[i].print(commands);
            return EXIT_SUCCESS;
        }
    const struct command *command = find_command(words[0], error);
    bool as_namd = !command && namd_line_starts_with(words[0]);
    comm_broadcast(comm, &as_namd, sizeof as_namd); /* The deck may lie on the first node alone. */
    if (as_namd)
        return invoke_as_namd(comm, (struct word_list){words, word_count}, error);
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
