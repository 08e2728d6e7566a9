/* tessera orbital: an orbital or a density of a wavefunction file, at points or on a grid. */
#include "analysis/orbital/evaluate.h"
#include "base/atomic_units.h"
#include "base/memory.h"
#include "cli/frames.h"
#include "io/points.h"
#include "io/wavefunction/read.h"

#include <stdio.h>
#include <stdlib.h>

static const struct option_form options[] = {
    {"--orbital", "WHICH", "A number from 1 in the file's order, homo, lumo, homo-2, lumo+1, ..."},
    {"--spin", "alpha|beta", "Whose orbital (default: alpha)"},
    {"--signed-density", NULL, "The orbital's square, with the sign of its amplitude"},
    {"--density", NULL, "The density of all electrons"},
    {"--spin-density", NULL, "The density of alpha less that of beta electrons"},
    {"--points", "FILE", "Print the value at each x y z (Å) of this file"},
    {"-o", "OUT", "Write a grid: .cube, .dx or .h5"},
    {"--spacing", "H", "The distance between grid points, in Å (default: 0.1)"},
    {"--padding", "D", "How far the grid reaches beyond the atoms, in Å (default: 3)"},
    {"--repeat", "N", "Compute the grid N times and print the shortest time in kernels"},
    {0},
};

struct job {
    const struct invocation *invocation;
    struct wavefunction wavefunction;
    struct field field;
    char *title;
    struct dvec3 *points, *atoms; /* Å */
    int point_count;
    struct grid grid;
    int repeats;
};

static bool given(const struct invocation *invocation, const char *name)
{
    return option_text(&invocation->options, name) != NULL;
}

static bool check_options(const struct invocation *invocation, struct error *error)
{
    if (invocation->operand_count != 1)
        return error_set(error, "orbital takes one wavefunction file (Molden, fchk or GAMESS log), not %d",
                         invocation->operand_count);
    bool orbital = given(invocation, "--orbital"), points = given(invocation, "--points");
    if (orbital + given(invocation, "--density") + given(invocation, "--spin-density") != 1)
        return error_set(error, "give one of --orbital homo (or another orbital), --density and --spin-density");
    if (!orbital && (given(invocation, "--spin") || given(invocation, "--signed-density")))
        return error_set(error, "--spin and --signed-density go with --orbital");
    if (points == given(invocation, "-o"))
        return error_set(error, "give either --points FILE or -o OUT.cube");
    if (points && (given(invocation, "--spacing") || given(invocation, "--padding") || given(invocation, "--repeat")))
        return error_set(error, "--spacing, --padding and --repeat go with -o, not with --points");
    return points || comm_rank(invocation->comm) != ROOT ||
           (frames_output_path(invocation, error) && grid_check_path(option_text(&invocation->options, "-o"), error));
}

static bool choose_field(struct job *job, struct error *error)
{
    const char *name = option_text(&job->invocation->options, "--orbital"),
               *spin_name = option_text(&job->invocation->options, "--spin");
    if (!name) {
        bool spin_density = given(job->invocation, "--spin-density");
        job->title = memory_format("%s density", spin_density ? "Spin" : "Electron");
        return field_of_density(&job->wavefunction, spin_density, &job->field, error);
    }
    enum spin spin = SPIN_ALPHA;
    int index = 0;
    if ((spin_name && !spin_from_name(spin_name, &spin, error)) ||
        !wavefunction_find_orbital(&job->wavefunction, spin, name, &index, error))
        return false;
    bool squared = given(job->invocation, "--signed-density");
    job->field = field_of_orbital(&job->wavefunction, spin, index, squared ? FIELD_SIGNED_DENSITY : FIELD_AMPLITUDE);
    struct orbital orbital = wavefunction_set(&job->wavefunction, spin)->orbitals[index];
    const char *of_spin = job->wavefunction.spins[SPIN_BETA].count == 0 ? "" : spin == SPIN_BETA ? "beta " : "alpha ";
    job->title =
        memory_format("%s of %sorbital %d (energy %.6f hartree, occupation %g)",
                      squared ? "Signed density" : "Amplitude", of_spin, index + 1, orbital.energy, orbital.occupation);
    return true;
}

static bool choose_places(struct job *job, struct error *error)
{
    const struct invocation *invocation = job->invocation;
    if (given(invocation, "--points"))
        return points_read(option_text(&invocation->options, "--points"), &job->points, &job->point_count, error);
    int atom_count = job->wavefunction.atom_count;
    job->atoms = TS_NEW(struct dvec3, atom_count);
    for (int atom = 0; atom < atom_count; atom++)
        job->atoms[atom] = dvec3_scale(job->wavefunction.positions[atom], ANGSTROMS_PER_BOHR);
    double spacing = 0.1, padding = 3;
    return option_real(&invocation->options, "--spacing", 1e-4, 100, &spacing, error) &&
           option_real(&invocation->options, "--padding", 0, 1000, &padding, error) &&
           option_integer(&invocation->options, "--repeat", 1, 1000, &job->repeats, error) &&
           grid_around(&job->grid, job->atoms, atom_count, padding, spacing, error);
}

static void print_header(const struct job *job)
{
    printf("# %s, in %s\n# Atoms: %d; basis functions: %d; convention: %s\n", job->title, field_unit(&job->field),
           job->wavefunction.atom_count, job->wavefunction.function_count, job->wavefunction.convention.name);
}

static void print_points(const struct job *job)
{
    double *values = TS_NEW(double, job->point_count);
    field_at_points(job->invocation->device, job->invocation->comm, &job->field, job->points, job->point_count, values);
    if (comm_rank(job->invocation->comm) == ROOT) {
        print_header(job);
        for (int i = 0; i < job->point_count; i++)
            printf("%.10e\n", values[i]);
    }
    free(values);
}

static bool write_grid(struct job *job, struct error *error)
{
    const struct invocation *invocation = job->invocation;
    struct grid *grid = &job->grid;
    bool is_root = comm_rank(invocation->comm) == ROOT;
    grid->values = TS_NEW(float, is_root ? grid_count(grid) : 0);
    double seconds = INFINITY;
    for (int i = 0; i == 0 || i < job->repeats; i++)
        seconds = fmin(seconds, field_on_grid(invocation->device, invocation->comm, &job->field, grid));
    if (!is_root)
        return true;
    const char *path = option_text(&invocation->options, "-o");
    struct grid_notes notes = {job->title, field_unit(&job->field), job->wavefunction.atom_count,
                               job->wavefunction.elements, job->atoms};
    if (!grid_write(path, grid, &notes, error))
        return false;
    print_header(job);
    printf("# Wrote %d x %d x %d points, %g Å apart, to %s\n", grid->size[0], grid->size[1], grid->size[2],
           grid->step[0].x, path);
    if (job->repeats > 0)
        printf("# Kernel seconds: %.6g on %s\n", seconds, invocation->device->name);
    return true;
}

static int run(const struct invocation *invocation, struct error *error)
{
    struct job job = {.invocation = invocation};
    bool ok = check_options(invocation, error) &&
              wavefunction_read(invocation->operands[0], &job.wavefunction, error) && choose_field(&job, error) &&
              choose_places(&job, error);
    ok = comm_agree(invocation->comm, ok, error);
    if (ok && job.points)
        print_points(&job);
    else if (ok)
        ok = write_grid(&job, error);
    wavefunction_clear(&job.wavefunction);
    field_clear(&job.field);
    free(job.title);
    free(job.points);
    free(job.atoms);
    free(job.grid.values);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command orbital_command = {
    .name = "orbital",
    .usage = "FILE (--orbital WHICH | --density | --spin-density) (--points FILE | -o OUT) [options]",
    .summary = "Evaluate a molecular orbital or a density from a Molden, fchk or GAMESS file",
    .example = "tessera orbital benzene.molden --orbital homo -o homo.cube",
    .options = options,
    .run = run,
};
