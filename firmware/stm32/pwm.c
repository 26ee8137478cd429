/* PWM mode 1. A new width waits for the next period, so that no pulse is cut or doubled. */
#include "pwm.h"

void pwm_add_channel(uint32_t timer, uint32_t channel, bool active_low) {
    uint32_t shift = channel % 2u ? 0u : 8u;
    chip_enable_timer(timer);
    /* An advanced timer drives no pin without its main output enable. */
    if (timer == TIM1 || timer == TIM8) {
        chip_write(TIM_BDTR(timer), TIM_BDTR_MOE);
    }
    chip_write(TIM_CCR(timer, channel), 0u);
    chip_change(channel <= 2u ? TIM_CCMR1(timer) : TIM_CCMR2(timer), 0xFFu << shift,
                (TIM_CCMR_PWM1 | TIM_CCMR_PRELOAD) << shift);
    chip_change(TIM_CCER(timer), TIM_CCER_CCE(channel) | TIM_CCER_CCP(channel),
                TIM_CCER_CCE(channel) | (active_low ? TIM_CCER_CCP(channel) : 0u));
}

void pwm_start(uint32_t timer, uint32_t prescaler, uint32_t reload) {
    chip_write(TIM_PSC(timer), prescaler);
    chip_write(TIM_ARR(timer), reload);
    chip_write(TIM_EGR(timer), TIM_EGR_UG);
    chip_write(TIM_CR1(timer), TIM_CR1_CEN);
}
