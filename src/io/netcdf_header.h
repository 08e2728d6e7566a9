/* What must be known about a NetCDF file before libnetcdf may see it. */
#pragma once

#include "base/compiler.h"

bool netcdf_is_classic(const void *bytes, size_t size);

/* Classic NetCDF, or HDF5, which NetCDF-4 is. */
bool netcdf_has_signature(const void *bytes, size_t size);

/* False if a classic header lists more than the file holds. libnetcdf allocates for those counts unchecked, and
   crashes on some. Other files pass. */
bool netcdf_header_fits(const void *bytes, size_t size);

/* Record i of a variable starts at first + i x record_bytes. */
struct netcdf_place {
    uint64_t first, record_bytes;
};

/* False unless the file is classic, and the variable of this id holds floats in each record. */
bool netcdf_find_floats(const void *bytes, size_t size, int variable, struct netcdf_place *place);
