/* ADC1, one conversion at a time: 12 bits at 8 MHz, which is 62 microseconds each. */
#include "analog.h"

#include "pins.h"
#include "robot.h"

static void connect(uint32_t pin) {
    pins_set_up(PIN_PORT(pin), PIN_MASK(pin), (pin_use){.mode = PIN_ANALOG});
}

static bool convert(uint32_t pin, uint16_t *counts) {
    uint32_t first_channel = PIN_PORT(pin) == GPIOA ? 0u : PIN_PORT(pin) == GPIOB ? 8u : 10u;
    chip_write(ADC1_SQR3, first_channel + PIN_INDEX(pin));
    chip_write(ADC1_SR, 0u);
    chip_write(ADC1_CR2, ADC_CR2_ADON | ADC_CR2_SWSTART);
    if (!chip_await(ADC1_SR, ADC_SR_EOC, ADC_SR_EOC)) {
        return false;
    }
    *counts = (uint16_t)chip_read(ADC1_DR);
    return true;
}

void analog_start(void) {
    chip_enable_clocks(RCC_APB2ENR, RCC_APB2ENR_ADC1EN);
    connect(LEFT_IR_PIN);
    connect(RIGHT_IR_PIN);
    if (BATTERY_PIN != NO_PIN) {
        connect(BATTERY_PIN);
    }
    /* The longest sample, since a divider is a weak source. */
    chip_write(ADC1_SMPR1, ADC_SMPR1_ALL_480_CYCLES);
    chip_write(ADC1_SMPR2, ADC_SMPR2_ALL_480_CYCLES);
    chip_write(ADC1_CR2, ADC_CR2_ADON);
}

bool analog_read(pd_inputs *inputs) {
    return convert(LEFT_IR_PIN, &inputs->ir_counts[0]) &&
           convert(RIGHT_IR_PIN, &inputs->ir_counts[1]) &&
           (BATTERY_PIN == NO_PIN || convert(BATTERY_PIN, &inputs->battery_counts));
}
