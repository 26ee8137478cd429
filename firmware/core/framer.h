/* Finds 5-byte frames in a byte stream that may have lost, gained or garbled bytes. */
#ifndef PD_FRAMER_H
#define PD_FRAMER_H

#include <stdbool.h>
#include <stdint.h>

#define PD_FRAME_BYTES 5
#define PD_FRAME_GAP_US 2000u

typedef enum { PD_FRAME_NONE, PD_FRAME_BAD, PD_FRAME_V, PD_FRAME_Q, PD_FRAME_R } pd_frame_kind;

typedef struct {
    pd_frame_kind kind;
    int16_t speed_mm_s;
    int16_t yaw_mrad_s;
} pd_frame;

/* All zero is the state after a pause. */
typedef struct {
    uint8_t bytes[PD_FRAME_BYTES];
    uint8_t length;
    uint8_t stop_length; /* how much of a Q frame the latest bytes match, whatever their place */
    bool out_of_step;    /* something was skipped since the last pause or good frame */
    uint32_t last_us;
} pd_framer;

void pd_framer_forget(pd_framer *framer);
pd_frame pd_framer_push(pd_framer *framer, uint8_t byte, uint32_t now_us, int32_t top_mm_s);

#endif
