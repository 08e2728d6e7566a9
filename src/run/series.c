#include "run/series.h"

#include "base/memory.h"
#include "io/safe_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *series_path(const struct series_files *series, enum series_kind kind)
{
    const struct series_file *file = &series->files[kind];
    return file->is_open ? series->marks[file->mark].path : NULL;
}

static int find_mark(const struct series_files *series, const char *path)
{
    int index = 0;
    while (index < series->mark_count && strcmp(series->marks[index].path, path) != 0)
        index++;
    return index;
}

/* A line that does not fit on the disk is taken back. */
static bool append_text(int descriptor, struct series_mark *mark, const char *text, struct error *error)
{
    if (file_write_all(descriptor, text, strlen(text), mark->path, error)) {
        mark->length += (int64_t)strlen(text);
        return true;
    }
    if (ftruncate(descriptor, mark->length) != 0)
        error_append(error, "; its last line is incomplete");
    return false;
}

static bool open_text(struct series_file *file, struct series_mark *mark, const char *heading, struct error *error)
{
    file->descriptor = open(mark->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        return file_failure("open", mark->path, error);
    bool ok = (lseek(file->descriptor, 0, SEEK_END) >= mark->length ||
               error_set(error, "%s is shorter than it was at the checkpoint; move it away to go on in a new one",
                         mark->path)) &&
              (ftruncate(file->descriptor, mark->length) == 0 || file_failure("trim", mark->path, error)) &&
              (mark->length > 0 || append_text(file->descriptor, mark, heading, error));
    if (!ok)
        close(file->descriptor);
    return ok;
}

static bool open_file(struct series_file *file, struct series_mark *mark, bool continues, struct series_format format,
                      struct error *error)
{
    if (format.layout) {
        file->trajectory = continues ? trajectory_writer_resume(mark->path, format.layout, mark->length, error)
                                     : trajectory_writer_create(mark->path, format.layout, error);
        return file->trajectory != NULL;
    }
    if (format.description) {
        file->h5md = continues ? h5md_writer_resume(mark->path, format.description, &mark->h5md, error)
                               : h5md_writer_create(mark->path, format.description, error);
        return file->h5md != NULL;
    }
    return open_text(file, mark, format.heading, error);
}

bool series_refuse_twins(const char *path, struct error *error)
{
    return error_set(error, "two outputs are both named %s; give each its own file", path);
}

bool series_open(struct series_files *series, enum series_kind kind, const char *path, struct series_format format,
                 struct error *error)
{
    int index = find_mark(series, path);
    for (int other = 0; other < SERIES_KINDS; other++)
        if (series->files[other].is_open && series->files[other].mark == index)
            return series_refuse_twins(path, error);
    bool continues = index < series->mark_count;
    if (!continues)
        TS_APPEND(series->marks, series->mark_count, (struct series_mark){.path = memory_format("%s", path)});
    struct series_mark *mark = &series->marks[index];
    if (continues && !file_exists(path)) {
        printf("Warning: %s is gone, so a new file of that name starts here\n", path);
        *mark = (struct series_mark){.path = mark->path};
        continues = false;
    }
    struct series_file *file = &series->files[kind];
    *file = (struct series_file){.mark = index};
    file->is_open = open_file(file, mark, continues, format, error);
    return file->is_open;
}

static bool renew_mark(struct series_files *series, enum series_kind kind, struct error *error)
{
    struct series_file *file = &series->files[kind];
    if (!file->is_open)
        return true;
    struct series_mark *mark = &series->marks[file->mark];
    if (file->trajectory)
        return trajectory_writer_mark(file->trajectory, &mark->length, error);
    if (file->h5md)
        return h5md_writer_mark(file->h5md, &mark->h5md, error);
    return fsync(file->descriptor) == 0 || file_failure("write", mark->path, error);
}

static bool release(struct series_files *series, enum series_kind kind, struct error *error)
{
    struct series_file file = series->files[kind];
    series->files[kind] = (struct series_file){0};
    if (file.trajectory)
        return trajectory_writer_close(file.trajectory, error);
    if (file.h5md)
        return h5md_writer_close(file.h5md, error);
    return !file.is_open || close(file.descriptor) == 0 || file_failure("write", series->marks[file.mark].path, error);
}

bool series_close(struct series_files *series, enum series_kind kind, struct error *error)
{
    return renew_mark(series, kind, error) && release(series, kind, error);
}

bool series_append_frame(struct series_files *series, enum series_kind kind, const struct frame *frame,
                         struct error *error)
{
    struct series_file *file = &series->files[kind];
    return file->h5md ? h5md_writer_append_frame(file->h5md, frame, error)
                      : trajectory_writer_append(file->trajectory, frame, error);
}

bool series_append_text(struct series_files *series, enum series_kind kind, const char *text, struct error *error)
{
    const struct series_file *file = &series->files[kind];
    return append_text(file->descriptor, &series->marks[file->mark], text, error);
}

bool series_mark_all(struct series_files *series, struct error *error)
{
    for (int kind = 0; kind < SERIES_KINDS; kind++)
        if (!renew_mark(series, kind, error))
            return false;
    return true;
}

static void archive_mark(struct series_mark *mark, struct archive *archive)
{
    archive_text(archive, &mark->path);
    archive_int64(archive, &mark->length);
    archive_int64(archive, &mark->h5md.frames);
    int rows = H5MD_MAX_SERIES;
    while (rows > 0 && mark->h5md.rows[rows - 1] == 0)
        rows--;
    archive_count(archive, &rows);
    archive->failed |= rows > H5MD_MAX_SERIES || mark->length < 0 || mark->h5md.frames < 0;
    for (int i = 0; i < rows && !archive->failed; i++) {
        archive_int64(archive, &mark->h5md.rows[i]);
        archive->failed |= mark->h5md.rows[i] < 0;
    }
}

void series_archive(struct series_files *series, struct archive *archive)
{
    int count = series->mark_count;
    archive_count(archive, &count);
    for (int i = 0; i < count && !archive->failed; i++) {
        if (archive->reading)
            TS_APPEND(series->marks, series->mark_count, (struct series_mark){0});
        archive_mark(&series->marks[i], archive);
    }
}

void series_clear(struct series_files *series)
{
    struct error after_the_first;
    for (int kind = 0; kind < SERIES_KINDS; kind++)
        release(series, kind, &after_the_first);
    for (int i = 0; i < series->mark_count; i++)
        free(series->marks[i].path);
    free(series->marks);
    *series = (struct series_files){0};
}
