/* Register idioms that the drivers share. */
#include "chip.h"

/* A poll takes over 8 cycles. Polls are counted, so that a wait ends even if no clock runs. */
#define MOST_POLLS 1000u

void chip_change(uint32_t address, uint32_t mask, uint32_t value) {
    chip_write(address, (chip_read(address) & ~mask) | (value & mask));
}

bool chip_await(uint32_t address, uint32_t mask, uint32_t value) {
    for (uint32_t poll = 0u; poll < MOST_POLLS; poll++) {
        if ((chip_read(address) & mask) == value) {
            return true;
        }
    }
    return false;
}

void chip_enable_clocks(uint32_t rcc_register, uint32_t bits) {
    chip_change(rcc_register, bits, bits);
    /* A peripheral misses a write that comes straight after its clock. */
    chip_read(rcc_register);
}

void chip_enable_timer(uint32_t timer) {
    static const struct {
        uint32_t timer, rcc_register, bit;
    } GATES[] = {
        {TIM1, RCC_APB2ENR, RCC_APB2ENR_TIM1EN}, {TIM2, RCC_APB1ENR, RCC_APB1ENR_TIM2EN},
        {TIM3, RCC_APB1ENR, RCC_APB1ENR_TIM3EN}, {TIM4, RCC_APB1ENR, RCC_APB1ENR_TIM4EN},
        {TIM5, RCC_APB1ENR, RCC_APB1ENR_TIM5EN}, {TIM8, RCC_APB2ENR, RCC_APB2ENR_TIM8EN},
        {TIM9, RCC_APB2ENR, RCC_APB2ENR_TIM9EN}, {TIM12, RCC_APB1ENR, RCC_APB1ENR_TIM12EN},
    };
    for (uint32_t i = 0u; i < sizeof GATES / sizeof *GATES; i++) {
        if (GATES[i].timer == timer) {
            chip_enable_clocks(GATES[i].rcc_register, GATES[i].bit);
        }
    }
}

void chip_enable_interrupt(uint32_t irq, uint32_t level) {
    uint32_t shift = irq % 4u * 8u + 4u;
    chip_change(NVIC_IPR(irq), 0xFu << shift, level << shift);
    chip_write(NVIC_ISER(irq), BIT(irq % 32u));
}
