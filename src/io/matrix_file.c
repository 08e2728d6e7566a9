#include "io/matrix_file.h"

#include "io/hdf5_scope.h"
#include "io/safe_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static bool write_skeleton(const char *draft, const char *name, const char *unit, const int64_t *frames,
                           struct matrix_layout *layout, struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hsize_t shape[2] = {layout->size, layout->size};
    hid_t file = hdf5_keep(&scope, H5Fcreate(draft, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hdf5_add_dataset(&scope, file, "frame", H5T_NATIVE_INT64, 1, shape, frames);
    hid_t properties = hdf5_keep(&scope, H5Pcreate(H5P_DATASET_CREATE));
    hdf5_check(&scope, H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
    hdf5_check(&scope, H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    hid_t space = hdf5_keep(&scope, H5Screate_simple(2, shape, NULL));
    hid_t matrix =
        hdf5_keep(&scope, H5Dcreate2(file, name, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, properties, H5P_DEFAULT));
    hdf5_add_text(&scope, matrix, "unit", unit);
    layout->offset = (int64_t)H5Dget_offset(matrix);
    hdf5_check(&scope, layout->offset);
    return hdf5_end(&scope, error);
}

static bool reserve_room(const char *path, struct matrix_layout layout, struct error *error)
{
    struct matrix_file file;
    if (!matrix_file_open(&file, path, layout, error))
        return false;
    off_t bytes = layout.size * layout.size * (off_t)sizeof(float);
    int status = posix_fallocate(file.descriptor, layout.offset, bytes);
    close(file.descriptor);
    if (status == 0)
        return true;
    errno = status;
    file_failure("make room for", path, error);
    return error_append(error, "; the matrix takes %.3g GB", (double)bytes / 1e9);
}

bool matrix_file_create(const char *path, const char *name, const char *unit, const int64_t *frames, int64_t size,
                        struct matrix_layout *layout, struct error *error)
{
    *layout = (struct matrix_layout){.size = size};
    char *draft = file_draft_name(path);
    bool ok =
        write_skeleton(draft, name, unit, frames, layout, error) || error_prefix(error, "cannot write %s: ", path);
    free(draft);
    return ok && reserve_room(path, *layout, error);
}

bool matrix_file_open(struct matrix_file *file, const char *path, struct matrix_layout layout, struct error *error)
{
    char *draft = file_draft_name(path);
    *file = (struct matrix_file){path, layout, open(draft, O_RDWR | O_CLOEXEC)};
    bool ok = file->descriptor >= 0 || file_failure("open", draft, error);
    free(draft);
    return ok;
}

bool matrix_file_write(const struct matrix_file *file, struct matrix_tile tile, struct error *error)
{
    for (int row = 0; row < tile.rows; row++) {
        int64_t first = (tile.first_row + row) * file->layout.size + tile.first_column;
        if (lseek(file->descriptor, file->layout.offset + first * (off_t)sizeof(float), SEEK_SET) < 0)
            return file_failure("write", file->path, error);
        if (!file_write_all(file->descriptor, tile.values + (size_t)row * tile.columns, tile.columns * sizeof(float),
                            file->path, error))
            return false;
    }
    return true;
}

bool matrix_file_close(struct matrix_file *file, struct error *error)
{
    return close(file->descriptor) == 0 || file_failure("write", file->path, error);
}
