/* .gro files: a title, the atom count, a line of fixed columns for each atom, and the cell. */
#include "io/gromacs/gromacs.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/text.h"

#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 5, FIRST_COORDINATE = 4 * LABEL_WIDTH, NARROWEST = 5, WIDEST = 30 };

/* What turns the file's nm/ps into Å per time unit. */
static const double VELOCITY_UNIT = ANGSTROMS_PER_NM * FS_PER_TIME_UNIT / 1000;

/* The edge and the axis of each number on the last line. */
static const int BOX_ORDER[9][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}};

/* A title is free text, so a "t=" or "step=" with no number after it means nothing. */
static void read_title(char *title, struct frame *frame)
{
    const char *previous = "";
    for (const char *word = text_word(&title); word; previous = word, word = text_word(&title)) {
        double value = 0;
        if (!strcmp(previous, "t=") && text_to_real(word, &value))
            frame->time = value;
        if (!strcmp(previous, "step=") && text_to_real(word, &value) && fabs(value) < 0x1p53)
            frame->step = (int64_t)value;
    }
}

/* Any precision is allowed; the distance between decimal points gives the width of the columns. */
struct columns {
    int width, point;
};

static bool find_columns(const struct text *text, struct columns *columns, struct error *error)
{
    const char *start = text->line + int_min(text->length, FIRST_COORDINATE);
    const char *first = strchr(start, '.'), *second = first ? strchr(first + 1, '.') : NULL;
    if (!second || second - first < NARROWEST || second - first > WIDEST || first - start >= second - first)
        return text_fail(text, error, "expected x, y and z with decimal points, in equal columns from column 21 on");
    *columns = (struct columns){(int)(second - first), (int)(first - start)};
    return true;
}

static bool read_vector(const struct text *text, struct columns columns, bool velocity, struct dvec3 *vector,
                        struct error *error)
{
    double values[3];
    for (int axis = 0; axis < 3; axis++) {
        char field[WIDEST + 1];
        int first = FIRST_COORDINATE + (3 * velocity + axis) * columns.width;
        if (!text_real(text, text_field(text, first, columns.width, field), velocity ? "a velocity" : "a coordinate",
                       &values[axis], error))
            return error_append(error, ". Is the atom count on line 2 right, and are the columns aligned?");
        if (first + columns.width > text->length || (!velocity && text->line[first + columns.point] != '.'))
            return text_fail(text, error, "\"%s\" is out of line with the first atom's columns; align it with blanks",
                             field);
    }
    *vector = dvec3_scale(dvec3_make(values[0], values[1], values[2]), velocity ? VELOCITY_UNIT : ANGSTROMS_PER_NM);
    return true;
}

/* Residue numbers that overflowed into stars or letters still tell residues apart. */
static void read_names(const struct text *text, const char *previous_line, struct topology *names)
{
    struct atom atom = {0};
    char number[LABEL_WIDTH + 1];
    text_field(text, LABEL_WIDTH, LABEL_WIDTH, atom.residue_name);
    text_field(text, 2 * LABEL_WIDTH, LABEL_WIDTH, atom.name);
    if (names->atom_count > 0)
        atom.residue =
            names->atoms[names->atom_count - 1].residue + (strncmp(text->line, previous_line, 2 * LABEL_WIDTH) != 0);
    if (!text_to_int(text_field(text, 0, LABEL_WIDTH, number), &atom.residue_id))
        atom.residue_id = atom.residue + 1;
    TS_APPEND(names->atoms, names->atom_count, atom);
}

static bool read_atoms(struct text *text, struct topology *names, struct frame *frame, struct error *error)
{
    struct columns columns = {0};
    frame->positions = TS_NEW(struct dvec3, frame->atom_count);
    for (int atom = 0; atom < frame->atom_count; atom++) {
        const char *previous_line = text->line;
        if (!text_next_filled(text))
            return text_fail(text, error, "the file ends after %d of its %d atoms", atom, frame->atom_count);
        if (atom == 0 && !find_columns(text, &columns, error))
            return false;
        if (!read_vector(text, columns, false, &frame->positions[atom], error))
            return false;
        /* Tools that add a ligand, solvent or ions leave out their velocities. */
        bool moves = !text_is_blank(text->line + FIRST_COORDINATE + 3 * columns.width);
        if (moves && !frame->velocities)
            frame->velocities = TS_NEW(struct dvec3, frame->atom_count);
        if (moves && !read_vector(text, columns, true, &frame->velocities[atom], error))
            return false;
        if (names)
            read_names(text, previous_line, names);
    }
    return true;
}

static bool read_box(struct text *text, struct cell *cell, struct error *error)
{
    char *words[9];
    text_next_filled(text);
    int count = text_split(text->line, words, TS_COUNT(words));
    if (count != 3 && count != 9)
        return text_fail(text, error, "expected the box, as 3 or 9 numbers. Is the atom count on line 2 right?");
    double edges[3][3] = {{0}};
    for (int i = 0; i < count; i++)
        if (!text_real(text, words[i], "a number of the box", &edges[BOX_ORDER[i][0]][BOX_ORDER[i][1]], error))
            return error_append(error, ". Is the atom count on line 2 right?");
    for (int edge = 0; edge < 3; edge++)
        cell->edge[edge] = dvec3_scale(dvec3_make(edges[edge][0], edges[edge][1], edges[edge][2]), ANGSTROMS_PER_NM);
    return true;
}

static bool read_frame(struct text *text, struct topology *names, struct frame *frame, struct error *error)
{
    text_next(text);
    read_title(text->line, frame);
    text_next_filled(text);
    char *cursor = text->line;
    if (!text_int(text, text_word(&cursor), "the atom count, on the line after the title,", &frame->atom_count, error))
        return false;
    if (frame->atom_count < 1 || (size_t)frame->atom_count > text_remaining(text) / FIRST_COORDINATE)
        return text_fail(text, error, "the file cannot hold %d atoms; correct the count, or copy the file again",
                         frame->atom_count);
    return read_atoms(text, names, frame, error) && read_box(text, &frame->cell, error);
}

bool gromacs_parse_gro(struct text *text, struct topology *names, struct frame *frame, struct error *error)
{
    *frame = (struct frame){0};
    if (names)
        *names = (struct topology){0};
    if (read_frame(text, names, frame, error))
        return true;
    frame_clear(frame);
    if (names)
        topology_clear(names);
    return false;
}

bool gromacs_read_gro(const char *path, struct frame *frame, struct error *error)
{
    struct text text;
    *frame = (struct frame){0};
    bool ok = text_open(&text, path, error) && gromacs_parse_gro(&text, NULL, frame, error);
    text_close(&text);
    return ok;
}
