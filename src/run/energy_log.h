/* The log's lines of measurements, in NAMD's layout, and the same numbers for the H5MD file. */
#pragma once

#include "engine/engine.h"
#include "run/settings.h"

static inline double mean_diagonal(const double tensor[3][3])
{
    return (tensor[0][0] + tensor[1][1] + tensor[2][2]) / 3;
}

/* Starts zeroed. The sums are over all measurements since the last line of their kind. */
struct energy_log {
    bool titled;
    int energy_samples, tensor_samples;
    double temperature, pressure, group_pressure;
    double tensor[3][3], group_tensor[3][3];
};

void energy_log_add(struct energy_log *log, const struct observables *observables);

/* `interval` is the number of steps between ENERGY lines; every tenth gets a title. */
void energy_log_energies(struct energy_log *log, const struct observables *observables,
                         const struct output_settings *outputs, int interval);
void energy_log_pressure(struct energy_log *log, const struct observables *observables);
void energy_log_momenta(const struct observables *observables);

#define THERMO_COLUMNS \
    "BOND ANGLE DIHED CROSS IMPRP ELECT VDW BOUNDARY MISC KINETIC TOTAL TEMP POTENTIAL TOTAL3 PRESSURE GPRESSURE " \
    "VOLUME"
enum { THERMO_COLUMN_COUNT = 17 };
void energy_log_thermo_row(const struct observables *observables, double row[THERMO_COLUMN_COUNT]);
