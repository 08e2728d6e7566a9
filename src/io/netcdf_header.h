/* What must be known about a NetCDF file before libnetcdf may see it. */
#pragma once

#include "base/compiler.h"

/* Classic NetCDF, or HDF5, which NetCDF-4 is. */
bool netcdf_has_signature(const void *bytes, size_t size);

/* False if a classic header lists more than the file holds. libnetcdf allocates for those counts unchecked, and
   crashes on some. Other files pass. */
bool netcdf_header_fits(const void *bytes, size_t size);
