/* From keywords to physics and systems, without Tcl or the engine. */
#include "base/memory.h"
#include "deck/inputs.h"
#include "deck/resolve.h"
#include "io/text.h"
#include "model/elements.h"
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMMON "exclude scaled1-4; cutoff 9; switchdist 8; outputName out; temperature 310;"
#define DRY COMMON "structure dry.psf.gz; coordinates dry.pdb.gz; paraTypeCharmm on; parameters peptide.prm;"
#define WET COMMON "amber on; parmfile peptide.prmtop.gz; ambercoor peptide.rst7.gz; PME on;"

struct loaded {
    struct entries entries;
    struct request request;
    struct inputs inputs;
};

/* `lines` are "keyword value", parted by semicolons. */
static struct run_setup *load(struct loaded *loaded, const char *lines)
{
    struct error error;
    *loaded = (struct loaded){.entries = {.deck_name = "deck"},
                              .inputs = {.entries = &loaded->entries, .request = &loaded->request}};
    assert_int_equal(chdir(TS_SOURCE_DIR "/inputs/systems"), 0);
    char *copy = memory_format("%s", lines), *rest = copy;
    for (char *line; (line = strsep(&rest, ";"));) {
        const char *name = text_word(&line);
        if (name)
            assert_ok(
                entries_set(&loaded->entries, keyword_named(name), name, text_trim(line), "deck:1", false, &error),
                &error);
    }
    free(copy);
    resolve_check_entries(&loaded->entries, true);
    resolve_request(&loaded->entries, &loaded->request);
    assert_ok(entries_report(&loaded->entries, &error) && inputs_read(&loaded->inputs, &error), &error);
    return &loaded->inputs.setup;
}

static void unload(struct loaded *loaded)
{
    inputs_clear(&loaded->inputs);
    resolve_clear(&loaded->request);
    entries_clear(&loaded->entries);
}

static struct physics physics_of(const char *lines)
{
    struct loaded loaded;
    struct physics physics = load(&loaded, lines)->physics;
    unload(&loaded);
    return physics;
}

static void the_table_is_consistent(void **state)
{
    struct keyword_cursor cursor = {0};
    struct request defaults = value_defaults();
    for (const struct keyword *keyword; (keyword = keyword_next(&cursor));) {
        assert_ptr_equal(keyword_find(keyword->name), keyword);
        assert_true(!keyword->alias || keyword_find(keyword->alias) == keyword);
        assert_true(!keyword->parent || keyword_find(keyword->parent));
        assert_int_equal(keyword->stored, keyword->class == CLASS_ACTS);
        assert_true(keyword->type != TYPE_CHOICE || keyword->choices);
        struct keyword_cursor later = cursor;
        for (const struct keyword *other; keyword->stored && (other = keyword_next(&later));)
            assert_false(other->stored && other->offset == keyword->offset);
        char *text = value_format(keyword, &defaults);
        struct value value;
        struct error error;
        if (!keyword->required && !keyword->implied)
            assert_ok(value_parse(keyword, text, &value, &error) && value_check_range(keyword, &value, &error), &error);
        free(text);
    }
}

static void nonbonded_keywords_choose_the_forms(void **state)
{
    struct nonbonded_physics nonbonded = physics_of(DRY "GBIS on").nonbonded;
    assert_true(nonbonded.lj == LJ_ENERGY_SWITCH && nonbonded.coulomb == COULOMB_SHIFTED && nonbonded.implicit.on);
    assert_near(nonbonded.implicit.temperature, 310, 0);
    nonbonded = physics_of(DRY "switching off; vdwForceSwitching on").nonbonded;
    assert_true(nonbonded.lj == LJ_PLAIN && nonbonded.coulomb == COULOMB_PLAIN && !nonbonded.tables);
    nonbonded = physics_of(WET "vdwForceSwitching yes; coulombCutoff 0.7nm; forceTables on").nonbonded;
    assert_true(nonbonded.lj == LJ_FORCE_SWITCH && nonbonded.coulomb == COULOMB_MESH && nonbonded.tables);
    assert_near(nonbonded.coulomb_cutoff, 7, 1e-14);
    assert_near(nonbonded.ewald_accuracy, 0.01, 0);
    nonbonded = physics_of(WET "PMETolerance 10e-6").nonbonded;
    assert_near(nonbonded.ewald_accuracy, 0, 0);
    assert_near(nonbonded.pme.tolerance, 1e-5, 1e-20);
    assert_near(physics_of(WET "PMEInterpOrder 6; ewaldAccuracy 0.001").nonbonded.ewald_accuracy, 0.001, 0);
    assert_true(physics_of(WET "LJcorrectionAlt on; LJcorrection off").nonbonded.lj_correction);
    assert_int_equal(physics_of(WET "nonbondedFreq 2").mesh_interval, 2);
}

static void baths_get_their_units_and_defaults(void **state)
{
    struct thermostat_physics thermostat =
        physics_of(DRY "stochRescale on; stochRescaleTemp 280K; stochRescalePeriod 0.5; stepsPerCycle 10").thermostat;
    assert_true(thermostat.rescaling == RESCALE_STOCHASTIC && thermostat.rescale_interval == 10);
    assert_near(thermostat.rescale_period, 500, 0);
    assert_near(thermostat.rescale_temperature, 280, 0);
    assert_near(physics_of(DRY "reassignFreq 5").thermostat.reassign_temperature, 310, 0);
    assert_near(physics_of(DRY "rescaleFreq 5").thermostat.rescale_temperature, 310, 0);
    struct barostat_physics barostat =
        physics_of(
            WET "BerendsenPressure on; BerendsenPressureTarget 2; BerendsenPressureCompressibility 4e-5;"
                "BerendsenPressureRelaxationTime 1ps; useFlexibleCell on; useConstantArea on; langevinPistonTarget 9")
            .barostat;
    assert_true(barostat.kind == BAROSTAT_BERENDSEN && barostat.motion == CELL_CONSTANT_AREA);
    assert_near(barostat.target, 2, 0);
    assert_near(barostat.relaxation, 1000, 0);
}

static void a_switch_that_is_off_silences_its_keywords(void **state)
{
    struct applied_physics applied =
        physics_of(DRY "eField 1 2 3; sphericalBCk1 5; SMDFile missing.pdb; selectConstraints on").applied;
    assert_near(dvec3_length(applied.electric_field), 0, 0);
    assert_near(applied.walls[0].k, 0, 0);
    assert_true(applied.restrained_axis[0]);
    assert_near(physics_of(DRY "eFieldOn on; eField 1, 2, 3").applied.electric_field.y, 2, 0);
}

static void columns_mark_atoms(void **state)
{
    struct loaded loaded;
    const struct run_setup *setup =
        load(&loaded, DRY "fixedAtoms on; fixedAtomsFile dry_first.pdb.gz; constraints on; consRef dry.pdb.gz;"
                          "consKFile dry_last.pdb.gz; consKCol b; constantForce on; consForceFile dry_last.pdb.gz;"
                          "langevin on; langevinTemp 300; langevinFile dry_first.pdb.gz");
    const struct system *system = &setup->system;
    assert_true(system->fixed_atom_count == 3 && system->restraint_count == 2 && system->constant_force_count == 2);
    assert_string_equal(system->topology.atoms[system->fixed_atoms[2]].residue_name, "ACE");
    struct restraint restraint = system->restraints[1];
    assert_string_equal(system->topology.atoms[restraint.atom].residue_name, "NME");
    assert_near(restraint.k, 1, 0);
    assert_near(restraint.reference.z, setup->start.positions[restraint.atom].z, 0);
    assert_near(system->constant_forces[1].force.z, restraint.reference.z, 0);
    assert_near(system->damping[system->fixed_atoms[0]], 1, 0);
    assert_near(system->damping[restraint.atom], 0, 0);
    unload(&loaded);
}

static void a_pull_starts_at_the_centre_of_mass(void **state)
{
    struct loaded loaded;
    const struct run_setup *setup = load(
        &loaded, DRY "SMD on; SMDFile dry_last.pdb.gz; SMDk 7; SMDVel 0.1; SMDDir 0 3 4; firsttimestep 5000000000");
    const struct system *system = &setup->system;
    struct bias bias = system->biases[0];
    assert_true(system->bias_count == 1 && bias.kind == VARIABLE_PULL && bias.group_size[0] == 2 &&
                bias.first_step == 0);
    assert_true(setup->bias_labels[0].source == BIAS_SMD && setup->start.step == 5000000000);
    assert_near(bias.axis.z, 0.8, 1e-15);
    const struct dvec3 *x = setup->start.positions;
    assert_near(bias.point.x,
                (14.01 * x[system->bias_members[0].atom].x + 12.01 * x[system->bias_members[1].atom].x) / 26.02, 1e-12);
    unload(&loaded);
}

/* A target that is the structure itself, twice as large, lies one radius of gyration away. */
static void a_target_measures_its_first_rmsd(void **state)
{
    const struct testing *testing = *state;
    struct loaded loaded;
    const struct run_setup *setup = load(&loaded, DRY);
    int count = setup->start.atom_count;
    char *path = memory_format("%s/target.pdb", testing->scratch);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    struct dvec3 sum = {0};
    double squares = 0;
    for (int atom = 0; atom < count; atom++) {
        struct dvec3 x = setup->start.positions[atom];
        fprintf(file, "ATOM  %5d  C   ALA     1    %8.3f%8.3f%8.3f  1.00  0.00\n", atom + 1, 2 * x.y, 2 * x.z + 5,
                2 * x.x);
        sum = dvec3_add(sum, x);
        squares += dvec3_dot(x, x);
    }
    assert_int_equal(fclose(file), 0);
    unload(&loaded);
    char *lines =
        memory_format(DRY "TMD on; TMDFile %s; TMDk 200; TMDFirstStep 10; TMDLastStep 110; TMDFinalRMSD 1", path);
    struct bias bias = load(&loaded, lines)->system.biases[0];
    double radius = sqrt(squares / count - dvec3_dot(sum, sum) / count / count);
    assert_near(bias.centre, radius, 1e-9);
    assert_near(bias.rate, (1 - radius) / 100, 1e-11);
    assert_near(bias.k, 200.0 / count, 1e-14);
    unload(&loaded);
    free(lines);
    free(path);
}

static void repartitioning_keeps_the_total_mass(void **state)
{
    struct loaded plain, heavy;
    const struct topology *before = &load(&plain, WET)->system.topology;
    const struct topology *after = &load(&heavy, WET "hydrogenMass 3.024")->system.topology;
    double gained = 0;
    for (int i = 0; i < after->atom_count; i++) {
        gained += after->atoms[i].mass - before->atoms[i].mass;
        assert_int_equal(after->atoms[i].element, before->atoms[i].element);
        if (!strcmp(after->atoms[i].residue_name, "WAT"))
            assert_near(after->atoms[i].mass, before->atoms[i].mass, 0);
        else if (after->atoms[i].element == HYDROGEN)
            assert_near(after->atoms[i].mass, 3.024, 0);
    }
    assert_near(gained, 0, 1e-12);
    unload(&plain);
    unload(&heavy);
}

static void the_cell_of_a_restart_file_yields_to_the_deck(void **state)
{
    struct loaded loaded;
    struct cell cell = load(&loaded, WET)->start.cell;
    assert_near(cell.edge[0].x, 29.57, 1e-9);
    assert_near(cell.origin.x, 29.57 / 2, 1e-9);
    unload(&loaded);
    cell = load(&loaded, WET "cellBasisVector1 31 0 0; cellBasisVector2 0 32 0; cellBasisVector3 0 0 33")->start.cell;
    assert_near(cell.edge[2].z, 33, 0);
    assert_near(cell.origin.x, 0, 0);
    unload(&loaded);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_is_consistent),
        cmocka_unit_test(nonbonded_keywords_choose_the_forms),
        cmocka_unit_test(baths_get_their_units_and_defaults),
        cmocka_unit_test(a_switch_that_is_off_silences_its_keywords),
        cmocka_unit_test(columns_mark_atoms),
        cmocka_unit_test(a_pull_starts_at_the_centre_of_mass),
        cmocka_unit_test(a_target_measures_its_first_rmsd),
        cmocka_unit_test(repartitioning_keeps_the_total_mass),
        cmocka_unit_test(the_cell_of_a_restart_file_yields_to_the_deck),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
