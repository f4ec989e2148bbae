#include "injector.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

/* A sanitizer allocates before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

/* Declares `next`: the function of that name in the sanitizer, or else in the C library. */
#define FIND_NEXT(name)                                                                            \
    static __typeof__(name) *next;                                                                 \
    if (!next)                                                                                     \
    *(void **)&next = dlsym(RTLD_NEXT, #name)

enum { MOST_NOTED = 1 << 16, MOST_LIVE = 1 << 14 };

static sabotage plan;
static atomic_bool armed, struck, relented;
static atomic_long count;
static _Thread_local int spared = 1; /* a sanitizer allocates as a thread starts */
static uint64_t places[MOST_NOTED];

static void *live[MOST_LIVE];
static atomic_long live_count;
static atomic_flag live_lock = ATOMIC_FLAG_INIT;

void injector_begin(sabotage given)
{
    plan = given;
    spared = 0;
    count = live_count = 0;
    struck = relented = false;
}

void injector_arm(bool state)
{
    armed = state;
}

long injector_count(void)
{
    return count;
}

bool injector_has_struck(void)
{
    return struck;
}

void injector_relent(void)
{
    relented = true;
}

bool injector_is_first_from_its_place(long allocation)
{
    for (long earlier = 1; allocation < MOST_NOTED && earlier < allocation; earlier++)
        if (places[earlier] == places[allocation])
            return false;
    return true;
}

long injector_live_blocks(void)
{
    return live_count;
}

/* The linker marks the program's own code. */
extern const char program_start[] __asm__("__executable_start"), program_end[] __asm__("etext");

typedef struct place {
    uint64_t hash;
    int frames_left;
} place;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *user)
{
    place *place = user;
    const uintptr_t address = _Unwind_GetIP(frame);
    if (address >= (uintptr_t)program_start && address < (uintptr_t)program_end) {
        place->hash = (place->hash ^ address) * 0x100000001b3U;
        place->frames_left--;
    }
    return place->frames_left > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The innermost two calls in the program's own code, after the injector's three. */
__attribute__((noinline)) static uint64_t present_place(void)
{
    place place = {.frames_left = 3 + 2};
    _Unwind_Backtrace(add_frame, &place);
    return place.hash;
}

UNCHECKED __attribute__((noinline)) static bool must_fail(size_t size)
{
    if (!armed || spared || (size > 0 && size == plan.spared_size))
        return false;
    const long number = ++count;
    if (plan.victim == 0 && number < MOST_NOTED)
        places[number] = present_place();
    if (plan.victim == 0 || relented || number < plan.victim ||
        (number > plan.victim && !plan.lasting))
        return false;
    struck = true;
    errno = ENOMEM;
    return true;
}

/* Forgets one block and remembers another. Either may be NULL. */
UNCHECKED static void *exchange(const void *freed, void *allocated)
{
    const bool remembers = allocated && armed && !spared;
    if (!remembers && (!freed || live_count == 0))
        return allocated;
    while (atomic_flag_test_and_set(&live_lock))
        sched_yield();
    for (long i = live_count; freed && i-- > 0;) {
        if (live[i] == freed) {
            live[i] = live[--live_count];
            break;
        }
    }
    if (remembers && live_count < MOST_LIVE)
        live[live_count++] = allocated;
    atomic_flag_clear(&live_lock);
    return allocated;
}

UNCHECKED void *malloc(size_t size)
{
    FIND_NEXT(malloc);
    return must_fail(size) ? NULL : exchange(NULL, next(size));
}

UNCHECKED void *calloc(size_t nmemb, size_t size)
{
    FIND_NEXT(calloc);
    return must_fail(nmemb * size) ? NULL : exchange(NULL, next(nmemb, size));
}

UNCHECKED void *realloc(void *ptr, size_t size)
{
    FIND_NEXT(realloc);
    if (must_fail(size))
        return NULL;
    exchange(ptr, NULL);
    return exchange(NULL, next(ptr, size));
}

UNCHECKED void *aligned_alloc(size_t alignment, size_t size)
{
    FIND_NEXT(aligned_alloc);
    return must_fail(size) ? NULL : exchange(NULL, next(alignment, size));
}

/* FFTW's, which must not come from running a short transform. */
UNCHECKED void *memalign(size_t alignment, size_t size)
{
    FIND_NEXT(memalign);
    return must_fail(size) ? NULL : next(alignment, size);
}

UNCHECKED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    FIND_NEXT(posix_memalign);
    const int error = must_fail(size) ? ENOMEM : next(memptr, alignment, size);
    exchange(NULL, error ? NULL : *memptr);
    return error;
}

UNCHECKED void free(void *ptr)
{
    static void (*next)(void *);
    static bool looking; /* dlsym frees its last error */
    if (!next && !looking) {
        looking = true;
        *(void **)&next = dlsym(RTLD_NEXT, "free");
    }
    exchange(ptr, NULL);
    if (next)
        next(ptr);
}

/* A sanitizer's own versions of these two would not come through the functions above. */
UNCHECKED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return size > 0 && nmemb <= SIZE_MAX / size ? realloc(ptr, nmemb * size) : NULL;
}

UNCHECKED char *strdup(const char *s)
{
    const size_t size = strlen(s) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, s, size) : NULL;
}

/* The linker sends the library's calls of NAME to __wrap_NAME. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

WRAP(void *, mmap, void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return must_fail(size) ? MAP_FAILED : real_mmap(address, size, protection, flags, file, offset);
}

typedef struct start {
    void *(*run)(void *);
    void *argument;
} start;

static void *start_unspared(void *user)
{
    const start own = *(start *)user;
    spared = 0;
    return own.run(own.argument);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
    if (must_fail(0))
        return EAGAIN;
    spared++; /* the C library keeps a finished thread's memory for the next */
    /* Not from malloc: freeing it would give a late worker a heap of 64 MiB, and that could take
     * the room that the library has just found for OpenBLAS. */
    enum { STARTING_AT_ONCE = 1024 };
    static start starts[STARTING_AT_ONCE];
    static atomic_uint started;
    start *passed = &starts[started++ % STARTING_AT_ONCE];
    *passed = (start){run, argument};
    const int error = real_pthread_create(thread, attributes, start_unspared, passed);
    spared--;
    return error;
}

WRAP(void *, fftwf_plan_dft_1d, int length, void *input, void *output, int sign, unsigned flags)
{
    spared++;
    void *made = real_fftwf_plan_dft_1d(length, input, output, sign, flags);
    spared--;
    return made;
}

WRAP(void, cblas_sgemm, int order, int transpose_a, int transpose_b, int rows, int columns,
     int inner, float alpha, const float *a, int a_stride, const float *b, int b_stride, float beta,
     float *c, int c_stride)
{
    spared++;
    real_cblas_sgemm(order, transpose_a, transpose_b, rows, columns, inner, alpha, a, a_stride, b,
                     b_stride, beta, c, c_stride);
    spared--;
}

/* Thousands of saves would otherwise wait for the disk. */
WRAP(int, fsync, int file)
{
    (void)file;
    return 0;
}
