/* A's bridge and C's encoder share TIM4, so the settings refuse that pair. */
#include "sockets.h"

#include "robot.h"

static const motor_socket SOCKETS[] = {
    {.bridge = {TIM4, GPIO_AF_TIM4, {PIN('B', 8), PIN('B', 9)}},
     .encoder = {TIM2, GPIO_AF_TIM2, {PIN('A', 15), PIN('B', 3)}},
     .channels = {3u, 4u}},
    {.bridge = {TIM9, GPIO_AF_TIM9, {PIN('E', 6), PIN('E', 5)}},
     .encoder = {TIM3, GPIO_AF_TIM3, {PIN('B', 4), PIN('B', 5)}},
     .channels = {2u, 1u}},
    {.bridge = {TIM1, GPIO_AF_TIM1, {PIN('E', 11), PIN('E', 9)}},
     .encoder = {TIM4, GPIO_AF_TIM4, {PIN('B', 6), PIN('B', 7)}},
     .channels = {2u, 1u}},
    {.bridge = {TIM1, GPIO_AF_TIM1, {PIN('E', 13), PIN('E', 14)}},
     .encoder = {TIM5, GPIO_AF_TIM5, {PIN('A', 0), PIN('A', 1)}},
     .channels = {3u, 4u}},
};

const motor_socket *socket_of(int side) {
    return &SOCKETS[(side ? RIGHT_MOTOR : LEFT_MOTOR) - 'A'];
}
