/* The Wheeltec C30D round the core: all that startup.c has to call. */
#ifndef BOARD_H
#define BOARD_H

#include "clock.h"
#include "core.h"
#include "imu.h"
#include "ultrasonic.h"

typedef struct {
    pd_core core;
    board_clock clock;
    board_imu imu;
    board_ultrasonic ultrasonic;
    uint32_t ticks_done;
    uint32_t fault_wait_ticks;
    uint32_t switch_off_ticks;
    bool running; /* the core has booted, and the link is open */
    bool gyro_works, encoders_work, crystal_works;
} board_state;

/* Brakes, and starts the hardware watchdog. It uses no variable, so it can come first. */
void board_make_safe(void);
void board_start(board_state *board);
/* One pass of the main loop. */
void board_poll(board_state *board);

void board_on_systick(board_state *board);
void board_on_uart(board_state *board);
void board_on_echo(board_state *board);

#endif
