#include "cli/simulate.h"

#include "base/memory.h"
#include "cli/placement.h"
#include "deck/deck.h"

#include <stdlib.h>
#include <string.h>

/* Ends with NULL. */
static const char **all_values(const struct invocation *invocation, const char *name)
{
    const char **values = TS_NEW(const char *, invocation->options.count + 1);
    for (int i = 0, count = 0; i < invocation->options.count; i++)
        if (!strcmp(invocation->options.names[i], name))
            values[count++] = invocation->options.values[i];
    return values;
}

static bool evaluate(const struct invocation *invocation, struct run *run, bool check_only, struct error *error)
{
    const char **before = all_values(invocation, "--before"), **after = all_values(invocation, "--after");
    struct deck_options options = {.path = invocation->operands[0],
                                   .before = before,
                                   .after = after,
                                   .ranks = comm_size(invocation->comm),
                                   .threads = invocation->device->threads,
                                   .check_only = check_only};
    bool ok = deck_evaluate(&options, run, error);
    free((void *)before);
    free((void *)after);
    return ok;
}

int simulate(const struct invocation *invocation, const struct run_options *options, struct error *error)
{
    if (invocation->operand_count == 0) {
        error_set(error, "name the deck, such as inputs/dhfr/quickstart.namd");
        return EXIT_FAILURE;
    }
    if (invocation->operand_count > 1) {
        error_set(error, "name one deck, not %d; quote a path that has blanks", invocation->operand_count);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (comm_rank(invocation->comm) == ROOT) {
        char *seat = placement_describe(&invocation->seat);
        printf("Info: Rank 0 has %s\n", seat);
        free(seat);
    }
    struct run *run = run_create(invocation->comm, invocation->device, options);
    bool ok = comm_rank(invocation->comm) != ROOT || evaluate(invocation, run, options->check_only, error);
    return run_close(run, ok, error);
}
