#include "deck/inputs.h"

#include "io/gromacs/gromacs.h"
#include "model/hydrogen_mass.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool read_amber(const struct force_field_request *field, struct topology *topology, struct error *error)
{
    struct amber_options options = {.exclude = field->exclude,
                                    .read_exclusions = field->read_exclusions,
                                    .coulomb_scale = field->coulomb_scale,
                                    .lj_divisor = field->lj_divisor};
    return amber_read_topology(field->prmtop, &options, topology, error);
}

static bool read_charmm(const struct request *request, struct topology *topology, struct error *error)
{
    const struct force_field_request *field = &request->force_field;
    struct error warning = {""};
    struct charmm_options options = {
        .parameter_paths = field->parameters.paths,
        .parameter_count = field->parameters.count,
        .xplor = field->xplor_syntax,
        .exclude = field->exclude,
        .coulomb_scale = field->coulomb_scale,
        .geometric_sigma = field->geometric_sigma,
        .four_site_water = field->water == WATER_FOUR_SITES,
        .tables = {field->table_path, field->interpolation == TABLE_CUBIC, request->physics.nonbonded.cutoff},
        .warning = &warning};
    bool ok = charmm_read_topology(field->psf, &options, topology, error);
    if (warning.message[0])
        printf("Warning: %s\n", warning.message);
    if (ok && field->tables && topology->pair_table_count == 0)
        puts("Warning: tabulatedEnergies is on, but no NBTABLE entry names two types of this structure");
    return ok;
}

static bool read_topology(struct inputs *inputs, struct error *error)
{
    const struct force_field_request *field = &inputs->request->force_field;
    struct topology *topology = &inputs->setup.system.topology;
    if (field->amber && !read_amber(field, topology, error))
        return entries_blame(inputs->entries, "parmfile", error);
    if (field->gromacs && !gromacs_read_top(field->top, field->macros, topology, error))
        return entries_blame(inputs->entries, "grotopfile", error);
    if (field->psf && !read_charmm(inputs->request, topology, error))
        return entries_blame(inputs->entries, "structure", error);
    for (int i = 0; i < field->extra_bonds.count; i++)
        if (!extra_bonds_read(field->extra_bonds.paths[i], field->cosine_extra_angles, topology, error))
            return entries_blame(inputs->entries, "extraBonds", error);
    if (field->hydrogen_mass > 0) {
        int changed = 0;
        if (!hydrogen_mass_repartition(topology, field->hydrogen_mass, &changed, error))
            return entries_blame(inputs->entries, "hydrogenMass", error);
        printf("Info: %d hydrogens outside water have a mass of %g amu\n", changed, field->hydrogen_mass);
    }
    return true;
}

bool inputs_read_pdb(const struct inputs *inputs, const char *keyword, const char *path, struct pdb *pdb,
                     struct error *error)
{
    if (!path && !inputs->request->start.pdb) {
        error_set(error, "`%s` is missing; set it, as the deck has no `coordinates` to take its place", keyword);
        return entries_blame(inputs->entries, keyword_named(keyword)->parent, error);
    }
    int atom_count = inputs->setup.system.topology.atom_count;
    return pdb_read_matching(path ? path : inputs->request->start.pdb, atom_count, pdb, error) ||
           entries_blame(inputs->entries, path ? keyword : "coordinates", error);
}

static bool set_copies(struct inputs *inputs, struct error *error)
{
    struct system *system = &inputs->setup.system;
    double atoms = system->topology.atom_count;
    for (int axis = 0; axis < 3; axis++) {
        system->copies[axis] = inputs->request->start.copies[axis];
        atoms *= system->copies[axis];
        if (system->copies[axis] > 1 && !cell_is_periodic_along(&inputs->setup.start.cell, axis)) {
            error_set(error, "the system is not periodic along edge %d; give it a cell", axis + 1);
            return entries_blame(inputs->entries, "replicate", error);
        }
    }
    if (atoms > INT_MAX / 4) {
        error_set(error, "that makes %.3g atoms, and the limit is %d; ask for fewer copies", atoms, INT_MAX / 4);
        return entries_blame(inputs->entries, "replicate", error);
    }
    if (system_copies(system) > 1 && system->restraint_count + system->constant_force_count + system->bias_count > 0)
        puts("Warning: restraints, constant forces and biases act on the first copy of the system only");
    return true;
}

bool inputs_read(struct inputs *inputs, struct error *error)
{
    inputs->setup.physics = inputs->request->physics;
    inputs->setup.outputs = inputs->request->outputs;
    return read_topology(inputs, error) && inputs_read_start(inputs, error) && inputs_read_atom_values(inputs, error) &&
           inputs_read_biases(inputs, error) && set_copies(inputs, error);
}

void inputs_clear(struct inputs *inputs)
{
    system_clear(&inputs->setup.system);
    frame_clear(&inputs->setup.start);
    free(inputs->bias_labels);
}
