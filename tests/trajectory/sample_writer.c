/* sample_writer FILE FRAMES [KEPT]: writes the sample run up to so many frames, and prints their count after each.
   With KEPT it resumes the file from that many. */
#include "trajectory/sample_run.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    TS_REQUIRE(argc == 3 || argc == 4);
    long frames = strtol(argv[2], NULL, 10), kept = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    struct error error;
    struct topology topology = sample_topology();
    struct h5md_description description = sample_description(&topology);
    struct h5md_mark mark = {kept, {kept, kept, kept}};
    struct h5md_writer *writer = argc == 4 ? h5md_writer_resume(argv[1], &description, &mark, &error)
                                           : h5md_writer_create(argv[1], &description, &error);
    bool ok = writer && h5md_writer_declare_frames(writer, &(struct h5md_frames){0.01, true, true}, &error);
    int handles[SAMPLE_SERIES];
    for (int i = 0; ok && i < SAMPLE_SERIES; i++)
        ok = h5md_writer_declare_series(writer, &sample_series[i], &handles[i], &error);
    for (long frame = kept; ok && frame < frames; frame++) {
        ok = sample_append_frame(writer, frame, &error);
        for (int i = 0; ok && i < SAMPLE_SERIES; i++)
            ok = sample_append_row(writer, handles[i], frame, &error);
        ok = ok && printf("%ld\n", frame + 1) > 0 && !fflush(stdout);
    }
    if (!ok || !h5md_writer_close(writer, &error))
        fatal("%s", error.message);
    topology_clear(&topology);
    return 0;
}
