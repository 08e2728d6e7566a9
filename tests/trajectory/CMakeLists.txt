tessera_test(test_h5md_kill SOURCES sample_run.c recording_disk.c)
