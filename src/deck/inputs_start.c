/* The first positions, velocities and cell. */
#include "deck/inputs.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/gromacs/gromacs.h"

#include <stdio.h>
#include <stdlib.h>

static bool read_binary(const struct inputs *inputs, const char *keyword, const char *path, struct dvec3 **vectors,
                        struct error *error)
{
    int count = 0;
    free(*vectors);
    *vectors = NULL;
    return namd_read_vectors(path, inputs->setup.system.topology.atom_count, vectors, &count, error) ||
           entries_blame(inputs->entries, keyword, error);
}

/* Moves the x, y and z columns of a PDB file into `vectors`. */
static bool read_columns(struct inputs *inputs, const char *keyword, const char *path, double scale,
                         struct dvec3 **vectors, struct error *error)
{
    struct pdb pdb;
    if (!inputs_read_pdb(inputs, keyword, path, &pdb, error))
        return false;
    if (vectors == &inputs->setup.start.positions)
        pdb_copy_marks(&pdb.topology, &inputs->setup.system.topology);
    free(*vectors);
    *vectors = pdb.frame.positions;
    for (int atom = 0; atom < pdb.frame.atom_count; atom++)
        (*vectors)[atom] = dvec3_scale((*vectors)[atom], scale);
    pdb.frame.positions = NULL;
    pdb_clear(&pdb);
    return true;
}

/* A topology's own restraints pull towards the coordinate file, not towards the restart file that may replace it. */
static bool anchor_tethers(struct inputs *inputs, struct error *error)
{
    struct system *system = &inputs->setup.system;
    const struct topology *topology = &system->topology;
    const struct dvec3 *references = inputs->setup.start.positions;
    if (topology->tether_count == 0)
        return true;
    if (!references || inputs->request->applied.restraints) {
        error_set(error, "it has [ position_restraints ], %s",
                  references ? "which cannot act beside `constraints`; use one of the two"
                             : "which need `grocoorfile` for their reference positions");
        return entries_blame(inputs->entries, "grotopfile", error);
    }
    for (const struct tether *tether = topology->tethers; tether < topology->tethers + topology->tether_count;
         tether++) {
        const double *k = tether->k;
        bool alike = k[0] == k[1] && k[1] == k[2];
        for (int axis = 0; axis < (alike ? 1 : 3); axis++)
            if (k[axis] != 0)
                TS_APPEND(system->restraints, system->restraint_count,
                          (struct restraint){tether->atom,
                                             k[axis],
                                             references[tether->atom],
                                             {!alike && axis != 0, !alike && axis != 1, !alike && axis != 2}});
    }
    printf("Info: The topology has %d position restraints\n", topology->tether_count);
    return true;
}

static bool read_positions(struct inputs *inputs, struct error *error)
{
    const struct start_request *start = &inputs->request->start;
    struct frame *frame = &inputs->setup.start;
    int atom_count = inputs->setup.system.topology.atom_count;
    if (start->amber || start->gro) {
        bool ok = start->amber ? amber_read_coordinates(start->amber, frame, error)
                               : gromacs_read_gro(start->gro, frame, error);
        if (ok && frame->atom_count != atom_count)
            ok = error_set(error, "it has %d atoms, but the structure has %d; give files of one system",
                           frame->atom_count, atom_count);
        if (!ok)
            return entries_blame(inputs->entries, start->amber ? "ambercoor" : "grocoorfile", error);
    }
    frame->atom_count = atom_count;
    if (start->pdb && !read_columns(inputs, "coordinates", start->pdb, 1, &frame->positions, error))
        return false;
    return anchor_tethers(inputs, error) &&
           (!start->binary_positions ||
            read_binary(inputs, "binCoordinates", start->binary_positions, &frame->positions, error));
}

static bool read_velocities(struct inputs *inputs, struct error *error)
{
    const struct start_request *start = &inputs->request->start;
    struct frame *frame = &inputs->setup.start;
    if (start->binary_velocities)
        return read_binary(inputs, "binVelocities", start->binary_velocities, &frame->velocities, error);
    if (start->velocity_pdb)
        return read_columns(inputs, "velocities", start->velocity_pdb, FS_PER_TIME_UNIT / 1000, &frame->velocities,
                            error);
    if (entries_have(inputs->entries, "temperature")) {
        free(frame->velocities);
        frame->velocities = NULL;
        inputs->setup.temperature = start->temperature;
        return true;
    }
    if (frame->velocities && !start->binary_positions) {
        puts("Info: The velocities are those of the coordinate file");
        return true;
    }
    if (inputs->request->minimization)
        return true;
    error_set(error, "no velocities are given; set `temperature`, `binVelocities` or `velocities`");
    return entries_blame(inputs->entries, NULL, error);
}

/* The frame arrives with the cell of its coordinate file. */
static bool read_cell(struct inputs *inputs, struct error *error)
{
    const struct start_request *start = &inputs->request->start;
    struct cell *cell = &inputs->setup.start.cell, of_file = *cell;
    *cell = start->cell;
    inputs->setup.strain_rate = start->strain_rate;
    if (start->xsc) {
        struct extended_system extended;
        if (!xsc_read(start->xsc, &extended, error))
            return entries_blame(inputs->entries, "extendedSystem", error);
        cell->origin = extended.cell.origin;
        for (int axis = 0; axis < 3; axis++)
            if (cell_is_periodic_along(&extended.cell, axis))
                cell->edge[axis] = extended.cell.edge[axis];
        if (extended.has_strain_rate)
            inputs->setup.strain_rate = extended.strain_rate;
    }
    if (cell_periodic_axes(cell) > 0 || cell_periodic_axes(&of_file) == 0)
        return true;
    if (!inputs->request->pme) {
        puts("Warning: the system is not periodic; the cell of the coordinate file is used only with PME");
        return true;
    }
    /* Amber and GROMACS put a corner of the cell at zero. */
    struct dvec3 centre = dvec3_scale(dvec3_add(of_file.edge[0], dvec3_add(of_file.edge[1], of_file.edge[2])), 0.5);
    *cell = of_file;
    cell->origin = entries_have(inputs->entries, "cellOrigin") ? start->cell.origin : centre;
    puts("Info: The cell is that of the coordinate file");
    return true;
}

static bool check_edges(const struct entries *entries, const struct cell *cell, struct error *error)
{
    struct cell whole = cell_completed(cell, 1);
    double box = dvec3_length(whole.edge[0]) * dvec3_length(whole.edge[1]) * dvec3_length(whole.edge[2]);
    if (cell_volume(&whole) > 1e-6 * box)
        return true;
    error_set(error, "the edges of the cell lie in one plane or line; give three independent vectors");
    return entries_blame(entries, entries_have(entries, "extendedSystem") ? "extendedSystem" : "cellBasisVector2",
                         error);
}

/* A grid this coarse is left over from a smaller system, and would state a useless accuracy. */
static bool check_grid(const struct inputs *inputs, struct error *error)
{
    static const char *const names[] = {"PMEGridSizeX", "PMEGridSizeY", "PMEGridSizeZ"};
    const struct nonbonded_physics *nonbonded = &inputs->request->physics.nonbonded;
    double limit = entries_have(inputs->entries, "PMEGridSpacing") ? nonbonded->pme.spacing : 1.5;
    for (int axis = 0; nonbonded->ewald_accuracy == 0 && axis < 3; axis++) {
        double length = dvec3_length(inputs->setup.start.cell.edge[axis]) * inputs->request->start.copies[axis];
        if (nonbonded->pme.size[axis] == 0 || nonbonded->pme.size[axis] >= floor(length / limit))
            continue;
        error_set(error, "along an edge of %g Å that is coarser than %g Å; give at least %.0f, or remove the line",
                  length, limit, ceil(length / limit));
        return entries_blame(inputs->entries, names[axis], error);
    }
    return true;
}

bool inputs_check_cell(const struct entries *entries, const struct cell *cell, struct error *error)
{
    static const char *const periodic[] = {
        "PME", "LJcorrection", "LJcorrectionAlt", "langevinPiston", "BerendsenPressure", "eFieldNormalized"};
    for (int i = 0; cell_periodic_axes(cell) < 3 && i < TS_COUNT(periodic); i++)
        if (entries_is_on(entries, keyword_named(periodic[i]))) {
            error_set(error, "it needs a cell with three edges; set `cellBasisVector1`, 2 and 3, or `extendedSystem`");
            return entries_blame(entries, periodic[i], error);
        }
    return true;
}

bool inputs_read_start(struct inputs *inputs, struct error *error)
{
    struct frame *frame = &inputs->setup.start;
    if (!read_positions(inputs, error) || !read_velocities(inputs, error) || !read_cell(inputs, error))
        return false;
    frame->step = inputs->request->start.step;
    frame->time = (double)frame->step * inputs->request->physics.timestep / 1000;
    return check_edges(inputs->entries, &frame->cell, error) &&
           inputs_check_cell(inputs->entries, &frame->cell, error) && check_grid(inputs, error);
}
