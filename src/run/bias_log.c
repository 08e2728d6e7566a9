#include "run/bias_log.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const double PICONEWTONS = 69.479; /* In 1 kcal/mol/Å. */

static bool has_source(const struct run *run, enum bias_source source)
{
    for (int i = 0; i < run->system.bias_count; i++)
        if (run->bias_labels[i].source == source)
            return true;
    return false;
}

int bias_log_interval(const struct run *run, enum bias_source source)
{
    if (!has_source(run, source))
        return 0;
    return source == BIAS_SMD ? run->outputs.smd_interval : run->outputs.tmd_interval;
}

bool bias_log_has_colvars(const struct run *run)
{
    return has_source(run, BIAS_COLVARS);
}

void bias_log_print(const struct run *run, enum bias_source source)
{
    int domain = 0;
    for (int i = 0; i < run->system.bias_count; i++) {
        const struct bias *bias = &run->system.biases[i];
        if (run->bias_labels[i].source != source)
            continue;
        struct bias_reading reading = engine_bias_reading(run->team.engine, i);
        struct dvec3 at = reading.position, force = dvec3_scale(reading.total_force, PICONEWTONS);
        if (source == BIAS_SMD)
            printf("SMD  %" PRId64 " %g %g %g %g %g %g\n", run->step, at.x, at.y, at.z, force.x, force.y, force.z);
        else if (run->step >= bias->first_step && run->step <= bias->last_step)
            printf("TMD  %" PRId64 " Domain: %d %g %g\n", run->step, domain, reading.centre, reading.value);
        domain++;
    }
}

static bool has_column(const struct run *run, int bias)
{
    const struct bias_label *labels = run->bias_labels;
    for (int earlier = 0; earlier < bias; earlier++)
        if (labels[earlier].source == BIAS_COLVARS && strcmp(labels[earlier].name, labels[bias].name) == 0)
            return false;
    return labels[bias].source == BIAS_COLVARS;
}

static char *colvars_row(const struct run *run, bool heading)
{
    char *row = heading ? memory_format("# %10s\n", "step") : memory_format("%12" PRId64 "\n", run->step);
    for (int i = 0; i < run->system.bias_count; i++) {
        if (!has_column(run, i))
            continue;
        int kept = (int)strlen(row) - 1;
        char *longer =
            heading ? memory_format("%.*s  %21s\n", kept, row, run->bias_labels[i].name)
                    : memory_format("%.*s  %21.14e\n", kept, row, engine_bias_reading(run->team.engine, i).value);
        free(row);
        row = longer;
    }
    return row;
}

char *bias_log_colvars_heading(const struct run *run)
{
    return colvars_row(run, true);
}

char *bias_log_colvars_line(const struct run *run)
{
    return colvars_row(run, false);
}
