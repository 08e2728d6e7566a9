#include "io/hdf5_scope.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_ROWS = 65536,
    COMPRESS_FROM_ROWS = 512,
    BEST_DEFLATE_RATIO = 1032, /* zlib's own bound. */
    MAX_TEXT_ITEMS = 64,
    MAX_FIXED_TEXT = 65536, /* An attribute holds no more. */
};

struct hdf5_scope hdf5_begin(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return (struct hdf5_scope){.cause = "no cause given"};
}

static herr_t note_innermost(unsigned depth, const H5E_error2_t *entry, void *data)
{
    struct hdf5_scope *scope = data;
    if (depth == 0 && entry->desc)
        snprintf(scope->cause, sizeof scope->cause, "%.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
    return 0;
}

bool hdf5_check(struct hdf5_scope *scope, int64_t status)
{
    if (status < 0 && !scope->failed) {
        scope->failed = true;
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, scope);
    }
    return !scope->failed;
}

hid_t hdf5_keep(struct hdf5_scope *scope, hid_t identifier)
{
    hdf5_check(scope, identifier);
    if (identifier >= 0)
        TS_APPEND(scope->identifiers, scope->count, identifier);
    return identifier;
}

bool hdf5_end(struct hdf5_scope *scope, struct error *error)
{
    while (scope->count > 0)
        hdf5_check(scope, H5Idec_ref(scope->identifiers[--scope->count]));
    free(scope->identifiers);
    scope->identifiers = NULL;
    if (scope->failed && error)
        error_set(error, "libhdf5 reports \"%s\"", scope->cause);
    return !scope->failed;
}

bool hdf5_exists(hid_t parent, const char *path)
{
    return H5Oexists_by_name(parent, path, H5P_DEFAULT) > 0;
}

int hdf5_shape(struct hdf5_scope *scope, hid_t dataset, hsize_t shape[H5S_MAX_RANK])
{
    hid_t space = H5Dget_space(dataset);
    hdf5_check(scope, space);
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    return rank;
}

bool hdf5_can_hold(struct hdf5_scope *scope, hid_t dataset, double bytes)
{
    hsize_t size = 0;
    hdf5_check(scope, H5Fget_filesize(hdf5_keep(scope, H5Iget_file_id(dataset)), &size));
    bool filtered = H5Pget_nfilters(hdf5_keep(scope, H5Dget_create_plist(dataset))) > 0;
    return bytes <= (double)size * (filtered ? BEST_DEFLATE_RATIO : 1);
}

hid_t hdf5_string_type(struct hdf5_scope *scope, size_t size)
{
    hid_t type = hdf5_keep(scope, H5Tcopy(H5T_C_S1));
    hdf5_check(scope, H5Tset_size(type, size));
    if (size == H5T_VARIABLE)
        hdf5_check(scope, H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

/* Without time stamps, so that equal runs write equal files. */
static hid_t creation_list(struct hdf5_scope *scope, hid_t class)
{
    hid_t list = hdf5_keep(scope, H5Pcreate(class));
    hdf5_check(scope, H5Pset_obj_track_times(list, false));
    return list;
}

hid_t hdf5_add_group(struct hdf5_scope *scope, hid_t parent, const char *name)
{
    return hdf5_keep(scope, H5Gcreate2(parent, name, H5P_DEFAULT, creation_list(scope, H5P_GROUP_CREATE), H5P_DEFAULT));
}

hid_t hdf5_add_dataset(struct hdf5_scope *scope, hid_t parent, const char *name, hid_t type, int rank,
                       const hsize_t *shape, const void *data)
{
    hid_t list = creation_list(scope, H5P_DATASET_CREATE);
    if (rank > 0 && rank <= 2 && shape[0] >= COMPRESS_FROM_ROWS) {
        hsize_t chunk[2] = {shape[0] < CHUNK_ROWS ? shape[0] : CHUNK_ROWS, shape[rank - 1]};
        hdf5_check(scope, H5Pset_chunk(list, rank, chunk));
        hdf5_check(scope, H5Pset_shuffle(list));
        hdf5_check(scope, H5Pset_deflate(list, 1));
    }
    hid_t space = hdf5_keep(scope, H5Screate_simple(rank, shape, NULL));
    hid_t dataset = hdf5_keep(scope, H5Dcreate2(parent, name, type, space, H5P_DEFAULT, list, H5P_DEFAULT));
    if (rank == 0 || shape[0] > 0)
        hdf5_check(scope, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return dataset;
}

void hdf5_add_attribute(struct hdf5_scope *scope, hid_t object, const char *name, hid_t type, int count,
                        const void *data)
{
    hid_t space = hdf5_keep(scope, H5Screate_simple(count > 0, &(hsize_t){count}, NULL));
    hid_t attribute = hdf5_keep(scope, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    hdf5_check(scope, H5Awrite(attribute, type, data));
}

void hdf5_add_text(struct hdf5_scope *scope, hid_t object, const char *name, const char *text)
{
    if (text)
        hdf5_add_attribute(scope, object, name, hdf5_string_type(scope, H5T_VARIABLE), 0, (const void *)&text);
}

static char *variable_text(hid_t attribute, hid_t type, int count, int index)
{
    char *items[MAX_TEXT_ITEMS] = {0};
    if (H5Aread(attribute, type, (void *)items) < 0)
        return NULL;
    char *text = memory_format("%s", items[index] ? items[index] : "");
    for (int i = 0; i < count; i++)
        H5free_memory(items[i]);
    return text;
}

static char *fixed_text(hid_t attribute, hid_t type, int count, int index)
{
    size_t size = H5Tget_size(type);
    if (size > MAX_FIXED_TEXT)
        return NULL;
    char *items = memory_allocate(count, size);
    char *text = H5Aread(attribute, type, items) < 0 ? NULL : memory_format("%.*s", (int)size, items + index * size);
    free(items);
    return text;
}

char *hdf5_text(hid_t parent, const char *path, const char *name, int index)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t attribute = hdf5_keep(&scope, H5Aopen_by_name(parent, path, name, H5P_DEFAULT, H5P_DEFAULT));
    hid_t type = hdf5_keep(&scope, H5Aget_type(attribute));
    hssize_t count = H5Sget_simple_extent_npoints(hdf5_keep(&scope, H5Aget_space(attribute)));
    char *text = NULL;
    if (H5Tget_class(type) == H5T_STRING && index < count && count <= MAX_TEXT_ITEMS)
        text = (H5Tis_variable_str(type) > 0 ? variable_text : fixed_text)(attribute, type, (int)count, index);
    hdf5_end(&scope, NULL);
    return text;
}

bool hdf5_number(hid_t parent, const char *path, const char *name, hid_t type, void *value)
{
    struct hdf5_scope scope = hdf5_begin();
    hid_t attribute = hdf5_keep(&scope, H5Aopen_by_name(parent, path, name, H5P_DEFAULT, H5P_DEFAULT));
    bool found = H5Sget_simple_extent_npoints(hdf5_keep(&scope, H5Aget_space(attribute))) == 1 &&
                 H5Aread(attribute, type, value) >= 0;
    hdf5_end(&scope, NULL);
    return found;
}

struct name_list {
    char **names;
    int count;
};

static herr_t collect_name(hid_t group, const char *name, const H5L_info_t *link, void *data)
{
    struct name_list *list = data;
    TS_APPEND(list->names, list->count, memory_format("%s", name));
    return 0;
}

char **hdf5_names(hid_t parent, const char *path, int *count)
{
    struct name_list list = {0};
    H5Literate_by_name(parent, path, H5_INDEX_NAME, H5_ITER_INC, NULL, collect_name, &list, H5P_DEFAULT);
    *count = list.count;
    return list.names;
}

bool hdf5_read_rows(struct hdf5_scope *scope, hid_t dataset, hsize_t first, hsize_t count, hsize_t stride, hid_t type,
                    void *data)
{
    hsize_t start[H5S_MAX_RANK] = {first}, strides[H5S_MAX_RANK] = {stride}, shape[H5S_MAX_RANK] = {0};
    hid_t space = hdf5_keep(scope, H5Dget_space(dataset));
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    shape[0] = count;
    for (int axis = 1; axis < rank; axis++)
        strides[axis] = 1;
    hid_t memory = hdf5_keep(scope, H5Screate_simple(rank, shape, NULL));
    return hdf5_check(scope, H5Sselect_hyperslab(space, H5S_SELECT_SET, start, strides, shape, NULL)) &&
           hdf5_check(scope, H5Dread(dataset, type, memory, space, H5P_DEFAULT, data));
}

/* An object reference is the address of the object's header, in every version of libhdf5. */
uint64_t hdf5_address_of(struct hdf5_scope *scope, hid_t parent, const char *path)
{
    hobj_ref_t reference = 0;
    hdf5_check(scope, H5Rcreate(&reference, parent, path, H5R_OBJECT, -1));
    return reference;
}
