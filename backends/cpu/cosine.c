/* Every call to FFTW is in this file. */
#include "cosine.h"

#include <fftw3.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* FFTW takes ten times as long over a length with a large prime factor. There the transform is a
 * convolution with a chirp, at a fast length (Bluestein's method). */
struct cosine_plan {
    int64_t length, fast_length;
    fftwf_plan fast_transform;
    float *chirp, *chirp_spectrum; /* complex; NULL if the length is fast itself */
    float turns[];                 /* cos(pi k / (2 length)) for each k, then the sines */
};

/* The planner is not thread-safe. Our copy of FFTW is private, so this lock covers every user, and
 * holding it across fork leaves the planner whole in the child. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_planner(void)
{
    pthread_mutex_lock(&planner_lock);
}

static void unlock_planner(void)
{
    pthread_mutex_unlock(&planner_lock);
}

__attribute__((constructor)) static void guard_planner_across_fork(void)
{
    pthread_atfork(lock_planner, unlock_planner, unlock_planner);
}

/* FFTW aborts if an allocation fails. Its first plan makes thousands of small ones, and on a thread
 * that had no room for a heap of its own, each takes a page. */
static bool has_room_to_plan(int64_t length)
{
    static bool has_planned;
    const bool found = cpu_has_room(((has_planned ? 4 : 24) << 20) + 128 * (size_t)length);
    has_planned |= found;
    return found;
}

/* As it runs, FFTW 3.3.10 allocates only from a length of 2^19 on. */
bool cosine_has_room(const cosine_plan *plan)
{
    enum { LONGEST_WITHOUT = 1 << 13 };
    return plan->fast_length <= LONGEST_WITHOUT ||
           cpu_has_room((2 << 20) + 8 * (size_t)plan->fast_length);
}

static int64_t fast_length_for(int64_t length)
{
    int64_t rest = length;
    for (int64_t factor = 2; factor <= 13; factor++)
        while (rest % factor == 0)
            rest /= factor;
    if (rest == 1)
        return length;
    int64_t power = 1;
    while (8 * power < 2 * length)
        power *= 2;
    const int64_t multiple = divide_up(2 * length, power); /* from 5 to 8 */
    return power * (multiple == 7 ? 8 : multiple);
}

/* The complex transform's input, then its output. */
int64_t cosine_work_size(const cosine_plan *plan)
{
    return 2 * divide_up(2 * plan->fast_length, 16) * 16;
}

static float *output_in(const cosine_plan *plan, float *work)
{
    return work + cosine_work_size(plan) / 2;
}

static void run_fftw(const cosine_plan *plan, float *input, float *output)
{
    fftwf_execute_dft(plan->fast_transform, (fftwf_complex *)input, (fftwf_complex *)output);
}

static void plan_chirp(cosine_plan *plan, float *work)
{
    const int64_t length = plan->length, fast = plan->fast_length;
    plan->chirp = plan->turns + 2 * length;
    plan->chirp_spectrum = plan->chirp + 2 * length;
    memset(work, 0, 2 * fast * sizeof(float));
    for (int64_t n = 0; n < length; n++) {
        const double angle = M_PI * (double)(n * n % (2 * length)) / (double)length;
        const int64_t back = (fast - n) % fast;
        plan->chirp[2 * n] = (float)cos(angle);
        plan->chirp[2 * n + 1] = (float)-sin(angle);
        work[2 * n] = work[2 * back] = (float)(cos(angle) / (double)fast);
        work[2 * n + 1] = work[2 * back + 1] = (float)(sin(angle) / (double)fast);
    }
    run_fftw(plan, work, output_in(plan, work));
    memcpy(plan->chirp_spectrum, output_in(plan, work), 2 * fast * sizeof(float));
}

cosine_plan *cosine_create(int64_t length)
{
    const int64_t fast = fast_length_for(length);
    const int64_t floats = 2 * length + (fast > length ? 2 * (length + fast) : 0);
    cosine_plan *plan = fast <= INT32_MAX ? malloc(sizeof *plan + floats * sizeof(float)) : NULL;
    if (!plan)
        return NULL;
    *plan = (cosine_plan){.length = length, .fast_length = fast};
    for (int64_t k = 0; k < length; k++) {
        const double angle = M_PI * (double)k / (2 * (double)length);
        plan->turns[k] = (float)cos(angle);
        plan->turns[length + k] = (float)sin(angle);
    }
    float *work = cpu_allocate(cosine_work_size(plan) * sizeof(float));
    lock_planner();
    /* FFTW_ESTIMATE picks the same plan on every run, so results repeat. */
    if (work && has_room_to_plan(length))
        plan->fast_transform = fftwf_plan_dft_1d((int)fast, (fftwf_complex *)work,
                                                 (fftwf_complex *)output_in(plan, work),
                                                 FFTW_FORWARD, FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    unlock_planner();
    if (plan->fast_transform && fast > length)
        plan_chirp(plan, work);
    free(work);
    if (plan->fast_transform)
        return plan;
    free(plan);
    return NULL;
}

void cosine_destroy(cosine_plan *plan)
{
    if (!plan)
        return;
    lock_planner();
    fftwf_destroy_plan(plan->fast_transform);
    unlock_planner();
    free(plan);
}

/* Complex products, with their imaginary parts, and those of `values`, times a sign. */
static inline void multiply(int64_t count, const float *restrict factors, float sign_before,
                            float sign_after, float *restrict values)
{
    for (int64_t i = 0; i < 2 * count; i += 2) {
        const float real = values[i], imaginary = sign_before * values[i + 1];
        values[i] = real * factors[i] - imaginary * factors[i + 1];
        values[i + 1] = sign_after * (real * factors[i + 1] + imaginary * factors[i]);
    }
}

/* From the start of `work` to its output. */
static float *transform(const cosine_plan *plan, float *work)
{
    float *output = output_in(plan, work);
    if (!plan->chirp) {
        run_fftw(plan, work, output);
        return output;
    }
    const int64_t length = plan->length, fast = plan->fast_length;
    multiply(length, plan->chirp, 1, 1, work);
    memset(work + 2 * length, 0, 2 * (fast - length) * sizeof(float));
    run_fftw(plan, work, output);
    multiply(fast, plan->chirp_spectrum, 1, -1, output); /* conjugates make the next an inverse */
    run_fftw(plan, output, work);
    multiply(length, plan->chirp, -1, 1, work);
    return memcpy(output, work, 2 * length * sizeof(float));
}

/* Compilers vectorise a loop that runs backwards over floats, but not over pairs of them. So each
 * step below has the complex line as two real ones, and these join and split them. */
static void join(int64_t count, const float *restrict real, const float *restrict imaginary,
                 float *restrict pairs)
{
    for (int64_t i = 0; i < count; i++) {
        pairs[2 * i] = real[i];
        pairs[2 * i + 1] = imaginary[i];
    }
}

static void split(int64_t count, const float *restrict pairs, float *restrict real,
                  float *restrict imaginary)
{
    for (int64_t i = 0; i < count; i++) {
        real[i] = pairs[2 * i];
        imaginary[i] = pairs[2 * i + 1];
    }
}

/* The even samples going up, then the odd ones coming back. */
static void fold(int64_t length, const float *restrict line, float *restrict folded)
{
    for (int64_t i = 0; i < length / 2; i++) {
        folded[i] = line[2 * i];
        folded[length - 1 - i] = line[2 * i + 1];
    }
    if (length % 2)
        folded[length / 2] = line[length - 1];
}

static void unfold(int64_t length, const float *restrict folded, float odd_sign,
                   float *restrict line)
{
    for (int64_t i = 0; i < length / 2; i++) {
        line[2 * i] = folded[i];
        line[2 * i + 1] = odd_sign * folded[length - 1 - i];
    }
    if (length % 2)
        line[length - 1] = folded[length / 2];
}

/* X[k] = w Z[k] + conj(w) Z[length - k], where w = exp(-i pi k / (2 length)). */
static void turn_output(const cosine_plan *plan, const float *restrict real,
                        const float *restrict imaginary, float *restrict a, float *restrict b)
{
    const int64_t length = plan->length;
    const float *cosines = plan->turns, *sines = cosines + length;
    a[0] = 2 * real[0];
    b[0] = 2 * imaginary[0];
    for (int64_t k = 1; k < length; k++) {
        const float real_back = real[length - k], imaginary_back = imaginary[length - k];
        a[k] = cosines[k] * (real[k] + real_back) + sines[k] * (imaginary[k] - imaginary_back);
        b[k] = cosines[k] * (imaginary[k] + imaginary_back) - sines[k] * (real[k] - real_back);
    }
}

void cosine_forward(const cosine_plan *plan, float *a, float *b, float *work)
{
    const int64_t length = plan->length;
    float *folded = output_in(plan, work);
    fold(length, a, folded);
    fold(length, b, folded + length);
    join(length, folded, folded + length, work);
    split(length, transform(plan, work), work, work + length);
    turn_output(plan, work, work + length, a, b);
}

/* Z[k] = conj(w) (X[k] - i X[length - k]). Sines are cosines of the reversed spectrum, with every
 * other sample negated. The parts are swapped, which turns a forward transform into its inverse. */
static inline void turn_input(const cosine_plan *plan, bool reversed, const float *restrict a,
                              const float *restrict b, float *restrict swapped)
{
    const int64_t length = plan->length;
    const float *cosines = plan->turns, *sines = cosines + length;
    swapped[0] = reversed ? 0 : b[0];
    swapped[1] = reversed ? 0 : a[0];
    for (int64_t k = 1; k < length; k++) {
        const int64_t ahead = reversed ? length - k : k, back = length - ahead;
        const float real = a[ahead] + b[back], imaginary = b[ahead] - a[back];
        swapped[2 * k] = cosines[k] * imaginary + sines[k] * real;
        swapped[2 * k + 1] = cosines[k] * real - sines[k] * imaginary;
    }
}

void cosine_inverse(const cosine_plan *plan, bool sines, float *a, float *b, float *work)
{
    const int64_t length = plan->length;
    if (sines)
        turn_input(plan, true, a, b, work);
    else
        turn_input(plan, false, a, b, work);
    split(length, transform(plan, work), work, work + length);
    unfold(length, work + length, sines ? -1 : 1, a);
    unfold(length, work, sines ? -1 : 1, b);
}

const char *fourier_description(void)
{
    return fftwf_version;
}
