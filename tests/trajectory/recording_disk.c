/* Some builds of HDF5 define this, which would make pwrite another name for pwrite64. */
#undef _FILE_OFFSET_BITS

#include "trajectory/recording_disk.h"

#include "base/error.h"
#include "base/memory.h"
#include "io/text.h"
#include "support/testing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

struct recording_disk disk;

static void record(uint64_t offset, const void *bytes, size_t size)
{
    if (disk.recording)
        TS_APPEND(disk.changes, disk.change_count,
                  (struct disk_change){offset, size, memory_duplicate(bytes, size, 1)});
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    if (disk.capacity && (uint64_t)offset >= disk.capacity) {
        errno = ENOSPC;
        return -1;
    }
    size_t room = PAGE - offset % PAGE; /* Callers must expect a short write. */
    size = size < room ? size : room;
    record(offset, bytes, size);
    return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

int ftruncate(int descriptor, off_t size)
{
    record(size, NULL, 0);
    return (int)syscall(SYS_ftruncate, descriptor, size);
}

int posix_fallocate(int descriptor, off_t offset, off_t size)
{
    struct stat status;
    if (disk.capacity && (uint64_t)(offset + size) > disk.capacity)
        return ENOSPC;
    return fstat(descriptor, &status) || (status.st_size < offset + size && ftruncate(descriptor, offset + size))
               ? errno
               : 0;
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    return pwrite(descriptor, bytes, size, offset);
}

int ftruncate64(int descriptor, off64_t size)
{
    return ftruncate(descriptor, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

void disk_replay(int descriptor, const struct disk_change *change)
{
    if (change->size)
        TS_REQUIRE(pwrite(descriptor, change->bytes, change->size, (off_t)change->offset) == (ssize_t)change->size);
    else
        TS_REQUIRE(ftruncate(descriptor, (off_t)change->offset) == 0);
}

void disk_forget(void)
{
    for (int i = 0; i < disk.change_count; i++)
        free(disk.changes[i].bytes);
    free(disk.changes);
    disk = (struct recording_disk){0};
}

void assert_same_bytes(const char *one, const char *other)
{
    struct error error;
    size_t size = 0, other_size = 0;
    char *bytes = file_read(one, &size, &error), *other_bytes = file_read(other, &other_size, &error);
    assert_int_equal(size, other_size);
    assert_memory_equal(bytes, other_bytes, size);
    free(bytes);
    free(other_bytes);
}
