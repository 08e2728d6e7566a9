tessera_test(test_checkpoint)
tessera_fuzz(fuzz_checkpoint)

find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(run_test name script device ranks)
    add_test(NAME ${name}.${device}.${ranks} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}
        $<TARGET_FILE:tessera> --device ${device} --ranks ${ranks} --launcher ${MPIEXEC_EXECUTABLE} ${ARGN})
    set_tests_properties(${name}.${device}.${ranks} PROPERTIES
        SKIP_RETURN_CODE 77 LABELS ${device} ENVIRONMENT "${mpi_environment}" TIMEOUT 600)
endfunction()

run_test(test_run test_run.py cpu 1)
run_test(test_run test_run.py gpu 1 Outputs Resuming Checking Failures.test_a_blow_up_leaves_the_last_good_frame
    Format.test_version_1_resumes)
foreach(device cpu gpu)
    run_test(test_run test_run.py ${device} 2 Resuming.test_signals_stop_at_a_checkpoint
        Outputs.test_a_prefix_serves_one_run_at_a_time Failures.test_a_blow_up_leaves_the_last_good_frame)
    run_test(kill kill.py ${device} 1 --kills 20)
endforeach()
run_test(kill kill.py cpu 2 --kills 4 --parts 3)
run_test(test_shares test_shares.py cpu 3)
run_test(test_shares test_shares.py gpu 3)
