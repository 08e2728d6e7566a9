tessera_test(test_grid_files SOURCES fixtures.c)
tessera_test(test_wavefunction_files SOURCES fixtures.c)
tessera_test(test_orbital_values GPU RANKS 1 4 SOURCES fixtures.c)
tessera_test(test_orbital_insitu GPU SOURCES fixtures.c)
tessera_fuzz(fuzz_orbital_files)

tessera_python_test(test_orbital_command cpu 1)
