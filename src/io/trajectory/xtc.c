#include "io/trajectory/xtc.h"

#include "base/intrinsics.h"
#include "base/memory.h"
#include "io/trajectory/frame_source.h"
#include "io/trajectory/xtc_packing.h"

#include <endian.h>
#include <stdlib.h>

/* The words that start a frame. Up to MAX_PLAIN_ATOMS atoms follow as plain floats from WORD_PRECISION on. */
enum word {
    WORD_MAGIC,
    WORD_ATOMS,
    WORD_STEP,
    WORD_TIME,
    WORD_CELL,
    WORD_ATOMS_AGAIN = WORD_CELL + 9,
    WORD_PRECISION,
    WORD_LOW,
    WORD_HIGH = WORD_LOW + 3,
    WORD_LEVEL = WORD_HIGH + 3,
    WORD_BYTES, /* Takes two words under MAGIC_LONG. */
    HEADER_WORDS = WORD_BYTES + 2
};
enum { MAGIC = 1995, MAGIC_LONG = 2023, MAX_PLAIN_ATOMS = 9, ANGSTROM_PER_NM = 10, LEAST_BITS_AN_ATOM = 2 };
#define USUAL_PRECISION 0.01
#define LARGEST_POINT 0x1p30

static int32_t word_at(const void *words, int index)
{
    uint32_t word;
    memcpy(&word, (const char *)words + 4 * (size_t)index, 4);
    return (int32_t)be32toh(word);
}

static double real_at(const void *words, int index)
{
    return float_from_bits(word_at(words, index));
}

static struct dvec3 vector_at(const void *words, int index)
{
    struct dvec3 vector = {real_at(words, index), real_at(words, index + 1), real_at(words, index + 2)};
    return dvec3_scale(vector, ANGSTROM_PER_NM);
}

/* Where a frame's positions lie within it. */
struct extent {
    uint64_t start, bytes;
};

static struct extent positions_extent(const void *header)
{
    int atoms = word_at(header, WORD_ATOMS);
    uint64_t first = (uint32_t)word_at(header, WORD_BYTES);
    if (atoms <= MAX_PLAIN_ATOMS)
        return (struct extent){4 * WORD_PRECISION, 12 * (uint64_t)atoms};
    if (word_at(header, WORD_MAGIC) == MAGIC)
        return (struct extent){4 * (WORD_BYTES + 1), first};
    return (struct extent){4 * HEADER_WORDS, first << 32 | (uint32_t)word_at(header, WORD_BYTES + 1)};
}

static uint64_t frame_bytes(struct extent extent)
{
    return extent.start + (extent.bytes + 3) / 4 * 4;
}

/* Frames differ in size, so finding one takes a walk over all before it. */
struct frame_index {
    uint64_t *offsets; /* One more than there are frames. */
    int64_t count;
    int atom_count;
    bool cut_off;
};

static bool check_header(const uint32_t *header, struct frame_index *index, struct error *error)
{
    int magic = word_at(header, WORD_MAGIC), atoms = word_at(header, WORD_ATOMS);
    long long frame = index->count;
    if (magic != MAGIC && magic != MAGIC_LONG)
        return error_set(error, "frame %lld does not start as an XTC frame does", frame);
    if (index->count > 0 && atoms != index->atom_count)
        return error_set(error, "frame %lld has %d atoms, but those before it have %d", frame, atoms,
                         index->atom_count);
    index->atom_count = atoms;
    return (atoms > 0 && atoms == word_at(header, WORD_ATOMS_AGAIN)) ||
           error_set(error, "frame %lld claims both %d and %d atoms; the file is damaged", frame, atoms,
                     word_at(header, WORD_ATOMS_AGAIN));
}

static bool index_frames(struct binary_file *file, int64_t limit, struct frame_index *index, struct error *error)
{
    uint64_t size = binary_file_size(file), offset = 0;
    for (;; index->count++) {
        index->offsets = memory_grow(index->offsets, index->count, sizeof offset);
        index->offsets[index->count] = offset;
        uint64_t left = size - offset;
        uint32_t header[HEADER_WORDS] = {0};
        index->cut_off = left > 0;
        if (left < 4 * WORD_PRECISION || index->count == limit)
            return binary_file_good(file, error);
        binary_file_read(file, offset, header, left < sizeof header ? left : sizeof header);
        if (!binary_file_good(file, error) || !check_header(header, index, error))
            return false;
        struct extent extent = positions_extent(header);
        if (extent.bytes > left || frame_bytes(extent) > left)
            return true;
        if (8 * extent.bytes < LEAST_BITS_AN_ATOM * (uint64_t)index->atom_count)
            return error_set(error, "frame %lld claims %d atoms, more than its %llu bytes hold; the file is damaged",
                             (long long)index->count, index->atom_count, (unsigned long long)extent.bytes);
        offset += frame_bytes(extent);
    }
}

struct xtc {
    struct binary_file file;
    struct frame_index index;
    unsigned char *buffer;
};

static bool xtc_open(struct frame_source *source, const char *path, struct error *error)
{
    struct xtc *xtc = source->state = TS_NEW(struct xtc, 1);
    xtc->file = binary_file_open(path, FILE_READ);
    if (!index_frames(&xtc->file, INT64_MAX, &xtc->index, error))
        return false;
    if (xtc->index.count == 0)
        return error_set(error, "it is cut off in its first frame");
    uint64_t largest = 0, *offsets = xtc->index.offsets;
    for (int64_t i = 0; i < xtc->index.count; i++)
        largest = offsets[i + 1] - offsets[i] > largest ? offsets[i + 1] - offsets[i] : largest;
    xtc->buffer = memory_allocate(largest + XTC_PADDING, 1);
    source->atom_count = xtc->index.atom_count;
    source->frame_count = xtc->index.count;
    source->cut_off = xtc->index.cut_off;
    return true;
}

static bool xtc_read(struct frame_source *source, int64_t index, struct frame *frame, struct error *error)
{
    struct xtc *xtc = source->state;
    const unsigned char *words = xtc->buffer;
    uint64_t offset = xtc->index.offsets[index], size = xtc->index.offsets[index + 1] - offset;
    binary_file_read(&xtc->file, offset, xtc->buffer, size);
    if (!binary_file_good(&xtc->file, error))
        return false;
    struct extent extent = positions_extent(words);
    if (word_at(words, WORD_ATOMS) != frame->atom_count || extent.bytes > size || frame_bytes(extent) != size)
        return error_set(error, "the file has changed since it was opened; run the command again");
    frame->step = (uint32_t)word_at(words, WORD_STEP);
    frame->time = real_at(words, WORD_TIME);
    struct xtc_packing packing = {.level = word_at(words, WORD_LEVEL), .bytes = extent.bytes};
    for (int axis = 0; axis < 3; axis++) {
        frame->cell.edge[axis] = vector_at(words, WORD_CELL + 3 * axis);
        packing.low[axis] = word_at(words, WORD_LOW + axis);
        packing.high[axis] = word_at(words, WORD_HIGH + axis);
    }
    if (frame->atom_count > MAX_PLAIN_ATOMS)
        return xtc_unpack(words + extent.start, &packing, ANGSTROM_PER_NM / real_at(words, WORD_PRECISION),
                          frame->positions, frame->atom_count) ||
               error_set(error, "its packed positions are damaged");
    for (int atom = 0; atom < frame->atom_count; atom++)
        frame->positions[atom] = vector_at(words, WORD_PRECISION + 3 * atom);
    return true;
}

static void xtc_close(void *state)
{
    struct xtc *xtc = state;
    binary_file_close(&xtc->file);
    free(xtc->index.offsets);
    free(xtc->buffer);
    free(xtc);
}

const struct frame_reader xtc_reader = {xtc_open, xtc_read, xtc_close, NULL};

bool xtc_find_end(struct binary_file *file, const struct trajectory_layout *layout, int64_t frame_count,
                  uint64_t *offset, struct error *error)
{
    struct frame_index index = {0};
    bool ok = index_frames(file, frame_count, &index, error);
    if (ok && index.count < frame_count)
        ok = error_set(error, "it has %lld frames where the checkpoint records %lld", (long long)index.count,
                       (long long)frame_count);
    if (ok && index.count > 0 && index.atom_count != layout->atom_count)
        ok = error_set(error, "it holds %d atoms, not %d", index.atom_count, layout->atom_count);
    *offset = index.offsets[index.count];
    free(index.offsets);
    return ok;
}

static void set_word(uint32_t *words, int index, int64_t value)
{
    words[index] = htobe32((uint32_t)value);
}

static void set_vector(uint32_t *words, int index, struct dvec3 vector)
{
    for (int axis = 0; axis < 3; axis++)
        set_word(words, index + axis, bits_from_float((float)(dvec3_at(vector, axis) / ANGSTROM_PER_NM)));
}

static uint32_t *frame_words(const struct frame *frame, int atom_count, size_t size)
{
    uint32_t *words = memory_allocate(size, 1);
    set_word(words, WORD_MAGIC, MAGIC);
    set_word(words, WORD_ATOMS, atom_count);
    set_word(words, WORD_STEP, frame->step);
    set_word(words, WORD_TIME, bits_from_float((float)frame->time));
    for (int axis = 0; axis < 3; axis++)
        set_vector(words, WORD_CELL + 3 * axis, frame->cell.edge[axis]);
    set_word(words, WORD_ATOMS_AGAIN, atom_count);
    return words;
}

static int32_t *round_positions(const struct dvec3 *positions, int count, double scale, struct error *error)
{
    int32_t *points = memory_resize(NULL, 3 * (size_t)count, sizeof *points);
    for (int atom = 0; atom < count; atom++)
        for (int axis = 0; axis < 3; axis++) {
            double value = dvec3_at(positions[atom], axis);
            if (!(fabs(value * scale) < LARGEST_POINT - 1)) {
                error_set(error, "stored atom %d lies at %g Å, too far out for XTC; use DCD or H5MD", atom, value);
                free(points);
                return NULL;
            }
            points[3 * (size_t)atom + axis] = (int32_t)lrint(value * scale);
        }
    return points;
}

void *xtc_encode(const struct trajectory_layout *layout, const struct frame *frame, const struct dvec3 *positions,
                 size_t *size, struct error *error)
{
    int count = layout->atom_count;
    if (count <= MAX_PLAIN_ATOMS) {
        *size = 4 * (WORD_PRECISION + 3 * (size_t)count);
        uint32_t *words = frame_words(frame, count, *size);
        for (int atom = 0; atom < count; atom++)
            set_vector(words, WORD_PRECISION + 3 * atom, positions[atom]);
        return words;
    }
    float per_nm = (float)(ANGSTROM_PER_NM / (layout->precision > 0 ? layout->precision : USUAL_PRECISION));
    int32_t *points = round_positions(positions, count, (double)per_nm / ANGSTROM_PER_NM, error);
    if (!points)
        return NULL;
    struct xtc_packing packing;
    unsigned char *packed = xtc_pack(points, count, &packing);
    free(points);
    bool is_long = packing.bytes > INT32_MAX;
    struct extent extent = {4 * (uint64_t)(WORD_BYTES + 1 + is_long), packing.bytes};
    *size = frame_bytes(extent);
    uint32_t *words = frame_words(frame, count, *size);
    set_word(words, WORD_MAGIC, is_long ? MAGIC_LONG : MAGIC);
    set_word(words, WORD_PRECISION, bits_from_float(per_nm));
    for (int axis = 0; axis < 3; axis++) {
        set_word(words, WORD_LOW + axis, packing.low[axis]);
        set_word(words, WORD_HIGH + axis, packing.high[axis]);
    }
    set_word(words, WORD_LEVEL, packing.level);
    set_word(words, WORD_BYTES, (int64_t)(packing.bytes >> 32));
    set_word(words, WORD_BYTES + is_long, (int64_t)packing.bytes);
    memcpy((char *)words + extent.start, packed, packing.bytes);
    free(packed);
    return words;
}
