/* The values of a field, in atomic units, at places given in Å. All arrays are in host memory. With a `comm` the call
   is collective and the ranks share the work; it may be NULL. */
#pragma once

#include "analysis/orbital/field.h"
#include "comm/comm.h"
#include "device/device.h"
#include "io/grid.h"

/* In double precision. All ranks get the values. */
void field_at_points(struct device *device, struct comm *comm, const struct field *field, const struct dvec3 *points,
                     int count, double *values);

/* In single precision, on a grid whose steps run along +x, +y and +z. Only the root needs and gets values. They do
   not depend on the number of ranks or threads. Returns the seconds that this rank spent in kernels. */
double field_on_grid(struct device *device, struct comm *comm, const struct field *field, struct grid *grid);
