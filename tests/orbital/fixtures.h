/* The files of make_fixtures.py, as they are or edited. */
#pragma once

#include "io/wavefunction/read.h"
#include "support/scratch.h"

enum { FIXTURE_POINTS = 12, FIXTURE_ORBITALS = 4 };

#define FIXTURES TS_SOURCE_DIR "/tests/orbital/data/"

/* What PySCF gives for the fixtures whose names start with "cartesian", or with "spherical". */
struct expected {
    struct dvec3 points[FIXTURE_POINTS];
    double amplitudes[2][FIXTURE_ORBITALS][FIXTURE_POINTS];
};
struct expected fixture_expected(const char *name);

struct wavefunction fixture_read(const char *name);
