#include "device/storage.h"

#include "base/library.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { PINNED_BYTES = 2 << 20 };

/* cuFile's types; its header is not part of every CUDA toolkit. */
struct cufile_status {
    int own, driver;
};

struct cufile_description {
    int type;
    union {
        int descriptor;
        void *windows_handle;
    } file;
    const void *operations;
};
enum { CUFILE_DESCRIPTOR = 1 };

struct cufile {
    struct cufile_status (*open_driver)(void);
    struct cufile_status (*close_driver)(void);
    struct cufile_status (*register_file)(void **handle, struct cufile_description *description);
    void (*deregister_file)(void *handle);
    ssize_t (*read)(void *handle, void *to, size_t bytes, off_t offset, off_t offset_in_to);
};

struct storage {
    struct device *device;
    struct cufile cufile;
    bool has_cufile, used_cufile;
    void *pinned;
    /* The file that is open. `handle` is NULL unless cuFile has accepted it. */
    char *path;
    int descriptor, unbuffered;
    void *handle;
};

/* Without the module cuFile only imitates the direct path, and takes long to start. */
static bool cufile_is_wanted(const struct device *device)
{
    const char *choice = getenv("TESSERA_CUFILE");
    return choice ? strcmp(choice, "0") != 0 : device->is_gpu && access("/proc/driver/nvidia-fs/version", F_OK) == 0;
}

static bool load_cufile(struct cufile *cufile)
{
    setenv("CUFILE_LOGFILE_PATH", "/dev/null", 0); /* It would leave a log in the working folder. */
    void *library = dlopen("libcufile.so.0", RTLD_NOW);
    return library && library_find(library, "cuFileDriverOpen", (void *)&cufile->open_driver) &&
           library_find(library, "cuFileDriverClose_v2", (void *)&cufile->close_driver) &&
           library_find(library, "cuFileHandleRegister", (void *)&cufile->register_file) &&
           library_find(library, "cuFileHandleDeregister", (void *)&cufile->deregister_file) &&
           library_find(library, "cuFileRead", (void *)&cufile->read) && cufile->open_driver().own == 0;
}

struct storage *storage_create(struct device *device)
{
    struct storage *storage = TS_NEW(struct storage, 1);
    *storage = (struct storage){.device = device, .descriptor = -1, .unbuffered = -1};
    storage->has_cufile = cufile_is_wanted(device) && load_cufile(&storage->cufile);
    if (device->is_gpu)
        storage->pinned = device_allocate_pinned(device, PINNED_BYTES);
    return storage;
}

static void close_file(struct storage *storage)
{
    if (storage->handle)
        storage->cufile.deregister_file(storage->handle);
    if (storage->unbuffered >= 0)
        close(storage->unbuffered);
    if (storage->descriptor >= 0)
        close(storage->descriptor);
    free(storage->path);
    storage->handle = storage->path = NULL;
    storage->descriptor = storage->unbuffered = -1;
}

void storage_destroy(struct storage *storage)
{
    if (!storage)
        return;
    close_file(storage);
    if (storage->has_cufile)
        storage->cufile.close_driver();
    if (storage->pinned)
        device_free_pinned(storage->device, storage->pinned);
    free(storage);
}

static bool offer_to_cufile(struct storage *storage, int descriptor)
{
    struct cufile_description description = {CUFILE_DESCRIPTOR, {descriptor}, NULL};
    if (descriptor < 0 || storage->cufile.register_file(&storage->handle, &description).own != 0)
        storage->handle = NULL;
    return storage->handle != NULL;
}

static bool open_file(struct storage *storage, const char *path, struct error *error)
{
    if (storage->path && strcmp(storage->path, path) == 0)
        return true;
    close_file(storage);
    storage->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (storage->descriptor < 0)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    storage->path = memory_format("%s", path);
    if (!storage->has_cufile)
        return true;
    /* cuFile before 1.7 insists on O_DIRECT, which some file systems lack. */
    storage->unbuffered = open(path, O_RDONLY | O_CLOEXEC | O_DIRECT);
    if (!offer_to_cufile(storage, storage->unbuffered))
        offer_to_cufile(storage, storage->descriptor);
    return true;
}

static bool read_through_host(struct storage *storage, struct device *device, uint64_t offset, size_t bytes, char *to,
                              struct error *error)
{
    for (size_t done = 0; done < bytes;) {
        size_t wanted = storage->pinned && bytes - done > PINNED_BYTES ? PINNED_BYTES : bytes - done;
        ssize_t count =
            pread(storage->descriptor, storage->pinned ? storage->pinned : to + done, wanted, (off_t)(offset + done));
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return error_set(error, "cannot read %s: %s", storage->path, count ? strerror(errno) : "it is cut off");
        if (storage->pinned)
            device_upload(device, to + done, storage->pinned, count);
        done += count;
    }
    return true;
}

bool storage_read(struct storage *storage, const char *path, uint64_t offset, size_t bytes, void *to,
                  struct error *error)
{
    struct device device = device_for_thread(storage->device);
    if (!open_file(storage, path, error))
        return false;
    /* Whatever stops cuFile, the other way succeeds or names the cause. */
    storage->used_cufile =
        storage->handle && storage->cufile.read(storage->handle, to, bytes, (off_t)offset, 0) == (ssize_t)bytes;
    return storage->used_cufile || read_through_host(storage, &device, offset, bytes, to, error);
}

bool storage_used_cufile(const struct storage *storage)
{
    return storage->used_cufile;
}
