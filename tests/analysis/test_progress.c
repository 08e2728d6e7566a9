#include "base/progress.h"
#include "support/testing.h"

#include <pty.h>
#include <string.h>
#include <unistd.h>

/* Half of some work that began a minute ago, with `descriptor` as standard error. */
static void show_half(int descriptor)
{
    int saved = dup(STDERR_FILENO);
    dup2(descriptor, STDERR_FILENO);
    struct progress progress = progress_start("frames", true);
    progress.started -= 60;
    progress_update(&progress, 0.5);
    dup2(saved, STDERR_FILENO);
    close(saved);
}

static void a_terminal_gets_a_bar_and_a_log_does_not(void **state)
{
    int ends[2];
    char text[128] = "";
    assert_int_equal(openpty(&ends[0], &ends[1], NULL, NULL, NULL), 0);
    show_half(ends[1]);
    close(ends[1]);
    assert_true(read(ends[0], text, sizeof text - 1) > 0);
    close(ends[0]);
    assert_non_null(strstr(text, "frames [###############...............]  50%"));

    assert_int_equal(pipe(ends), 0);
    show_half(ends[1]);
    close(ends[1]);
    assert_int_equal(read(ends[0], text, sizeof text), 0);
    close(ends[0]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_terminal_gets_a_bar_and_a_log_does_not)};
    return testing_run(argc, argv, tests, TS_COUNT(tests));
}
