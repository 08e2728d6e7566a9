/* One list of parsers serves both the seeded mutation test in CTest and libFuzzer (scripts/fuzz). A file that defines
   the list is registered with tessera_fuzz(NAME). */
#pragma once

#include "base/error.h"
#include "model/topology.h"

struct fuzz_target {
    const char *name;
    const char *sample; /* A small valid file, from the root of the repository. Damaged copies keep its name. */

    /* Reads the file and frees all that it made. It may fail, with a message, but may not crash, hang or leak. */
    bool (*read)(const char *path, struct error *error);
};

/* Ends with an entry whose name is NULL. */
extern const struct fuzz_target fuzz_targets[];

/* Gives the target these bytes as a file, and aborts if it fails without a message. */
bool fuzz_feed(const struct fuzz_target *target, const void *bytes, size_t size, struct error *error);

/* Aborts unless what a reader accepted is safe to index with. Clears the topology, and returns `ok`. */
bool fuzz_check_topology(bool ok, struct topology *topology);
