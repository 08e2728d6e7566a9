#include "base/memory.h"
#include "io/report/sections.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CURVES = 9, MAX_MAP_EDGE = 300, MAX_SAMPLE_NUMBERS = 1 << 22 };
#define LOBE_LEVEL 0.2 /* Of the largest magnitude. */

struct subject {
    FILE *page;
    const struct h5md_contents *contents;
    const struct stored_series *series;
    const struct stored_series *analysis; /* NAME, for the series NAME and NAME_SOMETHING. */
    const char *kind, *unit, *part;       /* The part is "" or "_SOMETHING". */
    struct error *error;
};

static const struct stored_series *analysis_of(const struct h5md_contents *contents, const struct stored_series *series)
{
    const char *cut = strrchr(series->name, '_');
    if (series->kind || !cut)
        return series;
    char *name = memory_format("%.*s", (int)(cut - series->name), series->name);
    const struct stored_series *analysis = h5md_contents_find(contents, series->section, name);
    free(name);
    return analysis && analysis->kind ? analysis : series;
}

/* What stands beside the values: the unit as people write it, or without one, what the part holds. */
static const char *unit_label(const char *unit, const char *part)
{
    if (!unit || !*unit)
        return *part ? part + 1 : NULL;
    return !strcmp(unit, "Angstrom") ? "Å" : !strcmp(unit, "kcal mol-1 e-1") ? "kcal/mol/e" : unit;
}

static struct labels labels_of(const struct subject *subject, const char *caption, const char *x, const char *y)
{
    return (struct labels){subject->series->name, caption, x, y, subject->unit};
}

static double *multiples(int64_t count, double step)
{
    double *values = TS_NEW(double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)i * step;
    return values;
}

/* The columns from `first` on against time, named by numbers that start at `base`. */
static bool draw_history(const struct subject *subject, const char *caption, int64_t first, int base)
{
    const struct stored_series *series = subject->series;
    int64_t most = MAX_SAMPLE_NUMBERS / series->width + 1;
    struct sample sample;
    bool ok =
        sample_read(&sample, subject->contents, series, most < MAX_CURVE_ROWS ? most : MAX_CURVE_ROWS, subject->error);
    struct curve curves[MAX_CURVES];
    char names[MAX_CURVES][24];
    int count = 0;
    for (; ok && count < MAX_CURVES && first + count < series->width; count++) {
        snprintf(names[count], sizeof names[count], "%lld", (long long)first + count + base);
        curves[count] =
            (struct curve){series->rank ? names[count] : series->name, sample_column(&sample, first + count)};
    }
    struct labels labels = labels_of(subject, caption, TIME_LABEL, subject->unit);
    if (ok)
        figure_curves(subject->page, &labels, sample_times(&sample), curves, count);
    sample_clear(&sample);
    return ok;
}

/* The orbital that is followed, and its neighbours. */
static bool draw_levels(const struct subject *subject)
{
    char *name = memory_format("%s_number", subject->analysis->name);
    const struct stored_series *numbers = h5md_contents_find(subject->contents, H5MD_ANALYSIS, name);
    free(name);
    struct sample newest = {0};
    bool ok = !numbers || numbers->rows == 0 || sample_read(&newest, subject->contents, numbers, 1, subject->error);
    double first = (newest.values ? newest.values[0] : 0) - (MAX_CURVES + 1) / 2.0;
    first = fmax(fmin(first, (double)subject->series->width - MAX_CURVES), 0);
    sample_clear(&newest);
    return ok && draw_history(subject, "Energies of the orbitals around the one followed", (int64_t)first, 1);
}

/* The file holds the lower half. Rows are read one by one, as all of them may not fit in memory. */
static bool draw_triangle(const struct subject *subject)
{
    struct row_range rows = sample_rows(subject->series, MAX_MAP_EDGE);
    double *times = h5md_contents_times(subject->contents, subject->series, rows, subject->error);
    double *square = TS_NEW(double, rows.count *rows.count);
    bool ok = times;
    for (int64_t i = 0; ok && i < rows.count; i++) {
        struct row_range one = {rows.first + i * rows.stride, 1, 1};
        double *row = h5md_contents_values(subject->contents, subject->series, one, subject->error);
        ok = row;
        for (int64_t j = 0; ok && j <= i; j++)
            square[i * rows.count + j] = square[j * rows.count + i] = row[rows.first + j * rows.stride];
        free(row);
    }
    struct numbers axis = {times, rows.count, 1};
    struct labels labels = labels_of(subject, subject->kind, TIME_LABEL, TIME_LABEL);
    if (ok)
        figure_heat_map(subject->page, &labels, axis, axis, square, 1, rows.count);
    free(times);
    free(square);
    return ok;
}

static void draw_profile(const struct subject *subject, const char *caption, const double *values)
{
    int64_t count = subject->series->width;
    double *x = h5md_contents_constant(subject->contents, subject->analysis, "r", count);
    struct labels labels = labels_of(subject, caption, x ? "r (Å)" : "Index", subject->unit);
    if (x && (!*subject->part || !strcmp(subject->part, "_mean")))
        labels.y = "g(r)";
    x = x ? x : multiples(count, 1);
    figure_curves(subject->page, &labels, (struct numbers){x, count, 1},
                  &(struct curve){subject->series->name, {values, count, 1}}, 1);
    free(x);
}

/* The last two axes, at the middle of the first if there are three. */
static void draw_plane(const struct subject *subject, const char *caption, const double *values)
{
    const struct stored_series *series = subject->series;
    const int64_t *shape = series->shape + series->rank - 2;
    int64_t plane = shape[0] * shape[1], longest = shape[0] > shape[1] ? shape[0] : shape[1];
    int64_t step = (longest + MAX_MAP_EDGE - 1) / MAX_MAP_EDGE;
    double *indices = multiples(longest, (double)step);
    bool is_grid = series->rank > 2;
    char *where = memory_format("%s%s", caption, is_grid ? ", the plane through the middle of x" : "");
    struct labels labels = labels_of(subject, where, is_grid ? "Point along y" : "First index",
                                     is_grid ? "Point along z" : "Second index");
    figure_heat_map(subject->page, &labels, (struct numbers){indices, (shape[0] + step - 1) / step, 1},
                    (struct numbers){indices, (shape[1] + step - 1) / step, 1},
                    values + series->width / plane / 2 * plane, step * shape[1], step);
    free(indices);
    free(where);
}

static void draw_orbital(const struct subject *subject, const char *caption, const double *values)
{
    double largest = 0, *spacing = h5md_contents_constant(subject->contents, subject->analysis, "spacing", 1);
    for (int64_t i = 0; i < subject->series->width; i++)
        largest = isfinite(values[i]) ? fmax(largest, fabs(values[i])) : largest;
    char *where = memory_format("%s, surfaces at ±%.3g; drag to turn", caption, LOBE_LEVEL * largest);
    struct labels labels = {subject->series->name, where, "x (Å)", "y (Å)", "z (Å)"};
    figure_lobes(subject->page, &labels, subject->series->shape, spacing ? *spacing : 1, values, LOBE_LEVEL * largest);
    free(spacing);
    free(where);
}

static bool draw_newest(const struct subject *subject)
{
    struct sample newest;
    bool ok = sample_read(&newest, subject->contents, subject->series, 1, subject->error);
    if (ok) {
        bool is_sum = (!strcmp(subject->kind, "rdf") && *subject->part) || !strcmp(subject->part, "_mean") ||
                      (subject->series->rank == 3 &&
                       (!strcmp(subject->kind, "potential") || !strcmp(subject->kind, "ligand-map")));
        char *caption = memory_format("%s %s %.6g ps", *subject->kind ? subject->kind : "Value",
                                      is_sum ? "over all samples up to" : "at", newest.times[0]);
        bool is_orbital = subject->series->rank == 3 && !strcmp(subject->kind, "orbital");
        (is_orbital                   ? draw_orbital
         : subject->series->rank == 1 ? draw_profile
                                      : draw_plane)(subject, caption, newest.values);
        free(caption);
    }
    sample_clear(&newest);
    return ok;
}

bool report_series(FILE *page, const struct h5md_contents *contents, const struct stored_series *series,
                   struct error *error)
{
    struct subject subject = {page, contents, series, analysis_of(contents, series), .error = error};
    subject.kind = subject.analysis->kind ? subject.analysis->kind : "";
    subject.part = series->name + strlen(subject.analysis->name);
    subject.unit = unit_label(series->unit, subject.part);
    if (!strcmp(subject.part, "_origin"))
        return true; /* Only says where a grid lies. */
    if (series->triangular)
        return draw_triangle(&subject);
    if (!strcmp(subject.kind, "orbital") && !strcmp(subject.part, "_energies"))
        return draw_levels(&subject);
    if (series->rank == 0 || (series->rank == 1 && series->width <= MAX_CURVES && strcmp(subject.kind, "rdf") != 0))
        return draw_history(&subject, subject.kind, 0, 0);
    return draw_newest(&subject);
}
