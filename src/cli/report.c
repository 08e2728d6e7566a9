#include "io/report/report.h"
#include "base/memory.h"
#include "cli/command.h"
#include "io/output_file.h"
#include "io/safe_file.h"
#include "io/trajectory/trajectory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct option_form options[] = {
    {"-o", "OUT.html", "The page to write; by default FILE with the ending .html"},
    {0},
};

static char *page_path(const struct invocation *invocation)
{
    const char *chosen = option_text(&invocation->options, "-o"), *input = invocation->operands[0];
    return chosen ? memory_format("%s", chosen) : memory_format("%.*s.html", (int)(strrchr(input, '.') - input), input);
}

/* A browser that reloads the page never sees half of it. */
static bool write_page(const char *path, const struct h5md_contents *contents, const char *title, struct error *error)
{
    char *draft = file_draft_name(path);
    FILE *page = output_file_create(draft, error);
    free(draft);
    if (!page)
        return false;
    bool ok = report_write(page, contents, title, error);
    ok = output_file_close(page, path, ok ? error : &(struct error){""}) && ok;
    if (ok && file_publish(path, NULL, error))
        return true;
    file_discard_draft(path);
    return false;
}

static bool report(const struct invocation *invocation, struct error *error)
{
    if (invocation->operand_count != 1 || trajectory_format_of(invocation->operands[0]) != TRAJECTORY_H5MD)
        return error_set(error, "give one H5MD file, as in `tessera report out.h5md`");
    const char *input = invocation->operands[0];
    char *path = page_path(invocation);
    const char *ending = strrchr(path, '.');
    struct h5md_contents contents;
    bool ok = h5md_contents_open(&contents, input, error) &&
              ((ending && !strncasecmp(ending, ".htm", strlen(".htm"))) ||
               error_set(error, "%s does not end in .html; a report replaces only pages", path)) &&
              write_page(path, &contents, basename(input), error);
    if (ok)
        printf("Wrote %s\n", path);
    h5md_contents_close(&contents);
    free(path);
    return ok;
}

static int run(const struct invocation *invocation, struct error *error)
{
    return comm_rank(invocation->comm) != ROOT || report(invocation, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command report_command = {
    .name = "report",
    .usage = "FILE.h5md [-o OUT.html]",
    .summary = "Plot a run's energies and analyses on one HTML page, also while it runs",
    .example = "tessera report out.h5md",
    .options = options,
    .run = run,
    .host_only = true,
};
