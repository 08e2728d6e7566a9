tessera_test(test_grid_files SOURCES fixtures.c)
tessera_test(test_wavefunction_files SOURCES fixtures.c)
tessera_test(test_orbital_values GPU RANKS 1 4 SOURCES fixtures.c)
tessera_test(test_orbital_insitu GPU SOURCES fixtures.c)
tessera_fuzz(fuzz_orbital_files)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME test_orbital_command COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_orbital_command.py)
set_tests_properties(test_orbital_command PROPERTIES LABELS cpu TIMEOUT 600
    ENVIRONMENT "TESSERA=$<TARGET_FILE:tessera>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/trajectory")
