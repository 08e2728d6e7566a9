/* Amber's NetCDF conventions. A restart is a trajectory whose variables have no frame dimension. */
#pragma once

#include "base/error.h"
#include "model/frame.h"

/* From a file that is already in memory. Leaves the frame empty if it fails; the error does not name the file. */
bool amber_netcdf_read_restart(void *bytes, size_t size, struct frame *frame, struct error *error);
