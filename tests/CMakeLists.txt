find_path(CMOCKA_INCLUDE cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . SYSTEM PUBLIC ${CMOCKA_INCLUDE})
target_link_libraries(test_support PUBLIC tessera_core ${CMOCKA_LIBRARY})
target_compile_definitions(test_support PUBLIC TS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1)

# tessera_test(NAME [GPU] [SIMD] [RANKS counts...] [SOURCES more...]) builds NAME.c and runs it on the CPU and, with GPU,
# on the GPU too. Without a GPU that run is reported as skipped. With SIMD it also runs on each
# narrower instruction set that the processor has.
function(tessera_test name)
    cmake_parse_arguments(arg "GPU;SIMD" "" "RANKS;SOURCES" ${ARGN})
    add_executable(${name} ${name}.c ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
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
            add_test(NAME ${name}.${device}.${ranks} COMMAND ${launcher} $<TARGET_FILE:${name}> ${device})
            set_tests_properties(${name}.${device}.${ranks} PROPERTIES
                SKIP_RETURN_CODE 77 LABELS ${device} ENVIRONMENT "${mpi_environment}" TIMEOUT 600)
        endforeach()
    endforeach()
    if(arg_SIMD)
        foreach(isa portable avx2)
            add_test(NAME ${name}.${isa} COMMAND ${name} ${isa})
            set_tests_properties(${name}.${isa} PROPERTIES
                SKIP_RETURN_CODE 77 LABELS cpu ENVIRONMENT "${mpi_environment}" TIMEOUT 600)
        endforeach()
    endif()
endfunction()

include(support/fuzz/fuzz.cmake)

file(GLOB test_folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${test_folders})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
