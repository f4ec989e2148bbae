#include "floats.h"

#include <check.h>
#include <fenv.h>
#include <stdint.h>

static uint64_t imposed;

static uint64_t present_state(void)
{
    uint64_t state = (uint64_t)fegetround() << 48 | (uint64_t)fegetexcept() << 32;
#ifdef __x86_64__
    enum { INEXACT_FLAG = 0x20 };
    state |= __builtin_ia32_stmxcsr() & ~INEXACT_FLAG;
#endif
    return state;
}

void impose_hostile_floats(int rounding)
{
    fesetenv(FE_DFL_ENV);
    fesetround(rounding);
    feenableexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
#ifdef __x86_64__
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
#endif
    imposed = present_state();
}

void lift_hostile_floats(const char *call)
{
    const uint64_t left = present_state();
    fesetenv(FE_DFL_ENV);
    if (left != imposed)
        ck_abort_msg("%s changed the floating-point state", call);
}
