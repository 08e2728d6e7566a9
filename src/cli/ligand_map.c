#include "analysis/kinds.h"
#include "base/memory.h"
#include "cli/maps.h"
#include "cli/options.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool is_parameter_file(const char *path)
{
    return fnmatch("*.@(prm|par|str|inp|rtf|xplor|param|params)?(.gz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* In `--parameters a.prm b.str`, the parser takes the second file for an operand. */
static struct invocation gather_parameters(const struct invocation *typed)
{
    struct invocation sorted = *typed;
    size_t room = typed->options.count + typed->operand_count;
    sorted.operands = TS_NEW(char *, typed->operand_count);
    sorted.options.names = TS_NEW(const char *, room);
    sorted.options.values = TS_NEW(const char *, room);
    sorted.operand_count = 0;
    for (int i = 0; i < typed->options.count; i++) {
        sorted.options.names[i] = typed->options.names[i];
        sorted.options.values[i] = typed->options.values[i];
    }
    for (int i = 0; i < typed->operand_count; i++) {
        if (is_parameter_file(typed->operands[i])) {
            sorted.options.names[sorted.options.count] = "--parameters";
            sorted.options.values[sorted.options.count++] = typed->operands[i];
        } else {
            sorted.operands[sorted.operand_count++] = typed->operands[i];
        }
    }
    return sorted;
}

static int run(const struct invocation *typed, struct error *error)
{
    struct invocation invocation = gather_parameters(typed);
    const char *title = option_text(&typed->options, "--occupancy") ? "Ligand occupancy" : "Ligand free energy";
    bool ok = maps_write(&invocation, &ligand_map_kind, title, error);
    options_clear(&invocation);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option_form options[] = {
    {"-o", "OUT", "The grid file to write: .dx, .cube or .h5"},
    LIGAND_MAP_OPTIONS,
    FRAME_OPTIONS,
    {0},
};

const struct command ligand_map_command = {
    .name = "ligand-map",
    .usage = "[--top FILE] [--parameters FILE...] --probe PROBE -o OUT.dx [options] TRAJ...",
    .summary = "Map the free energy of a small ligand, in kT, by implicit ligand sampling",
    .example = "tessera ligand-map --top mb.psf --parameters par.prm --probe oxygen --fit \"name CA\" -o o2.dx run.dcd",
    .options = options,
    .run = run,
};
