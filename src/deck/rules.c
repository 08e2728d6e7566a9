#include "deck/rules.h"

#include <stdio.h>

struct keyword_pair {
    const char *one, *other, *reason;
};

static const struct keyword_pair conflicts[] = {
    {"amber", "gromacs", "both say where the structure comes from"},
    {"structure", "amber", "both say where the structure comes from"},
    {"structure", "gromacs", "both say where the structure comes from"},
    {"tabulatedEnergies", "amber", "only CHARMM parameter files name tables"},
    {"tabulatedEnergies", "gromacs", "only CHARMM parameter files name tables"},
    {"paraTypeCharmm", "paraTypeXplor", "all parameter files have one syntax"},
    {"ambercoor", "coordinates", "both give the positions"},
    {"grocoorfile", "coordinates", "both give the positions"},
    {"velocities", "temperature", "both give the first velocities"},
    {"binVelocities", "temperature", "both give the first velocities"},
    {"binVelocities", "velocities", "both give the first velocities"},
    {"GBIS", "PME", "implicit solvent has no mesh"},
    {"langevinFile", "langevinDamping", "both give the friction"},
    {"langevinCol", "langevinDamping", "both give the friction"},
    {"stochRescale", "langevin", "both are thermostats"},
    {"stochRescale", "tCouple", "both are thermostats"},
    {"stochRescale", "rescaleFreq", "both are thermostats"},
    {"stochRescale", "reassignFreq", "both are thermostats"},
    {"tCouple", "langevin", "both are thermostats"},
    {"tCouple", "rescaleFreq", "both are thermostats"},
    {"rescaleFreq", "reassignFreq", "both are thermostats"},
    {"BerendsenPressure", "langevinPiston", "both are barostats"},
    {"useConstantArea", "useConstantRatio", "both say how x and y scale"},
};

/* The first of each pair yields to the second. */
static const struct keyword_pair overrides[] = {
    {"cellBasisVector1", "extendedSystem", "an edge in that file takes its place"},
    {"PMETolerance", "ewaldAccuracy", "that states the accuracy"},
    {"PMEInterpOrder", "ewaldAccuracy", "that states the accuracy"},
    {"PMEGridSpacing", "ewaldAccuracy", "that states the accuracy"},
    {"PMEGridSizeX", "ewaldAccuracy", "that states the accuracy"},
    {"1-4scaling", "gromacs", "the .top file states the 1-4 factors"},
    {"vdwGeometricSigma", "gromacs", "the .top file states the combination rule"},
    {"vdwGeometricSigma", "amber", "a prmtop holds pairs that are combined already"},
    {"parameters", "amber", "a prmtop holds its own parameters"},
    {"parameters", "gromacs", "a .top file holds its own parameters"},
    {"paraTypeCharmm", "amber", "a prmtop holds its own parameters"},
    {"paraTypeCharmm", "gromacs", "a .top file holds its own parameters"},
    {"paraTypeXplor", "amber", "a prmtop holds its own parameters"},
    {"paraTypeXplor", "gromacs", "a .top file holds its own parameters"},
    {"waterModel", "amber", "a prmtop holds its own water model"},
    {"waterModel", "gromacs", "a .top file holds its own water model"},
    {"colvarsInput", "colvars", "restraints and walls that stay in place have no state to read"},
};

/* A switch or an interval is in use if it is on; anything else, if it is set. */
static bool in_use(const struct entries *entries, const char *name)
{
    const struct keyword *keyword = keyword_named(name);
    if (keyword->type == TYPE_BOOLEAN || keyword->type == TYPE_INTEGER)
        return entries_is_on(entries, keyword);
    return entries_have(entries, name);
}

static void check_conflicts(struct entries *entries)
{
    for (int i = 0; i < TS_COUNT(conflicts); i++)
        if (in_use(entries, conflicts[i].one) && in_use(entries, conflicts[i].other))
            entries_fault(entries, conflicts[i].one, "it conflicts with `%s` at %s: %s; remove one of the two",
                          conflicts[i].other, entries_find(entries, keyword_named(conflicts[i].other))->place,
                          conflicts[i].reason);
}

bool rules_override(const struct entries *entries, const struct keyword *keyword)
{
    for (int i = 0; i < TS_COUNT(overrides); i++)
        if (keyword == keyword_named(overrides[i].one) && in_use(entries, overrides[i].other))
            return true;
    return false;
}

void rules_log_unused(const struct entries *entries)
{
    static const char *const of_barostats[] = {"useFlexibleCell", "useConstantRatio", "useConstantArea",
                                               "surfaceTensionTarget", "fixCellDims"};
    for (int i = 0; i < TS_COUNT(overrides); i++)
        if (in_use(entries, overrides[i].one) && in_use(entries, overrides[i].other))
            printf("Info: %s has no effect beside %s: %s\n", overrides[i].one, overrides[i].other, overrides[i].reason);
    bool has_barostat = in_use(entries, "langevinPiston") || in_use(entries, "BerendsenPressure");
    for (int i = 0; !has_barostat && i < TS_COUNT(of_barostats); i++)
        if (entries_is_on(entries, keyword_named(of_barostats[i])))
            printf("Info: %s has no effect while no barostat is on\n", of_barostats[i]);
    const struct entry *interval = entries_find(entries, keyword_named("nonbondedFreq"));
    if (interval && interval->value.whole > 1)
        printf(
            "Info: Short-range forces are evaluated at every step, which is more accurate than nonbondedFreq %s asks\n",
            interval->text);
}

static void apply_input_rules(struct entries *entries, struct request *request)
{
    struct force_field_request *field = &request->force_field;
    const struct start_request *start = &request->start;
    if (!field->amber && !field->gromacs && !field->psf)
        entries_fault(
            entries, NULL,
            "no structure is given; set `structure`, or `amber` and `parmfile`, or `gromacs` and `grotopfile`");
    else if (!field->amber && !field->gromacs && field->parameters.count == 0)
        entries_fault(entries, "structure", "`parameters` is missing; give it once for each parameter file");
    if (!start->pdb && !start->amber && !start->gro && !start->binary_positions)
        entries_fault(entries, NULL, "no positions are given; set `%s`",
                      field->amber     ? "ambercoor"
                      : field->gromacs ? "grocoorfile"
                                       : "coordinates");
    if (!field->gromacs && !entries_have(entries, "exclude"))
        entries_fault(entries, NULL,
                      "`exclude` is missing; CHARMM, Amber and OPLS force fields need `exclude scaled1-4`");
    if (field->gromacs && field->exclude != EXCLUDE_SCALED_1_4)
        entries_fault(entries, "exclude", "a .top file states its own exclusions; remove the line, or give scaled1-4");
    if (!entries_have(entries, "paraTypeXplor"))
        field->xplor_syntax = !field->charmm_syntax;
}

static void apply_nonbonded_rules(struct entries *entries, struct request *request)
{
    static const char *const smooth_pme[] = {"PMETolerance", "PMEInterpOrder", "PMEGridSpacing",
                                             "PMEGridSizeX", "PMEGridSizeY",   "PMEGridSizeZ"};
    struct nonbonded_physics *nonbonded = &request->physics.nonbonded;
    if (nonbonded->cutoff > 0 && nonbonded->switch_distance > nonbonded->cutoff)
        entries_fault(entries, "switchDist", "it lies beyond the cutoff of %g Å; give a shorter distance",
                      nonbonded->cutoff);
    if (request->switching && nonbonded->switch_distance < nonbonded->cutoff)
        nonbonded->lj = request->force_switching ? LJ_FORCE_SWITCH : LJ_ENERGY_SWITCH;
    else if (request->force_switching && nonbonded->cutoff > 0 && nonbonded->switch_distance == nonbonded->cutoff)
        entries_fault(entries, "switchDist", "a force switch needs room; give a distance below the cutoff");
    nonbonded->coulomb = request->pme ? COULOMB_MESH : request->switching ? COULOMB_SHIFTED : COULOMB_PLAIN;
    for (int i = 0; i < TS_COUNT(smooth_pme); i++)
        if (entries_have(entries, smooth_pme[i]) && !entries_have(entries, "ewaldAccuracy"))
            nonbonded->ewald_accuracy = 0;
    nonbonded->lj_correction |= request->other_lj_correction;
    if (request->start.temperature > 0)
        nonbonded->implicit.temperature = request->start.temperature;
    if (!entries_have(entries, "fullElectFrequency"))
        request->physics.mesh_interval = request->nonbonded_interval;
}

/* For thermostats whose temperature is by default that of the first velocities. */
static void default_temperature(struct entries *entries, const struct request *request, const char *name,
                                double *temperature)
{
    const struct keyword *keyword = keyword_named(name);
    if (entries_switch_off(entries, keyword) || entries_have(entries, name))
        return;
    if (!entries_have(entries, "temperature"))
        entries_fault(entries, keyword->parent, "`%s` is missing; set it, as the deck has no `temperature`", name);
    *temperature = request->start.temperature;
}

static void apply_thermostat_rules(struct entries *entries, struct request *request)
{
    struct thermostat_physics *thermostat = &request->physics.thermostat;
    struct bath_request *bath = &request->bath;
    default_temperature(entries, request, "reassignTemp", &thermostat->reassign_temperature);
    default_temperature(entries, request, "rescaleTemp", &bath->periodic_temperature);
    if (!entries_have(entries, "stochRescaleFreq"))
        bath->stochastic_interval = request->steps_per_cycle;
    if (bath->stochastic) {
        thermostat->rescaling = RESCALE_STOCHASTIC;
        thermostat->rescale_interval = bath->stochastic_interval;
        thermostat->rescale_temperature = bath->stochastic_temperature;
        thermostat->rescale_period = 1000 * bath->stochastic_period;
    } else if (bath->periodic_interval) {
        thermostat->rescaling = RESCALE_PERIODIC;
        thermostat->rescale_interval = bath->periodic_interval;
        thermostat->rescale_temperature = bath->periodic_temperature;
    } else if (bath->coupled) { /* Its period comes from a file. */
        thermostat->rescaling = RESCALE_COUPLED;
        thermostat->rescale_interval = 1;
        thermostat->rescale_temperature = bath->coupled_temperature;
    }
}

static void apply_barostat_rules(struct entries *entries, struct request *request)
{
    static const char *const of_flexible_cells[] = {"useConstantArea", "useConstantRatio", "fixCellDims"};
    struct barostat_physics *barostat = &request->physics.barostat;
    const struct bath_request *bath = &request->bath;
    if (!bath->piston && !bath->berendsen)
        return;
    barostat->kind = bath->piston ? BAROSTAT_PISTON : BAROSTAT_BERENDSEN;
    barostat->target = bath->piston ? bath->piston_target : bath->berendsen_target;
    if (bath->flexible)
        barostat->motion = bath->constant_area    ? CELL_CONSTANT_AREA
                           : bath->constant_ratio ? CELL_CONSTANT_RATIO
                                                  : CELL_FLEXIBLE;
    for (int i = 0; !bath->flexible && i < TS_COUNT(of_flexible_cells); i++)
        if (in_use(entries, of_flexible_cells[i]))
            entries_fault(entries, of_flexible_cells[i],
                          "the cell scales alike along all axes; add `useFlexibleCell on`, or turn this off");
}

static void apply_force_rules(struct entries *entries, struct request *request)
{
    const struct applied_request *applied = &request->applied;
    const bool *selected = applied->selected_axis;
    for (int axis = 0; applied->select_axes && axis < 3; axis++)
        request->physics.applied.restrained_axis[axis] = selected[axis];
    if (applied->select_axes && !selected[0] && !selected[1] && !selected[2])
        entries_fault(entries, "selectConstraints", "no component is chosen; turn on selectConstrX, Y or Z");
    if (entries_have(entries, "SMDDir") && !(dvec3_length(applied->pull.direction) > 0))
        entries_fault(entries, "SMDDir", "it has no direction; give a vector that is not zero");
    if (entries_have(entries, "TMDLastStep") && applied->target.last_step <= applied->target.first_step)
        entries_fault(entries, "TMDLastStep", "give a step after TMDFirstStep, which is %lld",
                      (long long)applied->target.first_step);
}

static void apply_output_rules(const struct entries *entries, struct request *request)
{
    struct output_settings *outputs = &request->outputs;
    if (request->gpu_resident && !entries_have(entries, "outputEnergies"))
        outputs->energy_interval = 100;
    if (!entries_have(entries, "outputTiming"))
        outputs->timing_interval =
            (int)fmin(INT32_MAX, fmax(5.0 * request->steps_per_cycle, 10.0 * outputs->energy_interval));
}

void rules_apply(struct entries *entries, struct request *request)
{
    check_conflicts(entries);
    apply_input_rules(entries, request);
    apply_nonbonded_rules(entries, request);
    apply_thermostat_rules(entries, request);
    apply_barostat_rules(entries, request);
    apply_force_rules(entries, request);
    apply_output_rules(entries, request);
}
