#include "io/trajectory/h5md_contents.h"

#include "base/memory.h"
#include "io/trajectory/h5md_layout.h"
#include "io/trajectory/h5md_reader.h"
#include "io/trajectory/h5md_topology.h"

#include <stdlib.h>
#include <string.h>

struct open_contents {
    struct hdf5_scope scope;
    hid_t file;
    char *path;
};

static hid_t open_member(struct hdf5_scope *scope, hid_t file, const struct stored_series *series, const char *name)
{
    return hdf5_keep(scope, H5Dopen2(hdf5_keep(scope, H5Gopen2(file, series->path, H5P_DEFAULT)), name, H5P_DEFAULT));
}

/* The dataset stays open, so that libhdf5 keeps its shape while the file grows. False for what is no series. */
static bool measure_series(struct open_contents *open, struct stored_series *series)
{
    struct hdf5_scope probe = hdf5_begin();
    hsize_t shape[H5S_MAX_RANK] = {0}, times[H5S_MAX_RANK] = {0}, limits[H5S_MAX_RANK] = {0};
    hid_t value = open_member(&probe, open->file, series, "value");
    series->rank = H5Sget_simple_extent_dims(hdf5_keep(&probe, H5Dget_space(value)), shape, limits) - 1;
    series->triangular = series->rank == 1 && limits[1] == H5S_UNLIMITED && shape[0] == shape[1];
    double width = 1;
    for (int axis = 0; axis < series->rank && axis < H5MD_MAX_RANK; axis++) {
        series->shape[axis] = (int64_t)shape[axis + 1];
        width *= (double)shape[axis + 1];
    }
    /* A number takes four bytes or more, and half of a triangle none. */
    bool valid = series->rank >= 0 && series->rank <= H5MD_MAX_RANK && (width > 0 || shape[0] == 0) &&
                 width <= UINT32_MAX && hdf5_can_hold(&probe, value, 2 * width * (double)shape[0]) &&
                 hdf5_shape(&probe, open_member(&probe, open->file, series, "time"), times) == 1 &&
                 times[0] >= shape[0];
    if (valid) {
        series->rows = (int64_t)shape[0];
        series->width = (int64_t)width;
        series->unit = hdf5_text(value, ".", "unit", 0);
        hdf5_keep(&open->scope, H5Iinc_ref(value) < 0 ? -1 : value);
    }
    hdf5_end(&probe, NULL);
    return valid;
}

static void list_section(struct h5md_contents *contents, enum h5md_section section)
{
    int count = 0;
    hid_t file = contents->file->file;
    char **names = hdf5_names(file, h5md_section_path(section), &count);
    for (int i = 0; i < count; i++) {
        struct stored_series series = {.section = section, .name = names[i]};
        series.path = memory_format("%s/%s", h5md_section_path(section), names[i]);
        if (!measure_series(contents->file, &series)) {
            free(series.name);
            free(series.path);
            continue;
        }
        series.kind = hdf5_text(file, series.path, "kind", 0);
        series.columns = hdf5_text(file, series.path, "columns", 0);
        TS_APPEND(contents->series, contents->series_count, series);
    }
    free((void *)names);
}

bool h5md_contents_open(struct h5md_contents *contents, const char *path, struct error *error)
{
    *contents = (struct h5md_contents){.file = TS_NEW(struct open_contents, 1)};
    struct open_contents *open = contents->file;
    open->scope = hdf5_begin();
    open->path = memory_format("%s", path);
    if (!h5md_open_file(&open->scope, path, &open->file, &contents->version, error))
        return error_prefix(error, "%s: ", path);
    if (!hdf5_exists(open->file, "/h5md"))
        return error_set(error, "%s is an HDF5 file, but has no group /h5md as an H5MD file would", path);
    contents->creator = hdf5_text(open->file, "/h5md/creator", "name", 0);
    contents->creator_version = hdf5_text(open->file, "/h5md/creator", "version", 0);
    contents->deck = hdf5_text(open->file, "/parameters", "deck", 0);
    contents->has_seed = hdf5_number(open->file, "/parameters", "seed", H5T_NATIVE_UINT64, &contents->seed);
    hdf5_number(open->file, "/parameters", "atom_count", H5T_NATIVE_INT, &contents->atom_count);
    hdf5_number(open->file, "/parameters/atoms", "system_mass", H5T_NATIVE_DOUBLE, &contents->system_mass);
    contents->has_frames = h5md_open_particles(&open->scope, open->file) != 0;
    contents->has_topology = h5md_topology_exists(open->file);
    list_section(contents, H5MD_THERMO);
    list_section(contents, H5MD_ANALYSIS);
    return true;
}

void h5md_contents_close(struct h5md_contents *contents)
{
    for (int i = 0; i < contents->series_count; i++) {
        struct stored_series *series = &contents->series[i];
        free(series->name);
        free(series->path);
        free(series->kind);
        free(series->unit);
        free(series->columns);
    }
    free(contents->series);
    free(contents->creator);
    free(contents->creator_version);
    free(contents->deck);
    hdf5_end(&contents->file->scope, NULL);
    free(contents->file->path);
    free(contents->file);
    *contents = (struct h5md_contents){0};
}

const struct stored_series *h5md_contents_find(const struct h5md_contents *contents, enum h5md_section section,
                                               const char *name)
{
    for (int i = 0; i < contents->series_count; i++)
        if (contents->series[i].section == section && !strcmp(contents->series[i].name, name))
            return &contents->series[i];
    return NULL;
}

static double *read_member(const struct h5md_contents *contents, const struct stored_series *series, const char *name,
                           struct row_range rows, int64_t width, struct error *error)
{
    TS_REQUIRE(rows.count > 0 && rows.first >= 0 && rows.first + (rows.count - 1) * rows.stride < series->rows);
    struct hdf5_scope scope = hdf5_begin();
    double *values = TS_NEW(double, rows.count *width);
    hdf5_read_rows(&scope, open_member(&scope, contents->file->file, series, name), rows.first, rows.count, rows.stride,
                   H5T_NATIVE_DOUBLE, values);
    if (hdf5_end(&scope, error))
        return values;
    error_prefix(error, "%s: %s/%s is damaged: ", contents->file->path, series->path, name);
    free(values);
    return NULL;
}

double *h5md_contents_values(const struct h5md_contents *contents, const struct stored_series *series,
                             struct row_range rows, struct error *error)
{
    return read_member(contents, series, "value", rows, series->width, error);
}

double *h5md_contents_times(const struct h5md_contents *contents, const struct stored_series *series,
                            struct row_range rows, struct error *error)
{
    return read_member(contents, series, "time", rows, 1, error);
}

double *h5md_contents_constant(const struct h5md_contents *contents, const struct stored_series *series,
                               const char *name, int64_t count)
{
    struct hdf5_scope scope = hdf5_begin();
    hsize_t shape[H5S_MAX_RANK] = {0};
    hid_t dataset = open_member(&scope, contents->file->file, series, name);
    double *values =
        hdf5_shape(&scope, dataset, shape) == 1 && shape[0] == (hsize_t)count ? TS_NEW(double, count) : NULL;
    if (values && !hdf5_read_rows(&scope, dataset, 0, count, 1, H5T_NATIVE_DOUBLE, values)) {
        free(values);
        values = NULL;
    }
    hdf5_end(&scope, NULL);
    return values;
}

bool h5md_contents_topology(const struct h5md_contents *contents, struct topology *topology, struct error *error)
{
    return h5md_topology_read(contents->file->file, topology, error) ||
           error_prefix(error, "%s: ", contents->file->path);
}
