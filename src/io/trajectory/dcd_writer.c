#include "io/trajectory/dcd.h"

#include "base/memory.h"
#include "base/units.h"

#include <stdio.h>
#include <string.h>

enum { TITLE_LINES = 2, TITLE_WIDTH = 80, NAMD_VERSION_WORD = 24 };

/* Three records, each between two copies of its size. */
struct header {
    int32_t words_opening;
    char signature[4];
    int32_t words[DCD_WORDS];
    int32_t words_closing, title_opening, title_lines;
    char title[TITLE_LINES * TITLE_WIDTH];
    int32_t title_closing, atoms_opening, atom_count, atoms_closing;
};

static size_t frame_bytes(const struct trajectory_layout *layout)
{
    return (layout->cell ? 8 + DCD_CELL_RECORD : 0) + 3 * (8 + 4 * (size_t)layout->atom_count);
}

void dcd_start(struct binary_file *file, const struct trajectory_layout *layout, uint64_t *offset)
{
    struct header header = {.signature = {'C', 'O', 'R', 'D'}, .title_lines = TITLE_LINES};
    header.words_opening = header.words_closing = DCD_FIRST_RECORD;
    header.title_opening = header.title_closing = 4 + sizeof header.title;
    header.atoms_opening = header.atoms_closing = 4;
    header.atom_count = layout->atom_count;
    header.words[DCD_INTERVAL] = (int32_t)layout->interval;
    header.words[DCD_HAS_CELL] = layout->cell;
    header.words[DCD_VERSION] = NAMD_VERSION_WORD;
    memcpy(&header.words[DCD_TIMESTEP], &(float){(float)(layout->timestep / FS_PER_TIME_UNIT)}, 4);
    char title[sizeof header.title + 1];
    const char *what = layout->velocities ? "Velocities" : layout->forces ? "Forces" : "Positions";
    snprintf(title, sizeof title, "%-80sREMARKS %-72s", "REMARKS Written by tessera " TS_VERSION, what);
    memcpy(header.title, title, sizeof header.title);
    binary_file_write(file, 0, &header, sizeof header);
    *offset = sizeof header;
}

bool dcd_find_end(struct binary_file *file, const struct trajectory_layout *layout, int64_t frame_count,
                  uint64_t *offset, struct error *error)
{
    struct header header;
    binary_file_read(file, 0, &header, sizeof header);
    if (!binary_file_good(file, error))
        return false;
    if (header.words_opening != DCD_FIRST_RECORD || header.title_lines != TITLE_LINES)
        return error_set(error, "tessera did not write it");
    if (header.atom_count != layout->atom_count || header.words[DCD_HAS_CELL] != layout->cell)
        return error_set(error, "it holds %d atoms %s a cell, not %d %s", header.atom_count,
                         header.words[DCD_HAS_CELL] ? "with" : "without", layout->atom_count,
                         layout->cell ? "with" : "without");
    int64_t held = (int64_t)((binary_file_size(file) - sizeof header) / frame_bytes(layout));
    *offset = sizeof header + frame_count * frame_bytes(layout);
    return held >= frame_count || error_set(error, "it has %lld frames where the checkpoint records %lld",
                                            (long long)held, (long long)frame_count);
}

void dcd_note_frames(struct binary_file *file, int64_t frame_count, int64_t step)
{
    uint32_t words[DCD_LAST_STEP + 1];
    binary_file_read(file, offsetof(struct header, words), words, sizeof words);
    if (frame_count == 1 && step >= 0)
        words[DCD_FIRST_STEP] = (uint32_t)step;
    words[DCD_FRAMES] = (uint32_t)frame_count;
    words[DCD_LAST_STEP] = frame_count ? words[DCD_FIRST_STEP] + (words[DCD_FRAMES] - 1) * words[DCD_INTERVAL] : 0;
    binary_file_write(file, offsetof(struct header, words), words, sizeof words);
}

/* Lengths and angles imply a right-handed cell with its first edge along x and its second in the xy plane. Gives those
   axes in the frame's own space, and a right-handed cell of the same lattice. */
static struct cell standard_orientation(struct cell cell, struct dvec3 axes[3])
{
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = dvec3_make(axis == 0, axis == 1, axis == 2);
    double determinant = cell_determinant(&cell);
    if (determinant == 0)
        return cell;
    struct dvec3 normal = dvec3_cross(cell.edge[0], cell.edge[1]);
    if (cell.edge[0].y != 0 || cell.edge[0].z != 0 || cell.edge[1].z != 0 || cell.edge[0].x < 0 || normal.z < 0) {
        axes[0] = dvec3_scale(cell.edge[0], 1 / dvec3_length(cell.edge[0]));
        axes[2] = dvec3_scale(normal, 1 / dvec3_length(normal));
        axes[1] = dvec3_cross(axes[2], axes[0]);
    }
    cell.edge[2] = dvec3_scale(cell.edge[2], determinant < 0 ? -1 : 1);
    return cell;
}

/* Writes the size on both sides of a record, and returns its body. */
static void *begin_record(char **cursor, size_t bytes)
{
    char *body = *cursor + 4;
    memcpy(*cursor, &(uint32_t){bytes}, 4);
    memcpy(body + bytes, *cursor, 4);
    *cursor = body + bytes + 4;
    return body;
}

void *dcd_encode(const struct trajectory_layout *layout, const struct cell *cell, const struct dvec3 *vectors,
                 size_t *size)
{
    *size = frame_bytes(layout);
    char *bytes = memory_resize(NULL, *size, 1), *cursor = bytes;
    struct dvec3 axes[3];
    struct cell standard = standard_orientation(layout->cell ? *cell : (struct cell){0}, axes);
    if (layout->cell) {
        double lengths[3], angles[3], cosines[3];
        cell_parameters(&standard, lengths, angles);
        for (int axis = 0; axis < 3; axis++)
            cosines[axis] = sin((90 - angles[axis]) * RADIANS_PER_DEGREE);
        double record[] = {lengths[0], cosines[2], lengths[1], cosines[1], cosines[0], lengths[2]};
        memcpy(begin_record(&cursor, sizeof record), record, sizeof record);
    }
    for (int axis = 0; axis < 3; axis++) {
        float *values = begin_record(&cursor, 4 * (size_t)layout->atom_count);
        for (int i = 0; i < layout->atom_count; i++)
            values[i] = (float)dvec3_dot(axes[axis], vectors[i]);
    }
    return bytes;
}
