/* The saccade command: finds the verb and runs it. */
#include "command.h"
#include "print.h"
#include "ranks/ranks.h"
#include "text.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const verb *const verbs[] = {&saliency_verb, &classify_verb, &eval_verb,  &calibrate_verb,
                                    &train_verb,    &bench_verb,    &fetch_verb, &info_verb};
static const size_t verb_count = sizeof verbs / sizeof(const verb *);

static int run_verb(const char *name, int count, char *const *words)
{
    const verb *action = verbs[0];
    for (size_t i = 0; i < verb_count && strcmp(name, action->name) != 0; i++)
        if (text_distance(name, verbs[i]->name) < text_distance(name, action->name))
            action = verbs[i];
    if (strcmp(name, action->name) != 0)
        return FAIL_USAGE("unknown verb '%s'; did you mean '%s'? See 'saccade --help'.", name,
                          action->name);

    arguments given;
    int status = arguments_parse(action, count, words, &given);
    if (status == EXIT_DONE && argument_switch(&given, "help"))
        help_verb(action, &given);
    else if (status == EXIT_DONE)
        status = ranks_join(action, &given) ? action->run(&given) : EXIT_FAILED;
    if (status == EXIT_USAGE && ranks_own() == 0)
        fprintf(stderr, "Usage: %s\nSee 'saccade %s --help'.\n", action->synopsis, action->name);
    arguments_release(&given);
    return status;
}

static int run(int count, char *const *words)
{
    if (count < 2)
        return FAIL_USAGE("a verb is needed, as in 'saccade classify cat.jpg'. See "
                          "'saccade --help'.");
    const char *first = words[1];
    if (strcmp(first, "help") == 0 && count > 2)
        return run_verb(words[2], 1, (char *[]){"--help"});
    if (strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0)
        help_command(verbs, verb_count);
    else if (strcmp(first, "--version") == 0)
        printf("saccade %s\n", saccade_version());
    else if (first[0] != '-')
        return run_verb(first, count - 2, words + 2);
    else
        return FAIL_USAGE("unexpected '%s'; did you mean '%s'? Other flags follow a verb.", first,
                          text_distance(first, "--version") < text_distance(first, "--help")
                              ? "--version"
                              : "--help");
    return EXIT_DONE;
}

/* A file that took the number of a closed stream would get the results or the messages. */
static void hold_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

int main(int count, char **words)
{
    hold_closed_streams();
    /* Whole lines, so that the messages of commands that share a log do not mix. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    /* A file size limit and a closed pipe are then failed writes like any other. So a run is still
     * saved when Ctrl-C also ends a `tee` that reads its log. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    ranks_notice_launcher();
    const int status = run(count, words);
    /* Before leaving, since mpirun ends every rank as soon as one has failed. */
    return ranks_leave(print_flush() ? status : EXIT_FAILED);
}
