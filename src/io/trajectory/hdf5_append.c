/* From the HDF5 File Format Specification: superblock 0, object header 1 and B-tree 1, which every libhdf5 writes by
   default and reads. Nothing that a committed row needs is ever moved, and a kill cannot cut a write within a page. */
#include "io/trajectory/hdf5_append.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are written as they lie in memory");

#define NOWHERE UINT64_MAX
enum { FILE_SIGNATURE = 0x46444889, VERSION_AT = 8, END_AT = 40 };             /* In the superblock. */
enum { LEVEL_AT = 5, COUNT_AT = 6, LEFT_AT = 8, RIGHT_AT = 16, KEYS_AT = 24 }; /* In a node. */
enum { DATASPACE_MESSAGE = 1, LAYOUT_MESSAGE = 8, CHUNKED_LAYOUT_3 = 0x0203, VIRTUAL_LAYOUT_4 = 0x0304 };
enum { HEAP_SIZE_AT = 8, HEAP_FIRST_INDEX_AT = 16, MAPPING_INDEX = 1 }; /* In a global heap. */
enum { FANOUT = 64, NODE_SIGNATURE = 0x45455254 /* "TREE" */, LEAST_SLACK = 4 << 20, SLACK_CHUNKS = 8 };

/* Has one offset more than the dataset has axes. */
struct key {
    uint32_t bytes, skipped_filters;
    uint64_t offset[APPEND_MAX_RANK + 1];
};

static void put(struct appender *appender, uint64_t address, uint64_t value, size_t bytes)
{
    binary_file_write(&appender->file, address, &value, bytes);
}

static uint64_t get(struct appender *appender, uint64_t address, size_t bytes)
{
    uint64_t value = 0;
    binary_file_read(&appender->file, address, &value, bytes);
    return value;
}

static uint64_t align(uint64_t address, uint64_t multiple)
{
    return (address + multiple - 1) / multiple * multiple;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void declare_end(struct appender *appender, uint64_t end)
{
    appender->declared_end = end;
    put(appender, END_AT, end, 8);
}

/* A reader notes the file's size, then its declared end, and never looks at either again. So the size runs ahead of
   the declared end, and that ahead of the data. The surplus is a hole. */
static uint64_t allocate(struct appender *appender, uint64_t bytes)
{
    uint64_t address = align(appender->end, 8), end = address + bytes; /* Aligned fields never straddle two pages. */
    if (end > appender->size_limit && !appender->file.failure)
        appender->file.failure = EFBIG;
    if (smaller(end + appender->slack, appender->size_limit) > appender->declared_end) {
        binary_file_resize(&appender->file, smaller(end + 4 * appender->slack, appender->size_limit));
        declare_end(appender, smaller(end + 2 * appender->slack, appender->size_limit));
    }
    if (!appender->file.failure)
        appender->end = end;
    return address;
}

/* A node holds key 0, child 0, key 1, child 1, ... and a last key that bounds it from above. */
static size_t key_bytes(const struct growing_dataset *dataset)
{
    return 16 + 8 * (size_t)dataset->rank;
}

static uint64_t key_at(const struct growing_dataset *dataset, uint64_t node, int entry)
{
    return node + KEYS_AT + entry * (key_bytes(dataset) + 8);
}

static uint64_t key_row_at(const struct growing_dataset *dataset, uint64_t node, int entry)
{
    return key_at(dataset, node, entry) + offsetof(struct key, offset);
}

static uint64_t child_at(const struct growing_dataset *dataset, uint64_t node, int entry)
{
    return key_at(dataset, node, entry) + key_bytes(dataset);
}

static struct index_node new_node(struct appender *appender, const struct growing_dataset *dataset, int level,
                                  uint64_t left)
{
    unsigned char image[KEYS_AT + (FANOUT + 1) * (sizeof(struct key) + 8)] = {'T', 'R', 'E', 'E', 1, level};
    memcpy(image + LEFT_AT, &left, 8);
    memset(image + RIGHT_AT, 0xff, 8);
    size_t bytes = child_at(dataset, 0, FANOUT);
    struct index_node node = {allocate(appender, bytes), 0};
    binary_file_write(&appender->file, node.address, image, bytes);
    return node;
}

/* The entry first, then the count that reveals it. */
static void add_entry(struct appender *appender, const struct growing_dataset *dataset, struct index_node *node,
                      const struct key *key, uint64_t child)
{
    struct key bound = {.offset = {key->offset[0] + dataset->chunk_rows}};
    size_t size = key_bytes(dataset);
    unsigned char entry[2 * sizeof bound + 8];
    memcpy(entry, key, size);
    memcpy(entry + size, &child, 8);
    memcpy(entry + size + 8, &bound, size);
    binary_file_write(&appender->file, key_at(dataset, node->address, node->count), entry, 2 * size + 8);
    put(appender, node->address + COUNT_AT, ++node->count, 2);
}

/* A full node is never split: it stays as it is and gains a right sibling. */
static void insert(struct appender *appender, struct growing_dataset *dataset, int level, const struct key *key,
                   uint64_t child)
{
    TS_REQUIRE(level < APPEND_MAX_DEPTH);
    struct index_node *node = &dataset->spine[level];
    if (level == dataset->depth) {
        *node = new_node(appender, dataset, dataset->depth++, NOWHERE);
        if (level > 0) /* The old root has just gained a sibling. */
            add_entry(appender, dataset, node, &(struct key){0}, get(appender, node[-1].address + LEFT_AT, 8));
    }
    if (node->count < FANOUT) {
        add_entry(appender, dataset, node, key, child);
        for (struct index_node *above = node + 1; above < dataset->spine + dataset->depth; above++)
            put(appender, key_row_at(dataset, above->address, above->count), key->offset[0] + dataset->chunk_rows, 8);
        return;
    }
    uint64_t full = node->address;
    *node = new_node(appender, dataset, level, full);
    add_entry(appender, dataset, node, key, child);
    binary_file_write(&appender->file, key_at(dataset, full, FANOUT), key, key_bytes(dataset));
    put(appender, full + RIGHT_AT, node->address, 8);
    insert(appender, dataset, level + 1, key, node->address);
}

static void add_to_index(struct appender *appender, struct growing_dataset *dataset, uint64_t row, uint64_t column,
                         size_t bytes)
{
    struct key key = {.bytes = (uint32_t)bytes, .offset = {row}};
    key.offset[dataset->rank - 1] += column;
    dataset->last_chunk = allocate(appender, bytes);
    insert(appender, dataset, 0, &key, dataset->last_chunk);
}

void appender_add_chunk(struct appender *appender, struct growing_table *table, int dataset, uint64_t column,
                        const void *data, size_t bytes)
{
    add_to_index(appender, &table->datasets[dataset], table->rows, column, bytes);
    binary_file_write(&appender->file, table->datasets[dataset].last_chunk, data, bytes);
}

void appender_add_row(struct appender *appender, struct growing_table *table, int dataset, const void *data)
{
    struct growing_dataset *growing = &table->datasets[dataset];
    uint64_t row_bytes = growing->chunk_bytes / growing->chunk_rows, slot = table->rows % growing->chunk_rows;
    if (slot == 0)
        add_to_index(appender, growing, table->rows, 0, growing->chunk_bytes);
    binary_file_write(&appender->file, growing->last_chunk + slot * row_bytes, data, row_bytes);
}

/* A global heap holds no address, so it can be copied as it is. */
void appender_add_mapping(struct appender *appender, struct growing_table *table, int dataset, const void *image,
                          size_t size)
{
    const char *heap = memmem(image, size, "GCOL", 4);
    TS_REQUIRE(heap && heap[HEAP_FIRST_INDEX_AT] == MAPPING_INDEX);
    uint64_t bytes = 0;
    memcpy(&bytes, heap + HEAP_SIZE_AT, 8);
    TS_REQUIRE(bytes <= size - (heap - (const char *)image));
    table->datasets[dataset].last_chunk = allocate(appender, bytes);
    binary_file_write(&appender->file, table->datasets[dataset].last_chunk, heap, bytes);
}

static uint64_t header_page(const struct growing_table *table)
{
    return table->datasets[0].extents_at / APPEND_PAGE * APPEND_PAGE;
}

static void publish(struct appender *appender, const struct growing_table *table)
{
    unsigned char image[APPEND_PAGE];
    uint64_t page = header_page(table);
    binary_file_read(&appender->file, page, image, sizeof image);
    for (const struct growing_dataset *dataset = table->datasets; dataset < table->datasets + table->count; dataset++) {
        uint64_t root = dataset->depth ? dataset->spine[dataset->depth - 1].address : NOWHERE;
        if (dataset->is_virtual && table->rows > 0) {
            root = dataset->last_chunk;
            memcpy(image + (dataset->root_at - page) + 8, &(uint32_t){MAPPING_INDEX}, 4);
        }
        memcpy(image + (dataset->root_at - page), &root, 8);
        memcpy(image + (dataset->extents_at - page), &table->rows, 8);
        if (dataset->square)
            memcpy(image + (dataset->extents_at - page) + 8, &table->rows, 8);
    }
    binary_file_write(&appender->file, page, image, sizeof image);
}

void appender_commit(struct appender *appender, struct growing_table *table)
{
    table->rows++;
    publish(appender, table);
}

/* Finds the extents, the chunk shape and the root in the first block of a dataset's object header. */
static bool parse_header(struct appender *appender, struct growing_dataset *dataset, uint64_t header)
{
    *dataset = (struct growing_dataset){0};
    uint64_t stop = header + 16 + smaller(get(appender, header + 8, 4), APPEND_PAGE);
    for (uint64_t message = header + 16; message < stop; message += 8 + get(appender, message + 2, 2)) {
        uint64_t type = get(appender, message, 2), body = message + 8;
        if (type == DATASPACE_MESSAGE && get(appender, body, 1) == 1) {
            dataset->extents_at = body + 8;
            dataset->square = get(appender, body + 1, 1) == 2 && get(appender, body + 32, 8) == NOWHERE;
        }
        if (type == LAYOUT_MESSAGE && get(appender, body, 2) == CHUNKED_LAYOUT_3) {
            dataset->rank = (int)get(appender, body + 2, 1) - 1; /* The last "axis" is the size of an element. */
            dataset->root_at = body + 3;
            dataset->chunk_bytes = dataset->chunk_rows = get(appender, body + 11, 4);
            for (int axis = 1; axis <= dataset->rank; axis++)
                dataset->chunk_bytes *= get(appender, body + 11 + 4 * (uint64_t)axis, 4);
        }
        if (type == LAYOUT_MESSAGE && get(appender, body, 2) == VIRTUAL_LAYOUT_4) {
            dataset->is_virtual = true;
            dataset->root_at = body + 2;
        }
    }
    return get(appender, header, 1) == 1 && dataset->extents_at &&
           (dataset->is_virtual || (dataset->chunk_bytes && dataset->rank >= 1 && dataset->rank <= APPEND_MAX_RANK));
}

/* Walks down to the last chunk of the kept rows. Reads only. */
static bool find_spine(struct appender *appender, struct growing_dataset *dataset, uint64_t rows)
{
    if (rows == 0 || dataset->is_virtual)
        return true;
    uint64_t address = get(appender, dataset->root_at, 8);
    dataset->depth = (int)get(appender, address + LEVEL_AT, 1) + 1;
    for (int level = dataset->depth - 1; level >= 0; level--) {
        int count = (int)get(appender, address + COUNT_AT, 2);
        if (level >= APPEND_MAX_DEPTH - 1 || get(appender, address, 4) != NODE_SIGNATURE || count < 1 || count > FANOUT)
            return false;
        for (int low = 1; low < count;) {
            int middle = (low + count) / 2;
            if (get(appender, key_row_at(dataset, address, middle), 8) >= rows)
                count = middle;
            else
                low = middle + 1;
        }
        dataset->spine[level] = (struct index_node){address, count};
        address = get(appender, child_at(dataset, address, count - 1), 8);
    }
    dataset->last_chunk = address;
    return address < appender->end;
}

static bool lies_in_page(uint64_t page, uint64_t address, uint64_t bytes)
{
    return address >= page && address + bytes <= page + APPEND_PAGE;
}

/* The space of trimmed rows is not reused: other objects may lie behind it. */
void appender_trim(struct appender *appender, const struct growing_table *table)
{
    publish(appender, table);
    for (const struct growing_dataset *dataset = table->datasets; dataset < table->datasets + table->count; dataset++)
        for (int level = dataset->depth - 1; level >= 0; level--) {
            put(appender, dataset->spine[level].address + COUNT_AT, dataset->spine[level].count, 2);
            put(appender, dataset->spine[level].address + RIGHT_AT, NOWHERE, 8);
        }
}

bool appender_attach(struct appender *appender, struct growing_table *table, const uint64_t *headers, int count,
                     uint64_t rows, struct error *error)
{
    *table = (struct growing_table){.count = count, .rows = rows};
    for (int i = 0; i < count; i++) {
        struct growing_dataset *dataset = &table->datasets[i];
        if (!parse_header(appender, dataset, headers[i]) || !lies_in_page(header_page(table), dataset->root_at, 12) ||
            !lies_in_page(header_page(table), dataset->extents_at, 16))
            return error_set(error, "another program has rewritten it, so that it cannot be continued safely");
        uint64_t held = get(appender, dataset->extents_at, 8);
        if (held < rows)
            return error_set(error, "it has %lld entries where the checkpoint records %lld", (long long)held,
                             (long long)rows);
        if (!find_spine(appender, dataset, rows))
            return error_set(error, "its chunk index is damaged");
        if (appender->slack < SLACK_CHUNKS * dataset->chunk_bytes)
            appender->slack = SLACK_CHUNKS * dataset->chunk_bytes;
    }
    return binary_file_good(&appender->file, error);
}

bool appender_open(struct appender *appender, struct binary_file file, struct error *error)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    appender->file = file;
    appender->size_limit = limit.rlim_cur;
    if (appender->slack < LEAST_SLACK)
        appender->slack = LEAST_SLACK;
    /* Admits libhdf5's readers and refuses its writers. Some file systems cannot lock, which is no reason to stop. */
    flock(file.descriptor, LOCK_SH | LOCK_NB);
    appender->end = appender->declared_end = get(appender, END_AT, 8);
    if (get(appender, VERSION_AT, 1) == 0)
        return binary_file_good(&appender->file, error);
    binary_file_close(&appender->file);
    return error_set(error, "another program has rewritten it, so that it cannot be continued safely");
}

/* After a failure the slack stays, which harms no reader. */
void appender_close(struct appender *appender)
{
    if (appender->file.descriptor < 0)
        return;
    declare_end(appender, appender->end);
    binary_file_resize(&appender->file, appender->end);
    binary_file_close(&appender->file);
}

/* libhdf5 may declare a new end before it has written up to it, and cannot close a file on a full disk. */
void appender_hand_over(struct appender *appender, uint64_t bytes)
{
    uint64_t end = align(appender->end, APPEND_PAGE);
    if (!appender->file.failure)
        appender->file.failure = posix_fallocate(appender->file.descriptor, (off_t)end, (off_t)bytes);
    declare_end(appender, end);
    binary_file_close(&appender->file);
}

uint64_t hdf5_find_row(struct binary_file file, uint64_t header, uint64_t row, uint64_t bytes)
{
    struct appender reader = {.file = file, .end = binary_file_size(&file)};
    struct growing_dataset dataset;
    if (get(&reader, 0, 4) != FILE_SIGNATURE || !parse_header(&reader, &dataset, header) || dataset.chunk_rows != 1 ||
        dataset.chunk_bytes != bytes || !find_spine(&reader, &dataset, row + 1))
        return 0;
    uint64_t key = key_at(&dataset, dataset.spine[0].address, dataset.spine[0].count - 1);
    bool is_row = get(&reader, key, 4) == bytes && get(&reader, key + offsetof(struct key, offset), 8) == row;
    return is_row && !reader.file.failure ? dataset.last_chunk : 0;
}
