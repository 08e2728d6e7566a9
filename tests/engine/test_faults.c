/* Each kind of blow-up names its step, atoms and remedy, and a damaged saved state does no harm. */
#include "base/memory.h"
#include "engine/parts.h"
#include "engine/rig.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_STEP = 1200, CULPRIT = 30 };
static const char minimize_first[] = "Minimize the structure first";

static struct sample liquid(enum sample_solvent solvent)
{
    struct sample sample = sample_create((struct sample_recipe){.seed = 5, .size = {21, 20, 22}, .solvent = solvent});
    sample.frame.velocities = TS_NEW(struct dvec3, sample.frame.atom_count);
    return sample;
}

/* The message must name one of the atoms from CULPRIT on, if `suspects` counts any. Stops the rig. */
static void assert_blows_up(struct rig *rig, int suspects, const char *cause, const char *remedy)
{
    struct error error;
    engine_set_step(rig->engine, FIRST_STEP);
    assert_false(engine_advance(rig->engine, FIRST_STEP + 10, &error));
    assert_says(&error, "blew up at step 1200: ");
    assert_says(&error, cause);
    assert_says(&error, remedy);
    bool named = suspects == 0;
    for (int atom = CULPRIT; atom < CULPRIT + suspects; atom++)
        named |= strstr(error.message, topology_label(&rig->sample.system.topology, atom).text) != NULL;
    if (!named)
        fail_msg("\"%s\" names the wrong atom", error.message);
    rig_stop(rig);
}

static void force_that_is_not_a_number(void **state)
{
    struct sample sample = liquid(SOLVENT_FLEXIBLE);
    struct topology *topology = &sample.system.topology;
    for (struct bond *bond = topology->bonds; bond < topology->bonds + topology->bond_count; bond++)
        if (bond->atoms[0] == CULPRIT || bond->atoms[1] == CULPRIT)
            bond->k = NAN;
    struct rig rig = rig_start(state, sample);
    assert_blows_up(&rig, 3, "the bond force on", minimize_first);
}

/* At 0.04 Å two argon atoms repel each other with 2e25 kcal/mol/Å, which single precision still holds. */
static void force_past_the_wide_sums(void **state)
{
    struct sample sample = liquid(SOLVENT_ARGON);
    sample.frame.positions[CULPRIT + 1] = dvec3_add(sample.frame.positions[CULPRIT], dvec3_make(0.04, 0, 0));
    struct rig rig = rig_start(state, sample);
    assert_blows_up(&rig, 2, "the nonbonded force on", minimize_first);
}

static void atom_that_would_outrun_its_domain(void **state)
{
    struct sample sample = liquid(SOLVENT_ARGON);
    sample.frame.velocities[CULPRIT].x = 15 * FS_PER_TIME_UNIT;
    struct rig rig = rig_start(state, sample);
    assert_blows_up(&rig, 1, "is moving too fast", minimize_first);
}

/* The hydrogens leave the molecule's plane, in opposite directions, by more than a rotation can take them. */
static void constraint_that_cannot_be_restored(void **state)
{
    struct sample sample = liquid(SOLVENT_SETTLED);
    const struct dvec3 *water = &sample.frame.positions[CULPRIT];
    struct dvec3 normal = dvec3_cross(dvec3_sub(water[1], water[0]), dvec3_sub(water[2], water[0]));
    sample.frame.velocities[CULPRIT + 1] = dvec3_scale(normal, 0.9 * FS_PER_TIME_UNIT / dvec3_length(normal));
    sample.frame.velocities[CULPRIT + 2] = dvec3_scale(sample.frame.velocities[CULPRIT + 1], -1);
    struct rig rig = rig_start(state, sample);
    assert_blows_up(&rig, 3, "could not be restored", minimize_first);
}

static void piston_that_tears_the_cell(void **state)
{
    struct sample sample = liquid(SOLVENT_ARGON);
    use_piston(&sample.physics, 1e9, 100, 20);
    struct rig rig = rig_start(state, sample);
    assert_blows_up(&rig, 0, "the barostat tried to change the cell", "lengthen the piston's period");
}

/* A saved state starts with four counts, then the progress and the plan. Only the root has one. */
struct saved_start {
    int64_t counts[4];
    struct progress progress;
    struct plan plan;
};

static bool restore_with(struct rig *rig, const void *saved, size_t size, size_t offset, double value,
                         struct error *error)
{
    char *changed = saved ? memory_duplicate(saved, size, 1) : NULL;
    if (changed)
        memcpy(changed + offset, &value, sizeof value);
    bool ok = engine_restore(rig->engine, changed, size, error);
    free(changed);
    return ok;
}

static void damaged_progress_is_refused(void **state)
{
#define AT(field) offsetof(struct saved_start, progress.field)
    static const struct {
        size_t offset;
        double value;
    } changes[] = {{AT(step), -1},
                   {AT(draws), -1},
                   {AT(cell.edge[0].x), 0},
                   {AT(cell.edge[1].y), NAN},
                   {AT(cell.edge[2].x), 1e7},
                   {AT(cell.origin.z), INFINITY},
                   {AT(hottest), NAN},
                   {AT(control.strain_rate[1]), INFINITY},
                   {AT(control.kinetic_sum), NAN},
                   {AT(line_step), NAN}};
#undef AT
    struct rig rig = rig_start(state, liquid(SOLVENT_ARGON));
    void *saved = NULL;
    size_t size = 0;
    engine_save(rig.engine, &saved, &size);
    for (int i = 0; i < TS_COUNT(changes); i++) {
        struct error error;
        assert_false(restore_with(&rig, saved, size, changes[i].offset, changes[i].value, &error));
        assert_says(&error, "the saved state is damaged");
    }
    free(saved);
    rig_stop(&rig);
}

static void damaged_plan_is_made_again(void **state)
{
#define AT(field) offsetof(struct saved_start, plan.field)
    static const size_t offsets[] = {AT(domain.survey.cell),   AT(domain.survey.density),
                                     AT(layout.ranks),         AT(layout.cuts),
                                     AT(domain.pair_reach),    AT(domain.headroom),
                                     AT(nonbonded.list_count), AT(nonbonded.lists[0].cutoff),
                                     AT(ewald.terms),          AT(ewald.size),
                                     AT(prune_interval),       AT(ewald.split_weights)};
    struct rig rig = rig_start(state, liquid(SOLVENT_SETTLED));
    double potential = rig_measure(&rig).potential;
    void *saved = NULL;
    size_t size = 0;
    struct error error;
    engine_save(rig.engine, &saved, &size);
    for (int i = 0; i < TS_COUNT(offsets); i++) {
        assert_ok(restore_with(&rig, saved, size, offsets[i], -1e300, &error), &error);
        assert_near(rig_measure(&rig).potential, potential, 1e-3);
    }
    /* A sound plan is kept, even if it is not the one that would be made now. */
    assert_ok(restore_with(&rig, saved, size, AT(domain.headroom), 2, &error), &error);
    assert_near(rig.engine->plan.domain.headroom, 2, 0);
#undef AT
    free(saved);
    rig_stop(&rig);
}

/* Each is small enough for the narrow sums, and together they would wrap those to -20,536 kcal/mol/Å. */
static void many_forces_that_line_up(void **state)
{
    for (int measuring = 0; measuring < 2; measuring++) {
        struct sample sample = liquid(SOLVENT_ARGON);
        sample.physics.timestep = 0.01;
        for (int i = 0; i < 90; i++)
            TS_APPEND(sample.system.constant_forces, sample.system.constant_force_count,
                      (struct constant_force){CULPRIT, {500, 0, 0}});
        struct rig rig = rig_start(state, sample);
        if (!measuring) {
            assert_blows_up(&rig, 1, "is moving too fast", minimize_first);
            continue;
        }
        struct error error;
        assert_false(engine_measure(rig.engine, &(struct observables){0}, &error));
        assert_says(&error, "many large forces on");
        assert_says(&error, topology_label(&rig.sample.system.topology, CULPRIT).text);
        rig_stop(&rig);
    }
}

/* Their 65,600 kcal/mol/Å would wrap a narrow sum to nearly nothing. */
static void any_number_of_springs_adds_up(void **state)
{
    struct sample sample = liquid(SOLVENT_ARGON);
    struct topology *topology = &sample.system.topology;
    struct dvec3 *positions = sample.frame.positions;
    sample.physics.timestep = 1e-3;
    positions[CULPRIT + 1] = dvec3_add(positions[CULPRIT], dvec3_make(3, 0, 0));
    for (int i = 0; i < 164; i++)
        TS_APPEND(topology->springs, topology->spring_count, (struct spring){{CULPRIT, CULPRIT + 1}, 100, 1, 1});
    struct rig rig = rig_start(state, sample);
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    assert_true(rig.frame.forces[CULPRIT].x > 60000);
    rig_stop(&rig);
}

/* One atom of an ideal gas is pushed until it is too fast. All others fly freely, so each shows which step it is at. */
static void the_last_good_frame_is_of_one_step(void **state)
{
    const double speed = 0.01, acceleration = 0.0103; /* In Å and steps of 1 fs. */
    struct sample sample = liquid(SOLVENT_ARGON);
    struct topology *topology = &sample.system.topology;
    memset(topology->lj, 0, sizeof *topology->lj * topology->lj_type_count * topology->lj_type_count);
    for (int atom = 0; atom < topology->atom_count; atom++)
        sample.frame.velocities[atom].y = speed * FS_PER_TIME_UNIT;
    sample.physics.keep_com_motion = true;
    double force = acceleration * topology->atoms[CULPRIT].mass * FS_PER_TIME_UNIT * FS_PER_TIME_UNIT;
    TS_APPEND(sample.system.constant_forces, sample.system.constant_force_count,
              (struct constant_force){CULPRIT, {force, 0, 0}});
    struct rig rig = rig_start(state, sample);
    struct error error, second;
    assert_false(engine_advance(rig.engine, 1000, &error));
    /* The move from step n is (n + 1/2) times the acceleration, and 1.5 Å is too far. */
    assert_says(&error, "blew up at step 146: ");
    assert_says(&error, topology_label(topology, CULPRIT).text);
    int64_t step = engine_step(rig.engine);
    assert_in_range(step, 147 - rig.engine->plan.search_interval, 146);
    assert_ok(engine_read_frame(rig.engine, READ_POSITIONS, &rig.frame, &second), &second);
    double astray = 0;
    for (int atom = 0; comm_rank(rig.comm) == ROOT && atom < topology->atom_count; atom++)
        astray +=
            fabs(rig.frame.positions[atom].y - sample.frame.positions[atom].y - speed * (double)step) > speed / 10;
    comm_sum_double(rig.comm, &astray, 1);
    assert_near(astray, 0, 0);
    rig_stop(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(force_that_is_not_a_number),        cmocka_unit_test(force_past_the_wide_sums),
        cmocka_unit_test(atom_that_would_outrun_its_domain), cmocka_unit_test(constraint_that_cannot_be_restored),
        cmocka_unit_test(piston_that_tears_the_cell),        cmocka_unit_test(damaged_progress_is_refused),
        cmocka_unit_test(damaged_plan_is_made_again),        cmocka_unit_test(many_forces_that_line_up),
        cmocka_unit_test(any_number_of_springs_adds_up),     cmocka_unit_test(the_last_good_frame_is_of_one_step),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
