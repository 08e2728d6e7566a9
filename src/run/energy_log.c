#include "run/energy_log.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_COLUMNS = 20, LINES_PER_TITLE = 10 };

struct column {
    const char *name;
    double value;
    bool after_gap;
};

void energy_log_add(struct energy_log *log, const struct observables *observables)
{
    log->energy_samples++;
    log->tensor_samples++;
    log->temperature += observables->temperature;
    log->pressure += mean_diagonal(observables->pressure);
    log->group_pressure += mean_diagonal(observables->group_pressure);
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            log->tensor[i][j] += observables->pressure[i][j];
            log->group_tensor[i][j] += observables->group_pressure[i][j];
        }
    }
}

static int list_columns(const struct energy_log *log, const struct observables *now, bool merge_crossterms,
                        struct column columns[MAX_COLUMNS])
{
    const double *energy = now->energy;
    const struct column all[MAX_COLUMNS] = {
        {"BOND", energy[ENERGY_BOND], false},
        {"ANGLE", energy[ENERGY_ANGLE], false},
        {"DIHED", energy[ENERGY_DIHEDRAL] + (merge_crossterms ? energy[ENERGY_CMAP] : 0), false},
        {merge_crossterms ? NULL : "CROSS", energy[ENERGY_CMAP], false},
        {"IMPRP", energy[ENERGY_IMPROPER], false},
        {"ELECT", energy[ENERGY_COULOMB], true},
        {"VDW", energy[ENERGY_LJ], false},
        {"BOUNDARY", energy[ENERGY_BOUNDARY], false},
        {"MISC", energy[ENERGY_MISC], false},
        {"KINETIC", now->kinetic, false},
        {"TOTAL", now->kinetic + now->potential, true},
        {"TEMP", now->temperature, false},
        {"POTENTIAL", now->potential, false},
        {"TOTAL3", now->shadow_total, false},
        {"TEMPAVG", log->temperature / log->energy_samples, false},
        {"PRESSURE", mean_diagonal(now->pressure), true},
        {"GPRESSURE", mean_diagonal(now->group_pressure), false},
        {"VOLUME", cell_volume(&now->cell), false},
        {"PRESSAVG", log->pressure / log->energy_samples, false},
        {"GPRESSAVG", log->group_pressure / log->energy_samples, false},
    };
    const int periodic_columns = 5;
    int count = 0;
    for (int i = 0; i < MAX_COLUMNS - (cell_periodic_axes(&now->cell) == 3 ? 0 : periodic_columns); i++)
        if (all[i].name)
            columns[count++] = all[i];
    return count;
}

void energy_log_energies(struct energy_log *log, const struct observables *observables,
                         const struct output_settings *outputs, int interval)
{
    struct column columns[MAX_COLUMNS];
    int count = list_columns(log, observables, outputs->merge_crossterms, columns);
    int width = 10 + int_max(outputs->energy_decimals, 4);
    if (!log->titled || (interval > 0 && observables->step % ((int64_t)LINES_PER_TITLE * interval) == 0)) {
        printf("ETITLE:      TS");
        for (int i = 0; i < count; i++)
            printf("%s %*s", columns[i].after_gap ? "     " : "", width, columns[i].name);
        printf("\n\n");
    }
    printf("ENERGY: %7" PRId64, observables->step);
    for (int i = 0; i < count; i++)
        printf("%s %*.*f", columns[i].after_gap ? "     " : "", width, outputs->energy_decimals, columns[i].value);
    printf("\n\n");
    log->titled = true;
    log->energy_samples = 0;
    log->temperature = log->pressure = log->group_pressure = 0;
}

static void print_tensor(const char *label, int64_t step, const double tensor[3][3], int samples)
{
    printf("%s: %" PRId64, label, step);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            printf(" %g", tensor[i][j] / samples);
    printf("\n");
}

void energy_log_pressure(struct energy_log *log, const struct observables *observables)
{
    const struct energy_log *sums = log;
    print_tensor("PRESSURE", observables->step, observables->pressure, 1);
    print_tensor("GPRESSURE", observables->step, observables->group_pressure, 1);
    if (log->titled) {
        print_tensor("PRESSAVG", observables->step, sums->tensor, log->tensor_samples);
        print_tensor("GPRESSAVG", observables->step, sums->group_tensor, log->tensor_samples);
    }
    log->tensor_samples = 0;
    memset(log->tensor, 0, sizeof log->tensor);
    memset(log->group_tensor, 0, sizeof log->group_tensor);
}

void energy_log_momenta(const struct observables *observables)
{
    struct dvec3 linear = observables->momentum, angular = observables->angular_momentum;
    printf("MOMENTUM: %" PRId64 " P: %g %g %g L: %g %g %g\n", observables->step, linear.x, linear.y, linear.z,
           angular.x, angular.y, angular.z);
}

void energy_log_thermo_row(const struct observables *observables, double row[THERMO_COLUMN_COUNT])
{
    memcpy(row, observables->energy, sizeof observables->energy);
    const double rest[THERMO_COLUMN_COUNT - ENERGY_TERMS] = {
        observables->kinetic,
        observables->kinetic + observables->potential,
        observables->temperature,
        observables->potential,
        observables->shadow_total,
        mean_diagonal(observables->pressure),
        mean_diagonal(observables->group_pressure),
        cell_volume(&observables->cell),
    };
    memcpy(row + ENERGY_TERMS, rest, sizeof rest);
}
