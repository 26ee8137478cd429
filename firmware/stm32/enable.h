/* The enable switch. It goes to PD3 and cuts no power, so only the firmware gives it effect. */
#ifndef BOARD_ENABLE_H
#define BOARD_ENABLE_H

#include <stdbool.h>

void enable_start(void);
bool enable_is_on(void);

#endif
