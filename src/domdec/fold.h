/* Adds the force sums of CPU threads to their first copy, where they were opened, and closes them. */
#pragma once

#include "device/kernel.h"
#include "domdec/atoms.h"

/* Runs on the rank's atoms. There is no GPU side. */
struct fold_forces_args {
    const struct atoms *atoms;
};
TS_DECLARE_KERNEL(fold_forces)
