/* `analyze orbital`: an orbital of a selection during a run. */
#pragma once

#include "analysis/insitu.h"

extern const struct analysis_kind orbital_kind;
