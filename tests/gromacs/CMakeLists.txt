tessera_test(test_top SOURCES $<TARGET_OBJECTS:structure_fixtures>)
tessera_test(test_gro SOURCES $<TARGET_OBJECTS:structure_fixtures>)
tessera_fuzz(fuzz_gromacs)
