tessera_test(test_h5md_kill SOURCES sample_run.c recording_disk.c)
tessera_test(test_trajectory SOURCES sample_run.c recording_disk.c)

add_executable(sample_writer sample_writer.c sample_run.c)
target_link_libraries(sample_writer PRIVATE test_support)
