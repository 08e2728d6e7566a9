link_libraries(engine_rig)

tessera_test(test_biases GPU RANKS 1 2 3)
