#include "analysis/selection.h"
#include "cli/frames.h"
#include "io/structure/structure.h"

#include <stdio.h>
#include <stdlib.h>

/* Without a trajectory, a pdb or gro topology gives the positions too. */
static bool open_topology_alone(struct frames *frames, const char *path, struct error *error)
{
    if (!path)
        return error_set(error, "select needs a topology (--top FILE) or a trajectory");
    struct error ignored;
    structure_read_frame(path, &frames->start, &ignored);
    return structure_read_atoms(path, &frames->topology, error);
}

static bool print_selection(const struct invocation *invocation, struct frames *frames, struct error *error)
{
    if (invocation->operand_count == 0)
        return error_set(error, "select needs a selection, such as \"name CA\"");
    struct invocation files = *invocation;
    files.operands++;
    files.operand_count--;
    if (files.operand_count == 0 && option_text(&invocation->options, "--frame"))
        return error_set(error, "--frame needs a trajectory after the selection");
    if (files.operand_count == 0 && !open_topology_alone(frames, option_text(&invocation->options, "--top"), error))
        return false;
    if (files.operand_count > 0 && !frames_open(frames, &files, error))
        return error_append(error, " (a selection of several words needs quotes)");
    struct selection selection;
    if (!selection_evaluate(invocation->operands[0], frames_setup(frames, invocation).topology, &frames->start,
                            &selection, error))
        return false;
    for (int i = 0; i < selection.count; i++)
        printf("%d\n", selection.atoms[i]);
    free(selection.atoms);
    return true;
}

static int run(const struct invocation *invocation, struct error *error)
{
    struct frames frames = {0};
    bool ok = comm_rank(invocation->comm) != ROOT || print_selection(invocation, &frames, error);
    frames_close(&frames);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option_form options[] = {
    TOPOLOGY_OPTION,
    {"--frame", "N", "The frame whose positions are used (default: 0)"},
    {0},
};

const struct command select_command = {
    .name = "select",
    .usage = "[--top FILE] SEL [TRAJ...]",
    .summary = "List the indices of the atoms that a VMD selection matches",
    .example = "tessera select --top protein.psf \"water and within 3.5 of protein\" run.dcd",
    .options = options,
    .run = run,
    .host_only = true,
};
