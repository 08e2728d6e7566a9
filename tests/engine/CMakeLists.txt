add_library(engine_rig STATIC rig.c)
target_link_libraries(engine_rig PUBLIC test_support)
link_libraries(engine_rig)

tessera_test(test_forces GPU RANKS 1 2 3 8)
tessera_test(test_dynamics GPU RANKS 1 2 3 8)
tessera_test(test_repeatability GPU RANKS 1 2 3 8)
tessera_test(test_minimiser GPU RANKS 1 2 3 8)
tessera_test(test_ensembles GPU RANKS 1 2)
