#include "io/matrix_file.h"

#include "io/binary_file.h"
#include "io/hdf5_scope.h"
#include "io/safe_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Smaller writes are left to the page cache to gather. */
enum { LONG_WRITE = 256 << 10 };

static bool write_skeleton(const char *draft, const char *name, const char *unit, const int64_t *frames,
                           struct matrix_layout *layout, struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hsize_t shape[2] = {layout->size, layout->size};
    hid_t access = hdf5_keep(&scope, H5Pcreate(H5P_FILE_ACCESS));
    hdf5_check(&scope, H5Pset_alignment(access, LONG_WRITE, MATRIX_PAGE));
    hid_t file = hdf5_keep(&scope, H5Fcreate(draft, H5F_ACC_TRUNC, H5P_DEFAULT, access));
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
    bool closed = matrix_file_close(&file, error);
    if (status == 0)
        return closed;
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
    *file = (struct matrix_file){path, layout, open(draft, O_RDWR | O_CLOEXEC), -1};
    bool ok = file->descriptor >= 0 || file_failure("open", draft, error);
    if (ok)
        file->unbuffered = open(draft, O_RDWR | O_CLOEXEC | O_DIRECT);
    free(draft);
    return ok;
}

/* Returns the bytes written. The buffered way takes the rest, and names the cause if that fails too. */
static size_t write_unbuffered(const struct matrix_file *file, off_t offset, const void *values, size_t bytes)
{
    if (file->unbuffered < 0 || bytes < LONG_WRITE || offset % MATRIX_PAGE || (uintptr_t)values % MATRIX_PAGE)
        return 0;
    ssize_t written = pwrite(file->unbuffered, values, bytes - bytes % MATRIX_PAGE, offset);
    return written > 0 ? (size_t)written : 0;
}

static bool write_stretch(const struct matrix_file *file, int64_t first, const float *values, size_t count,
                          struct error *error)
{
    off_t offset = file->layout.offset + first * (off_t)sizeof(float);
    size_t bytes = count * sizeof(float), done = write_unbuffered(file, offset, values, bytes);
    struct binary_file buffered = {file->descriptor, 0};
    binary_file_write(&buffered, offset + done, (const char *)values + done, bytes - done);
    if (bytes - done >= LONG_WRITE) /* Sets the disk going now, and not at the end. */
        sync_file_range(file->descriptor, offset, (off_t)bytes, SYNC_FILE_RANGE_WRITE);
    return binary_file_good(&buffered, error) || error_prefix(error, "cannot write %s: ", file->path);
}

bool matrix_file_write(const struct matrix_file *file, struct matrix_tile tile, size_t first, size_t count,
                       const float *values, struct error *error)
{
    for (size_t done = 0, length = 0; done < count; done += length) {
        int64_t row = (int64_t)((first + done) / tile.columns), column = (int64_t)((first + done) % tile.columns);
        size_t rest_of_row = tile.columns - column;
        length = tile.columns == file->layout.size || count - done < rest_of_row ? count - done : rest_of_row;
        if (!write_stretch(file, (tile.first_row + row) * file->layout.size + tile.first_column + column, values + done,
                           length, error))
            return false;
    }
    return true;
}

bool matrix_file_close(struct matrix_file *file, struct error *error)
{
    if (file->unbuffered >= 0)
        close(file->unbuffered);
    return close(file->descriptor) == 0 || file_failure("write", file->path, error);
}
