option(TESSERA_FUZZ "Build the parsers' fuzz targets for libFuzzer; scripts/fuzz sets this" OFF)

# tessera_fuzz(NAME [more sources...]) builds NAME.c, which defines the list of support/fuzz/fuzz.h, into a seeded
# mutation test, or with TESSERA_FUZZ into a libFuzzer program. NAME starts with fuzz_.
function(tessera_fuzz name)
    set(harness ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    add_executable(${name} ${name}.c ${ARGN} ${harness}/feed.c)
    target_link_libraries(${name} PRIVATE test_support)
    if(TESSERA_FUZZ)
        target_sources(${name} PRIVATE ${harness}/libfuzzer_main.c)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers ${name})
    else()
        target_sources(${name} PRIVATE ${harness}/mutation_main.c)
        tessera_add_test(${name} cpu 1 ${name})
    endif()
endfunction()

add_custom_target(fuzzers)
