/* Files with x y z on each line, as --points takes them. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Release the points with free(). */
bool points_read(const char *path, struct dvec3 **points, int *count, struct error *error);
