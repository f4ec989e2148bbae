/* The host may have chosen a locale that writes 1.5 another way. */
#ifndef SACCADE_CORE_PLAIN_LOCALE_H
#define SACCADE_CORE_PLAIN_LOCALE_H

#include <locale.h>

/* Puts this thread alone in the C locale, and returns what locale_restore needs. */
static inline locale_t locale_make_plain(void)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

/* Accepts 0. */
static inline void locale_restore(locale_t before)
{
    if (before)
        freelocale(uselocale(before));
}

#endif
