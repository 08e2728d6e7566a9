add_library(analysis_fixture OBJECT fixture.c)
target_link_libraries(analysis_fixture PRIVATE test_support)
set(fixture $<TARGET_OBJECTS:analysis_fixture>)

tessera_test(test_selection SOURCES ${fixture})
tessera_test(test_rmsd GPU SOURCES ${fixture})
tessera_test(test_streamed_matrix GPU RANKS 1 3 SOURCES ${fixture})
tessera_test(test_progress)
tessera_test(test_rdf GPU SOURCES ${fixture})
tessera_test(test_maps GPU SOURCES ${fixture})
tessera_fuzz(fuzz_analysis)

add_library(mock_cufile MODULE mock_cufile.c)
set_target_properties(mock_cufile PROPERTIES OUTPUT_NAME cufile SUFFIX .so.0
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mock)

tessera_python_test(test_analysis_commands cpu 1)
tessera_python_test(test_selection_files cpu 1)
foreach(device cpu gpu)
    tessera_python_test(test_in_situ ${device} 1)
    tessera_python_test(test_matrix_formats ${device} 1)
endforeach()

add_executable(bench_pairs bench_pairs.c)
target_link_libraries(bench_pairs PRIVATE tessera_core)
