#include "io/report/figures.h"

#include "io/report/page.h"

#include <math.h>
#include <string.h>

enum { FEW_POINTS = 30, MAX_LOBE_EDGE = 40 };

static void write_string(FILE *page, const char *text)
{
    fputc('"', page);
    page_escape(page, text ? text : "");
    fputc('"', page);
}

static void write_number(FILE *page, bool first, int digits, double value)
{
    if (!first)
        fputc(',', page);
    if (isfinite(value))
        fprintf(page, "%.*g", digits, value);
    else
        fputs("null", page);
}

static void write_numbers(FILE *page, struct numbers numbers, int digits)
{
    fputc('[', page);
    for (int64_t i = 0; i < numbers.count; i++)
        write_number(page, i == 0, digits, numbers.values[i * numbers.stride]);
    fputc(']', page);
}

static void write_axis(FILE *page, char axis, const char *title)
{
    fprintf(page, "\"%caxis\":{\"automargin\":true,\"zeroline\":false,\"exponentformat\":\"none\",\"title\":{\"text\":",
            axis);
    write_string(page, title);
    fputs(",\"standoff\":8}}", page);
}

static void begin(FILE *page, const struct labels *labels)
{
    page_begin_figure(page, labels->title, labels->caption ? labels->caption : "");
    fputs("{\"data\":[", page);
}

static void end(FILE *page, const struct labels *labels, bool solid)
{
    fputs("],\"layout\":{\"margin\":{\"t\":24,\"r\":10,\"b\":10,\"l\":10},", page);
    if (solid) {
        fputs("\"scene\":{\"aspectmode\":\"data\",\"camera\":{\"eye\":{\"x\":1.7,\"y\":1.4,\"z\":1}},", page);
        write_axis(page, 'z', labels->z);
        fputc(',', page);
    }
    write_axis(page, 'x', labels->x);
    fputc(',', page);
    write_axis(page, 'y', labels->y);
    fputs(solid ? "}}}" : "}}", page);
    page_end_figure(page);
}

void figure_curves(FILE *page, const struct labels *labels, struct numbers x, const struct curve *curves, int count)
{
    begin(page, labels);
    for (int i = 0; i < count; i++) {
        fprintf(page, "%s{\"mode\":\"lines%s\",\"line\":{\"width\":1.5},\"name\":", i ? "," : "",
                x.count <= FEW_POINTS ? "+markers" : "");
        write_string(page, curves[i].name);
        fprintf(page, ",\"showlegend\":%s,\"x\":", strcmp(curves[i].name, labels->title) ? "true" : "false");
        write_numbers(page, x, 10);
        fputs(",\"y\":", page);
        write_numbers(page, curves[i].y, 9);
        fputc('}', page);
    }
    end(page, labels, false);
}

void figure_heat_map(FILE *page, const struct labels *labels, struct numbers x, struct numbers y, const double *values,
                     int64_t x_stride, int64_t y_stride)
{
    begin(page, labels);
    fputs("{\"type\":\"heatmap\",\"colorscale\":\"Viridis\",\"colorbar\":{\"thickness\":14,\"title\":{\"text\":", page);
    write_string(page, labels->z);
    fputs(",\"side\":\"right\"}},\"x\":", page);
    write_numbers(page, x, 10);
    fputs(",\"y\":", page);
    write_numbers(page, y, 10);
    fputs(",\"z\":[", page);
    for (int64_t j = 0; j < y.count; j++) {
        fputs(j ? "," : "", page);
        write_numbers(page, (struct numbers){values + j * y_stride, x.count, x_stride}, 5);
    }
    fputs("]}", page);
    end(page, labels, false);
}

/* plotly.js wants each point's x, y, z and value in four lists. `list` counts them from 0. */
static void write_grid_list(FILE *page, const int64_t shape[3], double spacing, const double *values, int list)
{
    int64_t step[3];
    for (int axis = 0; axis < 3; axis++)
        step[axis] = (shape[axis] + MAX_LOBE_EDGE - 1) / MAX_LOBE_EDGE;
    fprintf(page, ",\"%s\":[", (const char *[]){"x", "y", "z", "value"}[list]);
    for (int64_t i = 0; i < shape[0]; i += step[0])
        for (int64_t j = 0; j < shape[1]; j += step[1])
            for (int64_t k = 0; k < shape[2]; k += step[2]) {
                double point[] = {(double)i * spacing, (double)j * spacing, (double)k * spacing,
                                  values[(i * shape[1] + j) * shape[2] + k]};
                write_number(page, i + j + k == 0, 4, point[list]);
            }
    fputc(']', page);
}

void figure_lobes(FILE *page, const struct labels *labels, const int64_t shape[3], double spacing, const double *values,
                  double level)
{
    begin(page, labels);
    fprintf(page,
            "{\"type\":\"isosurface\",\"isomin\":%g,\"isomax\":%g,\"surface\":{\"count\":2},\"showscale\":false,"
            "\"colorscale\":[[0,\"#d1495b\"],[1,\"#2a6fbb\"]],\"flatshading\":false,"
            "\"lighting\":{\"ambient\":0.6,\"diffuse\":0.7},"
            "\"caps\":{\"x\":{\"show\":false},\"y\":{\"show\":false},\"z\":{\"show\":false}}",
            -level, level);
    for (int list = 0; list < 4; list++)
        write_grid_list(page, shape, spacing, values, list);
    fputc('}', page);
    end(page, labels, true);
}
