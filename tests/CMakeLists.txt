find_path(CMOCKA_INCLUDE cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . SYSTEM PUBLIC ${CMOCKA_INCLUDE})
target_link_libraries(test_support PUBLIC tessera_core ${CMOCKA_LIBRARY})
target_compile_definitions(test_support PUBLIC TS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# Any user may start any number of ranks.
set(test_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
# Tests run side by side, so none is bound to a core, and a rank or thread that waits yields.
list(APPEND test_environment OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive
    OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none)
# Open MPI would probe for networks at each start, and wait for seconds after each failure.
list(APPEND test_environment OMPI_MCA_pml=ob1 OMPI_MCA_odls_base_sigkill_timeout=0)
list(APPEND test_environment PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support CMAKE_COMMAND=${CMAKE_COMMAND})

# A command that ends with status 77 is reported as skipped. Ranks poll while they wait, so each counts as a job.
function(tessera_add_test name device ranks)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES
        SKIP_RETURN_CODE 77 LABELS ${device} PROCESSORS ${ranks} ENVIRONMENT "${test_environment}" TIMEOUT 900)
endfunction()

# tessera_test(NAME [GPU] [SIMD] [RANKS counts...] [SOURCES more...]) builds NAME.c and runs it on the CPU and, with GPU,
# on the GPU too. With SIMD it also runs on each narrower instruction set that the processor has.
function(tessera_test name)
    cmake_parse_arguments(arg "GPU;SIMD" "" "RANKS;SOURCES" ${ARGN})
    add_executable(${name} ${name}.c ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE test_support)
    set(devices cpu)
    if(arg_GPU)
        list(APPEND devices gpu)
    endif()
    if(NOT arg_RANKS)
        set(arg_RANKS 1)
    endif()
    foreach(device ${devices})
        foreach(ranks ${arg_RANKS})
            set(launcher)
            if(ranks GREATER 1)
                set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
            endif()
            tessera_add_test(${name}.${device}.${ranks} ${device} ${ranks} ${launcher} $<TARGET_FILE:${name}> ${device})
        endforeach()
    endforeach()
    if(arg_SIMD)
        foreach(isa portable avx2)
            tessera_add_test(${name}.${isa} cpu 1 ${name} ${isa})
        endforeach()
    endif()
endfunction()

# tessera_python_test(NAME DEVICE RANKS [arguments...]) runs NAME.py, which starts the program through support/program.py.
function(tessera_python_test name device ranks)
    tessera_add_test(${name}.${device}.${ranks} ${device} ${ranks}
        Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py $<TARGET_FILE:tessera>
        --device ${device} --ranks ${ranks} --launcher ${MPIEXEC_EXECUTABLE} ${ARGN})
endfunction()

include(support/fuzz/fuzz.cmake)

file(GLOB test_folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${test_folders})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
