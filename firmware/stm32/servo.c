/* Pulses at 99 Hz. The core's counts are scaled to this car's own ends. */
#include "servo.h"

#include "config.h"
#include "pins.h"
#include "pwm.h"
#include "robot.h"

/* The servo headers have TIM12 on PB14 and PB15, and TIM8 on PC6 to PC9. */
#define ON_TIM12 (PIN_PORT(SERVO_PIN) == GPIOB)
#define TIMER (ON_TIM12 ? TIM12 : TIM8)
#define FUNCTION (ON_TIM12 ? GPIO_AF_TIM12 : GPIO_AF_TIM8)
#define CHANNEL (PIN_INDEX(SERVO_PIN) - (ON_TIM12 ? 13u : 5u))
#define PRESCALER 160u
#define RELOAD 1000u

void servo_start(void) {
    pwm_add_channel(TIMER, CHANNEL, false);
    /* Before the counter runs, so that the first pulse is whole. */
    pins_connect(PIN_PORT(SERVO_PIN), PIN_MASK(SERVO_PIN), FUNCTION);
    servo_steer(PD_SERVO_CENTRE);
    pwm_start(TIMER, PRESCALER, RELOAD);
}

void servo_steer(uint16_t counts) {
    int32_t offset = counts - PD_SERVO_CENTRE;
    int32_t core_end = offset < 0 ? PD_SERVO_LEFT : PD_SERVO_RIGHT;
    int32_t end = offset < 0 ? SERVO_LEFT : SERVO_RIGHT;
    int32_t travel = offset * (end - SERVO_CENTRE) / (core_end - PD_SERVO_CENTRE);
    chip_write(TIM_CCR(TIMER, CHANNEL), (uint32_t)(SERVO_CENTRE + travel));
}
