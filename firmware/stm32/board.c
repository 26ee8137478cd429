/* Joins the drivers to the core, and says which of them fail. */
#include "board.h"

#include <math.h>

#include "analog.h"
#include "chip.h"
#include "enable.h"
#include "encoders.h"
#include "i2c.h"
#include "motors.h"
#include "robot.h"
#include "servo.h"
#include "uart.h"
#include "watchdog.h"

/* After power-on the gyro may be deaf for 0.1 s, and must then start. */
#define GYRO_WAIT_TICKS 30u
#define FAULT_TICKS 100u
#define SWITCH_REMINDER_TICKS 50u

static const pd_config CONFIG = {
    .wheelbase_m = (float)WHEELBASE_M,
    .track_m = (float)TRACK_M,
    .metres_per_count = PD_PI * (float)WHEEL_DIAMETER_M / ENCODER_COUNTS,
    .command_radius_m = (float)COMMAND_RADIUS_M,
    .top_speed_mps = (float)TOP_SPEED_MPS,
    .accel_mps2 = (float)ACCEL_MPS2,
    .brake_mps2 = (float)BRAKE_MPS2,
    .free_speed_mps = (float)FREE_SPEED_MPS,
    .friction_duty = (float)FRICTION_DUTY,
    .battery_mv_per_count = 3300.0f * (float)BATTERY_DIVIDER / 4095.0f,
    .settings_line = SETTINGS_LINE,
};

/* The same stop as the host's, so that the host hears of it and only an R releases it. */
static void latch(board_state *board) {
    static const uint8_t stop[PD_FRAME_BYTES] = {'Q'};
    uint32_t now_us = clock_now_us(&board->clock);
    chip_mask_interrupts();
    for (int i = 0; i < PD_FRAME_BYTES; i++) {
        pd_receive(&board->core, stop[i], now_us);
    }
    chip_unmask_interrupts();
}

static void report(board_state *board, const char *line) {
    pd_report_event(&board->core.outbox, line);
}

static void boot(board_state *board, bool gyro_works) {
    pd_boot(&board->core, &CONFIG);
    bool hung = watchdog_fired();
    if (hung) {
        report(board, "FAULT:HANG");
    }
    /* A mission would drive by a pose that stands still. After a RESET, a person may drive. */
    if (hung || !gyro_works || !board->encoders_work) {
        latch(board);
    }
    uart_start();
    board->running = true;
}

static int16_t gyro_counts(board_state *board, bool works) {
    pd_gyro *gyro = &board->core.odometry.gyro;
    if (works && !board->gyro_works) {
        /* A bias that was learnt without the gyro is worthless, so the core takes it again. */
        *gyro = (pd_gyro){0};
    } else if (!works && board->gyro_works) {
        latch(board);
        board->fault_wait_ticks = 0u;
    }
    board->gyro_works = works;
    /* With no gyro, the heading stands still. */
    return works ? board->imu.counts : (int16_t)lroundf(gyro->bias_counts);
}

static void report_faults(board_state *board, bool ultrasonic_works, bool analog_works) {
    if (board->fault_wait_ticks > 0u) {
        board->fault_wait_ticks--;
        return;
    }
    board->fault_wait_ticks = FAULT_TICKS - 1u;
    const char *faults[] = {
        board->gyro_works ? "" : "FAULT:GYRO",
        ultrasonic_works ? "" : "FAULT:ULTRASONIC",
        analog_works ? "" : "FAULT:ADC",
        board->encoders_work ? "" : "FAULT:ENCODERS",
        board->crystal_works ? "" : "FAULT:CRYSTAL",
    };
    for (uint32_t i = 0u; i < sizeof faults / sizeof *faults; i++) {
        if (*faults[i]) {
            report(board, faults[i]);
        }
    }
}

/* It latches, so that switching on again does not set the car off. */
static void obey_switch(board_state *board) {
    if (enable_is_on()) {
        board->switch_off_ticks = 0u;
        return;
    }
    bool released = !pd_latched(&board->core);
    if (released) {
        latch(board);
    }
    if (board->switch_off_ticks++ % SWITCH_REMINDER_TICKS == 0u || released) {
        report(board, "STOP:SWITCH");
    }
}

static void actuate(board_state *board, const pd_outputs *outputs) {
    chip_mask_interrupts();
    if (outputs->brake || pd_latched(&board->core) || board->switch_off_ticks > 0u) {
        motors_brake();
    } else {
        motors_drive(outputs->pwm);
        servo_steer(outputs->servo_counts);
    }
    chip_unmask_interrupts();
}

static void tick(board_state *board) {
    pd_inputs inputs = {0};
    /* First, so that the wheels' speeds are taken over exactly one tick. */
    if (board->encoders_work) {
        encoders_read(inputs.encoders);
    }
    bool gyro_works = imu_step(&board->imu);
    if (!board->running) {
        if (!gyro_works && board->ticks_done < GYRO_WAIT_TICKS) {
            return;
        }
        boot(board, gyro_works);
    }
    inputs.gyro_counts = gyro_counts(board, gyro_works);
    bool analog_works = analog_read(&inputs);
    bool ultrasonic_works = ultrasonic_step(&board->ultrasonic, &inputs);
    report_faults(board, ultrasonic_works, analog_works);
    obey_switch(board);

    pd_outputs outputs;
    pd_tick(&board->core, &inputs, &outputs);
    actuate(board, &outputs);
}

/* Whether everything has been sent. */
static bool transmit(board_state *board) {
    uint8_t byte;
    while (uart_can_send()) {
        if (!pd_transmit(&board->core, &byte, 1u)) {
            return true;
        }
        uart_send(byte);
    }
    return false;
}

void board_make_safe(void) {
    motors_hold();
    watchdog_start();
}

void board_start(board_state *board) {
    *board = (board_state){0};
    board->crystal_works = clock_start();
    motors_start();
    enable_start();
    servo_start();
    board->encoders_work = encoders_start();
    analog_start();
    ultrasonic_start();
    i2c_start();
    chip_unmask_interrupts();
}

void board_poll(board_state *board) {
    uint32_t ticks = board->clock.ticks;
    if (ticks != board->ticks_done) {
        board->ticks_done = ticks;
        tick(board);
        watchdog_feed();
    }
    if (!board->running || transmit(board)) {
        /* Masked, or a tick that came just after the test would be slept through. */
        chip_mask_interrupts();
        if (board->clock.ticks == board->ticks_done) {
            chip_sleep();
        }
        chip_unmask_interrupts();
    }
}

void board_on_systick(board_state *board) { board->clock.ticks = board->clock.ticks + 1u; }

void board_on_uart(board_state *board) {
    uint8_t byte;
    while (uart_receive(&byte)) {
        if (pd_receive(&board->core, byte, clock_now_us(&board->clock))) {
            motors_brake();
        }
    }
}

void board_on_echo(board_state *board) {
    ultrasonic_on_edge(&board->ultrasonic, clock_now_us(&board->clock));
}
