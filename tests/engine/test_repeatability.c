/* A trajectory's bits depend on neither stops, measurements nor a restart. */
#include "engine/parts.h"
#include "engine/rig.h"

#include <stdlib.h>

enum variant { PLAIN, LANGEVIN_PISTON, RESCALED_BERENDSEN, VARIANTS };

/* Every run passes step 2^31. */
static const int64_t FIRST_STEP = (INT64_C(1) << 31) - 20;
enum { STEPS = 90 };

static struct rig start(void **state, enum variant variant, uint64_t seed)
{
    struct sample_recipe recipe = rig_mixture();
    recipe.size[2] = 18.6;
    recipe.lone_pairs = variant == RESCALED_BERENDSEN;
    struct sample sample = sample_create(recipe);
    struct physics *physics = &sample.physics;
    physics->seed = seed;
    if (variant == LANGEVIN_PISTON) {
        physics->timestep = physics->mesh_interval = 2;
        physics->rigid = RIGID_ALL;
        use_langevin(physics, 300, 5);
        use_piston(physics, 1, 300, 100);
    } else if (variant == RESCALED_BERENDSEN) {
        sample_add_applied_forces(&sample);
        sample.system.bias_count = 0;
        physics->thermostat = (struct thermostat_physics){
            .rescaling = RESCALE_STOCHASTIC, .rescale_interval = 7, .rescale_temperature = 300, .rescale_period = 100};
        physics->barostat = (struct barostat_physics){.kind = BAROSTAT_BERENDSEN,
                                                      .motion = CELL_FLEXIBLE,
                                                      .target = 1,
                                                      .compressibility = 4.6e-5,
                                                      .relaxation = 500,
                                                      .interval = 6};
    }
    struct rig rig = rig_start(state, sample);
    engine_set_step(rig.engine, FIRST_STEP);
    rig_heat(&rig, 300);
    return rig;
}

static void stops_and_measurements_change_nothing(void **state)
{
    for (int variant = 0; variant < VARIANTS; variant++) {
        struct rig straight = start(state, variant, 1), watched = start(state, variant, 1);
        rig_advance(&straight, STEPS);
        for (int done = 0, stride = 0; done < STEPS; done += stride) {
            stride = int_min(stride + 1, STEPS - done);
            if (stride % 3 == 1)
                rig_measure(&watched);
            if (stride % 4 == 1)
                rig_read(&watched);
            rig_advance(&watched, stride);
        }
        assert_int_equal(engine_step(watched.engine), FIRST_STEP + STEPS);
        assert_same_bits(&straight, &watched);
        rig_stop(&straight);
        rig_stop(&watched);
    }
}

static void a_restored_run_continues_bit_for_bit(void **state)
{
    for (int variant = 0; variant < VARIANTS; variant++) {
        struct rig saved = start(state, variant, 1), restored = start(state, variant, 1);
        rig_advance(&saved, 33);
        void *bytes = NULL;
        size_t size = 0;
        struct error error;
        engine_save(saved.engine, &bytes, &size);
        assert_ok(engine_restore(restored.engine, bytes, size, &error), &error);
        rig_advance(&saved, 40);
        rig_advance(&restored, 40);
        assert_same_bits(&saved, &restored);
        assert_false(engine_restore(restored.engine, bytes, size / 2, &error));
        free(bytes);
        rig_stop(&saved);
        rig_stop(&restored);
    }
}

static void saving_at_a_sync_step_changes_nothing(void **state)
{
    struct rig saved = start(state, LANGEVIN_PISTON, 1), straight = start(state, LANGEVIN_PISTON, 1);
    rig_advance(&saved, 5);
    rig_advance(&saved, (int)(engine_next_sync(saved.engine) - engine_step(saved.engine)));
    void *bytes = NULL;
    size_t size = 0;
    engine_save(saved.engine, &bytes, &size);
    free(bytes);
    rig_advance(&saved, 30);
    rig_advance(&straight, (int)(engine_step(saved.engine) - FIRST_STEP));
    assert_same_bits(&saved, &straight);
    rig_stop(&saved);
    rig_stop(&straight);
}

static void a_list_that_outgrows_its_room_changes_nothing_and_wastes_little(void **state)
{
    struct rig roomy, cramped, *both[] = {&roomy, &cramped};
    const int lists = 12;
    for (int k = 0; k < TS_COUNT(both); k++) {
        struct sample sample = rig_argon(18.5);
        use_langevin(&sample.physics, 110, 10);
        *both[k] = rig_start(state, sample);
        const struct engine *engine = both[k]->engine;
        rig_advance(both[k], 1);
        if (both[k] == &cramped)
            ((struct pair_list *)nonbonded_list(engine->nonbonded, 0))->inner_capacity /= 8;
        rig_advance(both[k], lists * engine->plan.search_interval);
    }
    assert_true(cramped.engine->list_growths > roomy.engine->list_growths);
    assert_in_range(cramped.engine->lists_run, roomy.engine->lists_run, roomy.engine->lists_run + lists / 2);
    assert_same_bits(&roomy, &cramped);
    rig_stop(&roomy);
    rig_stop(&cramped);
}

static void another_seed_gives_other_velocities(void **state)
{
    struct rig one = start(state, PLAIN, 1), other = start(state, PLAIN, 1 + (UINT64_C(1) << 32));
    const struct frame *a = rig_read(&one), *b = rig_read(&other);
    assert_true(rms_difference(a->velocities, b->velocities, a->atom_count) >
                rms_difference(a->velocities, NULL, a->atom_count));
    rig_stop(&one);
    rig_stop(&other);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stops_and_measurements_change_nothing),
        cmocka_unit_test(a_restored_run_continues_bit_for_bit),
        cmocka_unit_test(saving_at_a_sync_step_changes_nothing),
        cmocka_unit_test(a_list_that_outgrows_its_room_changes_nothing_and_wastes_little),
        cmocka_unit_test(another_seed_gives_other_velocities),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
