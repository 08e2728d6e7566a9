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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(force_that_is_not_a_number),        cmocka_unit_test(force_past_the_wide_sums),
        cmocka_unit_test(atom_that_would_outrun_its_domain), cmocka_unit_test(constraint_that_cannot_be_restored),
        cmocka_unit_test(piston_that_tears_the_cell),        cmocka_unit_test(damaged_progress_is_refused),
        cmocka_unit_test(damaged_plan_is_made_again),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
