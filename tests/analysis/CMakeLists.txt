add_library(analysis_fixture OBJECT fixture.c)
target_link_libraries(analysis_fixture PRIVATE test_support)
set(fixture $<TARGET_OBJECTS:analysis_fixture>)

tessera_test(test_selection SOURCES ${fixture})
tessera_test(test_rmsd GPU SOURCES ${fixture})
tessera_test(test_streamed_matrix GPU RANKS 1 3 SOURCES ${fixture})
tessera_test(test_rdf GPU SOURCES ${fixture})
tessera_test(test_maps GPU SOURCES ${fixture})
tessera_fuzz(fuzz_analysis)

add_executable(bench_pairs bench_pairs.c)
target_link_libraries(bench_pairs PRIVATE tessera_core)
set_target_properties(bench_pairs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
