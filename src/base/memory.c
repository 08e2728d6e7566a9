#include "base/memory.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 64, LAZY_BYTES = 32 << 20 };

static void *checked(void *block, size_t count, size_t size)
{
    if (!block)
        fatal("out of host memory while asking for %.0f MB; use more nodes or a smaller system",
              (double)count * (double)size / 1e6);
    return block;
}

/* Never zero, and a multiple of the alignment. */
static size_t padded_bytes(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        checked(NULL, count, size);
    return (bytes / ALIGNMENT + 1) * ALIGNMENT;
}

/* The system zeroes a large block's pages when they are first used, so spare room, as in a pair list, costs nothing. */
static void *zeroed(char *block, size_t bytes)
{
    if (bytes < LAZY_BYTES)
        return memset(block, 0, bytes);
    const size_t page = sysconf(_SC_PAGESIZE), head = -(uintptr_t)block % page, body = (bytes - head) / page * page;
    if (madvise(block + head, body, MADV_DONTNEED) != 0)
        return memset(block, 0, bytes);
    memset(block + head + body, 0, bytes - head - body);
    return memset(block, 0, head);
}

void *memory_allocate(size_t count, size_t size)
{
    size_t bytes = padded_bytes(count, size);
    return zeroed(checked(aligned_alloc(ALIGNMENT, bytes), count, size), bytes);
}

void *memory_reserve(size_t count, size_t size)
{
    return checked(aligned_alloc(ALIGNMENT, padded_bytes(count, size)), count, size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(realloc(block, padded_bytes(count, size)), count, size);
}

void *memory_duplicate(const void *block, size_t count, size_t size)
{
    void *copy = memory_allocate(count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

void *memory_grow(void *block, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0;
    return full ? memory_resize(block, count ? 2 * count : 1, size) : block;
}

char *memory_format(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = NULL;
    int length = vasprintf(&text, format, values);
    va_end(values);
    return checked(length < 0 ? NULL : text, 1, strlen(format));
}
