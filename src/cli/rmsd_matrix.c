#include "analysis/kinds.h"
#include "analysis/rmsd/streamed_matrix.h"
#include "cli/frames.h"
#include "io/safe_file.h"

#include <stdio.h>
#include <stdlib.h>

/* A new file may have any name, but in `-o *.dcd` the first trajectory must survive. */
static bool may_hold_matrix(const char *path, struct error *error)
{
    return !file_exists(path) || trajectory_format_of(path) == TRAJECTORY_H5MD ||
           error_set(error, "-o %s would replace a file that does not end in .h5; choose another name", path);
}

static int run(const struct invocation *invocation, struct error *error)
{
    struct frames frames = {0};
    double gigabytes = 4;
    const char *path = frames_output_path(invocation, error);
    bool ok = path && may_hold_matrix(path, error) &&
              option_real(&invocation->options, "--memory", 1e-6, 1e6, &gigabytes, error) &&
              frames_open(&frames, invocation, error);
    struct analysis_setup setup = frames_setup(&frames, invocation);
    struct matrix_account account;
    ok = comm_agree(invocation->comm, ok, error) &&
         rmsd_matrix_write(invocation->comm, &setup, frames.trajectory, gigabytes * 1e9, path, &account, error);
    if (ok && comm_rank(invocation->comm) == ROOT)
        printf("# Set up for %.2f s, computed for %.2f s, and waited %.2f s for reading%s and %.2f s for writing\n",
               account.preparing, account.computing, account.reading, account.used_cufile ? " through cuFile" : "",
               account.writing);
    frames_close(&frames);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct option_form options[] = {
    {"-o", "OUT.h5", "The HDF5 file to write, with the datasets /rmsd and /frame"},
    RMSD_MATRIX_OPTIONS,
    {"--memory", "GB", "What each rank may use for frames and tiles, on host and GPU together (default: 4)"},
    FRAME_OPTIONS,
    {0},
};

const struct command rmsd_matrix_command = {
    .name = "rmsd-matrix",
    .usage = "[options] -o OUT.h5 TRAJ...",
    .summary = "Write the best-fit RMSD of every pair of frames",
    .example = "tessera rmsd-matrix --top protein.psf --select \"name CA\" -o matrix.h5 run1.dcd run2.dcd",
    .options = options,
    .run = run,
};
