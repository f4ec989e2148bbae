#include "probe.h"

#include "floats.h"

#include "core/error.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 16, MOST_PROBES = 256 };

const max_align_t probe_unset[1];

static const char *probed[MOST_PROBES];
static int probe_count, call_count;

static struct {
    const char *function;
    struct {
        int id;
        const char *text;
        size_t values;
    } arguments[MOST_ARGUMENTS];
    int count;
    /* The first call, with `victim` at -1, finds the arguments. The last has it at `count`. */
    int victim;
    size_t value;
} probe;

void probe_begin(const char *function)
{
    ck_assert_int_lt(probe_count, MOST_PROBES);
    probed[probe_count++] = probe.function = function;
    probe.count = 0;
    probe.victim = -2;
}

static bool is_bad_call(void)
{
    return probe.victim >= 0 && probe.victim < probe.count;
}

bool probe_next(void)
{
    if (!is_bad_call() || ++probe.value == probe.arguments[probe.victim].values) {
        probe.victim++;
        probe.value = 1;
    }
    if (probe.victim > probe.count)
        return false;
    tcase_fn_start(probe.function, "value", (int)probe.value); /* names the call in a crash */
    call_count++;
    error_set("stale");
    impose_hostile_floats(FE_UPWARD);
    return true;
}

size_t probe_choose(int argument, const char *text, size_t values)
{
    if (probe.victim < 0) {
        probe.arguments[probe.count].id = argument;
        probe.arguments[probe.count].text = text;
        probe.arguments[probe.count++].values = values;
    }
    return is_bad_call() && probe.arguments[probe.victim].id == argument ? probe.value : 0;
}

static void expect(bool right, const char *outcome)
{
    lift_hostile_floats(probe.function);
    if (!right)
        ck_abort_msg("%s %s with value %zu of (%s): %s", probe.function, outcome,
                     is_bad_call() ? probe.value : 0,
                     is_bad_call() ? probe.arguments[probe.victim].text : "each argument",
                     saccade_error_message());
}

bool probe_status(saccade_status status)
{
    const bool explained = status != SACCADE_OK && status != SACCADE_ERROR_MEMORY &&
                           !strstr(saccade_error_message(), "stale");
    expect(is_bad_call() ? explained : status == SACCADE_OK, status ? "failed" : "succeeded");
    return status != SACCADE_OK;
}

void probe_value(bool is_nothing)
{
    expect(is_nothing == is_bad_call(), is_nothing ? "gave nothing" : "gave something");
}

void assert_every_export_was_probed(void)
{
    size_t size;
    char *exports = (char *)read_whole_file(fixture_path("../abi/baseline/exports.txt"), &size);
    int count = 0;
    for (char *rest = exports, *name; (name = strtok_r(rest, "\n", &rest)); count++) {
        int i = 0;
        while (i < probe_count && strcmp(probed[i], name) != 0)
            i++;
        ck_assert_msg(i < probe_count, "tests/faults/arguments.c does not probe %s", name);
    }
    free(exports);
    ck_assert_int_gt(count, 100);
    printf("%d functions, %d calls\n", count, call_count);
}
