#include "host/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BILLION 1000000000
#define END_S 7258118400 /* the year 2200 */

/* Each reader returns where it stopped, or NULL. */
static const char *read_fraction(int64_t *ns, const char *text)
{
    if (!text || *text != '.')
        return text;
    int64_t unit = BILLION;
    for (text++; isdigit((unsigned char)*text); text++)
        *ns += (*text - '0') * (unit /= 10);
    return text;
}

/* An unescaped + in a query arrives as a space. */
static const char *read_zone(int64_t *seconds, const char *text)
{
    if (!text || !*text || !strchr("Zz+- ", *text))
        return NULL;
    if (toupper((unsigned char)*text) == 'Z')
        return text + 1;
    char offset[8];
    struct tm zone = {0};
    snprintf(offset, sizeof offset, "%c%s", *text == '-' ? '-' : '+',
             strlen(text) < 7 ? text + 1 : "");
    const char *end = strptime(offset, "%z", &zone);
    *seconds -= zone.tm_gmtoff;
    return end ? text + (end - offset) : NULL;
}

static const char *read_calendar(int64_t *seconds, int64_t *ns, const char *text)
{
    struct tm day = {0}, hour = {0};
    if (!(text = strptime(text, "%Y-%m-%d", &day)))
        return NULL;
    const int stated_day = day.tm_mday;
    *seconds = timegm(&day);
    if (day.tm_mday != stated_day || (*text && !strchr("Tt ", *text)))
        return NULL;
    if (!*text)
        return text;
    text = read_fraction(ns, strptime(text + 1, "%H:%M:%S", &hour));
    *seconds += hour.tm_hour * 3600 + hour.tm_min * 60 + hour.tm_sec;
    return read_zone(seconds, text);
}

smrf_status_t smrf_timestamp_parse(int64_t *ns, smrf_error_t *error, const char *name,
                                   const char *text)
{
    char *digits_end;
    int64_t seconds = strtoll(text, &digits_end, 10), fraction = 0;
    const char *end = *digits_end == '-' && digits_end - text == 4
                          ? read_calendar(&seconds, &fraction, text)
                          : read_fraction(&fraction, digits_end);
    if (!isdigit((unsigned char)*text) || !end || *end || seconds < 0 || seconds >= END_S)
        return smrf_fail(error, SMRF_MALFORMED, "invalid_time",
                         "%s is '%.80s'; give a time with its zone, such as 2026-05-01T12:00:00Z, "
                         "a date, or seconds since 1970, from 1970 to 2199",
                         name, text);
    *ns = seconds * BILLION + fraction;
    return SMRF_OK;
}

void smrf_timestamp_format(char text[SMRF_TIMESTAMP_SIZE], int64_t ns)
{
    const time_t seconds = (time_t)(ns / BILLION);
    struct tm parts;
    size_t size = strftime(text, SMRF_TIMESTAMP_SIZE, "%FT%T", gmtime_r(&seconds, &parts));
    int fraction = (int)(ns % BILLION), digits = 9;
    for (; digits && fraction % 1000 == 0; digits -= 3)
        fraction /= 1000;
    if (digits)
        size +=
            (size_t)snprintf(text + size, SMRF_TIMESTAMP_SIZE - size, ".%0*d", digits, fraction);
    memcpy(text + size, "Z", 2);
}

int64_t smrf_timestamp_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
