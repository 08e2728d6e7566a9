#include "io/trajectory/h5md_reader.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/trajectory/h5md_layout.h"
#include "io/trajectory/h5md_topology.h"
#include "io/trajectory/h5md_units.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Other programs compress many frames as one chunk, which should be unpacked only once. */
enum { CHUNK_CACHE_BYTES = 64 << 20, CHUNK_CACHE_SLOTS = 12421 };

/* A call of libhdf5 costs as much as a thousand atoms, so steps, times and cells are read many rows at a time. */
enum { WINDOW_NUMBERS = 9 * 64 };
struct window {
    hsize_t first, count;
    double numbers[WINDOW_NUMBERS];
};

/* A `step` or `time`: a list, or a fixed interval with an offset. */
struct clock {
    hid_t list; /* 0 for an interval. */
    hsize_t length;
    double interval, offset;
    struct window window;
};

struct element {
    hid_t value;  /* 0 if the file has none. */
    hid_t access; /* 0 is H5P_DEFAULT. */
    int rank;
    hsize_t shape[H5S_MAX_RANK];
    struct clock step;
    char *unit;
};

struct h5md {
    struct hdf5_scope scope;
    hid_t file;
    struct element position, edges, velocity, force;
    struct clock time;
    struct window edge_window;
    char *time_unit;
    bool fixed_edges, periodic[3];
    struct h5md_parts parts;
    uint64_t raw_header; /* Of the positions if they are plain floats in Å, or 0. */
    struct binary_file raw_file;
    float *raw_floats;
};

bool h5md_open_file(struct hdf5_scope *scope, const char *path, hid_t *file, int *version, struct error *error)
{
    struct binary_file probe = binary_file_open(path, FILE_READ);
    binary_file_close(&probe);
    if (!binary_file_good(&probe, error))
        return false;
    hid_t access = hdf5_keep(scope, H5Pcreate(H5P_FILE_ACCESS));
    hdf5_check(scope, H5Pset_file_locking(access, true, true)); /* Where the file system can. */
    hdf5_check(scope, H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1));
    *file = hdf5_keep(scope, H5Fopen(path, H5F_ACC_RDONLY, access));
    if (*file < 0)
        return error_set(error, "%s (%s)",
                         strstr(scope->cause, "truncated") ? "it is cut off" : "libhdf5 cannot open it", scope->cause);
    return h5md_layout_version(*file, version, error);
}

static struct clock open_clock(struct hdf5_scope *scope, hid_t group, const char *name, double usual_interval)
{
    struct clock clock = {.interval = usual_interval};
    if (!hdf5_exists(group, name))
        return clock;
    hid_t dataset = hdf5_keep(scope, H5Dopen2(group, name, H5P_DEFAULT));
    hsize_t shape[H5S_MAX_RANK] = {0};
    int rank = hdf5_shape(scope, dataset, shape);
    if (rank > 0)
        return (struct clock){.list = dataset, .length = rank == 1 ? shape[0] : 0};
    hdf5_check(scope, H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &clock.interval));
    hdf5_number(dataset, ".", "offset", H5T_NATIVE_DOUBLE, &clock.offset);
    return clock;
}

/* A row of `width` numbers, of a dataset with `length` rows. */
static const double *window_row(struct hdf5_scope *scope, struct window *window, hid_t dataset, hsize_t length,
                                int width, hsize_t row)
{
    if (row < window->first || row >= window->first + window->count) {
        bool in_order = row == window->first + window->count && row < length;
        hsize_t most = WINDOW_NUMBERS / width, count = !in_order ? 1 : length - row < most ? length - row : most;
        window->first = row;
        window->count = hdf5_read_rows(scope, dataset, row, count, 1, H5T_NATIVE_DOUBLE, window->numbers) ? count : 0;
    }
    return window->numbers + (row - window->first) * width;
}

static double clock_at(struct hdf5_scope *scope, struct clock *clock, hsize_t row)
{
    if (clock->list && row < clock->length)
        return *window_row(scope, &clock->window, clock->list, clock->length, 1, row);
    return clock->offset + (double)row * clock->interval;
}

static void open_value(struct hdf5_scope *scope, hid_t parent, const char *name, struct element *element)
{
    element->value = hdf5_keep(scope, H5Dopen2(parent, name, element->access));
    element->rank = hdf5_shape(scope, element->value, element->shape);
    element->unit = hdf5_text(element->value, ".", "unit", 0);
}

/* Returns the element's group, or 0 if there is no such time-dependent element. */
static hid_t open_element(struct hdf5_scope *scope, hid_t particles, const char *name, struct element *element)
{
    char *path = memory_format("%s/value", name);
    hid_t group = hdf5_exists(particles, path) ? hdf5_keep(scope, H5Gopen2(particles, name, H5P_DEFAULT)) : 0;
    free(path);
    if (group) {
        open_value(scope, group, "value", element);
        element->step = open_clock(scope, group, "step", 1);
    }
    return group;
}

hid_t h5md_open_particles(struct hdf5_scope *scope, hid_t file)
{
    int count = 0;
    char **names = hdf5_names(file, "/particles", &count);
    hid_t particles = 0;
    for (int i = 0; i < count; i++) {
        char *group = memory_format("/particles/%s", names[i]), *value = memory_format("%s/position/value", group);
        if ((!particles || !strcmp(group, H5MD_PARTICLES)) && hdf5_exists(file, value))
            particles = hdf5_keep(scope, H5Gopen2(file, group, H5P_DEFAULT));
        free(group);
        free(value);
        free(names[i]);
    }
    free((void *)names);
    return particles;
}

static bool open_box(struct h5md *h5md, hid_t particles, struct error *error)
{
    struct element *edges = &h5md->edges;
    if (!hdf5_exists(particles, "box/edges"))
        return true;
    h5md->fixed_edges = !open_element(&h5md->scope, particles, "box/edges", edges);
    if (h5md->fixed_edges)
        open_value(&h5md->scope, particles, "box/edges", edges);
    if (!edges->unit && h5md->position.unit)
        edges->unit = memory_format("%s", h5md->position.unit);
    for (int axis = 0; axis < 3; axis++) {
        char *boundary = hdf5_text(particles, "box", "boundary", axis);
        h5md->periodic[axis] = !boundary || strcmp(boundary, "none") != 0;
        free(boundary);
    }
    int rank = edges->rank - !h5md->fixed_edges;
    return ((rank == 1 || rank == 2) && edges->shape[edges->rank - rank] == 3 && edges->shape[edges->rank - 1] == 3) ||
           error_set(error, "box/edges is neither three lengths nor a 3 x 3 matrix");
}

static bool matches_positions(const struct element *element, const struct element *position)
{
    return element->rank == 3 && element->shape[0] > 0 && element->shape[1] == position->shape[1] &&
           element->shape[2] == 3;
}

static bool scope_good(const struct hdf5_scope *scope, struct error *error)
{
    return !scope->failed || error_set(error, "it is damaged: libhdf5 reports \"%s\"", scope->cause);
}

static void look_for_raw_positions(struct h5md *h5md, const char *path)
{
    struct hdf5_scope scope = hdf5_begin();
    const struct element *position = &h5md->position;
    hid_t type = hdf5_keep(&scope, H5Dget_type(position->value));
    hid_t properties = hdf5_keep(&scope, H5Dget_create_plist(position->value));
    if (H5Tequal(type, H5T_NATIVE_FLOAT) > 0 && H5Pget_nfilters(properties) == 0 && position->unit &&
        !strcmp(position->unit, "Angstrom"))
        h5md->raw_header = hdf5_address_of(&scope, position->value, ".");
    if (!hdf5_end(&scope, NULL))
        h5md->raw_header = 0;
    if (h5md->raw_header)
        h5md->raw_file = binary_file_open(path, FILE_READ);
}

static bool h5md_open(struct frame_source *source, const char *path, struct error *error)
{
    struct h5md *h5md = source->state = TS_NEW(struct h5md, 1);
    struct hdf5_scope *scope = &h5md->scope;
    *scope = hdf5_begin();
    int version = 0;
    if (!h5md_open_file(scope, path, &h5md->file, &version, error))
        return false;
    hid_t particles = h5md_open_particles(scope, h5md->file);
    if (!particles)
        return error_set(error, "it holds no positions%s",
                         version ? "; set h5mdFreq in the deck to store frames" : " under /particles, as H5MD would");
    /* Positions come first: in a growing file, whatever is opened later is at least as long. */
    struct element *position = &h5md->position;
    if (version && !h5md_layout_parts(h5md->file, &h5md->parts, error))
        return false;
    if (h5md->parts.count) { /* Each part would fill a cache with chunks that are read once. */
        position->access = hdf5_keep(scope, H5Pcreate(H5P_DATASET_ACCESS));
        hdf5_check(scope, H5Pset_chunk_cache(position->access, 0, 0, 1));
    }
    hid_t group = open_element(scope, particles, "position", position);
    h5md->time = open_clock(scope, group, "time", 0);
    h5md->time_unit = hdf5_text(group, "time", "unit", 0);
    open_element(scope, particles, "velocity", &h5md->velocity);
    open_element(scope, particles, "force", &h5md->force);
    bool has_box = open_box(h5md, particles, error);
    if (!scope_good(scope, error) || !has_box)
        return false;
    const hsize_t *shape = position->shape;
    if (position->rank != 3 || shape[1] < 1 || shape[2] != 3)
        return error_set(error, "its positions do not have the shape frames x atoms x 3");
    double least_bytes = 3.0 * (double)shape[0] * (double)shape[1];
    if (h5md->parts.count && !h5md_parts_check(&h5md->parts, path, (int64_t)shape[0], error))
        return false;
    if (shape[1] > INT_MAX || !(h5md->parts.count ? shape[1] == (hsize_t)h5md->parts.atom_count
                                                  : hdf5_can_hold(scope, position->value, least_bytes)))
        return error_set(error, "it claims %llu frames of %llu atoms, more than it holds", (unsigned long long)shape[0],
                         (unsigned long long)shape[1]);
    if ((position->step.list && position->step.length < shape[0]) || (h5md->time.list && h5md->time.length < shape[0]))
        return error_set(error, "it has fewer steps or times than its %llu frames", (unsigned long long)shape[0]);
    source->atom_count = (int)shape[1];
    source->frame_count = (int64_t)shape[0];
    /* Those sampled at other steps belong to no frame. */
    source->has_velocities = matches_positions(&h5md->velocity, position) && h5md->velocity.shape[0] >= shape[0];
    source->has_forces = matches_positions(&h5md->force, position) && h5md->force.shape[0] >= shape[0];
    if (version)
        look_for_raw_positions(h5md, path);
    return true;
}

/* Elements may be sampled at steps of their own. Finds the last row at or before a step; `guess` usually is it. */
static hsize_t row_at_step(struct hdf5_scope *scope, struct element *element, hsize_t guess, double step)
{
    if (guess < element->shape[0] && clock_at(scope, &element->step, guess) == step)
        return guess;
    hsize_t low = 0, high = element->shape[0];
    while (high - low > 1) {
        hsize_t middle = low + (high - low) / 2;
        *(clock_at(scope, &element->step, middle) <= step ? &low : &high) = middle;
    }
    return low;
}

/* A missing unit is taken for tessera's own. */
static bool unit_factor(const char *unit, double *factor, struct error *error)
{
    return h5md_unit_factor(unit ? unit : "", factor) ||
           error_set(error, "the unit \"%s\" is unknown; use such units as Angstrom, nm, ps, fs and kJ mol-1", unit);
}

static bool read_vectors(struct hdf5_scope *scope, const struct element *element, hsize_t row, double scale,
                         struct dvec3 *vectors, struct error *error)
{
    double factor = 1;
    if (!unit_factor(element->unit, &factor, error))
        return false;
    hdf5_read_rows(scope, element->value, row, 1, 1, H5T_NATIVE_DOUBLE, vectors);
    for (hsize_t i = 0; factor * scale != 1 && i < element->shape[1]; i++)
        vectors[i] = dvec3_scale(vectors[i], factor * scale);
    return true;
}

static bool read_cell(struct hdf5_scope *scope, struct h5md *h5md, hsize_t index, double step, struct cell *cell,
                      struct error *error)
{
    struct element *edges = &h5md->edges;
    bool is_matrix = edges->rank - !h5md->fixed_edges == 2;
    int width = is_matrix ? 9 : 3;
    const double *values = h5md->fixed_edges ? window_row(scope, &h5md->edge_window, edges->value, 3, width / 3, 0)
                                             : window_row(scope, &h5md->edge_window, edges->value, edges->shape[0],
                                                          width, row_at_step(scope, edges, index, step));
    double factor = 1;
    if (!unit_factor(edges->unit, &factor, error))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        struct dvec3 edge = is_matrix ? dvec3_make(values[3 * axis], values[3 * axis + 1], values[3 * axis + 2])
                                      : dvec3_scale(dvec3_make(axis == 0, axis == 1, axis == 2), values[axis]);
        cell->edge[axis] = dvec3_scale(edge, h5md->periodic[axis] ? factor : 0);
    }
    return true;
}

static bool h5md_locate(struct frame_source *source, int64_t index, struct raw_frame *raw)
{
    const struct h5md *h5md = source->state;
    raw->bytes = 3 * sizeof(float) * source->atom_count;
    raw->layout = raw_layout_by_atom(RAW_FLOAT);
    raw->offset = h5md->raw_header ? hdf5_find_row(h5md->raw_file, h5md->raw_header, index, raw->bytes) : 0;
    return raw->offset > 0;
}

static bool read_positions(struct hdf5_scope *scope, struct frame_source *source, int64_t index,
                           struct dvec3 *positions, struct error *error)
{
    struct h5md *h5md = source->state;
    struct raw_frame raw;
    if (!h5md_locate(source, index, &raw))
        return read_vectors(scope, &h5md->position, index, 1, positions, error);
    if (!h5md->raw_floats)
        h5md->raw_floats = memory_allocate(raw.bytes, 1);
    binary_file_read(&h5md->raw_file, raw.offset, h5md->raw_floats, raw.bytes);
    const float *next = h5md->raw_floats;
    for (int atom = 0; atom < source->atom_count; atom++, next += 3)
        positions[atom] = dvec3_make(next[0], next[1], next[2]);
    return binary_file_good(&h5md->raw_file, error);
}

static bool h5md_read(struct frame_source *source, int64_t index, struct frame *frame, struct error *error)
{
    struct h5md *h5md = source->state;
    struct hdf5_scope scope = hdf5_begin();
    double step = clock_at(&scope, &h5md->position.step, index), time_factor = 1;
    bool ok = unit_factor(h5md->time_unit, &time_factor, error) &&
              read_positions(&scope, source, index, frame->positions, error);
    for (int part = 0; ok && part < h5md->parts.count; part++)
        ok = !isnan(frame->positions[h5md_part_start(&h5md->parts, part)].x) ||
             error_set(error, "libhdf5 cannot open part %d in %s; it has gone, or `ulimit -n` is too low", part,
                       h5md->parts.folder);
    frame->step = fabs(step) < 0x1p62 ? (int64_t)step : 0;
    frame->time = clock_at(&scope, &h5md->time, index) * time_factor;
    if (ok && h5md->edges.value)
        ok = read_cell(&scope, h5md, index, step, &frame->cell, error);
    if (ok && frame->velocities)
        ok = read_vectors(&scope, &h5md->velocity, row_at_step(&scope, &h5md->velocity, index, step),
                          FS_PER_TIME_UNIT / 1000, frame->velocities, error);
    if (ok && frame->forces)
        ok =
            read_vectors(&scope, &h5md->force, row_at_step(&scope, &h5md->force, index, step), 1, frame->forces, error);
    return hdf5_end(&scope, error) && ok;
}

static void h5md_close(void *state)
{
    struct h5md *h5md = state;
    if (h5md->raw_header)
        binary_file_close(&h5md->raw_file);
    hdf5_end(&h5md->scope, NULL);
    free(h5md->raw_floats);
    free(h5md->position.unit);
    free(h5md->edges.unit);
    free(h5md->velocity.unit);
    free(h5md->force.unit);
    free(h5md->time_unit);
    free(h5md);
}

const struct frame_reader h5md_reader = {h5md_open, h5md_read, h5md_close, h5md_locate};

bool h5md_source_has_topology(const struct frame_source *source)
{
    return h5md_topology_exists(((const struct h5md *)source->state)->file);
}

bool h5md_source_topology(const struct frame_source *source, struct topology *topology, struct error *error)
{
    if (!h5md_topology_read(((const struct h5md *)source->state)->file, topology, error))
        return false;
    if (topology->atom_count == source->atom_count)
        return true;
    error_set(error, "it names %d atoms, but its frames have %d", topology->atom_count, source->atom_count);
    topology_clear(topology);
    return false;
}
