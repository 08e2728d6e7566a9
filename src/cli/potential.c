#include "analysis/kinds.h"
#include "cli/maps.h"

#include <stdio.h>
#include <stdlib.h>

static bool print_at_points(const struct invocation *invocation, struct error *error)
{
    struct analysis *analysis = frames_average(invocation, &potential_kind, error);
    if (!analysis)
        return false;
    if (comm_rank(invocation->comm) == ROOT) {
        const double *points = analysis_constants(analysis).series[0].values;
        struct analysis_series mean = analysis_summary(analysis).series[0];
        puts("# x y z potential/(kcal/mol/e)");
        for (size_t i = 0; i < mean.shape[0]; i++, points += 3)
            printf("%#.10g %#.10g %#.10g %#.10g\n", points[0], points[1], points[2], mean.values[i]);
    }
    analysis_destroy(analysis);
    return true;
}

static int run(const struct invocation *invocation, struct error *error)
{
    bool at_points = option_text(&invocation->options, "--points") != NULL, ok = false;
    if (at_points == (option_text(&invocation->options, "-o") != NULL))
        error_set(error, "give either --points FILE for a table, or -o OUT.dx for a grid");
    else if (at_points)
        ok = print_at_points(invocation, error);
    else
        ok = maps_write(invocation, &potential_kind, "Coulomb potential", error);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option_form options[] = {
    {"-o", "OUT", "The grid file to write: .dx, .cube or .h5"},
    POTENTIAL_OPTIONS,
    {"--frame", "N", "Take this frame alone, not the mean over all"},
    FRAME_OPTIONS,
    {0},
};

const struct command potential_command = {
    .name = "potential",
    .usage = "(--points FILE | -o OUT.dx) [options] TRAJ...",
    .summary = "Compute the Coulomb potential in kcal/mol/e, averaged over frames",
    .example = "tessera potential --top protein.psf --select protein --fit \"name CA\" -o potential.dx run.dcd",
    .options = options,
    .run = run,
};
