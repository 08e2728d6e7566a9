#include "device/gauge.h"

#include "base/memory.h"
#include "device/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 128 << 20, FILE_BYTES = 64 << 20, TRIALS = 4, ROUNDS = 4096, HOPS = 20000 };

struct trial {
    struct device *device;
    void *from, *to;
    int count;
};

/* The first trial also pays for loading kernels and mapping pages. */
static double least_seconds(void (*queue)(const struct trial *trial), struct trial trial)
{
    double least = INFINITY;
    for (int i = 0; i < TRIALS; i++) {
        double start = omp_get_wtime();
        queue(&trial);
        device_wait(trial.device);
        least = fmin(least, omp_get_wtime() - start);
    }
    return least;
}

static void queue_arithmetic(const struct trial *trial)
{
    TS_LAUNCH(trial->device, gauge_arithmetic, trial->count,
              &((struct gauge_arithmetic_args){ROUNDS, 0.5f, 1, trial->to}));
}

/* Several in turn, since one copy on a GPU takes little longer than starting and awaiting it. */
static void queue_copies(const struct trial *trial)
{
    for (int i = 0; i < trial->count; i++) {
        struct gauge_copy_args args = {i % 2 ? trial->to : trial->from, i % 2 ? trial->from : trial->to};
        TS_LAUNCH(trial->device, gauge_copy, BUFFER_BYTES / sizeof *args.to, &args);
    }
}

static void queue_chase(const struct trial *trial)
{
    TS_LAUNCH(trial->device, gauge_chase, 1, &((struct gauge_chase_args){trial->from, trial->to, HOPS}));
}

static void queue_transfer(const struct trial *trial)
{
    device_copy(trial->device, trial->to, trial->from, BUFFER_BYTES);
}

static double latency(struct device *device, void *path, void *other)
{
    const int lines = BUFFER_BYTES / (GAUGE_LINE_WORDS * sizeof(uint32_t));
    TS_LAUNCH(device, gauge_link, lines, &((struct gauge_link_args){path, lines}));
    device_zero(device, other, BUFFER_BYTES); /* This also pushes the path out of the caches. */
    return least_seconds(queue_chase, (struct trial){device, path, other, 0}) / HOPS;
}

struct device_rates gauge_device(struct device *device)
{
    void *one = device_allocate(device, BUFFER_BYTES, 1), *other = device_allocate(device, BUFFER_BYTES, 1);
    const int items = device->is_gpu ? 16384 * device->multiprocessors : 4096 * device->threads;
    const int copies = device->is_gpu ? 16 : 1;
    struct device_rates rates = {0};
    rates.multiply_adds = (double)items * ROUNDS * GAUGE_CHAINS /
                          least_seconds(queue_arithmetic, (struct trial){device, NULL, one, items});
    rates.memory =
        2.0 * copies * BUFFER_BYTES / least_seconds(queue_copies, (struct trial){device, one, other, copies});
    rates.latency = latency(device, one, other);
    if (device->is_gpu) {
        void *host = device_allocate_pinned(device, BUFFER_BYTES);
        rates.from_gpu = BUFFER_BYTES / least_seconds(queue_transfer, (struct trial){device, one, host, 0});
        rates.to_gpu = BUFFER_BYTES / least_seconds(queue_transfer, (struct trial){device, host, one, 0});
        device_free_pinned(device, host);
    }
    TS_DEVICE_FREE(device, one, other);
    return rates;
}

/* The bytes are scrambled, so that a file system cannot compress them. */
static bool fill_file(int descriptor)
{
    enum { WORDS = 1 << 17 };
    uint64_t *words = TS_NEW(uint64_t, WORDS), state = 1;
    bool ok = true;
    for (size_t done = 0; ok && done < FILE_BYTES; done += WORDS * sizeof *words) {
        for (int i = 0; i < WORDS; i++)
            words[i] = state = state * 6364136223846793005U + 1;
        errno = ENOSPC; /* What a short write means. */
        ok = write(descriptor, words, WORDS * sizeof *words) == WORDS * sizeof *words;
    }
    free(words);
    return ok && fsync(descriptor) == 0;
}

static bool time_reading(struct device *device, const char *path, int descriptor, double *rate, bool *used_cufile,
                         struct error *error)
{
    struct storage *storage = storage_create(device);
    void *to = device_allocate(device, FILE_BYTES, 1);
    bool ok = storage_read(storage, path, 0, 4096, to, error);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    double start = omp_get_wtime();
    ok = ok && storage_read(storage, path, 0, FILE_BYTES, to, error);
    *rate = FILE_BYTES / (omp_get_wtime() - start);
    *used_cufile = storage_used_cufile(storage);
    storage_destroy(storage);
    device_free(device, to);
    return ok;
}

bool gauge_disk(struct device *device, const char *folder, double *rate, bool *used_cufile, struct error *error)
{
    char *path = memory_format("%s/tessera-bench-XXXXXX", folder);
    int descriptor = mkstemp(path);
    bool ok = descriptor >= 0 && fill_file(descriptor);
    if (!ok)
        error_set(error, "cannot write %d MB in %s: %s", FILE_BYTES >> 20, folder, strerror(errno));
    ok = ok && time_reading(device, path, descriptor, rate, used_cufile, error);
    if (descriptor >= 0) {
        unlink(path);
        close(descriptor);
    }
    free(path);
    return ok;
}
