/* With no checksum to go by, the framer leans towards stopping: Q is easy to hear, R is hard. */
#include "framer.h"

static bool is_header(uint8_t byte) { return byte == 'V' || byte == 'Q' || byte == 'R'; }

static int16_t little_endian(const uint8_t *bytes) {
    int32_t value = bytes[0] | bytes[1] << 8;
    return (int16_t)(value > INT16_MAX ? value - 0x10000 : value);
}

/* A cut V would swallow the head of the Q behind it, so Q is matched at any offset. A sound
 * stream cannot fake one: a header breaks every run of zeros that starts inside a payload. */
static bool completes_stop(pd_framer *framer, uint8_t byte) {
    if (byte == 'Q') {
        framer->stop_length = 1;
    } else if (byte == 0 && framer->stop_length > 0) {
        framer->stop_length++;
    } else {
        framer->stop_length = 0;
    }
    return framer->stop_length == PD_FRAME_BYTES;
}

static pd_frame decode(const pd_framer *framer, int32_t top_mm_s) {
    int16_t speed = little_endian(&framer->bytes[1]);
    int16_t yaw = little_endian(&framer->bytes[3]);
    if (framer->bytes[0] == 'V' && speed >= -top_mm_s && speed <= top_mm_s) {
        return (pd_frame){PD_FRAME_V, speed, yaw};
    }
    /* One stray 'R' behind the header of a Q would otherwise turn that stop into a release. */
    if (framer->bytes[0] == 'R' && speed == 0 && yaw == 0 && !framer->out_of_step) {
        return (pd_frame){.kind = PD_FRAME_R};
    }
    return (pd_frame){.kind = PD_FRAME_BAD};
}

static void resume_at_next_header(pd_framer *framer) {
    uint8_t from = 1;
    while (from < PD_FRAME_BYTES && !is_header(framer->bytes[from])) {
        from++;
    }
    framer->length = 0;
    while (from < PD_FRAME_BYTES) {
        framer->bytes[framer->length++] = framer->bytes[from++];
    }
    framer->out_of_step = true;
}

void pd_framer_forget(pd_framer *framer) {
    framer->length = 0;
    framer->stop_length = 0;
    framer->out_of_step = false;
}

pd_frame pd_framer_push(pd_framer *framer, uint8_t byte, uint32_t now_us, int32_t top_mm_s) {
    if (now_us - framer->last_us > PD_FRAME_GAP_US) {
        pd_framer_forget(framer);
    }
    framer->last_us = now_us;

    if (completes_stop(framer, byte)) {
        pd_framer_forget(framer);
        return (pd_frame){.kind = PD_FRAME_Q};
    }
    if (framer->length == 0 && !is_header(byte)) {
        bool first_stray = !framer->out_of_step;
        framer->out_of_step = true;
        return (pd_frame){.kind = first_stray ? PD_FRAME_BAD : PD_FRAME_NONE};
    }
    framer->bytes[framer->length++] = byte;
    if (framer->length < PD_FRAME_BYTES) {
        return (pd_frame){.kind = PD_FRAME_NONE};
    }
    pd_frame frame = decode(framer, top_mm_s);
    if (frame.kind == PD_FRAME_BAD) {
        resume_at_next_header(framer);
    } else {
        framer->length = 0;
        framer->out_of_step = false;
    }
    return frame;
}
