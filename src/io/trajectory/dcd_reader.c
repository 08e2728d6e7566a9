#include "base/memory.h"
#include "base/units.h"
#include "io/trajectory/dcd.h"
#include "io/trajectory/frame_source.h"

#include <stdlib.h>
#include <string.h>

enum { LAST_VERSION_WITH_ANGLES = 25, TITLE_LINE = 80 };

struct dcd {
    struct binary_file file;
    bool swapped, has_cell, shape_matrix;
    int marker, axes; /* A record's size takes 4 or 8 bytes. CHARMM may store a fourth axis. */
    int32_t first_step, interval;
    double timestep;      /* ps */
    uint64_t first_frame; /* Its offset. */
    /* With fixed atoms, only the first frame is complete; the others hold the atoms in `moving`. */
    int moving_count;
    int32_t *moving;
    struct dvec3 *complete;
    char *buffer;
};

static void swap_words(const struct dcd *dcd, void *data, size_t count, size_t size)
{
    for (char *word = data; dcd->swapped && word < (char *)data + count * size; word += size)
        for (size_t i = 0; i < size / 2; i++) {
            char byte = word[i];
            word[i] = word[size - 1 - i];
            word[size - 1 - i] = byte;
        }
}

static uint64_t marker_value(const struct dcd *dcd, const void *marker)
{
    uint64_t value = 0;
    memcpy(&value, marker, dcd->marker);
    swap_words(dcd, &value, 1, dcd->marker);
    return value;
}

static uint64_t record_size_at(struct dcd *dcd, uint64_t offset)
{
    char marker[8];
    binary_file_read(&dcd->file, offset, marker, dcd->marker);
    return marker_value(dcd, marker);
}

/* Reads a header record that must have this size, and moves past it. `data` may be NULL. */
static bool read_record(struct dcd *dcd, uint64_t *offset, void *data, uint64_t bytes)
{
    bool framed = record_size_at(dcd, *offset) == bytes && bytes <= INT32_MAX &&
                  record_size_at(dcd, *offset + dcd->marker + bytes) == bytes;
    if (framed && data)
        binary_file_read(&dcd->file, *offset + dcd->marker, data, bytes);
    *offset += bytes + 2 * (uint64_t)dcd->marker;
    return framed;
}

/* MDAnalysis long wrote markers that are 80 bytes short of the lines that the record counts. */
static bool skip_title(struct dcd *dcd, uint64_t *offset)
{
    uint64_t start = *offset, stated = record_size_at(dcd, start);
    if (read_record(dcd, offset, NULL, stated))
        return true;
    uint32_t lines = 0;
    binary_file_read(&dcd->file, start + dcd->marker, &lines, sizeof lines);
    swap_words(dcd, &lines, 1, sizeof lines);
    *offset = start + 2 * (uint64_t)dcd->marker + sizeof lines + TITLE_LINE * (uint64_t)lines;
    return record_size_at(dcd, *offset - dcd->marker) == stated;
}

/* The size and place of the first record tell the byte order and the width of the markers. */
static bool detect_framing(struct dcd *dcd, const char start[DCD_START_BYTES])
{
    for (int variant = 0; variant < 4; variant++) {
        dcd->marker = variant < 2 ? 4 : 8;
        dcd->swapped = variant % 2;
        const char *signature = start + dcd->marker;
        if (marker_value(dcd, start) == DCD_FIRST_RECORD &&
            (!memcmp(signature, "CORD", 4) || !memcmp(signature, "VELD", 4)))
            return true;
    }
    return false;
}

bool dcd_has_signature(const char start[DCD_START_BYTES])
{
    return detect_framing(&(struct dcd){0}, start);
}

/* X-PLOR's files have version 0, a time step in double precision, and no flags. Returns the count of fixed atoms. */
static int take_words(struct dcd *dcd, int32_t *words)
{
    double wide_timestep;
    float timestep;
    memcpy(&wide_timestep, &words[DCD_TIMESTEP], sizeof wide_timestep);
    swap_words(dcd, &wide_timestep, 1, sizeof wide_timestep);
    swap_words(dcd, words, DCD_WORDS, 4);
    memcpy(&timestep, &words[DCD_TIMESTEP], sizeof timestep);
    bool charmm = words[DCD_VERSION] != 0;
    dcd->timestep = (charmm ? timestep : wide_timestep) * FS_PER_TIME_UNIT / 1000;
    dcd->first_step = words[DCD_FIRST_STEP];
    dcd->interval = words[DCD_INTERVAL];
    dcd->has_cell = charmm && words[DCD_HAS_CELL];
    dcd->axes = charmm && words[DCD_FOUR_AXES] == 1 ? 4 : 3;
    dcd->shape_matrix = words[DCD_VERSION] > LAST_VERSION_WITH_ANGLES;
    return words[DCD_FIXED_ATOMS];
}

static uint64_t cell_bytes(const struct dcd *dcd)
{
    return dcd->has_cell ? 2 * (uint64_t)dcd->marker + DCD_CELL_RECORD : 0;
}

static uint64_t frame_bytes(const struct dcd *dcd, int atom_count)
{
    return cell_bytes(dcd) + dcd->axes * (2 * (uint64_t)dcd->marker + 4 * (uint64_t)atom_count);
}

static bool damaged_header(const struct dcd *dcd, struct error *error)
{
    return binary_file_good(&dcd->file, error) && error_set(error, "its DCD header is damaged");
}

static bool read_moving_atoms(struct dcd *dcd, int atom_count, struct error *error)
{
    dcd->moving = TS_NEW(int32_t, dcd->moving_count);
    if (!read_record(dcd, &dcd->first_frame, dcd->moving, 4 * (uint64_t)dcd->moving_count))
        return damaged_header(dcd, error);
    swap_words(dcd, dcd->moving, dcd->moving_count, 4);
    for (int i = 0; i < dcd->moving_count; i++)
        if (dcd->moving[i] < 1 || dcd->moving[i]-- > atom_count)
            return error_set(error, "its list of moving atoms names one that is not among the %d", atom_count);
    return true;
}

static bool dcd_open(struct frame_source *source, const char *path, struct error *error)
{
    struct dcd *dcd = source->state = TS_NEW(struct dcd, 1);
    dcd->file = binary_file_open(path, FILE_READ);
    char start[DCD_START_BYTES];
    binary_file_read(&dcd->file, 0, start, sizeof start);
    if (!detect_framing(dcd, start))
        return binary_file_good(&dcd->file, error) && error_set(error, "it does not start as a DCD file does");
    int32_t words[1 + DCD_WORDS], atoms = 0;
    uint64_t *offset = &dcd->first_frame, size = binary_file_size(&dcd->file);
    if (!read_record(dcd, offset, words, sizeof words) || !skip_title(dcd, offset) ||
        !read_record(dcd, offset, &atoms, 4))
        return damaged_header(dcd, error);
    int fixed = take_words(dcd, words + 1);
    swap_words(dcd, &atoms, 1, 4);
    if (atoms < 1 || fixed < 0 || fixed > atoms)
        return error_set(error, "its header claims %d atoms, %d of them fixed", atoms, fixed);
    source->atom_count = atoms;
    dcd->moving_count = atoms - fixed;
    if (*offset == size)
        return true;
    if (frame_bytes(dcd, atoms) > size - *offset)
        return error_set(error, "its header claims %d atoms, but its %llu bytes hold no frame of them; it is cut off",
                         atoms, (unsigned long long)size);
    if (fixed && !read_moving_atoms(dcd, atoms, error))
        return false;
    /* The size decides, as programs that were killed leave the header's count behind. */
    uint64_t second_frame = *offset + frame_bytes(dcd, atoms), stride = frame_bytes(dcd, dcd->moving_count);
    source->frame_count = size < second_frame ? 0 : 1 + (int64_t)((size - second_frame) / stride);
    source->cut_off = size < second_frame || (size - second_frame) % stride != 0;
    dcd->buffer = memory_allocate(frame_bytes(dcd, atoms), 1);
    return true;
}

/* Newer CHARMM stores the lower triangle of a symmetric matrix of edges; the others a, gamma, b, beta, alpha and c,
   with the angles as cosines or in degrees. */
static struct cell cell_from_record(const struct dcd *dcd, const double *values)
{
    double lengths[] = {values[0], values[2], values[5]}, angles[] = {values[4], values[3], values[1]};
    if (dcd->shape_matrix && !(angles[0] == 90 && angles[1] == 90 && angles[2] == 90))
        return (struct cell){.edge = {{values[0], values[1], values[3]},
                                      {values[1], values[2], values[4]},
                                      {values[3], values[4], values[5]}}};
    if (lengths[0] == 0 && lengths[1] == 0 && lengths[2] == 0)
        return (struct cell){0};
    if (fabs(angles[0]) <= 1 && fabs(angles[1]) <= 1 && fabs(angles[2]) <= 1)
        for (int axis = 0; axis < 3; axis++)
            angles[axis] = 90 - asin(angles[axis]) / RADIANS_PER_DEGREE;
    return cell_from_parameters(lengths, angles);
}

/* The body of the record at the cursor, in this machine's byte order, or NULL if it has another size. */
static void *take_record(const struct dcd *dcd, char **cursor, size_t count, size_t size)
{
    char *body = *cursor + dcd->marker;
    *cursor = body + count * size + dcd->marker;
    if (marker_value(dcd, body - dcd->marker) != count * size || marker_value(dcd, body + count * size) != count * size)
        return NULL;
    swap_words(dcd, body, count, size);
    return body;
}

/* `atoms` says where the frame's `count` positions go, or is NULL for all in order. */
static bool read_frame_at(struct dcd *dcd, uint64_t offset, int count, const int32_t *atoms, struct frame *frame,
                          struct error *error)
{
    binary_file_read(&dcd->file, offset, dcd->buffer, frame_bytes(dcd, count));
    if (!binary_file_good(&dcd->file, error))
        return false;
    char *cursor = dcd->buffer;
    if (dcd->has_cell) {
        double values[6];
        const void *record = take_record(dcd, &cursor, 6, sizeof(double));
        if (!record)
            return error_set(error, "it lacks the cell that the header promises; the file is damaged");
        frame->cell = cell_from_record(dcd, memcpy(values, record, sizeof values));
    }
    const float *x = take_record(dcd, &cursor, count, 4);
    const float *y = take_record(dcd, &cursor, count, 4);
    const float *z = take_record(dcd, &cursor, count, 4);
    if (!x || !y || !z)
        return error_set(error, "it does not hold the %d atoms that the header promises; the file is damaged", count);
    for (int i = 0; i < count; i++)
        frame->positions[atoms ? atoms[i] : i] = dvec3_make(x[i], y[i], z[i]);
    return true;
}

static bool dcd_read(struct frame_source *source, int64_t index, struct frame *frame, struct error *error)
{
    struct dcd *dcd = source->state;
    int atoms = source->atom_count;
    frame->step = dcd->first_step + index * dcd->interval;
    frame->time = (double)frame->step * dcd->timestep;
    if (index == 0 || (dcd->moving && !dcd->complete)) {
        if (!read_frame_at(dcd, dcd->first_frame, atoms, NULL, frame, error))
            return false;
        if (dcd->moving && !dcd->complete)
            dcd->complete = memory_duplicate(frame->positions, atoms, sizeof(struct dvec3));
    }
    if (index == 0)
        return true;
    if (dcd->moving)
        memcpy(frame->positions, dcd->complete, atoms * sizeof(struct dvec3));
    uint64_t offset = dcd->first_frame + frame_bytes(dcd, atoms) + (index - 1) * frame_bytes(dcd, dcd->moving_count);
    return read_frame_at(dcd, offset, dcd->moving_count, dcd->moving, frame, error);
}

static bool dcd_locate(struct frame_source *source, int64_t index, struct raw_frame *raw)
{
    const struct dcd *dcd = source->state;
    if (dcd->moving || dcd->marker != 4)
        return false;
    int64_t record = source->atom_count + 2; /* In words, with its markers. */
    uint32_t marker = 4 * (uint32_t)source->atom_count;
    swap_words(dcd, &marker, 1, sizeof marker);
    raw->offset = dcd->first_frame + index * frame_bytes(dcd, source->atom_count) + cell_bytes(dcd);
    raw->bytes = 3 * record * sizeof(float);
    raw->layout = (struct raw_layout){dcd->swapped ? RAW_SWAPPED_FLOAT : RAW_FLOAT, 1, 1, record, marker};
    return true;
}

static void dcd_close(void *state)
{
    struct dcd *dcd = state;
    binary_file_close(&dcd->file);
    free(dcd->moving);
    free(dcd->complete);
    free(dcd->buffer);
    free(dcd);
}

const struct frame_reader dcd_reader = {dcd_open, dcd_read, dcd_close, dcd_locate};
