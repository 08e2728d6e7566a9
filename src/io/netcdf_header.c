#include "io/netcdf_header.h"

#include <string.h>

struct walk {
    const unsigned char *at, *end; /* `at` is NULL once the header has run past the end. */
    int count_size, offset_size;
};

static bool is_classic(const unsigned char *bytes, size_t size)
{
    return size >= 4 && !memcmp(bytes, "CDF", 3) && bytes[3] > 0 && bytes[3] <= 5;
}

bool netcdf_has_signature(const void *bytes, size_t size)
{
    return is_classic(bytes, size) || (size >= 4 && !memcmp(bytes, "\x89HDF", 4));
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

static int take_type_size(struct walk *walk)
{
    static const int sizes[] = {1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    uint64_t type = take(walk, 4) - 1;
    if (type < TS_COUNT(sizes))
        return sizes[type];
    walk->at = NULL;
    return 1;
}

/* A tag, a count, and items that each start with a name. */
static void skip_list(struct walk *walk, void (*skip_item)(struct walk *walk))
{
    skip(walk, 1, 4);
    for (uint64_t count = take(walk, walk->count_size); walk->at && count > 0; count--) {
        skip_counted(walk, 1);
        skip_item(walk);
    }
}

static void skip_dimension(struct walk *walk)
{
    if (take(walk, walk->count_size) > INT32_MAX)
        walk->at = NULL;
}

static void skip_attribute(struct walk *walk)
{
    skip_counted(walk, take_type_size(walk));
}

static void skip_variable(struct walk *walk)
{
    skip_counted(walk, walk->count_size);
    skip_list(walk, skip_attribute);
    take_type_size(walk);
    skip(walk, 1, walk->count_size + walk->offset_size);
}

bool netcdf_header_fits(const void *bytes, size_t size)
{
    const unsigned char *start = bytes;
    if (!is_classic(start, size))
        return true;
    struct walk walk = {start + 4, start + size, start[3] == 5 ? 8 : 4, start[3] == 1 ? 4 : 8};
    skip(&walk, 1, walk.count_size);
    skip_list(&walk, skip_dimension);
    skip_list(&walk, skip_attribute);
    skip_list(&walk, skip_variable);
    return walk.at != NULL;
}
