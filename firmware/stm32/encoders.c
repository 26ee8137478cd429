/* Each encoder's timer counts all four edges. */
#include "encoders.h"

#include "robot.h"
#include "sockets.h"

static const int32_t SIGNS[2] = {LEFT_ENCODER_SIGN, RIGHT_ENCODER_SIGN};

static void start_counting(uint32_t timer) {
    uint32_t input = TIM_CCMR_OWN_INPUT | TIM_CCMR_FILTER_80_CLOCKS;
    chip_write(TIM_CCMR1(timer), input << 8 | input);
    chip_write(TIM_CCER(timer), TIM_CCER_CCE(1u) | TIM_CCER_CCE(2u));
    chip_write(TIM_SMCR(timer), TIM_SMCR_ENCODER_BOTH);
    chip_write(TIM_ARR(timer), UINT16_MAX);
    chip_write(TIM_CR1(timer), TIM_CR1_CEN);
}

bool encoders_start(void) {
    bool connected = true;
    for (int side = 0; side < 2; side++) {
        const socket_timer *encoder = &socket_of(side)->encoder;
        chip_enable_timer(encoder->timer);
        /* Three of A's and B's are JTAG pins after a reset. SWD, on PA13 and PA14, still works. */
        for (const uint32_t *pin = encoder->pins; pin < encoder->pins + 2; pin++) {
            pins_connect(PIN_PORT(*pin), PIN_MASK(*pin), encoder->function);
            /* QEMU has no pins, and its timers count nanoseconds in every mode. */
            connected = connected && pins_connected(PIN_PORT(*pin), PIN_MASK(*pin));
        }
        start_counting(encoder->timer);
    }
    return connected;
}

void encoders_read(uint16_t counts[2]) {
    for (int side = 0; side < 2; side++) {
        uint16_t count = (uint16_t)chip_read(TIM_CNT(socket_of(side)->encoder.timer));
        counts[side] = (uint16_t)(SIGNS[side] * count);
    }
}
