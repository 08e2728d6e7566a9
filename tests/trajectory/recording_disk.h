/* Stands in for the system calls that change files, libhdf5's too: it can record them, and pretend a full disk. */
#pragma once

#include "base/compiler.h"

/* A write within one page, which is the unit that a kill cannot cut, or a change of the file's size. */
struct disk_change {
    uint64_t offset;
    size_t size; /* 0 for a new file size, which is `offset`. */
    void *bytes;
};

struct recording_disk {
    bool recording;
    struct disk_change *changes;
    int change_count;
    uint64_t capacity; /* No file gets bytes beyond this offset; 0 for no limit. */
};

extern struct recording_disk disk;

void disk_replay(int descriptor, const struct disk_change *change);
void disk_forget(void);

void assert_same_bytes(const char *one, const char *other);
