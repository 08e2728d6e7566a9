#include "io/report/figures.h"

#include "io/report/page.h"

#include <math.h>
#include <string.h>

enum { FEW_POINTS = 30, MAX_LOBE_EDGE = 40, LOBE_MARGIN = 2 };

enum figure_shape { FIGURE_WIDE, FIGURE_TO_SCALE, FIGURE_SOLID };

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

/* `settings` are further members, each with its comma. */
static void write_axis(FILE *page, char axis, const char *title, const char *settings)
{
    fprintf(page,
            "\"%caxis\":{%s\"automargin\":true,\"zeroline\":false,\"exponentformat\":\"none\",\"title\":{\"text\":",
            axis, settings);
    write_string(page, title);
    fputs(",\"standoff\":8}}", page);
}

static void begin(FILE *page, const struct labels *labels)
{
    page_begin_figure(page, labels->title, labels->caption ? labels->caption : "");
    fputs("{\"data\":[", page);
}

static void end(FILE *page, const struct labels *labels, enum figure_shape shape)
{
    static const char *const by_shape[] = {
        [FIGURE_WIDE] = "", [FIGURE_TO_SCALE] = "\"constrain\":\"domain\",", [FIGURE_SOLID] = "\"nticks\":5,"};
    const char *settings = by_shape[shape];
    fputs("],\"layout\":{\"margin\":{\"t\":24,\"r\":10,\"b\":10,\"l\":10},", page);
    if (shape == FIGURE_SOLID) {
        fputs("\"scene\":{\"aspectmode\":\"data\","
              "\"camera\":{\"eye\":{\"x\":1.9,\"y\":1.5,\"z\":0.8},\"center\":{\"x\":0,\"y\":0,\"z\":-0.15}},",
              page);
        write_axis(page, 'z', labels->z, settings);
        fputc(',', page);
    }
    write_axis(page, 'x', labels->x, settings);
    fputc(',', page);
    write_axis(page, 'y', labels->y,
               shape == FIGURE_TO_SCALE ? "\"constrain\":\"domain\",\"scaleanchor\":\"x\"," : settings);
    fputs(shape == FIGURE_SOLID ? "}}}" : "}}", page);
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
    end(page, labels, FIGURE_WIDE);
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
    end(page, labels, FIGURE_TO_SCALE);
}

/* The points of a grid that are drawn along one axis. */
struct stretch {
    int64_t first, last, step;
};

/* The box around the surfaces, or the whole grid if there are none. */
static void frame_lobes(const int64_t shape[3], const double *values, double level, struct stretch box[3])
{
    int64_t low[3] = {shape[0], shape[1], shape[2]}, high[3] = {-1, -1, -1};
    for (int64_t point = 0; point < shape[0] * shape[1] * shape[2]; point++) {
        const int64_t at[3] = {point / shape[2] / shape[1], point / shape[2] % shape[1], point % shape[2]};
        for (int axis = 0; axis < 3 && fabs(values[point]) >= level; axis++) {
            low[axis] = at[axis] < low[axis] ? at[axis] : low[axis];
            high[axis] = at[axis] > high[axis] ? at[axis] : high[axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        const bool found = high[axis] >= 0;
        int64_t first = found && low[axis] > LOBE_MARGIN ? low[axis] - LOBE_MARGIN : 0;
        int64_t last = found && high[axis] + LOBE_MARGIN < shape[axis] ? high[axis] + LOBE_MARGIN : shape[axis] - 1;
        box[axis] = (struct stretch){first, last, (last - first) / MAX_LOBE_EDGE + 1};
    }
}

/* plotly.js wants each point's x, y, z and value in four lists. `list` counts them from 0. */
static void write_grid_list(FILE *page, const int64_t shape[3], const struct stretch box[3], double spacing,
                            const double *values, int list)
{
    fprintf(page, ",\"%s\":[", (const char *[]){"x", "y", "z", "value"}[list]);
    for (int64_t i = box[0].first; i <= box[0].last; i += box[0].step)
        for (int64_t j = box[1].first; j <= box[1].last; j += box[1].step)
            for (int64_t k = box[2].first; k <= box[2].last; k += box[2].step) {
                double point[] = {(double)i * spacing, (double)j * spacing, (double)k * spacing,
                                  values[(i * shape[1] + j) * shape[2] + k]};
                write_number(page, i == box[0].first && j == box[1].first && k == box[2].first, 4, point[list]);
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
    struct stretch box[3];
    frame_lobes(shape, values, level, box);
    for (int list = 0; list < 4; list++)
        write_grid_list(page, shape, box, spacing, values, list);
    fputc('}', page);
    end(page, labels, FIGURE_SOLID);
}
