add_library(structure_fixtures OBJECT fixtures.c)
target_link_libraries(structure_fixtures PRIVATE test_support)

foreach(name test_text test_amber test_charmm test_coordinates test_restraints test_chemistry)
    tessera_test(${name} SOURCES $<TARGET_OBJECTS:structure_fixtures>)
endforeach()
tessera_fuzz(fuzz_structure)
