/* A run of libhdf5 calls that share one clean-up and one error. libhdf5 refuses an invalid identifier, so the calls
   after a failed one are harmless, and only hdf5_end needs checking. */
#pragma once

#include "base/error.h"

#include <hdf5.h>

struct hdf5_scope {
    hid_t *identifiers;
    int count;
    bool failed;
    char cause[256];
};

/* Also stops libhdf5 from printing its errors on this thread. */
struct hdf5_scope hdf5_begin(void);

/* Returns the identifier, which hdf5_end will close. */
hid_t hdf5_keep(struct hdf5_scope *scope, hid_t identifier);

/* Notes a negative status. True if nothing in the scope has failed. */
bool hdf5_check(struct hdf5_scope *scope, int64_t status);

/* Closes all that was kept. The error, which may be NULL, gets the cause of the first failure. */
bool hdf5_end(struct hdf5_scope *scope, struct error *error);

/* False, not a failure, if any part of the path is missing. */
bool hdf5_exists(hid_t parent, const char *path);

/* The extents of a dataset, and its rank or -1. */
int hdf5_shape(struct hdf5_scope *scope, hid_t dataset, hsize_t shape[H5S_MAX_RANK]);

/* Whether the dataset's file is large enough to hold so many bytes of it. Ask before allocating. */
bool hdf5_can_hold(struct hdf5_scope *scope, hid_t dataset, double bytes);

/* A string type of `size` bytes, or of any length with H5T_VARIABLE. */
hid_t hdf5_string_type(struct hdf5_scope *scope, size_t size);

hid_t hdf5_add_group(struct hdf5_scope *scope, hid_t parent, const char *name);

/* Large datasets are compressed. Rank 0 is a single value. */
hid_t hdf5_add_dataset(struct hdf5_scope *scope, hid_t parent, const char *name, hid_t type, int rank,
                       const hsize_t *shape, const void *data);

/* A `count` of 0 is a single value. */
void hdf5_add_attribute(struct hdf5_scope *scope, hid_t object, const char *name, hid_t type, int count,
                        const void *data);

/* Does nothing if the text is NULL. */
void hdf5_add_text(struct hdf5_scope *scope, hid_t object, const char *name, const char *text);

/* Item `index` of a string attribute of the object at `path`, or NULL if there is none. Release with free(). */
char *hdf5_text(hid_t parent, const char *path, const char *name, int index);

/* Leaves *value alone unless the object at `path` has such an attribute with one number. */
bool hdf5_number(hid_t parent, const char *path, const char *name, hid_t type, void *value);

/* The names in a group, in alphabetical order; none if it is missing. Free each and the array. */
char **hdf5_names(hid_t parent, const char *path, int *count);

/* Reads `count` rows of a dataset, `stride` apart. */
bool hdf5_read_rows(struct hdf5_scope *scope, hid_t dataset, hsize_t first, hsize_t count, hsize_t stride, hid_t type,
                    void *data);

/* Where the header of an object lies in its file. */
uint64_t hdf5_address_of(struct hdf5_scope *scope, hid_t parent, const char *path);
