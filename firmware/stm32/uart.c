/* USART3 on PD8 and PD9, at 115200 8N1. They lead to the USB bridge of port 2. */
#include "uart.h"

#include "clock.h"
#include "pins.h"

#define BAUD 115200u
#define TX_AND_RX (BIT(8) | BIT(9))

void uart_start(void) {
    chip_enable_clocks(RCC_APB1ENR, RCC_APB1ENR_USART3EN);
    /* Pulled up, so that a bridge with no power is an idle line. */
    pins_set_up(GPIOD, TX_AND_RX,
                (pin_use){.mode = PIN_ALTERNATE, .function = GPIO_AF_USART3, .pull = PULL_UP});
    chip_write(USART3_BRR, (CLOCK_HZ + BAUD / 2u) / BAUD);
    chip_write(USART3_CR1, USART_CR1_UE | USART_CR1_TE | USART_CR1_RE | USART_CR1_RXNEIE);
    /* Below the echo's interrupt, where each microsecond of delay is an error in the range. */
    chip_enable_interrupt(USART3_IRQ, 1u);
}

bool uart_receive(uint8_t *byte) {
    uint32_t status;
    /* An overrun keeps the interrupt raised, even with no byte, until the data is read. */
    while ((status = chip_read(USART3_SR)) & (USART_SR_RXNE | USART_SR_ORE)) {
        *byte = (uint8_t)chip_read(USART3_DR);
        /* A line held low gives a zero with no stop bit, which must not complete a frame. */
        if ((status & (USART_SR_RXNE | USART_SR_FE)) == USART_SR_RXNE) {
            return true;
        }
    }
    return false;
}

bool uart_can_send(void) { return chip_read(USART3_SR) & USART_SR_TXE; }

void uart_send(uint8_t byte) { chip_write(USART3_DR, byte); }
