/* Which kind of trajectory a file is. */
#pragma once

enum trajectory_format { TRAJECTORY_H5MD, TRAJECTORY_DCD, TRAJECTORY_XTC, TRAJECTORY_NETCDF, TRAJECTORY_COORDINATES };

/* By the ending of the name, before any .gz. Every other ending is taken for a coordinate file. */
enum trajectory_format trajectory_format_of(const char *path);

/* For an input: the same, but DCD and classic NetCDF are also known by their first bytes. Amber names its NetCDF
   trajectory mdcrd, and NAMD an earlier DCD file .dcd.BAK. */
enum trajectory_format trajectory_format_of_input(const char *path);

const char *trajectory_format_name(enum trajectory_format format);
