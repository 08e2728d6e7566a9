/* Signals that ask for a stop at a checkpoint. */
#pragma once

/* Also makes a write past the file-size limit fail with an error, where it would end the process. */
void signals_catch(void);

/* The last one caught in this process, or 0. */
int signals_caught(void);
const char *signals_name(int number);
