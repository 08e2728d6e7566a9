/* What only several ranks have: paths for messages, moving cuts, and the checks on both. */
#include "engine/parts.h"
#include "engine/rig.h"

#include <stdlib.h>

/* Long enough for a rank's brick of the mesh to be less than all of it. */
static struct sample long_water(void)
{
    struct sample sample = sample_create((struct sample_recipe){
        .seed = 1, .size = {62, 18.6, 18.6}, .shear = 0.2, .solvent = SOLVENT_SETTLED, .chains = 2, .sodium = 1});
    sample.physics.timestep = 2;
    sample.physics.test_halo = true;
    use_langevin(&sample.physics, 300, 5);
    return sample;
}

/* Argon in one half of a periodic cell. Ranks at its surfaces have fewer pairs for each atom. */
static struct sample half_empty(void)
{
    struct sample sample =
        sample_create((struct sample_recipe){.seed = 1, .size = {60, 52, 100}, .solvent = SOLVENT_ARGON});
    sample.frame.cell.edge[2].z *= 2;
    sample.physics.nonbonded.cutoff = 12;
    sample.physics.timestep = 4;
    return sample;
}

static void assert_same_state(struct rig *one, struct rig *other)
{
    const struct frame *a = rig_read(one), *b = rig_read(other);
    assert_near(rms_difference(a->positions, b->positions, a->atom_count), 0, 0);
    assert_near(rms_difference(a->velocities, b->velocities, a->atom_count), 0, 0);
}

/* Returns the most ranks that one of them wrote to directly. */
static int run_with_peers(struct rig *rig, void **state, const char *group)
{
    setenv("TESSERA_PEERS", group, 1);
    *rig = rig_start(state, long_water());
    rig_heat(rig, 300);
    rig_advance(rig, 55);
    unsetenv("TESSERA_PEERS");
    int32_t peers = domain_peer_count(rig->engine->domain);
    comm_max_int32(rig->comm, &peers, 1);
    return peers;
}

static void every_path_gives_the_same_bits(void **state)
{
    struct rig shared, through_mpi, mixed;
    assert_true(run_with_peers(&shared, state, "") > 0);
    assert_int_equal(run_with_peers(&through_mpi, state, "1"), 0);
    assert_int_equal(run_with_peers(&mixed, state, "2"), 1);
    assert_same_state(&shared, &through_mpi);
    assert_same_state(&shared, &mixed);
    assert_matches_reference(&shared, COMPARE_ENERGIES_TOO);
    rig_stop(&shared);
    rig_stop(&through_mpi);
    rig_stop(&mixed);
}

static void advance_lists(struct rig *rig, int lists)
{
    rig_advance(rig, lists * rig->engine->plan.search_interval);
}

/* Leaves the first ranks with far more than their share. */
static void spoil_cuts(struct engine *engine)
{
    struct layout *layout = &engine->plan.layout;
    layout->cuts[layout->ranks / 2].at += (int32_t)(0.12 * TURN);
    struct error error;
    assert_ok(engine_load(engine, engine_unload(engine), false, &error), &error);
}

static double imbalance_of_next_list(struct rig *rig)
{
    double before = rig->engine->balance.imbalance_sum;
    advance_lists(rig, 1);
    return rig->engine->balance.imbalance_sum - before;
}

static void cuts_move_until_the_work_is_even(void **state)
{
    struct rig rig = rig_start(state, half_empty());
    spoil_cuts(rig.engine);
    assert_true(imbalance_of_next_list(&rig) > 0.15);
    advance_lists(&rig, 3);
    assert_true(imbalance_of_next_list(&rig) < 0.1);
    rig_stop(&rig);
}

static void moved_cuts_keep_forces_right_and_restarts_exact(void **state)
{
    struct rig saved = rig_start(state, long_water()), restored = rig_start(state, long_water());
    spoil_cuts(saved.engine);
    advance_lists(&saved, 1);
    assert_int_equal(saved.engine->balance.moves, 1);
    void *bytes = NULL;
    size_t size = 0;
    struct error error;
    engine_save(saved.engine, &bytes, &size);
    assert_ok(engine_restore(restored.engine, bytes, size, &error), &error);
    free(bytes);
    assert_matches_reference(&saved, COMPARE_ENERGIES_TOO);
    rig_advance(&saved, 55);
    rig_advance(&restored, 55);
    assert_same_state(&saved, &restored);
    rig_stop(&saved);
    rig_stop(&restored);
}

static void assert_stops_with(struct rig *rig, const char *words)
{
    struct error error;
    assert_false(engine_advance(rig->engine, engine_step(rig->engine) + 1, &error));
    assert_says(&error, words);
    rig_stop(rig);
}

/* Past the first list, whose room may have to grow. */
static struct rig settled_rig(void **state)
{
    struct rig rig = rig_start(state, long_water());
    rig_advance(&rig, 1);
    return rig;
}

static void the_self_test_finds_a_false_copy(void **state)
{
    struct rig rig = settled_rig(state);
    const struct atoms *atoms = &rig.engine->domain->atoms;
    if (atoms->count > atoms->home_count)
        device_upload(rig.engine->device, &atoms->coarse[atoms->home_count].global, &(int32_t){-7}, sizeof(int32_t));
    assert_stops_with(&rig, "differs from the original");
}

static void the_census_finds_what_is_missing(void **state)
{
    static const char *const words[] = {[CENSUS_ATOMS] = "each atom exactly once",
                                        [CENSUS_EXCLUSIONS] = "excluded pairs",
                                        [CENSUS_BONDED_TERMS] = "each bonded term exactly once"};
    for (enum census_subject subject = 0; subject <= CENSUS_BONDED_TERMS; subject++) {
        struct rig rig = settled_rig(state);
        struct census_entry *entry = rig.engine->domain->census.entries;
        while (entry->subject != subject)
            entry++;
        entry->least = ++entry->most;
        engine_sync(rig.engine);
        assert_stops_with(&rig, words[subject]);
    }
}

/* Half the cell away, it has left its rank's brick whatever the cuts. */
static void an_atom_that_leaves_its_brick_is_named(void **state)
{
    struct rig rig = settled_rig(state);
    const struct domain *domain = rig.engine->domain;
    if (comm_size(rig.comm) < 4) {
        rig_stop(&rig);
        skip();
    }
    const struct bounds bounds = layout_bounds(domain->layout, comm_rank(rig.comm));
    const int32_t opposite = (int32_t)((bounds.low[0] + bounds.high[0] + (int64_t)TURN) / 2);
    device_upload(domain->device, &domain->atoms.positions->x, &opposite, sizeof opposite);
    assert_stops_with(&rig, "outran its rank's domain");
}

static void new_charges_make_new_types_of_molecule(void **state)
{
    struct rig rig = rig_start(state, sample_create(rig_mixture()));
    struct topology *topology = &rig.sample.system.topology;
    const int stored = rig.engine->system.topology.atom_count;
    assert_in_range(stored, 1, topology->atom_count / 10);
    topology->atoms[topology->atom_count / 2].charge += 0.25;
    struct error error;
    assert_ok(engine_change_system(rig.engine, &rig.sample.system, &error), &error);
    assert_int_equal(rig.engine->system.topology.atom_count, stored + 3);
    assert_matches_reference(&rig, COMPARE_ENERGIES_TOO);
    rig_stop(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_charges_make_new_types_of_molecule),
        cmocka_unit_test(every_path_gives_the_same_bits),
        cmocka_unit_test(cuts_move_until_the_work_is_even),
        cmocka_unit_test(moved_cuts_keep_forces_right_and_restarts_exact),
        cmocka_unit_test(the_self_test_finds_a_false_copy),
        cmocka_unit_test(the_census_finds_what_is_missing),
        cmocka_unit_test(an_atom_that_leaves_its_brick_is_named),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
