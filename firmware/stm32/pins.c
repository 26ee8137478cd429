/* Sets up, drives and reads pins. */
#include "pins.h"

/* The value, repeated in the field of each pin. */
static uint32_t spread(uint32_t pins, uint32_t field_bits, uint32_t value) {
    uint32_t word = 0u;
    for (uint32_t pin = 0u; pin < 16u && pin * field_bits < 32u; pin++) {
        word |= pins & BIT(pin) ? value << pin * field_bits : 0u;
    }
    return word;
}

static void set_fields(uint32_t address, uint32_t pins, uint32_t field_bits, uint32_t value) {
    uint32_t lowest_bits = spread(pins, field_bits, 1u);
    chip_change(address, lowest_bits * (BIT(field_bits) - 1u), lowest_bits * value);
}

void pins_start(void) { chip_enable_clocks(RCC_AHB1ENR, RCC_AHB1ENR_GPIOA_TO_E); }

void pins_set_up(uint32_t port, uint32_t pins, pin_use use) {
    set_fields(GPIO_OTYPER(port), pins, 1u, use.open_drain);
    set_fields(GPIO_PUPDR(port), pins, 2u, use.pull);
    if (use.mode == PIN_ALTERNATE) {
        set_fields(GPIO_AFRL(port), pins, 4u, use.function);
        set_fields(GPIO_AFRH(port), pins >> 8, 4u, use.function);
    }
    set_fields(GPIO_MODER(port), pins, 2u, use.mode);
}

void pins_connect(uint32_t port, uint32_t pins, uint32_t function) {
    pins_set_up(port, pins, (pin_use){.mode = PIN_ALTERNATE, .function = function});
}

bool pins_connected(uint32_t port, uint32_t pins) {
    return (chip_read(GPIO_MODER(port)) & spread(pins, 2u, 3u)) == spread(pins, 2u, PIN_ALTERNATE);
}

void pins_write(uint32_t port, uint32_t pins, bool high) {
    chip_write(GPIO_BSRR(port), high ? pins : pins << 16);
}

bool pins_high(uint32_t port, uint32_t pins) { return (chip_read(GPIO_IDR(port)) & pins) == pins; }
