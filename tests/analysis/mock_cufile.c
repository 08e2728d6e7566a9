/* Stands in for libcufile where there is no GPU. It reads into host memory, and refuses files of an odd size. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct status {
    int own, driver;
};

struct description {
    int type;
    union {
        int descriptor;
        void *windows_handle;
    } file;
    const void *operations;
};

struct status cuFileDriverOpen(void)
{
    return (struct status){0, 0};
}

struct status cuFileDriverClose_v2(void)
{
    return (struct status){0, 0};
}

/* O_DIRECT is refused too, which spares it the aligning of reads. */
struct status cuFileHandleRegister(void **handle, const struct description *description)
{
    struct stat file;
    int descriptor = description->file.descriptor;
    if (description->type != 1 || fstat(descriptor, &file) != 0 || file.st_size % 2 ||
        fcntl(descriptor, F_GETFL) & O_DIRECT)
        return (struct status){5030, 0};
    int *kept = malloc(sizeof *kept);
    *kept = descriptor;
    *handle = kept;
    return (struct status){0, 0};
}

void cuFileHandleDeregister(void *handle)
{
    free(handle);
}

ssize_t cuFileRead(void *handle, void *to, size_t bytes, off_t offset, off_t offset_in_to)
{
    return pread(*(int *)handle, (char *)to + offset_in_to, bytes, offset);
}
