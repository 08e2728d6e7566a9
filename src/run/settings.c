#include "run/settings.h"

struct output_settings output_settings_defaults(void)
{
    return (struct output_settings){
        .binary_output = true,
        .binary_restart = true,
        .checkpoint_minutes = 15,
        .energy_interval = 1,
        .timing_interval = -1,
        .energy_decimals = 4,
        .merge_crossterms = true,
        .dcd_cell = true,
        .smd_interval = 1,
        .tmd_interval = 1,
        .colvars_interval = 100,
    };
}
