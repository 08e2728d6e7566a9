find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)

add_library(tessera_libraries INTERFACE)
target_link_libraries(tessera_libraries INTERFACE MPI::MPI_C OpenMP::OpenMP_C Threads::Threads ZLIB::ZLIB HDF5::HDF5 m)

# tessera_use_library(NAME HEADER [NAMES libraries...] [PATH_SUFFIXES folders...]); without NAMES, headers only.
function(tessera_use_library name header)
    cmake_parse_arguments(arg "" "" "NAMES;PATH_SUFFIXES" ${ARGN})
    find_path(${name}_INCLUDE ${header} PATH_SUFFIXES ${arg_PATH_SUFFIXES} REQUIRED)
    target_include_directories(tessera_libraries SYSTEM INTERFACE ${${name}_INCLUDE})
    if(arg_NAMES)
        find_library(${name}_LIBRARY NAMES ${arg_NAMES} REQUIRED)
        target_link_libraries(tessera_libraries INTERFACE ${${name}_LIBRARY})
    endif()
endfunction()

tessera_use_library(HWLOC hwloc.h NAMES hwloc)
tessera_use_library(RANDOM123 Random123/philox.h)
tessera_use_library(TCL tcl.h NAMES tcl8.6 PATH_SUFFIXES tcl8.6)
tessera_use_library(NETCDF netcdf.h)

# Opened when first needed, by the name of the version whose header was used.
find_library(NETCDF_LIBRARY netcdf REQUIRED)
file(REAL_PATH ${NETCDF_LIBRARY} netcdf_file)
string(REGEX MATCH "libnetcdf[^/.]*\\.so(\\.[0-9]+)?" netcdf_name ${netcdf_file})
set_source_files_properties(src/io/trajectory/amber_netcdf.c PROPERTIES
    COMPILE_DEFINITIONS TS_NETCDF_LIBRARY="${netcdf_name}")
target_link_libraries(tessera_libraries INTERFACE ${CMAKE_DL_LIBS})

if(have_cuda)
    target_link_libraries(tessera_libraries INTERFACE CUDA::cudart_static CUDA::cufft)
endif()

tessera_use_library(CBLAS cblas.h PATH_SUFFIXES openblas)
target_compile_definitions(tessera_libraries INTERFACE TS_CUBLAS_LIBRARY="libcublas.so.${CUDAToolkit_VERSION_MAJOR}")
