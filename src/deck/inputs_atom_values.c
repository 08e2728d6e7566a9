/* What decks give atom by atom, in the columns of PDB files. */
#include "deck/inputs.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

/* One value for each atom, none negative unless `any_sign`. Release with free(). */
static double *read_column(const struct inputs *inputs, const char *keyword, struct atom_column source, bool any_sign,
                           struct error *error)
{
    struct pdb pdb;
    if (!inputs_read_pdb(inputs, keyword, source.path, &pdb, error))
        return NULL;
    const struct topology *topology = &inputs->setup.system.topology;
    double *values = TS_NEW(double, topology->atom_count);
    for (int atom = 0; values && atom < topology->atom_count; atom++) {
        values[atom] = pdb_value(&pdb, source.column, atom);
        if (values[atom] < 0 && !any_sign) {
            error_set(error, "%s has the value %g; give none below 0, or choose another column",
                      topology_label(topology, atom).text, values[atom]);
            entries_blame(inputs->entries, source.path ? keyword : keyword_named(keyword)->parent, error);
            free(values);
            values = NULL;
        }
    }
    pdb_clear(&pdb);
    return values;
}

static void log_marked(int count, const char *what, const char *keyword)
{
    if (count == 0)
        printf("Warning: %s is on, but its file marks no atom; check the column\n", keyword);
    else
        printf("Info: %d atoms %s\n", count, what);
}

static bool read_restraints(struct inputs *inputs, struct error *error)
{
    const struct applied_request *applied = &inputs->request->applied;
    struct system *system = &inputs->setup.system;
    struct pdb references;
    double *k = read_column(inputs, "consKFile", applied->restraint_k, false, error);
    bool ok = k && inputs_read_pdb(inputs, "consRef", applied->restraint_references, &references, error);
    if (ok) {
        for (int atom = 0; atom < system->topology.atom_count; atom++)
            if (k[atom] > 0)
                TS_APPEND(
                    system->restraints, system->restraint_count,
                    (struct restraint){.atom = atom, .k = k[atom], .reference = references.frame.positions[atom]});
        pdb_clear(&references);
        log_marked(system->restraint_count, "are restrained", "constraints");
    }
    free(k);
    return ok;
}

static bool read_fixed_atoms(struct inputs *inputs, struct error *error)
{
    struct system *system = &inputs->setup.system;
    double *marks = read_column(inputs, "fixedAtomsFile", inputs->request->applied.fixed, true, error);
    if (!marks)
        return false;
    for (int atom = 0; atom < system->topology.atom_count; atom++)
        if (marks[atom] != 0)
            TS_APPEND(system->fixed_atoms, system->fixed_atom_count, atom);
    free(marks);
    log_marked(system->fixed_atom_count, "are fixed", "fixedAtoms");
    return true;
}

static bool read_constant_forces(struct inputs *inputs, struct error *error)
{
    struct system *system = &inputs->setup.system;
    struct pdb pdb;
    if (!inputs->request->applied.constant_force_path)
        return true;
    if (!inputs_read_pdb(inputs, "consForceFile", inputs->request->applied.constant_force_path, &pdb, error))
        return false;
    for (int atom = 0; atom < system->topology.atom_count; atom++) {
        struct constant_force force = {atom,
                                       dvec3_scale(pdb.frame.positions[atom], pdb_value(&pdb, PDB_OCCUPANCY, atom))};
        if (dvec3_length(force.force) > 0)
            TS_APPEND(system->constant_forces, system->constant_force_count, force);
    }
    pdb_clear(&pdb);
    log_marked(system->constant_force_count, "feel a constant force", "constantForce");
    return true;
}

static bool read_damping(struct inputs *inputs, struct error *error)
{
    struct system *system = &inputs->setup.system;
    struct atom_column source = inputs->request->bath.damping;
    if (!source.path && !inputs->request->start.pdb) {
        error_set(error, "`langevinDamping` is missing; 1 (per ps) is usual");
        return entries_blame(inputs->entries, "langevin", error);
    }
    system->damping = read_column(inputs, "langevinFile", source, false, error);
    if (!system->damping)
        return false;
    system->damping_count = system->topology.atom_count;
    int damped = 0;
    for (int atom = 0; atom < system->damping_count; atom++)
        damped += system->damping[atom] > 0;
    log_marked(damped, "take their friction from a PDB file, as langevinDamping is not set", "langevin");
    return true;
}

/* The thermostat runs at the largest rate. Atoms get shares of that only if their rates differ. */
static bool read_coupling(struct inputs *inputs, struct error *error)
{
    struct system *system = &inputs->setup.system;
    const struct topology *topology = &system->topology;
    double *rates = read_column(inputs, "tCoupleFile", inputs->request->bath.coupling, false, error);
    if (!rates)
        return false;
    double least = INFINITY, most = 0;
    int coupled = 0;
    for (int atom = 0; atom < topology->atom_count; atom++)
        if (topology->atoms[atom].mass > 0) {
            least = fmin(least, rates[atom]);
            most = fmax(most, rates[atom]);
            coupled += rates[atom] > 0;
        }
    for (int atom = 0; least < most && atom < topology->atom_count; atom++)
        TS_APPEND(system->coupling, system->coupling_count, rates[atom] / most);
    free(rates);
    inputs->setup.physics.thermostat.rescale_period = most > 0 ? 1000 / most : INFINITY;
    log_marked(coupled, "are coupled to the bath", "tCouple");
    return true;
}

bool inputs_read_atom_values(struct inputs *inputs, struct error *error)
{
    const struct request *request = inputs->request;
    bool damping_by_atom = request->physics.thermostat.langevin && !entries_have(inputs->entries, "langevinDamping");
    return (!request->applied.restraints || read_restraints(inputs, error)) &&
           (!request->physics.fixed_atoms || read_fixed_atoms(inputs, error)) &&
           (!request->applied.constant_force || read_constant_forces(inputs, error)) &&
           (!damping_by_atom || read_damping(inputs, error)) &&
           (!request->bath.coupled || read_coupling(inputs, error));
}
