/* Both inputs of a bridge rest high, which brakes. Low pulses on one of them drive the motor. */
#include "motors.h"

#include "config.h"
#include "pwm.h"
#include "robot.h"
#include "sockets.h"

/* The motors face away from each other, so the right one goes forward on the other polarity. */
static const int32_t SIGNS[2] = {LEFT_MOTOR_SIGN, -(RIGHT_MOTOR_SIGN)};

/* Both are on one port, and must change together: one low input alone drives the motor. */
static uint32_t both_inputs(const socket_timer *bridge) {
    return PIN_MASK(bridge->pins[0]) | PIN_MASK(bridge->pins[1]);
}

void motors_hold(void) {
    pins_start();
    for (int side = 0; side < 2; side++) {
        const socket_timer *bridge = &socket_of(side)->bridge;
        uint32_t port = PIN_PORT(bridge->pins[0]);
        pins_write(port, both_inputs(bridge), true);
        pins_set_up(port, both_inputs(bridge), (pin_use){.mode = PIN_OUTPUT});
    }
}

void motors_start(void) {
    for (int side = 0; side < 2; side++) {
        const motor_socket *socket = socket_of(side);
        const socket_timer *bridge = &socket->bridge;
        pwm_add_channel(bridge->timer, socket->channels[0], true);
        pwm_add_channel(bridge->timer, socket->channels[1], true);
        pwm_start(bridge->timer, 0u, PD_PWM_PERIOD - 1u);
        pins_connect(PIN_PORT(bridge->pins[0]), both_inputs(bridge), bridge->function);
    }
}

void motors_drive(const int16_t pwm[2]) {
    for (int side = 0; side < 2; side++) {
        const motor_socket *socket = socket_of(side);
        uint32_t timer = socket->bridge.timer;
        int32_t width = SIGNS[side] * pwm[side];
        chip_write(TIM_CCR(timer, socket->channels[0]), width > 0 ? (uint32_t)width : 0u);
        chip_write(TIM_CCR(timer, socket->channels[1]), width < 0 ? (uint32_t)-width : 0u);
    }
}

void motors_brake(void) { motors_drive((const int16_t[2]){0, 0}); }
