#include "io/trajectory/format.h"

#include "io/file_name.h"
#include "io/netcdf_header.h"
#include "io/trajectory/dcd.h"

#include <sys/stat.h>
#include <zlib.h>

enum trajectory_format trajectory_format_of(const char *path)
{
    static const struct {
        const char *ending;
        enum trajectory_format format;
    } endings[] = {{".h5md", TRAJECTORY_H5MD},    {".h5", TRAJECTORY_H5MD},    {".hdf5", TRAJECTORY_H5MD},
                   {".dcd", TRAJECTORY_DCD},      {".veldcd", TRAJECTORY_DCD}, {".forcedcd", TRAJECTORY_DCD},
                   {".xtc", TRAJECTORY_XTC},      {".nc", TRAJECTORY_NETCDF},  {".ncdf", TRAJECTORY_NETCDF},
                   {".netcdf", TRAJECTORY_NETCDF}};
    for (int i = 0; i < TS_COUNT(endings); i++)
        if (file_name_has_ending(path, endings[i].ending))
            return endings[i].format;
    return TRAJECTORY_COORDINATES;
}

enum trajectory_format trajectory_format_of_input(const char *path)
{
    enum trajectory_format format = trajectory_format_of(path);
    struct stat status;
    /* A look into a pipe would take the bytes from the reader. */
    if (format != TRAJECTORY_COORDINATES || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return format;
    char start[DCD_START_BYTES] = {0};
    gzFile file = gzopen(path, "rb");
    /* The readers of frames unzip only what is named .gz. */
    bool seen = file && gzread(file, start, sizeof start) > 0 && (gzdirect(file) || file_name_is_zipped(path));
    gzclose(file);
    if (seen && dcd_has_signature(start))
        return TRAJECTORY_DCD;
    return seen && netcdf_is_classic(start, sizeof start) ? TRAJECTORY_NETCDF : format;
}

const char *trajectory_format_name(enum trajectory_format format)
{
    static const char *const names[] = {"H5MD", "DCD", "XTC", "Amber NetCDF", "coordinates"};
    return names[format];
}
