/* The checkpoint file and the archives in it. */
#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/safe_file.h"
#include "io/text.h"
#include "support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sample {
    int64_t number;
    char *text;
};

static void archive_sample(struct sample *sample, struct archive *archive)
{
    archive_int64(archive, &sample->number);
    archive_text(archive, &sample->text);
}

static void write_sample(const char *path, const char *previous, int64_t number)
{
    struct checkpoint checkpoint = {0};
    char text[] = "a part";
    archive_sample(&(struct sample){number, text}, &checkpoint.parts[CHECKPOINT_RUN]);
    archive_sample(&(struct sample){-number, text}, &checkpoint.parts[CHECKPOINT_ENGINE]);
    struct error error;
    assert_ok(checkpoint_write(path, previous, &checkpoint, &error), &error);
    checkpoint_clear(&checkpoint);
}

static int64_t read_sample(const char *path)
{
    struct checkpoint checkpoint;
    struct error error;
    assert_ok(checkpoint_read(path, &checkpoint, &error) == CHECKPOINT_GOOD, &error);
    struct sample sample = {0};
    archive_sample(&sample, &checkpoint.parts[CHECKPOINT_RUN]);
    assert_false(checkpoint.parts[CHECKPOINT_RUN].failed);
    assert_string_equal(sample.text, "a part");
    free(sample.text);
    checkpoint_clear(&checkpoint);
    return sample.number;
}

static void the_previous_checkpoint_is_kept(void **state)
{
    const struct testing *testing = *state;
    char *path = memory_format("%s/new", testing->scratch), *previous = memory_format("%s/old", testing->scratch);
    for (int number = 1; number <= 3; number++)
        write_sample(path, previous, number);
    assert_int_equal(read_sample(path), 3);
    assert_int_equal(read_sample(previous), 2);
    free(path);
    free(previous);
}

static void assert_damaged(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    struct checkpoint checkpoint;
    struct error error;
    assert_int_equal(checkpoint_read(path, &checkpoint, &error), CHECKPOINT_DAMAGED);
    assert_non_null(strstr(error.message, path));
}

static void every_cut_and_every_flipped_bit_is_noticed(void **state)
{
    const struct testing *testing = *state;
    char *path = memory_format("%s/changed", testing->scratch);
    write_sample(path, NULL, 7);
    struct error error;
    size_t size = 0;
    char *bytes = file_read(path, &size, &error);
    assert_ok(bytes, &error);
    for (size_t i = 0; i < size; i++) {
        assert_damaged(path, bytes, i);
        char original = bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            bytes[i] = (char)(original ^ 1 << bit);
            assert_damaged(path, bytes, size);
        }
        bytes[i] = original;
    }
    assert_damaged(path, bytes, size + 1);
    free(bytes);
    free(path);
}

static void a_length_beyond_the_archive_allocates_nothing(void **state)
{
    uint64_t words[] = {1, UINT64_C(1) << 50, 0};
    struct archive archive = {.bytes = (unsigned char *)words, .size = sizeof words, .reading = true};
    struct sample sample = {0};
    archive_sample(&sample, &archive);
    assert_true(archive.failed);
    assert_string_equal(sample.text, "");
    free(sample.text);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_previous_checkpoint_is_kept),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_noticed),
        cmocka_unit_test(a_length_beyond_the_archive_allocates_nothing),
    };
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
