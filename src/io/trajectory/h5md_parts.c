#include "io/trajectory/h5md_parts.h"

#include "base/memory.h"
#include "io/safe_file.h"
#include "io/trajectory/h5md_layout.h"
#include "io/trajectory/h5md_reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

struct h5md_parts h5md_parts_plan(const char *path, int count, int atom_count)
{
    struct h5md_parts parts = {int_min(int_min(count, H5MD_MOST_PARTS), atom_count), atom_count, ""};
    if (parts.count <= 1)
        return (struct h5md_parts){0};
    uint32_t token = 0;
    TS_REQUIRE(getrandom(&token, sizeof token, 0) == sizeof token);
    snprintf(parts.folder, sizeof parts.folder, "%.200s.parts-%08x", basename(path), token);
    for (char *letter = parts.folder; (letter = strchr(letter, '%'));) /* libhdf5 would take it for a pattern. */
        *letter = '_';
    return parts;
}

char *h5md_parts_folder(const struct h5md_parts *parts, const char *beside)
{
    char *parent = file_folder(beside), *absolute = realpath(parent, NULL);
    char *folder = memory_format("%s/%s", absolute ? absolute : parent, parts->folder);
    free(parent);
    free(absolute);
    return folder;
}

char *h5md_part_path(const char *folder, int part)
{
    return memory_format("%s/%03d.h5md", folder, part);
}

static bool check_part(const char *path, int atom_count, int64_t frames, struct error *error)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t file = 0;
    int version = 0;
    bool ok = h5md_open_file(&scope, path, &file, &version, error);
    hid_t value = ok ? hdf5_keep(&scope, H5Dopen2(file, H5MD_POSITIONS, H5P_DEFAULT)) : -1;
    hsize_t shape[H5S_MAX_RANK] = {0};
    if (ok && (hdf5_shape(&scope, value, shape) != 3 || shape[1] != (hsize_t)atom_count || shape[2] != 3))
        ok = error_set(error, "it does not hold the positions of %d atoms", atom_count);
    if (ok && (shape[0] < (hsize_t)frames || !hdf5_can_hold(&scope, value, 3.0 * atom_count * (double)frames)))
        ok = error_set(error, "it holds fewer than %lld frames", (long long)frames);
    hdf5_end(&scope, NULL);
    return ok;
}

bool h5md_parts_check(const struct h5md_parts *parts, const char *path, int64_t frames, struct error *error)
{
    char *target = realpath(path, NULL), *folder = h5md_parts_folder(parts, target ? target : path);
    bool ok = true;
    for (int part = 0; ok && frames != 0 && part < parts->count; part++) {
        char *name = h5md_part_path(folder, part);
        ok = check_part(name, h5md_part_size(parts, part), frames, error) ||
             error_prefix(error, "its part %s is missing or damaged: ", name) ||
             error_append(error, "; keep the folder %s whole, and beside the file", parts->folder);
        free(name);
    }
    free(target);
    free(folder);
    return ok;
}
