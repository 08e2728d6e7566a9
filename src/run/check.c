#include "run/check.h"

#include "base/units.h"
#include "model/elements.h"
#include "run/clashes.h"
#include "run/molecule_table.h"
#include "run/outputs.h"

#include <inttypes.h>
#include <stdarg.h>

static TS_PRINTF(3, 4) void note(struct run *run, bool is_problem, const char *format, ...)
{
    is_problem &= run->options.check_only;
    run->examination.problems += is_problem;
    run->examination.warnings += !is_problem;
    printf("%s: ", is_problem ? "Problem" : "Warning");
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    printf("\n");
}

static bool is_water(const struct molecule_table *molecules, int atom)
{
    return molecules->is_water[molecules->of_atom[atom]];
}

static bool is_rigid(const struct run *run, const struct molecule_table *molecules, const struct bond *bond)
{
    const struct topology *topology = &run->system.topology;
    if (is_water(molecules, bond->atoms[0]))
        return run->physics.rigid != RIGID_NONE || topology->constraint_count > 0;
    return run->physics.rigid == RIGID_ALL &&
           (topology->atoms[bond->atoms[0]].element == HYDROGEN || topology->atoms[bond->atoms[1]].element == HYDROGEN);
}

/* The shortest period, in fs, of a bond that is free to vibrate. */
static double fastest_bond(const struct run *run, const struct molecule_table *molecules, const struct bond **fastest)
{
    const struct topology *topology = &run->system.topology;
    double shortest = INFINITY;
    for (const struct bond *bond = topology->bonds; bond < topology->bonds + topology->bond_count; bond++) {
        double one = topology->atoms[bond->atoms[0]].mass, other = topology->atoms[bond->atoms[1]].mass;
        if (bond->k <= 0 || one <= 0 || other <= 0 || is_rigid(run, molecules, bond))
            continue;
        double period = 2 * PI * FS_PER_TIME_UNIT * sqrt(one * other / (one + other) / (2 * bond->k));
        if (period < shortest) {
            shortest = period;
            *fastest = bond;
        }
    }
    return shortest;
}

/* One outside water whose mass was not repartitioned, or -1. */
static int light_hydrogen(const struct topology *topology, const struct molecule_table *molecules)
{
    for (int i = 0; i < topology->atom_count; i++)
        if (topology->atoms[i].element == HYDROGEN && topology->atoms[i].mass < 1.5 && !is_water(molecules, i))
            return i;
    return -1;
}

/* Verlet integration is unstable beyond a period over pi, and coupling between bonds eats most of that margin at a
   fifth of a period. The two fixed limits are those of angles to hydrogen and of the rocking of rigid water. */
void check_timestep(struct run *run)
{
    const double steps_a_period = 5, light_hydrogen_limit = 2.5, water_limit = 6, always_safe = 1;
    double timestep = run->physics.timestep;
    if (timestep <= always_safe || timestep == run->examination.timestep_done)
        return;
    run->examination.timestep_done = timestep;
    const struct topology *topology = &run->system.topology;
    struct molecule_table molecules;
    molecule_table_build(&molecules, topology);
    const struct bond *bond = NULL;
    double period = fastest_bond(run, &molecules, &bond);
    int hydrogen = light_hydrogen(topology, &molecules);
    bool has_water = false;
    for (int i = 0; i < molecules.count; i++)
        has_water |= molecules.is_water[i];
    if (bond && timestep > period / steps_a_period)
        note(run, true, "timestep %g is too long: the bond from %s to %s vibrates once in %.1f fs. Use timestep %.1f%s",
             timestep, topology_label(topology, bond->atoms[0]).text, topology_label(topology, bond->atoms[1]).text,
             period, floor(2 * period / steps_a_period) / 2,
             run->physics.rigid == RIGID_ALL ? "" : ", or rigidBonds all with timestep 2");
    else if (hydrogen >= 0 && timestep > light_hydrogen_limit)
        note(run, true,
             "timestep %g is too long for hydrogens of ordinary mass, such as %s. Use timestep 2, or repartition the "
             "masses of the hydrogens",
             timestep, topology_label(topology, hydrogen).text);
    else if (has_water && timestep > water_limit)
        note(run, true, "timestep %g is too long for water. Use timestep 4 or less", timestep);
    molecule_table_clear(&molecules);
}

static void check_cell(struct run *run)
{
    const struct topology *topology = &run->system.topology;
    double mass = 0, charge = 0, water_mass = 0;
    struct molecule_table molecules;
    molecule_table_build(&molecules, topology);
    for (int i = 0; i < topology->atom_count; i++) {
        mass += topology->atoms[i].mass;
        charge += topology->atoms[i].charge;
        water_mass += is_water(&molecules, i) ? topology->atoms[i].mass : 0;
    }
    molecule_table_clear(&molecules);
    if (fabs(charge - round(charge)) > 0.01)
        note(run, false, "the total charge is %.4f e, which is no whole number. Look for missing atoms", charge);
    if (cell_periodic_axes(&run->start.cell) != 3)
        return;
    double density = GRAMS_PER_ML * mass * system_copies(&run->system) / cell_volume(&run->start.cell);
    printf("Info: The density is %.3f g/mL\n", density);
    /* Solvation tools leave gaps that take a fresh system to about 0.8; salt and protein take one to about 1.2. */
    const double low = 0.7, high = 1.3;
    if (water_mass > mass / 3 && (density < low || density > high))
        note(run, false, "the cell looks too %s: a system in water has about 1 g/mL, not %.2f. Check the cell's edges",
             density < low ? "large" : "small", density);
}

/* The first copy stands for all. */
static bool check_clashes(struct run *run, bool dynamics_comes_first, struct clashes *clashes, struct error *error)
{
    const struct topology *topology = &run->system.topology;
    struct cell cell = run->start.cell;
    for (int axis = 0; axis < 3; axis++)
        cell.edge[axis] = dvec3_scale(cell.edge[axis], 1.0 / run->system.copies[axis]);
    if (!clashes_find(topology, run->start.positions, &cell, clashes, error))
        return false;
    for (int i = 0; i < LISTED_CLASHES && i < clashes->count; i++) {
        const struct clash *clash = &clashes->worst[i];
        printf("Info: Clash: %s is %.2f A from %s%s\n", topology_label(topology, clash->atoms[0]).text, clash->distance,
               topology_label(topology, clash->atoms[1]).text, clash->across_cell ? " in the next cell" : "");
    }
    if (clashes->count)
        note(run, dynamics_comes_first, "%" PRId64 " pairs of atoms clash, with forces above %g kcal/mol/A%s",
             clashes->count, CLASH_FORCE, dynamics_comes_first ? ". Put minimize 1000 before the first run" : "");
    if (2 * clashes->across_cell > clashes->count)
        note(run, false, "most clashes are between images, so the cell may be too small or of the wrong shape");
    return true;
}

static bool check_structure(struct run *run, bool dynamics_comes_first, struct error *error)
{
    struct examination *examination = &run->examination;
    examination->structure_done = true;
    check_cell(run);
    struct clashes clashes;
    if (!check_clashes(run, dynamics_comes_first, &clashes, error))
        return false;
    if (!team_measure(&run->team, &examination->observables, error)) {
        if (clashes.count)
            note(run, false, "the clashes make the energies too large to compute");
        return clashes.count > 0;
    }
    energy_log_add(&run->log, &examination->observables);
    energy_log_energies(&run->log, &examination->observables, &run->outputs, 0);
    return true;
}

bool check_stage(struct run *run, bool minimizing, int64_t steps, struct error *error)
{
    bool dynamics = !minimizing && steps > 0;
    if (!run->examination.structure_done && !check_structure(run, dynamics, error))
        return false;
    if (dynamics)
        check_timestep(run);
    /* The deck's later lines may use variables that its callback sets. */
    return outputs_examine(run, error) &&
           (!run->callback || run->callback(run->callback_context, &run->examination.observables, error));
}

bool check_verdict(struct run *run, struct error *error)
{
    if (!run->started)
        return error_set(error, "the deck ends without starting a simulation, so there is nothing to check");
    if (!run->examination.structure_done && !check_structure(run, false, error))
        return false;
    printf("Info: Rank 0 of %d needs %.0f MB of host memory", comm_size(run->team.comm), timing_peak_megabytes());
    if (run->team.device->is_gpu)
        printf(" and at most %.0f MB of GPU memory", (double)run->team.device->bytes_allocated / (1 << 20));
    int problems = run->examination.problems, warnings = run->examination.warnings;
    printf("\n");
    if (problems)
        return error_set(error, "the check found %d problem%s; see the lines that start with Problem", problems,
                         problems == 1 ? "" : "s");
    printf("Info: The check found no problem and gave %d warning%s\n", warnings, warnings == 1 ? "" : "s");
    return true;
}
