#include "io/trajectory/h5md_writer.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/trajectory/h5md_layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { PM_PER_ANGSTROM = 100, TABLE_LAYOUT_BYTES = 65536 };
#define MAX_ROW_BYTES 4e9 /* A chunk's size is a 32-bit field. */

struct h5md_writer {
    char *path, *draft; /* The file lies at `draft` until readers can open it; then that is NULL. */
    struct appender appender;
    int atom_count, stored_count, *selection;
    bool periodic;
    struct h5md_parts parts;
    struct h5md_frames frames;
    double scale;   /* From Å to the stored unit. */
    double quantum; /* In the stored unit; 0 for exact positions. */
    struct h5md_table tables[TABLE_SLOTS];
    struct growing_table growing[TABLE_SLOTS];
    void *buffer;
    size_t buffer_size;
};

static struct h5md_writer *writer_new(const char *path, const struct h5md_description *description)
{
    struct h5md_writer *writer = TS_NEW(struct h5md_writer, 1);
    writer->path = memory_format("%s", path);
    writer->appender.file.descriptor = -1;
    writer->atom_count = writer->stored_count = description->atom_count;
    writer->periodic = description->periodic[0] || description->periodic[1] || description->periodic[2];
    if (description->selection) {
        writer->stored_count = description->selection_count;
        writer->selection = memory_duplicate(description->selection, writer->stored_count, sizeof(int));
    }
    TS_REQUIRE(writer->stored_count > 0);
    return writer;
}

static void writer_free(struct h5md_writer *writer)
{
    binary_file_close(&writer->appender.file);
    if (writer->draft)
        unlink(writer->draft);
    free(writer->path);
    free(writer->draft);
    free(writer->selection);
    free(writer->buffer);
    free(writer);
}

static bool writer_fail(const struct h5md_writer *writer, struct error *error)
{
    return error_prefix(error, "cannot write %s: ", writer->path);
}

static bool writer_good(const struct h5md_writer *writer, struct error *error)
{
    return binary_file_good(&writer->appender.file, error) || writer_fail(writer, error);
}

static void *scratch(struct h5md_writer *writer, size_t bytes)
{
    if (bytes > writer->buffer_size) {
        writer->buffer = memory_resize(writer->buffer, bytes, 1);
        writer->buffer_size = bytes;
    }
    return writer->buffer;
}

/* MDAnalysis reads frame 0 on opening, so a file must not be seen before it has one. */
static void give_name(struct h5md_writer *writer)
{
    if (!writer->draft || writer->appender.file.failure)
        return;
    binary_file_check(&writer->appender.file, rename(writer->draft, writer->path) == 0);
    if (writer->appender.file.failure)
        return;
    free(writer->draft);
    writer->draft = NULL;
}

struct h5md_writer *h5md_writer_create(const char *path, const struct h5md_description *description,
                                       struct error *error)
{
    struct h5md_writer *writer = writer_new(path, description);
    size_t size = 0;
    writer->parts = h5md_parts_plan(path, description->part_count, writer->stored_count);
    void *image = h5md_layout_image(description, &writer->parts, &size, error);
    bool ok = image;
    if (ok) {
        writer->draft = memory_format("%s.partial", path);
        struct binary_file file = binary_file_open(writer->draft, FILE_CREATE);
        binary_file_write(&file, 0, image, size);
        ok = appender_open(&writer->appender, file, error);
    }
    free(image);
    if (ok)
        return writer;
    writer_fail(writer, error);
    writer_free(writer);
    return NULL;
}

static bool attach(struct h5md_writer *writer, int slot, int64_t rows, struct error *error)
{
    const struct h5md_table *table = &writer->tables[slot];
    return appender_attach(&writer->appender, &writer->growing[slot], table->headers,
                           TABLE_VALUES + table->element_count, rows, error) ||
           error_prefix(error, "%s: ", table->elements[0].path);
}

static bool map_parts(struct h5md_writer *writer, int64_t frames, struct error *error)
{
    size_t size = 0;
    void *image = h5md_layout_mapping(&writer->parts, frames, &size, error);
    if (!image)
        return false;
    appender_add_mapping(&writer->appender, &writer->growing[FRAMES_SLOT], TABLE_VALUES, image, size);
    free(image);
    return true;
}

/* A file that does not match the mark is left as it is. */
static bool trim_to_mark(struct h5md_writer *writer, const struct h5md_mark *mark, struct error *error)
{
    for (int slot = FRAMES_SLOT; slot >= 0; slot--) {
        int64_t rows = slot == FRAMES_SLOT ? mark->frames : mark->rows[slot];
        if (!writer->tables[slot].element_count && rows > 0)
            return error_set(error, "it lacks %s that the checkpoint records",
                             slot == FRAMES_SLOT ? "the frames" : "a series");
        if (writer->tables[slot].element_count && !attach(writer, slot, rows, error))
            return false;
    }
    if (writer->parts.count && mark->frames > 0 &&
        !(h5md_parts_check(&writer->parts, writer->path, mark->frames, error) &&
          map_parts(writer, mark->frames, error)))
        return false;
    for (int slot = FRAMES_SLOT; slot >= 0; slot--)
        if (writer->tables[slot].element_count)
            appender_trim(&writer->appender, &writer->growing[slot]);
    return binary_file_good(&writer->appender.file, error);
}

struct h5md_writer *h5md_writer_resume(const char *path, const struct h5md_description *description,
                                       const struct h5md_mark *mark, struct error *error)
{
    struct h5md_writer *writer = writer_new(path, description);
    if (appender_open(&writer->appender, binary_file_open(path, FILE_UPDATE), error) &&
        h5md_layout_find(path, writer->stored_count, writer->tables, &writer->parts, error) &&
        trim_to_mark(writer, mark, error))
        return writer;
    error_prefix(error, "cannot continue %s: ", path);
    error_append(error, "; put back the file that belongs to the checkpoint, or start afresh");
    writer_free(writer);
    return NULL;
}

const struct h5md_parts *h5md_writer_parts(const struct h5md_writer *writer)
{
    return &writer->parts;
}

int64_t h5md_writer_frame_count(const struct h5md_writer *writer)
{
    return (int64_t)writer->growing[FRAMES_SLOT].rows;
}

static bool add_table(struct h5md_writer *writer, struct h5md_table *table, const struct h5md_series *series,
                      struct error *error)
{
    const char *path = writer->draft ? writer->draft : writer->path;
    uint64_t bytes = TABLE_LAYOUT_BYTES;
    for (int i = 0; series && i < series->constant_count; i++)
        bytes += 2 * APPEND_PAGE + 2 * sizeof(double) * series->constants[i].count;
    appender_hand_over(&writer->appender, bytes);
    if (!binary_file_good(&writer->appender.file, error) || !h5md_layout_add(path, table, series, error) ||
        !appender_open(&writer->appender, binary_file_open(path, FILE_UPDATE), error))
        return false;
    writer->tables[table->slot] = *table;
    return attach(writer, table->slot, 0, error);
}

static bool declare(struct h5md_writer *writer, struct h5md_table *table, const struct h5md_series *series,
                    struct error *error)
{
    const struct h5md_element *first = &table->elements[0];
    struct h5md_table *held = &writer->tables[table->slot];
    double row_bytes = (double)stored_size(first->type);
    for (int axis = 0; axis < first->rank; axis++)
        row_bytes *= first->shape[axis] > 0 ? first->shape[axis] : 0;
    if (row_bytes == 0 || row_bytes > MAX_ROW_BYTES)
        return error_set(error, "a row of %s would have %.3g bytes; from 1 to %.3g fit", first->path, row_bytes,
                         MAX_ROW_BYTES);
    if (!held->element_count)
        return add_table(writer, table, series, error);
    if (strcmp(held->summary, table->summary) != 0)
        return error_set(error, "%s holds %s, and cannot go on with %s; keep the setting or use another name",
                         first->path, held->summary, table->summary);
    memcpy(held->elements, table->elements, sizeof held->elements);
    return true;
}

static void add_frame_element(struct h5md_table *table, const char *name, const char *unit, enum stored_type type,
                              int rows)
{
    struct h5md_element *element = &table->elements[table->element_count++];
    *element = (struct h5md_element){.unit = unit, .type = type, .rank = 2, .shape = {rows, 3}};
    snprintf(element->path, sizeof element->path, H5MD_PARTICLES "/%s", name);
}

/* Whole picometres compress best. MDAnalysis knows no unit between those and femtometres, so finer positions stay
   floats, rounded to a power of two so that their last bits are zero. */
bool h5md_writer_declare_frames(struct h5md_writer *writer, const struct h5md_frames *frames, struct error *error)
{
    double picometres = floor(frames->precision * PM_PER_ANGSTROM + 1e-6);
    bool integers = picometres >= 1;
    double quantum = integers ? picometres : frames->precision > 0 ? exp2(floor(log2(frames->precision))) : 0;
    const char *length = integers ? "pm" : "Angstrom";
    struct h5md_table table = {.slot = FRAMES_SLOT};
    add_frame_element(&table, "position", length, integers ? STORED_INT32 : STORED_FLOAT32, writer->stored_count);
    table.elements[0].chunking = quantum > 0 ? CHUNK_COMPRESSED_AXES : CHUNK_WHOLE_ROWS;
    if (writer->parts.count) {
        table.elements[0].chunking = CHUNK_NONE;
        table.elements[0].type = STORED_FLOAT32; /* So that what is missing can read as NaN. */
    }
    if (writer->periodic)
        add_frame_element(&table, "box/edges", length, STORED_FLOAT64, 3);
    if (frames->velocities)
        add_frame_element(&table, "velocity", "Angstrom ps-1", STORED_FLOAT32, writer->stored_count);
    if (frames->forces)
        add_frame_element(&table, "force", "kcal mol-1 Angstrom-1", STORED_FLOAT32, writer->stored_count);
    snprintf(table.summary, sizeof table.summary, "positions of precision %g%s%s%s", frames->precision,
             writer->periodic ? ", cell" : "", frames->velocities ? ", velocities" : "",
             frames->forces ? ", forces" : "");
    if (!declare(writer, &table, NULL, error))
        return writer_fail(writer, error);
    writer->frames = *frames;
    writer->quantum = quantum;
    writer->scale = integers ? PM_PER_ANGSTROM : 1;
    return true;
}

/* The slot of the series at this path, or else a free one, or else -1. */
static int series_slot(const struct h5md_writer *writer, const char *path)
{
    int free_slot = -1;
    for (int slot = H5MD_MAX_SERIES - 1; slot >= 0; slot--) {
        if (!writer->tables[slot].element_count)
            free_slot = slot;
        else if (!strcmp(writer->tables[slot].elements[0].path, path))
            return slot;
    }
    return free_slot;
}

static struct h5md_table series_table(const struct h5md_series *series)
{
    TS_REQUIRE(series->rank >= 0 && series->rank <= H5MD_MAX_RANK);
    struct h5md_table table = {.element_count = 1};
    struct h5md_element *element = table.elements;
    snprintf(element->path, sizeof element->path, "%s/%s", h5md_section_path(series->section), series->name);
    element->unit = series->unit;
    element->type = series->single ? STORED_FLOAT32 : STORED_FLOAT64;
    element->chunking = series->triangular ? CHUNK_TRIANGLE : CHUNK_WHOLE_ROWS;
    element->rank = series->triangular ? 1 : series->rank;
    int used = snprintf(table.summary, sizeof table.summary, "%s%s", series->triangular ? "triangular " : "",
                        series->single ? "float32" : "float64");
    element->shape[0] = TRIANGLE_PIECE;
    for (int axis = 0; !series->triangular && axis < series->rank; axis++) {
        element->shape[axis] = series->shape[axis];
        used += snprintf(table.summary + used, sizeof table.summary - used, "[%d]", series->shape[axis]);
    }
    return table;
}

bool h5md_writer_has_room(const struct h5md_writer *writer, const struct h5md_series *series)
{
    struct h5md_table table = series_table(series);
    return series_slot(writer, table.elements[0].path) >= 0;
}

bool h5md_writer_declare_series(struct h5md_writer *writer, const struct h5md_series *series, int *handle,
                                struct error *error)
{
    const char *name = series->name;
    if (!*name || strlen(name) > H5MD_MAX_NAME || strchr(name, '/') || !strcmp(name, "."))
        return error_set(error, "\"%s\" cannot name a series in %s; use 1 to %d characters and no slash", name,
                         writer->path, H5MD_MAX_NAME);
    struct h5md_table table = series_table(series);
    *handle = table.slot = series_slot(writer, table.elements[0].path);
    if (table.slot < 0)
        return error_set(error, "%s has no room for \"%s\": a file holds at most %d series; use fewer analyses",
                         writer->path, name, H5MD_MAX_SERIES);
    return declare(writer, &table, series, error) || writer_fail(writer, error);
}

static struct dvec3 stored_vector(const struct h5md_writer *writer, const struct dvec3 *vectors, int index)
{
    return vectors[writer->selection ? writer->selection[index] : index];
}

static void add_vectors(struct h5md_writer *writer, int dataset, const struct dvec3 *vectors, double scale)
{
    TS_REQUIRE(vectors);
    struct vec3 *row = scratch(writer, writer->stored_count * sizeof *row);
    for (int i = 0; i < writer->stored_count; i++)
        row[i] = vec3_from(dvec3_scale(stored_vector(writer, vectors, i), scale));
    appender_add_row(&writer->appender, &writer->growing[FRAMES_SLOT], dataset, row);
}

/* Does what libhdf5's shuffle and deflate filters would. */
static bool add_compressed_axis(struct h5md_writer *writer, const struct dvec3 *positions, int axis,
                                struct error *error)
{
    const double scale = writer->scale;
    size_t count = writer->stored_count, bytes = 4 * count;
    uLongf packed = compressBound(bytes);
    unsigned char *shuffled = scratch(writer, bytes + packed);
    for (size_t i = 0; i < count; i++) {
        double value = dvec3_at(stored_vector(writer, positions, (int)i), axis);
        double rounded = rint(value * (scale / writer->quantum)) * writer->quantum;
        if (!(fabs(rounded) <= INT32_MAX))
            return error_set(error, "stored atom %zu lies at %g Å, too far out to round; store exact positions", i,
                             value);
        union {
            int32_t integer;
            float real;
            unsigned char bytes[4];
        } word = {(int32_t)rounded};
        if (scale == 1)
            word.real = (float)rounded;
        for (int byte = 0; byte < 4; byte++)
            shuffled[byte * count + i] = word.bytes[byte];
    }
    TS_REQUIRE(compress2(shuffled + bytes, &packed, shuffled, bytes, 1) == Z_OK);
    appender_add_chunk(&writer->appender, &writer->growing[FRAMES_SLOT], TABLE_VALUES, axis, shuffled + bytes, packed);
    return true;
}

static bool add_positions(struct h5md_writer *writer, const struct dvec3 *positions, struct error *error)
{
    if (writer->parts.count)
        return map_parts(writer, h5md_writer_frame_count(writer) + 1, error);
    if (writer->quantum == 0)
        add_vectors(writer, TABLE_VALUES, positions, 1);
    for (int axis = 0; writer->quantum > 0 && axis < 3; axis++)
        if (!add_compressed_axis(writer, positions, axis, error))
            return false;
    return true;
}

static bool commit(struct h5md_writer *writer, int slot, int64_t step, double time, struct error *error)
{
    appender_add_row(&writer->appender, &writer->growing[slot], TABLE_STEP, &step);
    appender_add_row(&writer->appender, &writer->growing[slot], TABLE_TIME, &time);
    appender_commit(&writer->appender, &writer->growing[slot]);
    if (slot == FRAMES_SLOT || !writer->tables[FRAMES_SLOT].element_count)
        give_name(writer);
    return writer_good(writer, error);
}

bool h5md_writer_append_frame(struct h5md_writer *writer, const struct frame *frame, struct error *error)
{
    TS_REQUIRE(writer->scale > 0 && frame->atom_count == writer->atom_count);
    if (!writer->periodic && cell_periodic_axes(&frame->cell) > 0)
        return error_set(error, "cannot write %s: step %lld has a cell, but the file began without one", writer->path,
                         (long long)frame->step);
    if (!add_positions(writer, frame->positions, error))
        return writer_fail(writer, error);
    int dataset = TABLE_VALUES + 1;
    if (writer->periodic) {
        struct dvec3 edges[3];
        for (int axis = 0; axis < 3; axis++)
            edges[axis] = dvec3_scale(frame->cell.edge[axis], writer->scale);
        appender_add_row(&writer->appender, &writer->growing[FRAMES_SLOT], dataset++, edges);
    }
    if (writer->frames.velocities)
        add_vectors(writer, dataset++, frame->velocities, 1000 / FS_PER_TIME_UNIT);
    if (writer->frames.forces)
        add_vectors(writer, dataset, frame->forces, 1);
    return commit(writer, FRAMES_SLOT, frame->step, frame->time, error);
}

/* The values in the element's type, followed by zeros up to `padded`. */
static const char *stored_values(struct h5md_writer *writer, const struct h5md_element *element, const double *values,
                                 size_t count, size_t padded)
{
    void *row = scratch(writer, padded * stored_size(element->type));
    for (size_t i = 0; i < padded; i++) {
        double value = i < count ? values[i] : 0;
        if (element->type == STORED_FLOAT32)
            ((float *)row)[i] = (float)value;
        else
            ((double *)row)[i] = value;
    }
    return row;
}

bool h5md_writer_append_row(struct h5md_writer *writer, int handle, int64_t step, double time, const double *values,
                            struct error *error)
{
    TS_REQUIRE(handle >= 0 && handle < H5MD_MAX_SERIES && writer->tables[handle].element_count);
    const struct h5md_element *element = writer->tables[handle].elements;
    struct growing_table *table = &writer->growing[handle];
    if (element->chunking == CHUNK_TRIANGLE) {
        size_t count = table->rows + 1, size = stored_size(element->type);
        const char *row = stored_values(writer, element, values, count, round_up((int)count, TRIANGLE_PIECE));
        for (size_t column = 0; column < count; column += TRIANGLE_PIECE)
            appender_add_chunk(&writer->appender, table, TABLE_VALUES, column, row + column * size,
                               TRIANGLE_PIECE * size);
    } else {
        size_t count = 1;
        for (int axis = 0; axis < element->rank; axis++)
            count *= element->shape[axis];
        appender_add_row(&writer->appender, table, TABLE_VALUES, stored_values(writer, element, values, count, count));
    }
    return commit(writer, handle, step, time, error);
}

bool h5md_writer_mark(struct h5md_writer *writer, struct h5md_mark *mark, struct error *error)
{
    mark->frames = h5md_writer_frame_count(writer);
    for (int slot = 0; slot < H5MD_MAX_SERIES; slot++)
        mark->rows[slot] = (int64_t)writer->growing[slot].rows;
    give_name(writer);
    binary_file_sync(&writer->appender.file);
    return writer_good(writer, error);
}

bool h5md_writer_close(struct h5md_writer *writer, struct error *error)
{
    if (!writer)
        return true;
    appender_close(&writer->appender);
    give_name(writer);
    bool ok = writer_good(writer, error);
    writer_free(writer);
    return ok;
}
