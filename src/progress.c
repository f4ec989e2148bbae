#include "progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static struct {
    const char *label;
    progress_unit unit;
    bool enabled, visible;
    double started, drawn;
} bar;

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_start(const char *label, progress_unit unit)
{
    progress_clear();
    const char *terminal = getenv("TERM");
    bar.enabled = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.label = label;
    bar.unit = unit;
    bar.started = clock_seconds();
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void progress_update(int64_t done, int64_t total)
{
    static const char full[] = "########################", empty[] = "------------------------";
    const double now = clock_seconds();
    if (!bar.enabled || total <= 0 || done > total || (bar.visible && now - bar.drawn < 0.1))
        return;
    const double share = (double)done / (double)total, elapsed = now - bar.started;
    const int filled = (int)(share * (double)(sizeof full - 1));

    char amount[64] = "", left[64] = "", line[256];
    if (bar.unit == PROGRESS_ITEMS)
        snprintf(amount, sizeof amount, "  %" PRId64 "/%" PRId64, done, total);
    else if (bar.unit == PROGRESS_BYTES)
        snprintf(amount, sizeof amount, "  %.0f/%.0f MB", (double)done / 1e6, (double)total / 1e6);
    if (done > 0) {
        const long seconds = (long)(elapsed / share - elapsed + 0.5);
        snprintf(left, sizeof left, "  ETA %ld:%02ld", seconds / 60, seconds % 60);
    }
    snprintf(line, sizeof line, "%s [%.*s%s] %3d%%%s%s", bar.label, filled, full, empty + filled,
             (int)(100 * share), amount, left);
    /* A line that wrapped could not be erased. */
    fprintf(stderr, "\r%.*s\033[K", terminal_columns() - 1, line);
    fflush(stderr);
    bar.visible = true;
    bar.drawn = now;
}

void progress_clear(void)
{
    if (!bar.visible)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    bar.visible = false;
}
