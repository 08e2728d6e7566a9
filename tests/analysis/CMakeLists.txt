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
set_target_properties(mock_cufile PROPERTIES OUTPUT_NAME cufile SUFFIX .so.0)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(environment ${mpi_environment} TESSERA=$<TARGET_FILE:tessera> MPIEXEC=${MPIEXEC_EXECUTABLE}
    MOCK_CUFILE=$<TARGET_FILE_DIR:mock_cufile> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/trajectory)
set(python Python3::Interpreter -B)
foreach(name test_analysis_commands test_selection_files)
    add_test(NAME ${name} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(${name} PROPERTIES LABELS cpu TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
foreach(name test_in_situ test_matrix_formats)
    foreach(device cpu gpu)
        add_test(NAME ${name}.${device} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
        set_tests_properties(${name}.${device} PROPERTIES LABELS ${device} TIMEOUT 600
            SKIP_REGULAR_EXPRESSION "cannot use a GPU" ENVIRONMENT "${environment};TESSERA_DEVICE=${device}")
    endforeach()
endforeach()

add_executable(bench_pairs bench_pairs.c)
target_link_libraries(bench_pairs PRIVATE tessera_core)
set_target_properties(bench_pairs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
