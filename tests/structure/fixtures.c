#include "structure/fixtures.h"

#include "io/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int fixtures_run(int argc, char **argv, const struct CMUnitTest *tests, int count)
{
    TS_REQUIRE(chdir(TS_SOURCE_DIR "/tests/structure/files") == 0);
    return testing_run(argc, argv, tests, count);
}

struct path edited(void **state, const char *path, const char *from, const char *to)
{
    struct error error;
    size_t size = 0;
    char *text = file_read(path, &size, &error), *result = NULL;
    FILE *stream = open_memstream(&result, &size);
    TS_REQUIRE(text && stream);
    const char *rest = text;
    for (const char *found = strstr(rest, from); found; found = strstr(rest, from)) {
        fprintf(stream, "%.*s%s", (int)(found - rest), rest, to);
        rest = found + strlen(from);
    }
    assert_ptr_not_equal(rest, text);
    fputs(rest, stream);
    fclose(stream);
    struct path copy = write_scratch(*state, basename(path), result);
    free(result);
    free(text);
    return copy;
}

void fixtures_refused(bool ok, const struct error *error, const char *words, const char *file, int line)
{
    if (!ok && strstr(error->message, words))
        return;
    print_error("expected a refusal with \"%s\", but got: %s\n", words, ok ? "success" : error->message);
    _fail(file, line);
}

const struct special_pair *find_special_pair(const struct topology *topology, int one, int other)
{
    for (int i = 0; i < topology->special_pair_count; i++)
        if (topology->special_pairs[i].atoms[0] == one && topology->special_pairs[i].atoms[1] == other)
            return &topology->special_pairs[i];
    return NULL;
}

struct lj_pair lj_between(const struct topology *topology, int one, int other)
{
    return topology->lj[topology->atoms[one].lj_type * topology->lj_type_count + topology->atoms[other].lj_type];
}
