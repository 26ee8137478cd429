/* The GPIO ports. `pins` is a mask of one port's pins. */
#ifndef BOARD_PINS_H
#define BOARD_PINS_H

#include "chip.h"

/* One pin as a number, as robot.h names them: PIN('B', 15). */
#define PIN(port, index) ((uint32_t)((port) - 'A') * 16u + (index))
#define NO_PIN 0xFFu
#define PIN_INDEX(pin) ((pin) % 16u)
#define PIN_PORT(pin) (GPIOA + (pin) / 16u * (GPIOB - GPIOA))
#define PIN_MASK(pin) BIT(PIN_INDEX(pin))

typedef enum { PIN_INPUT, PIN_OUTPUT, PIN_ALTERNATE, PIN_ANALOG } pin_mode;
typedef enum { PULL_NONE, PULL_UP, PULL_DOWN } pin_pull;

typedef struct {
    pin_mode mode;
    uint32_t function;
    bool open_drain;
    pin_pull pull;
} pin_use;

void pins_start(void);
/* All the pins change their mode at the same instant. */
void pins_set_up(uint32_t port, uint32_t pins, pin_use use);
void pins_connect(uint32_t port, uint32_t pins, uint32_t function);
bool pins_connected(uint32_t port, uint32_t pins);
void pins_write(uint32_t port, uint32_t pins, bool high);
bool pins_high(uint32_t port, uint32_t pins);

#endif
