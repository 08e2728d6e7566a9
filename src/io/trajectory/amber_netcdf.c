#include "io/trajectory/amber_netcdf.h"

#include "base/library.h"
#include "base/memory.h"
#include "base/units.h"
#include "io/binary_file.h"
#include "io/netcdf_header.h"
#include "io/trajectory/big_endian.h"
#include "io/trajectory/frame_source.h"

#include <errno.h>
#include <limits.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <stdlib.h>
#include <sys/mman.h>

enum variable_name { COORDINATES, VELOCITIES, FORCES, TIME, CELL_LENGTHS, CELL_ANGLES, VARIABLES };
enum { BEST_DEFLATE_RATIO = 1032 };

struct variable {
    bool present, per_frame;
    int id, rank;
    size_t shape[3]; /* Of one frame's share. */
    double scale;
};

/* libnetcdf brings some 35 MB of libraries with it, so it is loaded only when a file needs it. */
// clang-format off
#define NETCDF_FUNCTIONS(X) \
    X(open_mem) X(close) X(strerror) X(inq_dimid) X(inq_dimlen) X(inq_varid) X(inq_varndims) X(inq_vardimid) \
    X(inq_attlen) X(get_att_double) X(get_vara_double) X(get_var1_double)
// clang-format on
#define DECLARE(name) __typeof__(nc_##name) *name; // NOLINT(bugprone-macro-parentheses)

/* libnetcdf is given the file as memory: reading a cut-off file by name, it would make up zeros for the rest. */
struct netcdf {
    int id;
    bool is_open;
    void *mapping;
    size_t size;
    struct variable variables[VARIABLES];
    struct netcdf_place positions; /* Zeros unless they are plain floats. */
    enum isa isa;
    NETCDF_FUNCTIONS(DECLARE)
};

static bool load_library(struct netcdf *file, struct error *error)
{
    void *library = dlopen(TS_NETCDF_LIBRARY, RTLD_NOW);
    bool ok = library;
#define FIND(name) ok = ok && library_find(library, "nc_" #name, (void *)&file->name);
    NETCDF_FUNCTIONS(FIND)
    return ok ||
           error_set(error, "cannot load libnetcdf (%s); install it, or add its folder to LD_LIBRARY_PATH", dlerror());
}

static bool succeeded(const struct netcdf *file, int status, struct error *error)
{
    if (status == EPERM) /* What a read beyond the memory gives. */
        return error_set(error, "it is cut off");
    return status == NC_NOERR || error_set(error, "libnetcdf reports \"%s\"", file->strerror(status));
}

static bool dimension_length(const struct netcdf *file, const char *name, int *id, size_t *length)
{
    return file->inq_dimid(file->id, name, id) == NC_NOERR && file->inq_dimlen(file->id, *id, length) == NC_NOERR;
}

static bool find_variable(struct netcdf *file, enum variable_name name, int frame_dimension, size_t atoms,
                          struct error *error)
{
    static const char *const names[] = {"coordinates", "velocities", "forces", "time", "cell_lengths", "cell_angles"};
    struct variable *variable = &file->variables[name];
    variable->present = file->inq_varid(file->id, names[name], &variable->id) == NC_NOERR;
    if (!variable->present)
        return true;
    int dimensions[3] = {0};
    bool fits = file->inq_varndims(file->id, variable->id, &variable->rank) == NC_NOERR && variable->rank <= 3 &&
                file->inq_vardimid(file->id, variable->id, dimensions) == NC_NOERR;
    variable->per_frame = variable->rank > 0 && dimensions[0] == frame_dimension;
    double numbers = 1, expected = name <= FORCES ? 3.0 * (double)atoms : name == TIME ? 1 : 3;
    variable->shape[0] = 1;
    for (int axis = variable->per_frame; fits && axis < variable->rank; axis++) {
        fits = file->inq_dimlen(file->id, dimensions[axis], &variable->shape[axis]) == NC_NOERR;
        numbers *= (double)variable->shape[axis];
    }
    size_t scales = 0;
    variable->scale = 1;
    if (file->inq_attlen(file->id, variable->id, "scale_factor", &scales) == NC_NOERR && scales == 1)
        fits = fits && file->get_att_double(file->id, variable->id, "scale_factor", &variable->scale) == NC_NOERR;
    return (fits && numbers == expected) ||
           error_set(error, "\"%s\" does not have %.0f numbers a frame", names[name], expected);
}

/* Leaves the values alone if the file has no such variable. */
static bool read_variable(const struct netcdf *file, enum variable_name name, size_t frame, double factor, void *values,
                          struct error *error)
{
    const struct variable *variable = &file->variables[name];
    if (!variable->present || !values)
        return true;
    size_t start[3] = {variable->per_frame ? frame : 0}, count = 1;
    if (!succeeded(file, file->get_vara_double(file->id, variable->id, start, variable->shape, values), error))
        return false;
    for (int axis = 0; axis < variable->rank; axis++)
        count *= variable->shape[axis];
    for (size_t i = 0; variable->scale * factor != 1 && i < count; i++)
        ((double *)values)[i] *= variable->scale * factor;
    return true;
}

/* Whether the last number of each variable of the frame lies within the file. */
static bool frame_is_whole(const struct netcdf *file, size_t frame)
{
    for (const struct variable *variable = file->variables; variable < file->variables + VARIABLES; variable++) {
        size_t last[3] = {variable->shape[0] - 1, variable->shape[1] - 1, variable->shape[2] - 1};
        double value = 0;
        last[0] += variable->per_frame ? frame : 0;
        if (variable->present && file->get_var1_double(file->id, variable->id, last, &value) != NC_NOERR)
            return false;
    }
    return true;
}

static void count_whole_frames(const struct netcdf *file, size_t claimed, struct frame_source *source)
{
    size_t whole = 0, limit = BEST_DEFLATE_RATIO * file->size / (12 * (size_t)source->atom_count);
    for (size_t most = claimed < limit ? claimed : limit; whole < most;) {
        size_t middle = most - (most - whole) / 2;
        if (frame_is_whole(file, middle - 1))
            whole = middle;
        else
            most = middle - 1;
    }
    source->frame_count = (int64_t)whole;
    source->cut_off = whole < claimed;
}

static bool open_memory(struct netcdf *file, void *bytes, struct frame_source *source, struct error *error)
{
    file->is_open = (netcdf_header_fits(bytes, file->size) || error_set(error, "its header is damaged or cut off")) &&
                    load_library(file, error) &&
                    succeeded(file, file->open_mem("memory", NC_NOWRITE, file->size, bytes, &file->id), error);
    if (!file->is_open)
        return false;
    int atom_dimension = -1, frame_dimension = -1;
    size_t atoms = 0, frames = 1;
    dimension_length(file, "frame", &frame_dimension, &frames);
    if (!dimension_length(file, "atom", &atom_dimension, &atoms) || atoms < 1 || atoms > INT_MAX)
        return error_set(error, "it has no count of atoms, as Amber's NetCDF files do");
    for (int name = 0; name < VARIABLES; name++)
        if (!find_variable(file, name, frame_dimension, atoms, error))
            return false;
    if (!file->variables[COORDINATES].present)
        return error_set(error, "it has no coordinates");
    const struct variable *positions = &file->variables[COORDINATES];
    if (!positions->per_frame || positions->scale != 1 ||
        !netcdf_find_floats(bytes, file->size, positions->id, &file->positions))
        file->positions = (struct netcdf_place){0};
    file->isa = isa_detect();
    source->atom_count = (int)atoms;
    source->has_velocities = file->variables[VELOCITIES].present;
    source->has_forces = file->variables[FORCES].present;
    count_whole_frames(file, file->variables[COORDINATES].per_frame ? frames : 1, source);
    return source->frame_count > 0 || !source->cut_off ||
           error_set(error, "it claims %zu atoms, but its %zu bytes hold no frame of them; it is cut off", atoms,
                     file->size);
}

static bool netcdf_locate(struct frame_source *source, int64_t index, struct raw_frame *raw)
{
    const struct netcdf *file = source->state;
    struct netcdf_place place = file->positions;
    size_t bytes = 3 * sizeof(float) * source->atom_count;
    if (place.record_bytes < bytes || bytes > file->size || place.first > file->size - bytes ||
        (uint64_t)index > (file->size - bytes - place.first) / place.record_bytes)
        return false;
    *raw = (struct raw_frame){NULL, place.first + index * place.record_bytes, bytes,
                              raw_layout_by_atom(RAW_SWAPPED_FLOAT)};
    return true;
}

/* libnetcdf converts one number at a time. */
static bool read_positions(struct frame_source *source, int64_t index, struct dvec3 *positions, struct error *error)
{
    const struct netcdf *file = source->state;
    struct raw_frame raw;
    if (!file->mapping || !netcdf_locate(source, index, &raw))
        return read_variable(file, COORDINATES, index, 1, positions, error);
    const char *floats = (const char *)file->mapping + raw.offset;
    source->found_finite =
        TS_SIMD_PICK(file->isa, big_endian_floats)(floats, raw.bytes / sizeof(float), (double *)positions);
    return true;
}

static bool netcdf_read(struct frame_source *source, int64_t index, struct frame *frame, struct error *error)
{
    const struct netcdf *file = source->state;
    double lengths[3] = {0}, angles[3] = {90, 90, 90};
    frame->step = index; /* The convention has no steps. */
    if (!read_positions(source, index, frame->positions, error) ||
        !read_variable(file, VELOCITIES, index, FS_PER_TIME_UNIT / 1000, frame->velocities, error) ||
        !read_variable(file, FORCES, index, 1, frame->forces, error) ||
        !read_variable(file, TIME, index, 1, &frame->time, error) ||
        !read_variable(file, CELL_LENGTHS, index, 1, lengths, error) ||
        !read_variable(file, CELL_ANGLES, index, 1, angles, error))
        return false;
    if (lengths[0] == 0 && lengths[1] == 0 && lengths[2] == 0)
        return true;
    frame->cell = cell_from_parameters(lengths, angles);
    return (lengths[0] >= 0 && lengths[1] >= 0 && lengths[2] >= 0 && isfinite(cell_determinant(&frame->cell))) ||
           error_set(error, "the lengths %g %g %g and angles %g %g %g do not make a cell", lengths[0], lengths[1],
                     lengths[2], angles[0], angles[1], angles[2]);
}

static bool netcdf_open(struct frame_source *source, const char *path, struct error *error)
{
    struct netcdf *netcdf = source->state = TS_NEW(struct netcdf, 1);
    struct binary_file file = binary_file_open(path, FILE_READ);
    netcdf->size = binary_file_size(&file);
    void *mapping = mmap(NULL, netcdf->size, PROT_READ, MAP_PRIVATE, file.descriptor, 0);
    binary_file_check(&file, mapping != MAP_FAILED);
    binary_file_close(&file);
    netcdf->mapping = mapping == MAP_FAILED ? NULL : mapping;
    return binary_file_good(&file, error) && open_memory(netcdf, mapping, source, error);
}

static void netcdf_close(void *state)
{
    struct netcdf *netcdf = state;
    if (netcdf->is_open)
        netcdf->close(netcdf->id);
    if (netcdf->mapping)
        munmap(netcdf->mapping, netcdf->size);
    free(netcdf);
}

const struct frame_reader netcdf_reader = {netcdf_open, netcdf_read, netcdf_close, netcdf_locate};

bool amber_netcdf_read_restart(void *bytes, size_t size, struct frame *frame, struct error *error)
{
    struct netcdf *netcdf = TS_NEW(struct netcdf, 1);
    struct frame_source source = {.state = netcdf};
    netcdf->size = size;
    *frame = (struct frame){0};
    bool ok = open_memory(netcdf, bytes, &source, error);
    if (ok && source.frame_count != 1)
        ok = error_set(error, "it has %lld frames, but a restart must hold exactly one", (long long)source.frame_count);
    if (ok) {
        frame->atom_count = source.atom_count;
        frame->positions = TS_NEW(struct dvec3, source.atom_count);
        frame->velocities = source.has_velocities ? TS_NEW(struct dvec3, source.atom_count) : NULL;
        ok = netcdf_read(&source, 0, frame, error);
    }
    if (!ok)
        frame_clear(frame);
    netcdf_close(netcdf);
    return ok;
}
