#include "run/bias_log.h"

#include <inttypes.h>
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

/* A stream whose contents are in *text once it is closed. */
static FILE *open_text(char **text, size_t *size)
{
    FILE *stream = open_memstream(text, size);
    if (!stream)
        fatal("out of host memory");
    return stream;
}

static char *colvars_row(const struct run *run, bool heading)
{
    char *text = NULL;
    size_t size = 0;
    FILE *row = open_text(&text, &size);
    if (heading)
        fprintf(row, "# %-10s", "step");
    else
        fprintf(row, "%12" PRId64, run->step);
    for (int i = 0; i < run->system.bias_count; i++) {
        if (!has_column(run, i))
            continue;
        if (heading)
            fprintf(row, "  %21s", run->bias_labels[i].name);
        else
            fprintf(row, "  %21.14e", engine_bias_reading(run->team.engine, i).value);
    }
    fprintf(row, "\n");
    fclose(row);
    return text;
}

char *bias_log_colvars_heading(const struct run *run)
{
    return colvars_row(run, true);
}

char *bias_log_colvars_line(const struct run *run)
{
    return colvars_row(run, false);
}

char *bias_log_colvars_state(const struct run *run)
{
    char *text = NULL;
    size_t size = 0;
    FILE *state = open_text(&text, &size);
    fprintf(state, "configuration {\n  step %" PRId64 "\n  dt %e\n}\n", run->step, run->physics.timestep);
    for (int i = 0; i < run->system.bias_count; i++)
        if (has_column(run, i))
            fprintf(state, "\ncolvar {\n  name %s\n  x %.14e\n}\n", run->bias_labels[i].name,
                    engine_bias_reading(run->team.engine, i).value);
    fclose(state);
    return text;
}
