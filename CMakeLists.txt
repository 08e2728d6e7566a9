cmake_minimum_required(VERSION 3.24)
project(tessera VERSION 0.2.0 LANGUAGES C)

option(TESSERA_CUDA "Use CUDA if nvcc is found" ON)
option(TESSERA_TESTS "Build the tests, which need cmocka and Python" ON)
option(TESSERA_WERROR "Treat compiler warnings as errors" OFF)
option(TESSERA_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/compilers.cmake)
include(cmake/libraries.cmake)
include(cmake/sources.cmake)
include(cmake/plotly.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(tessera ${cli_sources})
target_link_libraries(tessera PRIVATE tessera_core)
include(cmake/install.cmake)

if(TESSERA_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
