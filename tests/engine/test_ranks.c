/* What only several ranks have: paths for messages, moving cuts, and the checks on both. */
#include "base/memory.h"
#include "engine/parts.h"
#include "engine/rig.h"
#include "nonbonded/mutual_aid.h"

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
    assert_same_bits(&shared, &through_mpi);
    assert_same_bits(&shared, &mixed);
    assert_matches_reference(&shared, COMPARE_ENERGIES_TOO);
    rig_stop(&shared);
    rig_stop(&through_mpi);
    rig_stop(&mixed);
}

/* The narrow and the wide sums of the rank's first list, which it then clears. */
static int64_t *take_pair_sums(struct engine *engine, size_t *count)
{
    const struct force_sums *sums = &nonbonded_list(engine->nonbonded, 0)->mirror.forces;
    *count = (size_t)3 * sums->capacity;
    int64_t *taken = TS_NEW(int64_t, *count);
    for (size_t k = 3 * CLUSTER; k < *count; k++)
        taken[k] = sums->narrow[k / 3 * 4 + k % 3] + (sums->status->wide_used ? sums->wide[k] : 0);
    domain_discard_forces(engine->domain);
    engine_upload_status(engine, (struct status){.fault = FAULT_NONE});
    return taken;
}

/* The root offers its pairs, and does those that are left once the others have had their turn, if they get one. */
static int pieces_done_by_guests(struct engine *engine, bool with_guests)
{
    struct nonbonded *nonbonded = engine->nonbonded;
    const struct pair_task task = {.prune = true, .wanted = engine_is_root(engine) ? WANT_FORCES : WANT_VIRIAL};
    int32_t given = 0;
    aid_open_interior(nonbonded, task);
    aid_open_boundary(nonbonded);
    comm_wait_for_node(engine->comm);
    while (with_guests && !engine_is_root(engine) && aid_give(nonbonded, AID_ANYONE))
        given++;
    comm_sum_int32(engine->comm, &given, 1);
    for (enum cluster_zone zone = CLUSTERS_INTERIOR; zone <= CLUSTERS_BOUNDARY; zone++)
        for (struct pair_piece piece; aid_take_own(nonbonded, zone, &piece);)
            nonbonded_add_forces(nonbonded, 0, piece, task);
    TS_REQUIRE(aid_collect(nonbonded));
    return given;
}

static void guests_give_the_same_bits(void **state)
{
    if (((struct testing *)*state)->device->is_gpu)
        skip();
    struct sample sample = half_empty();
    /* Clashes all over, so that guests need the wide sums too. */
    for (int atom = 0; atom + 1 < sample.frame.atom_count; atom += 50)
        sample.frame.positions[atom] = dvec3_add(sample.frame.positions[atom + 1], dvec3_make(1, 0, 0));
    struct rig rig = rig_start(state, sample);
    rig_measure(&rig);
    size_t count = 0;
    free(take_pair_sums(rig.engine, &count));
    assert_int_equal(pieces_done_by_guests(rig.engine, false), 0);
    int64_t *alone = take_pair_sums(rig.engine, &count);
    assert_true(pieces_done_by_guests(rig.engine, true) > 0);
    int64_t *helped = take_pair_sums(rig.engine, &count);
    int32_t found[2] = {0, 0};
    for (size_t k = 0; k < count; k++)
        found[0] += alone[k] != helped[k], found[1] += llabs(alone[k]) > INT32_MAX;
    comm_sum_int32(rig.comm, found, TS_COUNT(found));
    assert_int_equal(found[0], 0);
    assert_true(found[1] > 0);
    free(alone);
    free(helped);
    rig_stop(&rig);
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
    assert_same_bits(&saved, &restored);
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
        cmocka_unit_test(guests_give_the_same_bits),
        cmocka_unit_test(cuts_move_until_the_work_is_even),
        cmocka_unit_test(moved_cuts_keep_forces_right_and_restarts_exact),
        cmocka_unit_test(the_self_test_finds_a_false_copy),
        cmocka_unit_test(the_census_finds_what_is_missing),
        cmocka_unit_test(an_atom_that_leaves_its_brick_is_named),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
