/* What lies behind each of the four motor sockets, by Wheeltec's schematic of the C30D V2.1. */
#ifndef BOARD_SOCKETS_H
#define BOARD_SOCKETS_H

#include "pins.h"

typedef struct {
    uint32_t timer, function;
    uint32_t pins[2];
} socket_timer;

typedef struct {
    socket_timer bridge, encoder;
    /* Low pulses on the first raise pin 1 of the socket, and on the second pin 6. */
    uint32_t channels[2];
} motor_socket;

/* 0 is the left motor's, and 1 the right one's. */
const motor_socket *socket_of(int side);

#endif
