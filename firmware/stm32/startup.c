/* All that only a Cortex-M4 can run: the vectors, reset, faults and raw register access. */
#include <string.h>

#include "board.h"
#include "chip.h"
#include "motors.h"

#define SYSTICK_VECTOR 15u
#define IRQ_VECTOR(irq) (16u + (irq))

/* From image.ld. */
extern char stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];

static board_state board;

uint32_t chip_read(uint32_t address) { return *(volatile uint32_t *)address; }

void chip_write(uint32_t address, uint32_t value) { *(volatile uint32_t *)address = value; }

void chip_mask_interrupts(void) { __asm__ volatile("cpsid i" ::: "memory"); }

void chip_unmask_interrupts(void) { __asm__ volatile("cpsie i\n isb" ::: "memory"); }

void chip_sleep(void) { __asm__ volatile("dsb\n wfi" ::: "memory"); }

static void on_systick(void) { board_on_systick(&board); }

static void on_uart(void) { board_on_uart(&board); }

static void on_echo(void) { board_on_echo(&board); }

/* The brake holds until the watchdog resets the chip, which then boots with the stop latched. */
__attribute__((used, noreturn)) static void halt(void) {
    motors_hold();
    for (;;) {
        chip_sleep();
    }
}

/* The stack may be what broke, so it starts afresh. */
__attribute__((naked)) static void on_fault(void) {
    __asm__ volatile("cpsid i\n"
                     "movw r0, #:lower16:stack_top\n"
                     "movt r0, #:upper16:stack_top\n"
                     "mov sp, r0\n"
                     "b halt");
}

__attribute__((noreturn)) void on_reset(void);

typedef void (*handler)(void);

__extension__ __attribute__((used, section(".vectors"))) static const handler VECTORS[] = {
    [0] = (handler)stack_top,
    [1] = on_reset,
    [2 ... SYSTICK_VECTOR - 1u] = on_fault,
    [SYSTICK_VECTOR] = on_systick,
    [IRQ_VECTOR(0u)... IRQ_VECTOR(EXTI9_5_IRQ - 1u)] = on_fault,
    [IRQ_VECTOR(EXTI9_5_IRQ)] = on_echo,
    [IRQ_VECTOR(EXTI9_5_IRQ + 1u)... IRQ_VECTOR(USART3_IRQ - 1u)] = on_fault,
    [IRQ_VECTOR(USART3_IRQ)] = on_uart,
    [IRQ_VECTOR(EXTI15_10_IRQ)] = on_echo,
    [IRQ_VECTOR(EXTI15_10_IRQ + 1u)... IRQ_VECTOR(IRQ_COUNT - 1u)] = on_fault,
};

void on_reset(void) {
    chip_mask_interrupts();
    /* After a jump from ST's bootloader, address 0 still shows the bootloader's vectors. */
    chip_write(SCB_VTOR, (uint32_t)VECTORS);
    /* The compiler may use the FPU's registers in any function. */
    chip_write(SCB_CPACR, SCB_CPACR_FPU);
    __asm__ volatile("dsb\n isb" ::: "memory");
    board_make_safe();

    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    board_start(&board);
    for (;;) {
        board_poll(&board);
    }
}
