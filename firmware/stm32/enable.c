/* ENABLE_LEVEL is the pin's level while the switch is on, or -1 on a board with no switch. */
#include "enable.h"

#include "pins.h"
#include "robot.h"

#define SWITCH BIT(3)

void enable_start(void) {
    if (ENABLE_LEVEL >= 0) {
        /* Pulled to off, so that a switch between its two contacts, or a broken one, is off. */
        pin_pull pull = ENABLE_LEVEL ? PULL_DOWN : PULL_UP;
        pins_set_up(GPIOD, SWITCH, (pin_use){.mode = PIN_INPUT, .pull = pull});
    }
}

bool enable_is_on(void) {
    return ENABLE_LEVEL < 0 || pins_high(GPIOD, SWITCH) == (ENABLE_LEVEL > 0);
}
