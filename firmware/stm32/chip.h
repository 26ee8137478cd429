/* The only way from the board layer to the hardware. */
#ifndef BOARD_CHIP_H
#define BOARD_CHIP_H

#include <stdbool.h>
#include <stdint.h>

#include "registers.h"

/* startup.c has these five for the real chip, and the tests have them for a fake one. */
uint32_t chip_read(uint32_t address);
void chip_write(uint32_t address, uint32_t value);
void chip_mask_interrupts(void);
void chip_unmask_interrupts(void);
/* Returns when an interrupt is pending, even a masked one. */
void chip_sleep(void);

void chip_change(uint32_t address, uint32_t mask, uint32_t value);
/* Whether the masked bits took that value in time: 0.5 ms at the least, and about 1 ms. */
bool chip_await(uint32_t address, uint32_t mask, uint32_t value);
void chip_enable_clocks(uint32_t rcc_register, uint32_t bits);
void chip_enable_timer(uint32_t timer);
/* Level 0 is the most urgent, and is also the tick's. */
void chip_enable_interrupt(uint32_t irq, uint32_t level);

#endif
