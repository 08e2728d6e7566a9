/* The groups, attributes and empty datasets of an H5MD file, all made by libhdf5. */
#pragma once

#include "io/hdf5_scope.h"
#include "io/trajectory/h5md_writer.h"
#include "io/trajectory/hdf5_append.h"

#define H5MD_PARTICLES "/particles/trajectory"
#define H5MD_POSITIONS H5MD_PARTICLES "/position/value"

enum stored_type { STORED_INT32, STORED_INT64, STORED_FLOAT32, STORED_FLOAT64 };

/* How the `value` of an element is cut into chunks. */
enum chunking {
    CHUNK_WHOLE_ROWS,
    CHUNK_COMPRESSED_AXES, /* A shuffled and deflated chunk for each of x, y and z. */
    CHUNK_TRIANGLE,        /* Each row in pieces of TRIANGLE_PIECE numbers, as far as the diagonal. */
    CHUNK_NONE,            /* A virtual dataset, whose rows lie in the file's parts. */
};
enum { TRIANGLE_PIECE = 128 };

/* What H5MD calls a time-dependent element: a group of step, time and value. */
struct h5md_element {
    char path[96];
    const char *unit;
    enum stored_type type;
    enum chunking chunking;
    int rank, shape[H5MD_MAX_RANK]; /* Of one row. */
};

/* The datasets of a table are its step, its time, and the values of its elements. */
enum { TABLE_STEP, TABLE_TIME, TABLE_VALUES, TABLE_MAX_ELEMENTS = TABLE_MAX_DATASETS - TABLE_VALUES };

/* Elements that grow together. The first names the table. */
struct h5md_table {
    struct h5md_element elements[TABLE_MAX_ELEMENTS];
    int element_count;
    int slot;          /* Where a mark keeps its length: an index into `rows`, or FRAMES_SLOT. */
    char summary[128]; /* Says what a row holds. A table is continued only under the same summary. */
    uint64_t headers[TABLE_MAX_DATASETS];
};
enum { FRAMES_SLOT = H5MD_MAX_SERIES, TABLE_SLOTS };

size_t stored_size(enum stored_type type);
const char *h5md_section_path(enum h5md_section section);

/* The bytes of a file without tables. Release with free(). */
void *h5md_layout_image(const struct h5md_description *description, const struct h5md_parts *parts, size_t *size,
                        struct error *error);

/* The bytes of a file whose only dataset joins so many frames of the parts. Release with free(). */
void *h5md_layout_mapping(const struct h5md_parts *parts, int64_t frames, size_t *size, struct error *error);

/* Finds none in a single file. */
bool h5md_layout_parts(hid_t file, struct h5md_parts *parts, struct error *error);

/* Adds a table to a file that appender_hand_over has closed, and notes its headers. `series` is NULL for frames. */
bool h5md_layout_add(const char *path, struct h5md_table *table, const struct h5md_series *series, struct error *error);

/* Fills in the path, headers and summary of each table in the file, at its slot. */
bool h5md_layout_find(const char *path, int atom_count, struct h5md_table tables[TABLE_SLOTS], struct h5md_parts *parts,
                      struct error *error);

/* Fails for a file of a later format version. `version` is 0 for other programs' files. */
bool h5md_layout_version(hid_t file, int *version, struct error *error);
