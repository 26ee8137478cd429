/* The receive interrupt's side of the core, and the words through which it talks to the tick.
 *
 * Each shared value is one atomic word with a single writer, so neither side masks interrupts or
 * waits. Events are counters that only go up; the tick acts when one differs from its own copy.
 */
#ifndef PD_INBOX_H
#define PD_INBOX_H

#include "framer.h"
#include "shared.h"

typedef struct {
    /* Written by the interrupt. */
    pd_shared target; /* speed and yaw rate in one word, so that they are never torn */
    pd_shared latched;
    pd_shared targets, ignored, stops, resets, bad_frames;
    /* Written by the tick. */
    pd_shared ticks;
    /* The interrupt's own. */
    pd_framer framer;
    uint32_t last_byte_tick;
    /* The tick's own. */
    uint32_t seen_targets, seen_ignored, seen_stops, seen_resets;
} pd_inbox;

/* The target and latch in force, and what has happened since the previous tick. */
typedef struct {
    float speed_mps;
    float yaw_rad_s;
    bool latched;
    bool new_target, ignored_target, stopped, reset;
} pd_mail;

void pd_inbox_receive(pd_inbox *inbox, uint8_t byte, uint32_t now_us, int32_t top_mm_s);
pd_mail pd_inbox_collect(pd_inbox *inbox);

#endif
