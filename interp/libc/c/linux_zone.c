/* Local time as glibc computes it, in the zone that TZ names or else in that of the user's machine. */
#include "as_linux.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "chef.h"

enum { HOUR = 3600 };

static char zone[256];
static bool has_zone, has_period;
/* The last result of find_period. */
static chef_zone_period period;

void linux_tzset(void)
{
    const char *name = getenv("TZ") ? getenv("TZ") : "/etc/localtime";
    has_period = has_period && !strcmp(name, zone);
    has_zone = true;
    if (!has_period)
        snprintf(zone, sizeof zone, "%s", name);
}

/* A symbolic time is found by bisection, so that it forks once for each period and not for each second. */
static const chef_zone_period *find_period(int64_t seconds)
{
    if (!has_zone)
        linux_tzset();
    for (int64_t low = INT64_MIN, high = INT64_MAX;; has_period = true) {
        if (has_period && seconds < period.first)
            high = period.first - 1;
        else if (has_period && seconds > period.last)
            low = period.last + 1;
        else if (has_period)
            return &period;
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        chef_find_zone_period(zone, strlen(zone), chef_is_symbolic_value(seconds) ? middle : seconds, &period);
    }
}

/* Returns the nearest period in daylight saving time or in standard time, or NULL. glibc searches as far. */
static const chef_zone_period *find_nearest_period(int64_t seconds, bool is_daylight)
{
    const int64_t stride = 601200, max_distance = 229222800;
    int64_t earlier = seconds, later = seconds;
    for (int64_t distance = 0; distance < max_distance; distance += stride) {
        if (seconds - distance <= earlier) {
            if (find_period(seconds - distance)->is_daylight == is_daylight)
                return &period;
            earlier = period.first;
        }
        if (seconds + distance >= later) {
            if (find_period(seconds + distance)->is_daylight == is_daylight)
                return &period;
            later = period.last;
        }
        if (earlier == INT64_MIN && later == INT64_MAX)
            break;
    }
    return NULL;
}

struct tm *linux_localtime_r(const long long *seconds, struct tm *result)
{
    static char name[sizeof period.name];
    long long shifted = (unsigned long long)*seconds + find_period(*seconds)->offset;
    if (!gmtime_r(&shifted, result))
        return NULL;
    result->tm_isdst = period.is_daylight;
    result->tm_gmtoff = period.offset;
    result->tm_zone = memcpy(name, period.name, sizeof name);
    return result;
}

struct tm *linux_localtime(const long long *seconds)
{
    static struct tm result;
    linux_tzset();
    return linux_localtime_r(seconds, &result);
}

long long linux_mktime(struct tm *time)
{
    /* As in glibc, the last result decides between the two readings of a repeated hour. */
    static int offset;
    linux_tzset();
    struct tm fields = *time;
    fields.tm_wday = -1;
    long long wall_seconds = timegm(&fields);
    if (fields.tm_wday < 0)
        return -1;
    chef_zone_period first = *find_period(wall_seconds - offset), second = *find_period(wall_seconds - first.offset);
    bool is_skipped = find_period(wall_seconds - second.offset)->offset != second.offset;
    offset = second.offset;
    if (is_skipped) {
        /* A skipped hour is read with the offset of the requested kind of time, or else of standard time. */
        offset = first.is_daylight == (time->tm_isdst > 0) ? first.offset : second.offset;
    } else if (time->tm_isdst >= 0 && period.is_daylight != (time->tm_isdst > 0)) {
        const chef_zone_period *nearest = find_nearest_period(wall_seconds - offset, time->tm_isdst > 0);
        offset = nearest ? nearest->offset : offset + (time->tm_isdst > 0 ? HOUR : -HOUR);
    }
    long long seconds = wall_seconds - offset;
    return linux_localtime_r(&seconds, time) ? seconds : -1;
}

const char *get_zone_name(const struct tm *time)
{
    struct tm fields = *time;
    long long seconds = linux_mktime(&fields);
    return (find_nearest_period(seconds, time->tm_isdst > 0) ? &period : find_period(seconds))->name;
}
