add_library(engine_rig STATIC rig.c)
target_link_libraries(engine_rig PUBLIC test_support)
link_libraries(engine_rig)

tessera_test(test_forces GPU RANKS 1 2 3 8)
tessera_test(test_dynamics GPU RANKS 1 2 3 8)
tessera_test(test_repeatability GPU RANKS 1 2 3 8)
tessera_test(test_minimiser GPU RANKS 1 2 3 8)
tessera_test(test_ensembles GPU RANKS 1 2)
# The sanitizer build leaves these out.
set_property(TEST test_ensembles.cpu.1 test_ensembles.cpu.2
    test_forces.cpu.8 test_dynamics.cpu.8 test_repeatability.cpu.8 test_minimiser.cpu.8
    APPEND PROPERTY LABELS long)
