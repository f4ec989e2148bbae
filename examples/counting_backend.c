/* A backend module that passes all its work to the CPU backend, and counts some of the calls.
 *
 *   cc -shared -fPIC counting_backend.c $(pkg-config --cflags saccade) -o libsaccade-counting.so
 *   saccade classify photo.jpg --backend ./libsaccade-counting.so
 */
#include <saccade/backend.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static const saccade_backend *inner;
static atomic_long linear_calls, attention_calls, normalize_calls; /* streams run concurrently */

static void linear(saccade_stream *stream, const saccade_linear_args *args)
{
    linear_calls++;
    inner->linear(stream, args);
}

static void attention(saccade_stream *stream, const saccade_attention_args *args)
{
    attention_calls++;
    inner->attention(stream, args);
}

static void normalize(saccade_stream *stream, const saccade_normalize_args *args)
{
    normalize_calls++;
    inner->normalize(stream, args);
}

/* Reports the calls since the last report. */
static void device_destroy(saccade_device *device)
{
    fprintf(stderr, "counted %ld linear, %ld attention, %ld normalize\n",
            atomic_exchange(&linear_calls, 0), atomic_exchange(&attention_calls, 0),
            atomic_exchange(&normalize_calls, 0));
    inner->device_destroy(device);
}

/* Called for each new context, perhaps while others use the table: so fill it only once. */
const saccade_backend *saccade_backend_module(const saccade_backend *cpu)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static saccade_backend table;
    if (cpu->version != SACCADE_BACKEND_VERSION)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!inner) {
        inner = cpu;
        table = *cpu;
        table.name = "counting";
        table.linear = linear;
        table.attention = attention;
        table.normalize = normalize;
        table.device_destroy = device_destroy;
    }
    pthread_mutex_unlock(&lock);
    return &table;
}
