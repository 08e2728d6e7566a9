/* The checksum stops almost any change, so the lists behind it are also read from every file as it is. test_run.py
   takes changed checkpoints through a whole resume. */
#include "io/checkpoint.h"
#include "io/text.h"
#include "run/claims.h"
#include "run/series.h"
#include "support/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { SIZES_OFFSET = 16, HEADER_BYTES = 40, BYTES_BEFORE_CLAIMS = 56 };

static void read_lists(struct archive file)
{
    uint64_t run_size = 0;
    memcpy(&run_size, file.bytes + SIZES_OFFSET, sizeof run_size);
    struct archive run = file, files = file;
    run.position = HEADER_BYTES + BYTES_BEFORE_CLAIMS;
    files.position = HEADER_BYTES + run_size % (file.size - HEADER_BYTES);
    struct claims claims = {0};
    claims_archive(&claims, &run);
    claims_clear(&claims);
    struct series_files series = {0};
    series_archive(&series, &files);
    series_clear(&series);
}

static bool read_checkpoint(const char *path, struct error *error)
{
    struct archive file = {.reading = true};
    file.bytes = (unsigned char *)file_read(path, &file.size, error);
    if (file.bytes && file.size >= HEADER_BYTES + BYTES_BEFORE_CLAIMS)
        read_lists(file);
    free(file.bytes);
    struct checkpoint checkpoint;
    bool ok = checkpoint_read(path, &checkpoint, error) == CHECKPOINT_GOOD;
    checkpoint_clear(&checkpoint);
    return ok;
}

const struct fuzz_target fuzz_targets[] = {
    {"checkpoint", "tests/run/kept/version-1.checkpoint", read_checkpoint},
    {0},
};
