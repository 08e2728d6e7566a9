/* Amber's restart files, as text and as NetCDF. */
#include "base/memory.h"
#include "base/units.h"
#include "io/netcdf_header.h"
#include "io/structure/fortran_numbers.h"
#include "io/structure/readers.h"
#include "io/trajectory/amber_netcdf.h"

#include <stdlib.h>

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
    if (!values)
        return text_fail(text, error, "the file ends before its coordinates");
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

bool amber_parse_netcdf(const char *path, char *bytes, size_t size, struct frame *frame, struct error *error)
{
    *frame = (struct frame){0};
    bool ok = amber_netcdf_read_restart(bytes, size, frame, error);
    for (int atom = 0; ok && atom < frame->atom_count; atom++)
        if (!isfinite(dvec3_length(frame->positions[atom]) +
                      (frame->velocities ? dvec3_length(frame->velocities[atom]) : 0)))
            ok = error_set(error, "the values of atom %d are not finite", atom);
    if (ok)
        return true;
    frame_clear(frame);
    return error_prefix(error, "cannot read %s as an Amber NetCDF restart: ", path);
}

bool amber_read_coordinates(const char *path, struct frame *frame, struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(path, &size, error);
    *frame = (struct frame){0};
    if (bytes && netcdf_has_signature(bytes, size)) {
        bool ok = amber_parse_netcdf(path, bytes, size, frame, error);
        free(bytes);
        return ok;
    }
    struct text text = {0};
    bool ok = bytes && text_adopt(&text, path, bytes, size, error) && amber_parse_restart(&text, frame, error);
    text_close(&text);
    return ok;
}
