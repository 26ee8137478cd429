/* Runs the core and both buses from the 8 MHz crystal, and starts the 100 Hz tick. */
#include "clock.h"

#include "chip.h"
#include "config.h"

#define TICK_CYCLES (CLOCK_HZ / PD_TICK_HZ)
#define LEAST_CYCLES_A_READ 4u
/* Of about 1 ms each. A crystal usually starts in 2 ms. */
#define CRYSTAL_WAITS 50u

/* A reset leaves the clocks like this, but a jump from ST's bootloader need not. */
static void use_internal_oscillator(void) {
    chip_change(RCC_CR, RCC_CR_HSION, RCC_CR_HSION);
    chip_await(RCC_CR, RCC_CR_HSIRDY, RCC_CR_HSIRDY);
    chip_change(RCC_CFGR, RCC_CFGR_SW, 0u);
    chip_await(RCC_CFGR, RCC_CFGR_SWS, 0u);
    chip_write(RCC_CFGR, 0u);
    chip_change(RCC_CR, RCC_CR_PLLON, 0u);
    chip_await(RCC_CR, RCC_CR_PLLRDY, 0u);
}

static bool start_source(uint32_t on, uint32_t ready) {
    chip_change(RCC_CR, on, on);
    for (uint32_t wait = 0u; wait < CRYSTAL_WAITS; wait++) {
        if (chip_await(RCC_CR, ready, ready)) {
            return true;
        }
    }
    return false;
}

/* 8 / 4 * 96 / 6 / 2 is the internal oscillator's own 16 MHz, so no driver minds which one runs. */
static bool use_crystal(void) {
    chip_change(RCC_PLLCFGR, RCC_PLLCFGR_FIELDS, RCC_PLLCFGR_FROM_HSE(4u, 96u, 6u, 4u));
    if (!start_source(RCC_CR_HSEON, RCC_CR_HSERDY) || !start_source(RCC_CR_PLLON, RCC_CR_PLLRDY)) {
        return false;
    }
    /* The divider first, since the flash has no wait state, and so takes 30 MHz at the most. */
    chip_write(RCC_CFGR, RCC_CFGR_HPRE_BY_2);
    clock_pause_us(2u);
    chip_write(RCC_CFGR, RCC_CFGR_HPRE_BY_2 | RCC_CFGR_SW_PLL);
    if (!chip_await(RCC_CFGR, RCC_CFGR_SWS, RCC_CFGR_SWS_PLL)) {
        return false;
    }
    /* If the crystal stops later, the chip raises its NMI, which brakes as any crash does. */
    chip_change(RCC_CR, RCC_CR_CSSON, RCC_CR_CSSON);
    return true;
}

bool clock_start(void) {
    use_internal_oscillator();
    bool crystal_works = use_crystal();
    if (!crystal_works) {
        use_internal_oscillator();
    }
    chip_write(SYST_RVR, TICK_CYCLES - 1u);
    chip_write(SYST_CVR, 0u);
    chip_write(SYST_CSR, SYST_CSR_CLKSOURCE | SYST_CSR_TICKINT | SYST_CSR_ENABLE);
    return crystal_works;
}

uint32_t clock_now_us(const board_clock *clock) {
    uint32_t ticks, left_cycles;
    bool uncounted;
    do {
        ticks = clock->ticks;
        left_cycles = chip_read(SYST_CVR);
        uncounted = chip_read(SCB_ICSR) & SCB_ICSR_PENDSTSET;
        if (uncounted) {
            left_cycles = chip_read(SYST_CVR);
        }
    } while (ticks != clock->ticks);
    return (ticks + uncounted) * (TICK_CYCLES / CLOCK_MHZ) +
           (TICK_CYCLES - 1u - left_cycles) / CLOCK_MHZ;
}

void clock_pause_us(uint32_t pause_us) {
    for (uint32_t read = 0u; read < pause_us * CLOCK_MHZ / LEAST_CYCLES_A_READ; read++) {
        chip_read(SYST_CVR);
    }
}
