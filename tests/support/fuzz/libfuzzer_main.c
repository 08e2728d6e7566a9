/* libFuzzer's entry points. TESSERA_FUZZ_TARGET names the target; without it, the targets are listed. */
#include "support/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct fuzz_target *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("TESSERA_FUZZ_TARGET");
    for (chosen = fuzz_targets; chosen->name; chosen++) {
        if (!name)
            printf("%s %s\n", chosen->name, chosen->sample);
        else if (!strcmp(name, chosen->name))
            return 0;
    }
    exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct error error;
    fuzz_feed(chosen, bytes, size, &error);
    return 0;
}
