/* Positions that lie in a file as plain numbers in Å, so that they can go to a device unread. */
#pragma once

#include "base/compiler.h"

enum raw_number { RAW_FLOAT, RAW_SWAPPED_FLOAT, RAW_DOUBLE };

/* Coordinate `axis` of an atom is number first + atom x atom_step + axis x axis_step of the frame's bytes. */
struct raw_layout {
    enum raw_number number;
    int64_t first, atom_step, axis_step;
    uint32_t marker; /* Unless 0, the word before each axis, as it lies in a frame that is not damaged. */
};

struct raw_frame {
    const char *path; /* NULL if the frame has to be decoded. */
    uint64_t offset;
    size_t bytes;
    struct raw_layout layout;
};

/* x, y and z of one atom after another. */
static inline struct raw_layout raw_layout_by_atom(enum raw_number number)
{
    struct raw_layout layout = {number, 0, 3, 1, 0};
    return layout;
}
