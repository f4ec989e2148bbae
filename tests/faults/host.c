/* Answers do not depend on the state of the host's thread, which is left as it was found. */
#include "floats.h"
#include "jobs.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>

static int rounding;
static sigset_t mask;

static void impose(void)
{
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    impose_hostile_floats(rounding);
}

static void lift(saccade_status status, const char *call)
{
    lift_hostile_floats(call);
    ck_assert_msg(status == SACCADE_OK, "%s: %s", call, saccade_error_message());
    sigset_t left;
    pthread_sigmask(SIG_SETMASK, NULL, &left);
    for (int signal = 1; signal < SIGRTMAX; signal++)
        if (sigismember(&left, signal) != sigismember(&mask, signal))
            ck_abort_msg("%s changed the signal mask", call);
    ck_assert(uselocale((locale_t)0) == LC_GLOBAL_LOCALE);
}

typedef struct errand {
    const job *job;
    uint64_t answer;
} errand;

static void *run_errand(void *user)
{
    errand *errand = user;
    errand->answer = answer_under(errand->job, &(conditions){impose, lift});
    return NULL;
}

START_TEST(a_job_bears_odd_arithmetic_and_a_small_stack)
{
    enum { STACK_SIZE = 128 << 10 };
    const uint64_t expected = usual_answer(&jobs[_i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, STACK_SIZE), 0);
    for (int turn = 0; turn < 2; turn++) {
        errand errand = {&jobs[_i], 0};
        pthread_t thread;
        rounding = turn ? FE_UPWARD : FE_TOWARDZERO;
        ck_assert_int_eq(pthread_create(&thread, &attributes, run_errand, &errand), 0);
        pthread_join(thread, NULL);
        ck_assert(errand.answer == expected);
    }
    pthread_attr_destroy(&attributes);
}
END_TEST

void add_host_tests(TCase *tests)
{
    if (!SANITIZED) /* whose frames are larger */
        tcase_add_loop_test(tests, a_job_bears_odd_arithmetic_and_a_small_stack, 0, job_count);
}
