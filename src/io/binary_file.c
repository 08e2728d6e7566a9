#include "io/binary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void binary_file_check(struct binary_file *file, bool ok)
{
    if (!ok && !file->failure)
        file->failure = errno;
}

struct binary_file binary_file_open(const char *path, enum file_mode mode)
{
    static const int flags[] = {
        [FILE_READ] = O_RDONLY, [FILE_UPDATE] = O_RDWR, [FILE_CREATE] = O_RDWR | O_CREAT | O_TRUNC};
    if (mode != FILE_READ)
        signal(SIGXFSZ, SIG_IGN);
    struct binary_file file = {.descriptor = open(path, flags[mode] | O_CLOEXEC, 0666)};
    binary_file_check(&file, file.descriptor >= 0);
    return file;
}

void binary_file_close(struct binary_file *file)
{
    if (file->descriptor >= 0)
        binary_file_check(file, close(file->descriptor) == 0);
    file->descriptor = -1;
}

uint64_t binary_file_size(struct binary_file *file)
{
    struct stat status = {0};
    binary_file_check(file, fstat(file->descriptor, &status) == 0);
    return (uint64_t)status.st_size;
}

void binary_file_read(struct binary_file *file, uint64_t offset, void *data, size_t size)
{
    for (size_t done = 0; done < size && !file->failure;) {
        ssize_t count = pread(file->descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            file->failure = FILE_ENDED;
        binary_file_check(file, count >= 0 || errno == EINTR);
        done += count > 0 ? (size_t)count : 0;
    }
    if (file->failure)
        memset(data, 0, size);
}

void binary_file_write(struct binary_file *file, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size && !file->failure;) {
        ssize_t count = pwrite(file->descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        binary_file_check(file, count >= 0 || errno == EINTR);
        done += count > 0 ? (size_t)count : 0;
    }
}

void binary_file_resize(struct binary_file *file, uint64_t size)
{
    if (!file->failure)
        binary_file_check(file, ftruncate(file->descriptor, (off_t)size) == 0);
}

void binary_file_sync(struct binary_file *file)
{
    if (!file->failure)
        binary_file_check(file, fdatasync(file->descriptor) == 0);
}

bool binary_file_good(const struct binary_file *file, struct error *error)
{
    switch (file->failure) {
    case 0:
        return true;
    case FILE_ENDED:
        return error_set(error, "the file ends too early: it was cut off");
    case ENOSPC:
    case EDQUOT:
        return error_set(error, "the disk is full (%s); free some space", strerror(file->failure));
    case EFBIG:
        return error_set(error, "the file has reached the size limit; raise `ulimit -f`");
    default:
        return error_set(error, "%s", strerror(file->failure));
    }
}
