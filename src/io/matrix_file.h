/* An HDF5 file with one square float32 matrix, which several processes fill tile by tile. The matrix is stored in one
   piece, so they write to its bytes directly, and need no parallel libhdf5. The file keeps a draft's name until
   file_publish of io/safe_file.h. */
#pragma once

#include "base/error.h"

enum { MATRIX_PAGE = 4096 }; /* A large matrix starts at a multiple of this. */

/* Plain data, which may be sent to other ranks. */
struct matrix_layout {
    int64_t size, offset;
};

/* Makes the dataset `name` and reserves its room on the disk. `frames` labels the rows, as the dataset /frame. */
bool matrix_file_create(const char *path, const char *name, const char *unit, const int64_t *frames, int64_t size,
                        struct matrix_layout *layout, struct error *error);

struct matrix_file {
    const char *path;
    struct matrix_layout layout;
    int descriptor, unbuffered; /* The second is -1 on file systems without O_DIRECT. */
};

bool matrix_file_open(struct matrix_file *file, const char *path, struct matrix_layout layout, struct error *error);

struct matrix_tile {
    int64_t first_row, first_column;
    int rows, columns;
};

/* `values` are the tile's from index `first` on, row after row. Several threads may call at once. Whole rows are the
   fastest, and from page-aligned memory they bypass the page cache. */
bool matrix_file_write(const struct matrix_file *file, struct matrix_tile tile, size_t first, size_t count,
                       const float *values, struct error *error);
bool matrix_file_close(struct matrix_file *file, struct error *error);
