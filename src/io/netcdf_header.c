#include "io/netcdf_header.h"

#include <string.h>

enum { FLOAT_TYPE = 5 };

struct walk {
    const unsigned char *at, *end; /* `at` is NULL once the header has run past the end. */
    int count_size, offset_size;
    int64_t unlimited, wanted; /* The dimension that counts records, and the variable whose place is noted. */
    struct netcdf_place place;
    bool found, clipped; /* A variable of 4 GB a record does not state its size. */
};

bool netcdf_is_classic(const void *bytes, size_t size)
{
    const unsigned char *start = bytes;
    return size >= 4 && !memcmp(start, "CDF", 3) && start[3] > 0 && start[3] <= 5;
}

bool netcdf_has_signature(const void *bytes, size_t size)
{
    return netcdf_is_classic(bytes, size) || (size >= 4 && !memcmp(bytes, "\x89HDF", 4));
}

/* Everything is padded to four bytes. */
static void skip(struct walk *walk, uint64_t count, int size)
{
    bool fits = walk->at && count <= (uint64_t)(walk->end - walk->at) / 4 * 4 / size;
    walk->at = fits ? walk->at + (count * size + 3) / 4 * 4 : NULL;
}

static uint64_t take(struct walk *walk, int size)
{
    uint64_t value = 0;
    skip(walk, 1, size);
    for (int i = -size; walk->at && i < 0; i++)
        value = value << 8 | walk->at[i];
    return value;
}

static void skip_counted(struct walk *walk, int item_size)
{
    skip(walk, take(walk, walk->count_size), item_size);
}

static int size_of_type(struct walk *walk, uint64_t type)
{
    static const int sizes[] = {1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    if (type - 1 < TS_COUNT(sizes))
        return sizes[type - 1];
    walk->at = NULL;
    return 1;
}

/* A tag, a count, and items that each start with a name. */
static void walk_list(struct walk *walk, void (*walk_item)(struct walk *walk, int64_t id))
{
    skip(walk, 1, 4);
    for (uint64_t count = take(walk, walk->count_size), id = 0; walk->at && id < count; id++) {
        skip_counted(walk, 1);
        walk_item(walk, (int64_t)id);
    }
}

static void walk_dimension(struct walk *walk, int64_t id)
{
    uint64_t length = take(walk, walk->count_size);
    if (length == 0)
        walk->unlimited = id;
    if (length > INT32_MAX)
        walk->at = NULL;
}

static void walk_attribute(struct walk *walk, int64_t id)
{
    skip_counted(walk, size_of_type(walk, take(walk, 4)));
}

static void walk_variable(struct walk *walk, int64_t id)
{
    uint64_t rank = take(walk, walk->count_size);
    bool in_records = rank > 0 && (int64_t)take(walk, walk->count_size) == walk->unlimited;
    skip(walk, rank - (rank > 0), walk->count_size);
    walk_list(walk, walk_attribute);
    uint64_t type = take(walk, 4), bytes = take(walk, walk->count_size), first = take(walk, walk->offset_size);
    size_of_type(walk, type);
    walk->place.record_bytes += in_records ? bytes : 0;
    walk->clipped = walk->clipped || bytes >= UINT32_MAX;
    if (id == walk->wanted) {
        walk->found = in_records && type == FLOAT_TYPE;
        walk->place.first = first;
    }
}

static struct walk walk_header(const unsigned char *start, size_t size, int wanted)
{
    struct walk walk = {.at = start + 4,
                        .end = start + size,
                        .count_size = start[3] == 5 ? 8 : 4,
                        .offset_size = start[3] == 1 ? 4 : 8,
                        .unlimited = -1,
                        .wanted = wanted};
    skip(&walk, 1, walk.count_size);
    walk_list(&walk, walk_dimension);
    walk_list(&walk, walk_attribute);
    walk_list(&walk, walk_variable);
    return walk;
}

bool netcdf_header_fits(const void *bytes, size_t size)
{
    return !netcdf_is_classic(bytes, size) || walk_header(bytes, size, -1).at != NULL;
}

bool netcdf_find_floats(const void *bytes, size_t size, int variable, struct netcdf_place *place)
{
    if (!netcdf_is_classic(bytes, size))
        return false;
    struct walk walk = walk_header(bytes, size, variable);
    *place = walk.place;
    return walk.at && walk.found && !walk.clipped && place->record_bytes > 0;
}
