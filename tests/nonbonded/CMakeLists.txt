link_libraries(engine_rig)

tessera_test(test_born GPU RANKS 1 2 3)
tessera_test(test_fixed_atoms GPU RANKS 1 2 3)
tessera_test(test_pair_tables GPU RANKS 1 2)
