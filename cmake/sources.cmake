# A file's name says how it is compiled:
#   *_kernels.c   by the C compiler, and again by nvcc
#   *_simd.c      once for each instruction set
#   *_simd_kernels.c  both
#   *.cu          by nvcc, if there is one
file(GLOB_RECURSE c_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER c_sources EXCLUDE REGEX "/src/cli/")
set(simd_sources ${c_sources})
set(kernel_sources ${c_sources})
list(FILTER c_sources EXCLUDE REGEX "_simd(_kernels)?\\.c$")
list(FILTER simd_sources INCLUDE REGEX "_simd(_kernels)?\\.c$")
list(FILTER kernel_sources INCLUDE REGEX "_kernels\\.c$")

add_library(tessera_core STATIC ${c_sources})
target_include_directories(tessera_core PUBLIC src)
target_link_libraries(tessera_core PUBLIC tessera_libraries)

# Compiles `source` through a generated file, so that it can be compiled more than once.
function(tessera_add_wrapped source ending wrapper_variable)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
    string(REGEX REPLACE "\\.c$" "${ending}" wrapper ${PROJECT_BINARY_DIR}/wrapped/${name})
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${name}\" // NOLINT\n")
    target_sources(tessera_core PRIVATE ${wrapper})
    set(${wrapper_variable} ${wrapper} PARENT_SCOPE)
endfunction()

set(instruction_sets portable)
set(portable_definitions TS_SIMD_FIRST)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND instruction_sets avx2 avx512)
    set(avx2_flags -mavx2 -mfma -mprfchw)
    set(avx512_flags -mavx512f -mavx512dq -mavx512vl -mfma -mprfchw)
    # Sanitized kernels are slow to compile, which is wasted on a set that this processor cannot run.
    file(STRINGS /proc/cpuinfo runs_avx512 REGEX avx512vl LIMIT_COUNT 1)
    if(TESSERA_SANITIZE AND NOT runs_avx512)
        list(APPEND avx512_flags -O0 -fno-sanitize=all)
    endif()
endif()
foreach(source ${simd_sources})
    foreach(isa ${instruction_sets})
        tessera_add_wrapped(${source} _${isa}.c wrapper)
        set_source_files_properties(${wrapper} PROPERTIES
            COMPILE_OPTIONS "${${isa}_flags}" COMPILE_DEFINITIONS "TS_SIMD_SUFFIX=${isa};${${isa}_definitions}")
    endforeach()
endforeach()

if(have_cuda)
    file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS src/*.cu)
    target_sources(tessera_core PRIVATE ${cuda_sources})
    foreach(source ${kernel_sources})
        tessera_add_wrapped(${source} .cu wrapper)
    endforeach()
endif()
