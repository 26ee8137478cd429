/* Lines for the UART, queued whole or not at all. The tick puts; one other context may take. */
#ifndef PD_OUTBOX_H
#define PD_OUTBOX_H

#include <stdbool.h>
#include <stdint.h>

#include "shared.h"

#define PD_OUTBOX_BYTES 512u /* a power of two, so that the indices may wrap */
#define PD_LINE_BYTES 128u   /* more than the longest line */

typedef struct {
    uint8_t bytes[PD_OUTBOX_BYTES];
    pd_shared put, taken, dropped_lines;
} pd_outbox;

typedef struct {
    uint8_t bytes[PD_LINE_BYTES];
    uint32_t length;
} pd_line;

void pd_line_text(pd_line *line, const char *text);
void pd_line_whole(pd_line *line, uint32_t value);
void pd_line_tenths(pd_line *line, int32_t tenths);

/* Ends the line and queues it if `spare_bytes` would still be free; otherwise counts it. */
bool pd_outbox_put(pd_outbox *outbox, pd_line *line, uint32_t spare_bytes);
uint32_t pd_outbox_take(pd_outbox *outbox, uint8_t *bytes, uint32_t capacity);

#endif
