/* Formats numbers without printf, and keeps the ring of bytes that wait for the UART. */
#include "outbox.h"

static void append(pd_line *line, uint32_t character) {
    if (line->length < PD_LINE_BYTES) {
        line->bytes[line->length++] = (uint8_t)character;
    }
}

void pd_line_text(pd_line *line, const char *text) {
    while (*text) {
        append(line, (uint8_t)*text++);
    }
}

void pd_line_whole(pd_line *line, uint32_t value) {
    uint32_t place = 1u;
    while (value / place >= 10u) {
        place *= 10u;
    }
    for (; place > 0u; place /= 10u) {
        append(line, '0' + value / place % 10u);
    }
}

void pd_line_tenths(pd_line *line, int32_t tenths) {
    uint32_t size = (uint32_t)tenths;
    if (tenths < 0) {
        append(line, '-');
        size = 0u - size;
    }
    pd_line_whole(line, size / 10u);
    append(line, '.');
    append(line, '0' + size % 10u);
}

bool pd_outbox_put(pd_outbox *outbox, pd_line *line, uint32_t spare_bytes) {
    pd_line_text(line, "\r\n");
    uint32_t put = outbox->put;
    if (put - outbox->taken + line->length + spare_bytes > PD_OUTBOX_BYTES) {
        outbox->dropped_lines = outbox->dropped_lines + 1u;
        return false;
    }
    for (uint32_t i = 0u; i < line->length; i++) {
        outbox->bytes[(put + i) % PD_OUTBOX_BYTES] = line->bytes[i];
    }
    outbox->put = put + line->length;
    return true;
}

uint32_t pd_outbox_take(pd_outbox *outbox, uint8_t *bytes, uint32_t capacity) {
    uint32_t taken = outbox->taken;
    uint32_t waiting = outbox->put - taken;
    uint32_t length = waiting < capacity ? waiting : capacity;
    for (uint32_t i = 0u; i < length; i++) {
        bytes[i] = outbox->bytes[(taken + i) % PD_OUTBOX_BYTES];
    }
    outbox->taken = taken + length;
    return length;
}
