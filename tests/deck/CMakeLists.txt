tessera_test(test_request)
tessera_fuzz(fuzz_deck ${PROJECT_SOURCE_DIR}/src/cli/options.c)
