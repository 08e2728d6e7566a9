/* NAMD's binary files: a 32-bit atom count, then three doubles for each atom, in the writer's byte order. */
#include "base/memory.h"
#include "io/output_file.h"
#include "io/structure/readers.h"

#include <stdlib.h>
#include <string.h>

static uint32_t stated_count(const char *bytes, bool swapped)
{
    uint32_t count = 0;
    memcpy(&count, bytes, sizeof count);
    return swapped ? __builtin_bswap32(count) : count;
}

static bool size_fits(const char *bytes, size_t size, bool swapped)
{
    return size > sizeof(uint32_t) && size == sizeof(uint32_t) + stated_count(bytes, swapped) * sizeof(struct dvec3);
}

bool namd_holds_vectors(const char *bytes, size_t size)
{
    return size_fits(bytes, size, false) || size_fits(bytes, size, true);
}

bool namd_parse_vectors(const char *path, const char *bytes, size_t size, struct dvec3 **vectors, int *count,
                        struct error *error)
{
    if (!namd_holds_vectors(bytes, size))
        return error_set(error,
                         "%s has %zu bytes, which is not what the atom count at its start calls for; it is cut off, "
                         "or not one of NAMD's binary files (with binaryOutput off they are PDB text)",
                         path, size);
    bool swapped = !size_fits(bytes, size, false);
    int found = (int)stated_count(bytes, swapped);
    struct dvec3 *values = memory_duplicate(bytes + sizeof(uint32_t), found, sizeof *values);
    for (int atom = 0; atom < found; atom++) {
        uint64_t words[3];
        memcpy(words, &values[atom], sizeof words);
        for (int axis = 0; swapped && axis < 3; axis++)
            words[axis] = __builtin_bswap64(words[axis]);
        memcpy(&values[atom], words, sizeof words);
        if (!isfinite(dvec3_length(values[atom]))) {
            free(values);
            return error_set(error, "%s: the values of atom %d are not finite; the run that wrote them had blown up",
                             path, atom);
        }
    }
    *vectors = values;
    *count = found;
    return true;
}

bool namd_read_vectors(const char *path, int expected_count, struct dvec3 **vectors, int *count, struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(path, &size, error);
    *vectors = NULL;
    *count = 0;
    bool ok = bytes && namd_parse_vectors(path, bytes, size, vectors, count, error);
    free(bytes);
    if (!ok || expected_count == 0 || *count == expected_count)
        return ok;
    error_set(error, "%s has %d atoms, but the structure has %d; it belongs to another system", path, *count,
              expected_count);
    free(*vectors);
    *vectors = NULL;
    *count = 0;
    return false;
}

bool namd_write_vectors(const char *path, const struct dvec3 *vectors, int count, struct error *error)
{
    FILE *file = output_file_create(path, error);
    if (!file)
        return false;
    int32_t header = count;
    fwrite(&header, sizeof header, 1, file);
    fwrite(vectors, sizeof *vectors, count, file);
    return output_file_close(file, path, error);
}
