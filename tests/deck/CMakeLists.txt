tessera_test(test_request)
set(cli ${PROJECT_SOURCE_DIR}/src/cli)
tessera_fuzz(fuzz_deck ${cli}/options.c ${cli}/option_values.c ${cli}/namd_line.c)
