/* Gives each target its sample, then seeded damaged copies of it. */
#include "base/memory.h"
#include "io/text.h"
#include "support/fuzz/fuzz.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 300, MOST_EDITS = 3, LONGEST_INSERTION = 200 };

struct copy {
    char *bytes;
    size_t size;
    unsigned short random[3];
};

static size_t below(struct copy *copy, size_t limit)
{
    return limit ? (size_t)nrand48(copy->random) % limit : 0;
}

/* Replaces `removed` bytes at `place` by `added`, which may lie within the copy. */
static void splice(struct copy *copy, size_t place, size_t removed, const char *added, size_t added_size)
{
    char kept[LONGEST_INSERTION];
    memcpy(kept, added, added_size);
    memmove(copy->bytes + place + added_size, copy->bytes + place + removed, copy->size - place - removed);
    memcpy(copy->bytes + place, kept, added_size);
    copy->size += added_size - removed;
}

static void replace_word(struct copy *copy, size_t place)
{
    static const char *const words[] = {"0",          "-1",    "1",    "99999999", "2147483647", "-2147483648",
                                        "4294967296", "1e308", "nan",  "",         "{",          "}",
                                        "*****",      "\n",    "%s%n", "\xC3\xA9"};
    const char *word = words[below(copy, TS_COUNT(words))];
    while (place < copy->size && isspace((unsigned char)copy->bytes[place]))
        place++;
    size_t stop = place;
    while (place > 0 && !isspace((unsigned char)copy->bytes[place - 1]))
        place--;
    while (stop < copy->size && !isspace((unsigned char)copy->bytes[stop]))
        stop++;
    splice(copy, place, stop - place, word, strlen(word));
}

static void damage(struct copy *copy)
{
    size_t place = below(copy, copy->size), rest = copy->size - place;
    size_t span = below(copy, rest < LONGEST_INSERTION ? rest : LONGEST_INSERTION);
    switch (below(copy, 8)) {
    case 0:
        copy->size = place;
        break;
    case 1:
        splice(copy, place, span, "", 0);
        break;
    case 2:
        splice(copy, below(copy, copy->size), 0, copy->bytes + place, span);
        break;
    case 3:
        copy->bytes[place] = (char)below(copy, 256);
        break;
    case 4:
        copy->bytes[place] = (char)('0' + below(copy, 10));
        break;
    default:
        replace_word(copy, place);
    }
}

static bool survives(const struct fuzz_target *target)
{
    struct error error;
    size_t size = 0;
    char *path = memory_format("%s/%s", TS_SOURCE_DIR, target->sample), *sample = file_read(path, &size, &error);
    free(path);
    if (!sample || !fuzz_feed(target, sample, size, &error)) {
        printf("%s cannot read its own sample: %s\n", target->name, error.message);
        free(sample);
        return false;
    }
    struct copy copy = {TS_NEW(char, size + MOST_EDITS * LONGEST_INSERTION), 0, {1, 2, 3}};
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        memcpy(copy.bytes, sample, size);
        copy.size = size;
        for (int edit = 0; edit <= round % MOST_EDITS; edit++)
            damage(&copy);
        refused += !fuzz_feed(target, copy.bytes, copy.size, &error);
    }
    printf("%s refused %d of %d damaged files\n", target->name, refused, ROUNDS);
    free(copy.bytes);
    free(sample);
    return refused > 0;
}

int main(void)
{
    bool ok = true;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
        ok &= survives(target);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
