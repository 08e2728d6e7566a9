tessera_test(test_top SOURCES scratch_file.c)
tessera_test(test_gro SOURCES scratch_file.c)
tessera_fuzz(fuzz_gromacs)
