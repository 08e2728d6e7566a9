tessera_test(test_h5md_kill SOURCES sample_run.c recording_disk.c)
tessera_test(test_trajectory SOURCES sample_run.c recording_disk.c)

add_executable(sample_writer sample_writer.c sample_run.c)
target_link_libraries(sample_writer PRIVATE test_support)

tessera_fuzz(fuzz_trajectory)

tessera_python_test(test_other_programs cpu 1)
tessera_python_test(test_killed_writer cpu 1)
tessera_python_test(test_report cpu 1)
