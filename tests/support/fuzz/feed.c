#include "base/memory.h"
#include "io/output_file.h"
#include "support/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

bool fuzz_feed(const struct fuzz_target *target, const void *bytes, size_t size, struct error *error)
{
    /* After a crash the folder stays behind, with the input that caused it. */
    char *folder = memory_format("%s/tessera-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    TS_REQUIRE(mkdtemp(folder));
    char *path = memory_format("%s%s", folder, strrchr(target->sample, '/'));
    FILE *file = output_file_create(path, error);
    TS_REQUIRE(file && fwrite(bytes, 1, size, file) == size && output_file_close(file, path, error));
    error->message[0] = '\0';
    bool ok = target->read(path, error);
    if (!ok && !error->message[0]) {
        fprintf(stderr, "%s refused %s without a message\n", target->name, path);
        abort();
    }
    remove(path);
    remove(folder);
    free(path);
    free(folder);
    return ok;
}

bool fuzz_check_topology(bool ok, struct topology *topology)
{
    struct topology_array arrays[TOPOLOGY_ARRAYS];
    topology_arrays(topology, arrays);
    TS_REQUIRE(ok == (topology->atom_count > 0));
    for (const struct topology_array *array = arrays; array < arrays + TOPOLOGY_ARRAYS; array++)
        for (int item = 0; item < *array->count; item++)
            for (int k = 0; k < array->atoms_per_item; k++) {
                int atom = ((const int *)((char *)*array->items + item * array->size))[k];
                TS_REQUIRE(atom >= 0 && atom < topology->atom_count);
            }
    for (int atom = 0; topology->lj && atom < topology->atom_count; atom++)
        TS_REQUIRE(topology->atoms[atom].lj_type < topology->lj_type_count);
    topology_clear(topology);
    return ok;
}
