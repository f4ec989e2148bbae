/* Replays each fuzz target's seeds and corpus. A file named good-* must be accepted, which shows
 * that the target still reaches the code behind the parser, and any other must be refused. */
#include "fuzz.h"
#include "support.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const fuzz_target *target;

static void replay_seed(span seed)
{
    ck_assert_msg(target->accepts(seed), "%s: %s", target->name, saccade_error_message());
}

START_TEST(the_corpus_replays)
{
    target = &fuzz_targets[_i];
    ck_assert_int_eq(chdir(temporary_path(".")), 0);
    if (target->make_seeds)
        target->make_seeds(replay_seed);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, FIXTURES "/../fuzz/corpus/%s", target->name);
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    ck_assert_int_gt(count, 2);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (name[0] != '.') {
            const span input = get_file(folder, name);
            ck_assert_msg(target->accepts(input) == (strncmp(name, "good-", 5) == 0), "%s/%s: %s",
                          target->name, name, saccade_error_message());
            free((void *)input.bytes);
        }
        free(entries[i]);
    }
    free(entries);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_corpus_replays, 0, TARGET_COUNT);
}
