#include "cli/command.h"
#include "deck/reference.h"

#include <stdlib.h>

static int print_keywords(const struct invocation *invocation, struct error *error)
{
    if (invocation->operand_count > 0) {
        error_set(error, "`tessera keywords` takes no operand; try `tessera keywords | grep -i %s`",
                  invocation->operands[0]);
        return EXIT_FAILURE;
    }
    if (comm_rank(invocation->comm) == ROOT)
        reference_write(stdout);
    return EXIT_SUCCESS;
}

const struct command keywords_command = {
    .name = "keywords",
    .usage = "",
    .summary = "Print the reference of deck keywords and commands",
    .example = "tessera keywords | grep -i langevin",
    .run = print_keywords,
    .host_only = true,
};
