/* Triggers at 20 Hz, and times the echo by interrupt, since not every pin has a timer. */
#include "ultrasonic.h"

#include "clock.h"
#include "pins.h"
#include "robot.h"

#define TRIGGER PIN_MASK(TRIGGER_PIN)
#define ECHO PIN_MASK(ECHO_PIN)
#define ECHO_LINE PIN_INDEX(ECHO_PIN)
#define TRIGGER_US 10u
#define TURN_TICKS 5u
/* With nothing in range, some makes hold the echo for 0.2 s. Any longer and the pin is stuck. */
#define MOST_BUSY_TURNS 5u

void ultrasonic_start(void) {
    pins_write(PIN_PORT(TRIGGER_PIN), TRIGGER, false);
    pins_set_up(PIN_PORT(TRIGGER_PIN), TRIGGER, (pin_use){.mode = PIN_OUTPUT});
    /* The pin stands the sensor's 5 V only with its pull resistors off. */
    pins_set_up(PIN_PORT(ECHO_PIN), ECHO, (pin_use){.mode = PIN_INPUT});
    chip_enable_clocks(RCC_APB2ENR, RCC_APB2ENR_SYSCFGEN);
    uint32_t shift = ECHO_LINE % 4u * 4u;
    chip_change(SYSCFG_EXTICR(ECHO_LINE), 0xFu << shift, ECHO_PIN / 16u << shift);
    chip_change(EXTI_RTSR, ECHO, ECHO);
    chip_change(EXTI_FTSR, ECHO, ECHO);
    chip_change(EXTI_IMR, ECHO, ECHO);
    chip_enable_interrupt(ECHO_LINE < 10u ? EXTI9_5_IRQ : EXTI15_10_IRQ, 0u);
}

void ultrasonic_on_edge(board_ultrasonic *sensor, uint32_t now_us) {
    chip_write(EXTI_PR, ECHO);
    bool high = pins_high(PIN_PORT(ECHO_PIN), ECHO);
    if (high && sensor->state == ECHO_AWAITED) {
        sensor->rose_us = now_us;
        sensor->state = ECHO_HIGH;
    } else if (!high && sensor->state == ECHO_HIGH) {
        sensor->width_us = now_us - sensor->rose_us;
        sensor->state = ECHO_ENDED;
    }
}

static void trigger(board_ultrasonic *sensor) {
    sensor->busy_turns = 0u;
    pins_write(PIN_PORT(TRIGGER_PIN), TRIGGER, true);
    clock_pause_us(TRIGGER_US);
    sensor->state = ECHO_AWAITED;
    pins_write(PIN_PORT(TRIGGER_PIN), TRIGGER, false);
}

bool ultrasonic_step(board_ultrasonic *sensor, pd_inputs *inputs) {
    echo_state state = sensor->state;
    if (state == ECHO_ENDED) {
        inputs->echo_fresh = true;
        inputs->echo_us = sensor->width_us;
        sensor->state = ECHO_IDLE;
        sensor->silent = false;
    }
    if (sensor->wait_ticks > 0u) {
        sensor->wait_ticks--;
        return !sensor->silent;
    }
    sensor->wait_ticks = TURN_TICKS - 1u;
    if (state == ECHO_HIGH && ++sensor->busy_turns <= MOST_BUSY_TURNS) {
        inputs->echo_fresh = true;
        inputs->echo_us = 0u;
    } else {
        sensor->silent = state == ECHO_AWAITED || state == ECHO_HIGH;
        trigger(sensor);
    }
    return !sensor->silent;
}
