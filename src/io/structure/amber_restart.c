/* Amber's restart files, as text and as NetCDF. */
#include "base/memory.h"
#include "base/units.h"
#include "io/structure/fortran_numbers.h"
#include "io/structure/readers.h"

#include <netcdf.h>
#include <netcdf_mem.h>
#include <stdlib.h>
#include <string.h>

/* Amber stores velocities in Å per 1/20.455 ps. */
static const double amber_units_per_ps = 20.455, ps_per_time_unit = FS_PER_TIME_UNIT / 1000;

static struct dvec3 *scaled_vectors(const double *values, int count, double scale)
{
    struct dvec3 *vectors = TS_NEW(struct dvec3, count);
    for (int i = 0; i < count; i++)
        vectors[i] = dvec3_scale(dvec3_make(values[3 * i], values[3 * i + 1], values[3 * i + 2]), scale);
    return vectors;
}

/* Lengths of zero stand for no cell. */
static bool set_cell(const char *path, const double *lengths, const double *angles, struct frame *frame,
                     struct error *error)
{
    if (lengths[0] == 0 && lengths[1] == 0 && lengths[2] == 0)
        return true;
    frame->cell = cell_from_parameters(lengths, angles);
    double volume = cell_determinant(&frame->cell);
    return (lengths[0] > 0 && lengths[1] > 0 && volume > 0 && isfinite(volume)) ||
           error_set(error, "%s: the lengths %g %g %g and angles %g %g %g do not make a cell", path, lengths[0],
                     lengths[1], lengths[2], angles[0], angles[1], angles[2]);
}

/* Only the count of numbers says what follows the positions. */
static bool interpret(const struct text *text, const double *values, int count, struct frame *frame,
                      struct error *error)
{
    static const double right_angles[3] = {90, 90, 90};
    const double smallest_angle = 30;
    int64_t block = 3 * (int64_t)frame->atom_count, rest = count - block;
    /* With one or two atoms a cell has as many numbers as the velocities, but no velocity is as large as an angle. */
    bool velocities = rest >= block && !(rest == 6 && values[count - 1] >= smallest_angle);
    rest -= velocities ? block : 0;
    if (rest != 0 && rest != 3 && rest != 6)
        return error_set(error,
                         "%s has %d numbers, which does not fit the %d atoms of its second line; it is cut off, "
                         "or not an Amber restart",
                         text->path, count, frame->atom_count);
    frame->positions = scaled_vectors(values, frame->atom_count, 1);
    if (velocities)
        frame->velocities = scaled_vectors(values + block, frame->atom_count, amber_units_per_ps * ps_per_time_unit);
    const double *cell = values + count - rest;
    return rest == 0 || set_cell(text->path, cell, rest == 6 ? cell + 3 : right_angles, frame, error);
}

bool amber_parse_restart(struct text *text, struct frame *frame, struct error *error)
{
    enum { WIDTH = 12 };
    *frame = (struct frame){0};
    char *words[2];
    text_next(text);
    bool untitled = text_is_blank(text->line);
    text_next_filled(text);
    text_split(text->line, words, 2);
    /* A blank first line may be the title, or stand before it. */
    if (untitled && words[0] && !text_to_int(words[0], &frame->atom_count) && text_next_filled(text))
        text_split(text->line, words, 2);
    bool ok = text_int(text, words[0], "the atom count of an Amber restart", &frame->atom_count, error) &&
              (frame->atom_count > 0 || text_fail(text, error, "the atom count must be positive")) &&
              (!words[1] || text_real(text, words[1], "the time", &frame->time, error));
    double *values = NULL;
    int count = 0;
    while (ok && text_next(text))
        ok = fortran_append_reals(text, WIDTH, "a coordinate", &values, &count, error);
    ok = ok && interpret(text, values, count, frame, error);
    free(values);
    if (!ok)
        frame_clear(frame);
    return ok;
}

struct netcdf {
    const char *path;
    int id;
    size_t size;
    struct error *error;
};

static bool succeeded(const struct netcdf *file, int status)
{
    return status == NC_NOERR ||
           error_set(file->error, "cannot read %s as an Amber NetCDF restart: %s", file->path, nc_strerror(status));
}

/* Leaves `values` NULL if the file has no such variable. */
static bool read_variable(const struct netcdf *file, const char *name, size_t count, double **values)
{
    int variable = 0, rank = 0, dimensions[NC_MAX_VAR_DIMS];
    if (nc_inq_varid(file->id, name, &variable) != NC_NOERR)
        return true;
    if (!succeeded(file, nc_inq_var(file->id, variable, NULL, NULL, &rank, dimensions, NULL)))
        return false;
    double found = 1, scale = 1;
    for (int i = 0; i < rank; i++) {
        size_t length = 0;
        if (!succeeded(file, nc_inq_dimlen(file->id, dimensions[i], &length)))
            return false;
        found *= (double)length;
    }
    if (found != (double)count)
        return error_set(file->error, "%s: \"%s\" has %.0f numbers, not %zu; a restart must hold exactly one frame",
                         file->path, name, found, count);
    size_t scales = 0;
    if (nc_inq_attlen(file->id, variable, "scale_factor", &scales) == NC_NOERR && scales == 1 &&
        !succeeded(file, nc_get_att_double(file->id, variable, "scale_factor", &scale)))
        return false;
    *values = TS_NEW(double, count);
    if (!succeeded(file, nc_get_var_double(file->id, variable, *values)))
        return false;
    for (size_t i = 0; i < count; i++) {
        (*values)[i] *= scale;
        if (!isfinite((*values)[i]))
            return error_set(file->error, "%s: entry %zu of \"%s\" is not a finite number", file->path, i, name);
    }
    return true;
}

static bool read_netcdf(const struct netcdf *file, struct frame *frame)
{
    int dimension = 0;
    size_t atoms = 0;
    if (!succeeded(file, nc_inq_dimid(file->id, "atom", &dimension)) ||
        !succeeded(file, nc_inq_dimlen(file->id, dimension, &atoms)))
        return false;
    if (atoms == 0 || atoms > file->size / (3 * sizeof(float)))
        return error_set(file->error, "%s claims %zu atoms, but has %zu bytes; it is cut off", file->path, atoms,
                         file->size);
    double *positions = NULL, *velocities = NULL, *time = NULL, *lengths = NULL, *angles = NULL;
    bool ok = read_variable(file, "coordinates", 3 * atoms, &positions) &&
              (positions || error_set(file->error, "%s has no coordinates", file->path)) &&
              read_variable(file, "velocities", 3 * atoms, &velocities) && read_variable(file, "time", 1, &time) &&
              read_variable(file, "cell_lengths", 3, &lengths) && read_variable(file, "cell_angles", 3, &angles) &&
              (!lengths || !angles || set_cell(file->path, lengths, angles, frame, file->error));
    if (ok && positions) {
        frame->atom_count = (int)atoms;
        frame->time = time ? *time : 0;
        frame->positions = scaled_vectors(positions, frame->atom_count, 1);
        frame->velocities = velocities ? scaled_vectors(velocities, frame->atom_count, ps_per_time_unit) : NULL;
    }
    free(positions);
    free(velocities);
    free(time);
    free(lengths);
    free(angles);
    return ok;
}

bool amber_is_netcdf(const char *bytes, size_t size)
{
    return size >= 4 && ((!memcmp(bytes, "CDF", 3) && bytes[3] > 0 && bytes[3] <= 5) || !memcmp(bytes, "\x89HDF", 4));
}

bool amber_parse_netcdf(const char *path, char *bytes, size_t size, struct frame *frame, struct error *error)
{
    struct netcdf file = {path, 0, size, error};
    *frame = (struct frame){0};
    if (!succeeded(&file, nc_open_mem("restart", NC_NOWRITE, size, bytes, &file.id)))
        return false;
    bool ok = read_netcdf(&file, frame);
    nc_close(file.id);
    if (!ok)
        frame_clear(frame);
    return ok;
}

bool amber_read_coordinates(const char *path, struct frame *frame, struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(path, &size, error);
    *frame = (struct frame){0};
    if (bytes && amber_is_netcdf(bytes, size)) {
        bool ok = amber_parse_netcdf(path, bytes, size, frame, error);
        free(bytes);
        return ok;
    }
    struct text text = {0};
    bool ok = bytes && text_adopt(&text, path, bytes, size, error) && amber_parse_restart(&text, frame, error);
    text_close(&text);
    return ok;
}
