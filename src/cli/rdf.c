#include "analysis/kinds.h"
#include "cli/frames.h"

#include <stdio.h>
#include <stdlib.h>

static void print_table(struct analysis *analysis)
{
    struct analysis_series radii = analysis_constants(analysis).series[0];
    struct analysis_results columns = analysis_summary(analysis);
    puts("# r/Angstrom g coordination pairs");
    for (size_t bin = 0; bin < radii.shape[0]; bin++)
        printf("%#.10g %#.10g %#.10g %.0f\n", radii.values[bin], columns.series[0].values[bin],
               columns.series[1].values[bin], columns.series[2].values[bin]);
}

static int run(const struct invocation *invocation, struct error *error)
{
    struct analysis *analysis = frames_average(invocation, &rdf_kind, error);
    if (!analysis)
        return EXIT_FAILURE;
    if (comm_rank(invocation->comm) == ROOT)
        print_table(analysis);
    analysis_destroy(analysis);
    return EXIT_SUCCESS;
}

static const struct option_form options[] = {RDF_OPTIONS, FRAME_OPTIONS, {0}};

const struct command rdf_command = {
    .name = "rdf",
    .usage = "--a SEL [options] TRAJ...",
    .summary = "Print the radial distribution function of one selection around another",
    .example = "tessera rdf --top water.psf --a \"name OH2\" --b \"name OH2\" --max 10 --bins 100 run.dcd",
    .options = options,
    .run = run,
};
