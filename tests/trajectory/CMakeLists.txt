tessera_test(test_h5md_kill SOURCES sample_run.c recording_disk.c)
tessera_test(test_trajectory SOURCES sample_run.c recording_disk.c)

add_executable(sample_writer sample_writer.c sample_run.c)
target_link_libraries(sample_writer PRIVATE test_support)

tessera_fuzz(fuzz_trajectory)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(name test_other_programs test_killed_writer test_report)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(${name} PROPERTIES LABELS cpu TIMEOUT 600
        ENVIRONMENT "TESSERA=$<TARGET_FILE:tessera>;SAMPLE_WRITER=$<TARGET_FILE:sample_writer>")
endforeach()
