find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Runs NAME.py, which starts the program as a user would.
function(tessera_deck_test name device ranks)
    set(test decks.${name}.${device}.${ranks})
    add_test(NAME ${test} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py $<TARGET_FILE:tessera>
        --device ${device} --ranks ${ranks} --launcher ${MPIEXEC_EXECUTABLE} ${ARGN})
    set_tests_properties(${test} PROPERTIES
        SKIP_RETURN_CODE 77 LABELS ${device} ENVIRONMENT "${mpi_environment}" TIMEOUT 900)
endfunction()

tessera_deck_test(examples cpu 1)
tessera_deck_test(examples gpu 1)
tessera_deck_test(language cpu 1)
tessera_deck_test(bad_decks cpu 1)
tessera_deck_test(bad_decks cpu 2 OnEveryRank)
tessera_deck_test(command_line cpu 1)
tessera_deck_test(installed cpu 1)
set_property(TEST decks.installed.cpu.1 APPEND PROPERTY ENVIRONMENT CMAKE_COMMAND=${CMAKE_COMMAND})
