#include "run/signals.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t caught; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static void note(int number)
{
    caught = number;
}

void signals_catch(void)
{
    caught = 0;
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    /* A second Ctrl-C ends the process at once. Schedulers and launchers repeat the other two unasked. */
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

int signals_caught(void)
{
    return caught;
}

const char *signals_name(int number)
{
    return number == SIGTERM ? "SIGTERM" : number == SIGINT ? "SIGINT" : "SIGUSR1";
}
