set(check -P ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake)
add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src ${check})

# The check itself must notice a header from above, one from the same level, and a library that another folder owns.
set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken)
file(WRITE ${broken}/model/part.h "#include \"engine/engine.h\"\n#include \"comm/comm.h\"\n#include <mpi.h>\n")
add_test(NAME layers.broken COMMAND ${CMAKE_COMMAND} -DSOURCES=${broken} ${check})
set_tests_properties(layers.broken PROPERTIES
    PASS_REGULAR_EXPRESSION "not include engine/engine.h.*not include comm/comm.h.*not include mpi.h")
