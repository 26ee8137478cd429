/* The tick: sense, decide whether the car may move, drive, report. */
#include "core.h"

#include <math.h>

#include "ranges.h"
#include "steering.h"

#define WATCHDOG_TICKS 75u
#define REMINDER_TICKS 50u
#define TELEMETRY_HZ 40u
#define SETTINGS_EVERY_LINES 20u

static void sense(pd_core *core, const pd_inputs *inputs) {
    pd_odometry_update(&core->odometry, &core->config, inputs->encoders, inputs->gyro_counts,
                       core->outputs.brake);
    pd_telemetry *telemetry = &core->telemetry;
    telemetry->position = core->odometry.position;
    telemetry->heading_tenths = pd_odometry_heading(&core->odometry);
    telemetry->battery_mv =
        (uint32_t)lroundf((float)inputs->battery_counts * core->config.battery_mv_per_count);
    if (inputs->echo_fresh) {
        telemetry->ultrasonic_mm = pd_ultrasonic_mm(inputs->echo_us);
        telemetry->ultrasonic_fresh = true;
    }
    for (int side = 0; side < 2; side++) {
        pd_edges *edges = &core->edges[side];
        telemetry->ir_mm[side] = pd_ir_mm(inputs->ir_counts[side]);
        pd_edge edge = pd_edges_sample(edges, telemetry->ir_mm[side], telemetry->position);
        if (edge != PD_EDGE_NONE) {
            pd_report_edge(&core->outbox, side, edge, edges->position);
        }
    }
}

/* A host that still sends V has missed the stop, perhaps by restarting, so it is told again. */
static void announce_latch(pd_core *core, const pd_mail *mail) {
    if (core->reminder_wait_ticks > 0u) {
        core->reminder_wait_ticks--;
    }
    bool remind = mail->latched && mail->ignored_target && core->reminder_wait_ticks == 0u;
    if (mail->stopped || remind) {
        pd_report_event(&core->outbox, "STOP:ESTOP");
        core->reminder_wait_ticks = REMINDER_TICKS;
    }
}

static bool watchdog_expired(pd_core *core, const pd_mail *mail) {
    if (mail->new_target) {
        core->target_age_ticks = 0u;
    } else if (core->target_age_ticks < WATCHDOG_TICKS) {
        if (++core->target_age_ticks == WATCHDOG_TICKS && mail->speed_mps != 0.0f) {
            pd_report_event(&core->outbox, "STOP:WATCHDOG");
        }
    }
    return core->target_age_ticks == WATCHDOG_TICKS;
}

static void drive(pd_core *core, const pd_mail *mail, bool stopped) {
    pd_outputs *outputs = &core->outputs;
    pd_steering steering = {.servo_counts = outputs->servo_counts};
    if (!stopped) {
        steering = pd_steer(&core->config, mail->speed_mps, mail->yaw_rad_s);
    }
    outputs->servo_counts = steering.servo_counts;
    outputs->brake = stopped || !pd_gyro_ready(&core->odometry.gyro);
    for (int side = 0; side < 2; side++) {
        pd_wheel *wheel = &core->wheels[side];
        float measured_mps = core->odometry.wheel_mps[side];
        if (outputs->brake || mail->reset) {
            pd_wheel_clear(wheel, measured_mps);
        }
        outputs->pwm[side] = 0;
        if (!outputs->brake) {
            outputs->pwm[side] =
                pd_wheel_drive(wheel, &core->config, steering.wheel_mps[side], measured_mps);
        }
    }
}

/* 40 Hz does not divide the tick, so lines go out 20 and 30 ms apart in turn. */
static void send_telemetry(pd_core *core) {
    core->telemetry_phase += TELEMETRY_HZ;
    if (core->telemetry_phase >= PD_TICK_HZ) {
        core->telemetry_phase -= PD_TICK_HZ;
        if (pd_report_telemetry(&core->outbox, &core->telemetry)) {
            core->telemetry.ultrasonic_fresh = false;
            /* Straight behind a line of telemetry, it has left before the next is due. */
            if (core->telemetry_lines++ % SETTINGS_EVERY_LINES == 0u) {
                pd_report_settings(&core->outbox, core->config.settings_line);
            }
        }
    }
}

void pd_boot(pd_core *core, const pd_config *config) {
    *core = (pd_core){
        .config = *config,
        .top_mm_s = (int32_t)lroundf(config->top_speed_mps * 1000.0f),
        .outputs = {.brake = true, .servo_counts = PD_SERVO_CENTRE},
    };
    pd_report_event(&core->outbox, "BOOT");
}

bool pd_receive(pd_core *core, uint8_t byte, uint32_t now_us) {
    pd_inbox_receive(&core->inbox, byte, now_us, core->top_mm_s);
    return pd_latched(core);
}

void pd_tick(pd_core *core, const pd_inputs *inputs, pd_outputs *outputs) {
    sense(core, inputs);
    pd_mail mail = pd_inbox_collect(&core->inbox);
    announce_latch(core, &mail);
    bool expired = watchdog_expired(core, &mail);
    drive(core, &mail, mail.latched || expired || mail.speed_mps == 0.0f);
    send_telemetry(core);
    *outputs = core->outputs;
}

bool pd_latched(const pd_core *core) { return core->inbox.latched != 0u; }

uint32_t pd_transmit(pd_core *core, uint8_t *bytes, uint32_t capacity) {
    return pd_outbox_take(&core->outbox, bytes, capacity);
}

uint32_t pd_bad_frames(const pd_core *core) { return core->inbox.bad_frames; }

uint32_t pd_dropped_lines(const pd_core *core) { return core->outbox.dropped_lines; }
