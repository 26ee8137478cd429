/* Applies frames inside the receive interrupt, and hands the outcome to the tick. */
#include "inbox.h"

#include "config.h"

/* With a single writer, a load and a store do: no read-modify-write instruction is needed. */
static void count(pd_shared *counter) { *counter = *counter + 1u; }

static bool advanced(uint32_t counter, uint32_t *seen) {
    bool differs = counter != *seen;
    *seen = counter;
    return differs;
}

static float from_thousandths(uint32_t half_word) {
    int32_t value = (int32_t)half_word;
    return (float)(value > INT16_MAX ? value - 0x10000 : value) / 1000.0f;
}

void pd_inbox_receive(pd_inbox *inbox, uint8_t byte, uint32_t now_us, int32_t top_mm_s) {
    /* The microseconds wrap every 72 minutes, and a pause of just that length looks like none. */
    uint32_t ticks = inbox->ticks;
    if (ticks - inbox->last_byte_tick > PD_TICK_HZ) {
        pd_framer_forget(&inbox->framer);
    }
    inbox->last_byte_tick = ticks;

    pd_frame frame = pd_framer_push(&inbox->framer, byte, now_us, top_mm_s);
    switch (frame.kind) {
    case PD_FRAME_V:
        if (inbox->latched) {
            count(&inbox->ignored);
        } else {
            inbox->target = (uint32_t)(uint16_t)frame.speed_mm_s << 16 | (uint16_t)frame.yaw_mrad_s;
            count(&inbox->targets);
        }
        break;
    case PD_FRAME_Q:
        if (!inbox->latched) {
            inbox->latched = 1u;
            inbox->target = 0u;
            count(&inbox->stops);
        }
        break;
    case PD_FRAME_R:
        inbox->target = 0u;
        inbox->latched = 0u;
        count(&inbox->resets);
        break;
    case PD_FRAME_BAD:
        count(&inbox->bad_frames);
        break;
    case PD_FRAME_NONE:
        break;
    }
}

pd_mail pd_inbox_collect(pd_inbox *inbox) {
    count(&inbox->ticks);
    /* Counters first: a frame that lands in between then makes the target newer than the tick
     * believes, never older, and its count is noticed one tick later. */
    pd_mail mail;
    mail.new_target = advanced(inbox->targets, &inbox->seen_targets);
    mail.ignored_target = advanced(inbox->ignored, &inbox->seen_ignored);
    mail.stopped = advanced(inbox->stops, &inbox->seen_stops);
    mail.reset = advanced(inbox->resets, &inbox->seen_resets);
    uint32_t target = inbox->target;
    mail.latched = inbox->latched != 0u;
    mail.speed_mps = from_thousandths(target >> 16);
    mail.yaw_rad_s = from_thousandths(target & 0xFFFFu);
    return mail;
}
