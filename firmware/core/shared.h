/* A word that an interrupt and the tick share. */
#ifndef PD_SHARED_H
#define PD_SHARED_H

#include <stdint.h>

#if defined(_MSC_VER)
/* MSVC's atomics are experimental. It builds only the simulator, which has no interrupts. */
typedef uint32_t pd_shared;
#else
typedef _Atomic uint32_t pd_shared;
#endif

#endif
