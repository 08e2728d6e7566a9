/* A made-up run whose every number follows from its indices, so that any file of it can be judged. */
#pragma once

#include "io/trajectory/h5md_writer.h"

enum { SAMPLE_ATOMS = 12, SAMPLE_INTERVAL = 10 };

/* Four waters in two segments, with bonds. */
struct topology sample_topology(void);
struct h5md_description sample_description(const struct topology *topology);

/* With velocities, forces and a skewed cell. Positions are multiples of 0.25 Å, which every format stores exactly. */
struct frame sample_frame(int64_t index);

/* Number `column` of a row of any series. */
double sample_value(int64_t row, int column);

/* A number, a 2 x 3 array with a constant, and a triangle. */
enum { SAMPLE_NUMBER, SAMPLE_ARRAY, SAMPLE_TRIANGLE, SAMPLE_SERIES };
extern const struct h5md_series sample_series[SAMPLE_SERIES];

bool sample_append_frame(struct h5md_writer *writer, int64_t index, struct error *error);
bool sample_append_row(struct h5md_writer *writer, int handle, int64_t row, struct error *error);
