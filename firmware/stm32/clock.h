/* The 16 MHz clock, and time from SysTick. */
#ifndef BOARD_CLOCK_H
#define BOARD_CLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CLOCK_MHZ 16u
#define CLOCK_HZ (CLOCK_MHZ * 1000000u)

typedef struct {
    _Atomic uint32_t ticks; /* counted by the SysTick interrupt, which nothing may interrupt */
} board_clock;

/* False if the crystal does not start. The internal oscillator then stands in, to about 1%. */
bool clock_start(void);
/* Wraps every 72 minutes. It is right in any interrupt, and with interrupts masked. */
uint32_t clock_now_us(const board_clock *clock);
/* At least that long, and in practice about three times as long. */
void clock_pause_us(uint32_t pause_us);

#endif
