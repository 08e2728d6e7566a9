#include "base/memory.h"
#include "base/units.h"
#include "io/report/sections.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 64, PS_PER_NS = 1000 };

struct energies {
    FILE *page;
    struct sample sample;
    char *names[MAX_COLUMNS];
    int name_count;
};

/* Has no values if the column is missing or zero throughout. */
static struct numbers column(const struct energies *energies, const char *name)
{
    for (int i = 0; i < energies->name_count; i++) {
        struct numbers numbers = sample_column(&energies->sample, i);
        for (int64_t row = 0; !strcmp(energies->names[i], name) && row < numbers.count; row++)
            if (numbers.values[row * numbers.stride] != 0)
                return numbers;
    }
    return (struct numbers){0};
}

/* Runs begin with minimisation and heating, so statistics leave out the first half of the time. */
static struct numbers second_half(const struct energies *energies, struct numbers all)
{
    const double *times = energies->sample.times;
    int64_t first = all.count - 1;
    double middle = (times[0] + times[first]) / 2;
    while (first > 0 && times[first - 1] >= middle && times[first - 1] <= times[first])
        first--;
    return (struct numbers){all.values + first * all.stride, all.count - first, all.stride};
}

/* Exact for a constant, whose deviation then reads 0. */
static double mean(struct numbers numbers)
{
    double sum = 0;
    for (int64_t i = 0; i < numbers.count; i++)
        sum += numbers.values[i * numbers.stride] - numbers.values[0];
    return numbers.values[0] + sum / (double)numbers.count;
}

static double covariance(struct numbers a, struct numbers b)
{
    double mean_a = mean(a), mean_b = mean(b), sum = 0;
    for (int64_t i = 0; i < a.count; i++)
        sum += (a.values[i * a.stride] - mean_a) * (b.values[i * b.stride] - mean_b);
    return sum / (double)a.count;
}

static void draw_quantity(const struct energies *energies, const char *title, const char *unit, struct numbers values)
{
    if (!values.values)
        return;
    struct numbers late = second_half(energies, values);
    char *caption = memory_format("Second half: mean %.6g %s, standard deviation %.3g", mean(late), unit,
                                  sqrt(covariance(late, late)));
    figure_curves(energies->page, &(struct labels){.title = title, .caption = caption, .x = TIME_LABEL, .y = unit},
                  sample_times(&energies->sample), &(struct curve){title, values}, 1);
    free(caption);
}

static void draw_terms(const struct energies *energies, const char *title, const char *const *names)
{
    struct curve curves[MAX_COLUMNS];
    int count = 0;
    for (; *names; names++) {
        curves[count] = (struct curve){*names, column(energies, *names)};
        count += curves[count].y.values != NULL;
    }
    struct labels labels = {title, "Click a name to hide its curve", TIME_LABEL, "kcal/mol", NULL};
    if (count > 0)
        figure_curves(energies->page, &labels, sample_times(&energies->sample), curves, count);
}

static void draw_density(const struct energies *energies, double mass)
{
    struct numbers volume = column(energies, "VOLUME");
    if (!volume.values || !(mass > 0))
        return;
    double *density = TS_NEW(double, volume.count);
    for (int64_t i = 0; i < volume.count; i++)
        density[i] = GRAMS_PER_ML * mass / volume.values[i * volume.stride];
    draw_quantity(energies, "Density", "g/mL", (struct numbers){density, volume.count, 1});
    free(density);
}

/* TOTAL3 is the energy that the integrator conserves best. */
static void draw_drift(const struct energies *energies)
{
    struct numbers total = column(energies, "TOTAL3"), times = second_half(energies, sample_times(&energies->sample));
    double spread = covariance(times, times);
    if (!total.values || !(spread > 0))
        return;
    total = second_half(energies, total);
    double slope = covariance(times, total) / spread, mean_total = mean(total), mean_time = mean(times);
    double *points = TS_NEW(double, 2 * total.count);
    for (int64_t i = 0; i < total.count; i++) {
        points[2 * i] = total.values[i * total.stride] - mean_total;
        points[2 * i + 1] = slope * (times.values[i] - mean_time);
    }
    char *caption = memory_format("Second half: %.3g kcal/mol/ns; an error only without thermostat and barostat",
                                  slope * PS_PER_NS);
    struct curve curves[] = {{"TOTAL3 - mean", {points, total.count, 2}}, {"Fit", {points + 1, total.count, 2}}};
    figure_curves(energies->page, &(struct labels){"Energy drift", caption, TIME_LABEL, "kcal/mol", NULL}, times,
                  curves, TS_COUNT(curves));
    free(caption);
    free(points);
}

bool report_energies(FILE *page, const struct h5md_contents *contents, const struct stored_series *series,
                     struct error *error)
{
    struct energies energies = {.page = page};
    char *names = memory_format("%s", series->columns ? series->columns : "");
    energies.name_count = int_min(text_split(names, energies.names, MAX_COLUMNS), MAX_COLUMNS);
    energies.name_count = series->width < energies.name_count ? (int)series->width : energies.name_count;
    bool ok = sample_read(&energies.sample, contents, series, MAX_CURVE_ROWS, error);
    if (ok) {
        draw_quantity(&energies, "Potential energy", "kcal/mol", column(&energies, "POTENTIAL"));
        draw_quantity(&energies, "Total energy", "kcal/mol", column(&energies, "TOTAL"));
        draw_quantity(&energies, "Temperature", "K", column(&energies, "TEMP"));
        draw_quantity(&energies, "Pressure", "bar", column(&energies, "GPRESSURE"));
        draw_density(&energies, contents->system_mass);
        draw_drift(&energies);
        draw_terms(&energies, "Bonded and applied terms",
                   (const char *[]){"BOND", "ANGLE", "DIHED", "CROSS", "IMPRP", "BOUNDARY", "MISC", NULL});
        draw_terms(&energies, "Nonbonded and kinetic terms", (const char *[]){"ELECT", "VDW", "KINETIC", NULL});
    }
    sample_clear(&energies.sample);
    free(names);
    return ok;
}

/* Rows without a speed are those of minimisations and of the start of each run. */
bool report_speed(FILE *page, const struct h5md_contents *contents, const struct stored_series *series,
                  struct error *error)
{
    struct sample sample;
    bool ok = sample_read(&sample, contents, series, MAX_CURVE_ROWS, error);
    double count = 0, days = 0;
    for (int64_t row = 0; ok && row < sample.rows.count; row++)
        if (sample.values[row * sample.width] > 0) {
            count++;
            days += 1 / sample.values[row * sample.width];
        }
    if (count > 0) {
        char *caption = memory_format("Between energy lines, by the clock; on average %.4g ns/day", count / days);
        figure_curves(page, &(struct labels){.title = "Speed", .caption = caption, .x = TIME_LABEL, .y = "ns/day"},
                      sample_times(&sample), &(struct curve){"Speed", sample_column(&sample, 0)}, 1);
        free(caption);
    }
    sample_clear(&sample);
    return ok;
}
