tessera_test(test_checkpoint)
tessera_fuzz(fuzz_checkpoint)

tessera_python_test(test_run cpu 1)
tessera_python_test(test_run gpu 1 Outputs Resuming Checking Failures.test_a_blow_up_leaves_the_last_good_frame
    Format.test_version_1_resumes)
foreach(device cpu gpu)
    tessera_python_test(test_run ${device} 2 Resuming.test_signals_stop_at_a_checkpoint
        Outputs.test_a_prefix_serves_one_run_at_a_time Failures.test_a_blow_up_leaves_the_last_good_frame)
    tessera_python_test(kill ${device} 1 --kills 20)
endforeach()
tessera_python_test(kill cpu 2 --kills 4 --parts 3)
tessera_python_test(test_shares cpu 3)
tessera_python_test(test_shares gpu 3)
