/* Adds rows to chunked HDF5 datasets so that the file is valid after every system call, which libhdf5 cannot do: it
   writes lengths before the index, and its B-tree splits move finished chunks. libhdf5 makes the empty datasets and
   does all reading; hdf5_append.c is the only code that knows the bytes of the format.
   Failures stick in `file`. Whatever fails, the committed rows stay readable. */
#pragma once

#include "io/binary_file.h"

enum { APPEND_PAGE = 4096, APPEND_MAX_RANK = 5, APPEND_MAX_DEPTH = 8, TABLE_MAX_DATASETS = 6 };

struct index_node {
    uint64_t address;
    int count;
};

struct growing_dataset {
    int rank;
    uint64_t chunk_rows, chunk_bytes; /* Bytes before any filter. */
    bool square;                      /* The second extent grows with the first. */
    bool is_virtual;                  /* Its "root" and its "last chunk" are the mapping to its sources. */
    uint64_t extents_at, root_at;     /* The fields of the object header that a commit changes. */
    uint64_t last_chunk;
    int depth;
    struct index_node spine[APPEND_MAX_DEPTH]; /* The rightmost node of each level of the chunk index, leaf first. */
};

/* Datasets whose headers share a page, so that one write gives all of them another row. */
struct growing_table {
    struct growing_dataset datasets[TABLE_MAX_DATASETS];
    int count;
    uint64_t rows;
};

struct appender {
    struct binary_file file;
    uint64_t end, declared_end, slack, size_limit;
};

/* Takes over an open file, also one that was killed or that libhdf5 has just changed. */
bool appender_open(struct appender *appender, struct binary_file file, struct error *error);

/* Gives back the slack and closes the file. */
void appender_close(struct appender *appender);

/* Closes the file so that what libhdf5 adds next starts a page, and has `bytes` of disk space waiting for it. */
void appender_hand_over(struct appender *appender, uint64_t bytes);

/* Takes the datasets whose object headers lie at these addresses, as if they had `rows` rows. Only reads. */
bool appender_attach(struct appender *appender, struct growing_table *table, const uint64_t *headers, int count,
                     uint64_t rows, struct error *error);

/* Cuts off what the table holds beyond the rows that it was attached with. */
void appender_trim(struct appender *appender, const struct growing_table *table);

/* The next row of an unfiltered dataset whose chunks span whole rows. */
void appender_add_row(struct appender *appender, struct growing_table *table, int dataset, const void *data);

/* A chunk of the next row, already filtered, at offset `column` of the last axis. Columns must ascend. */
void appender_add_chunk(struct appender *appender, struct growing_table *table, int dataset, uint64_t column,
                        const void *data, size_t bytes);

/* In place of a row, and before a trim, a virtual dataset gets a new mapping that covers all its rows: the one in this
   image of a file that libhdf5 has made for the purpose. A mapping without a last row would not do, because readers
   then take the length from the longest source. */
void appender_add_mapping(struct appender *appender, struct growing_table *table, int dataset, const void *image,
                          size_t size);

/* Publishes the row that each dataset has been given. */
void appender_commit(struct appender *appender, struct growing_table *table);

/* For readers: the address of a row of an unfiltered dataset whose chunks are single rows of `bytes`, or 0 if the file
   is not laid out as this code does it. libhdf5's own query walks the whole index for each row. */
uint64_t hdf5_find_row(struct binary_file file, uint64_t header, uint64_t row, uint64_t bytes);
