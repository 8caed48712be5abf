/* strftime as glibc has it in the C locale, with its flags, widths and extra conversions. */
#include "as_linux.h"
#undef gmtime
#undef gmtime_r

#include <limits.h>
#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

struct tm *linux_gmtime_r(const long long *seconds, struct tm *result)
{
    if (!gmtime_r(seconds, result))
        return NULL;
    result->tm_zone = "GMT";
    return result;
}

struct tm *linux_gmtime(const long long *seconds)
{
    static struct tm result;
    return linux_gmtime_r(seconds, &result);
}

/* `length` counts the bytes that did not fit too, up to `capacity`. */
typedef struct {
    char *buffer;
    size_t capacity, length;
} Output;

enum letter_case { KEEP_CASE, UPPER_CASE, LOWER_CASE };

/* What stands between a percent sign and its conversion. */
typedef struct {
    /* '_', '-', '0', or zero for the conversion's default. */
    char padding;
    enum letter_case letter_case;
    bool swaps_case;
    int width;
    /* 'E', 'O' or zero. The C locale has no alternative forms, but not every conversion accepts one. */
    char modifier;
} Flags;

static void append_repeated(Output *out, char character, int count)
{
    for (; count > 0 && out->length < out->capacity; count--)
        out->buffer[out->length++] = character;
}

static void append_text(Output *out, Flags flags, const char *text, size_t length)
{
    append_repeated(out, flags.padding == '0' ? '0' : ' ', flags.width - (int)length);
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (flags.letter_case == UPPER_CASE && c >= 'a' && c <= 'z')
            c += 'A' - 'a';
        if (flags.letter_case == LOWER_CASE && c >= 'A' && c <= 'Z')
            c += 'a' - 'A';
        append_repeated(out, c, 1);
    }
}

/* Pads to `digit_count` unless the flag is '-', and then to the width like any text. */
static void append_number(Output *out, Flags flags, int64_t value, int digit_count)
{
    char digits[24], *const end = digits + sizeof digits, *start = end;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = '0' + magnitude % 10;
    while (magnitude /= 10);
    if (value < 0)
        *--start = '-';
    int padding = flags.padding == '-' ? 0 : digit_count - (int)(end - start);
    if (padding > 0) {
        bool has_zeros = flags.padding != '_';
        if (has_zeros && value < 0)
            append_repeated(out, *start++, 1);
        append_repeated(out, has_zeros ? '0' : ' ', padding);
        flags.width = has_zeros ? 0 : flags.width - padding;
    }
    append_text(out, flags, start, end - start);
}

static void append_field(Output *out, Flags flags, int value, int digit_count, char default_padding)
{
    flags.padding = flags.padding ? flags.padding : default_padding;
    append_number(out, flags, value, flags.width > digit_count ? flags.width : digit_count);
}

static void append_name(Output *out, Flags flags, const char *const *names, int count, int index, bool is_abbreviated)
{
    const char *name = index >= 0 && index < count ? names[index] : "?";
    flags.letter_case = flags.swaps_case ? UPPER_CASE : flags.letter_case;
    append_text(out, flags, name, is_abbreviated && name[1] ? 3 : strlen(name));
}

static void append_formatted(Output *out, const char *format, const struct tm *time);

static void append_composite(Output *out, Flags flags, const char *format, const struct tm *time)
{
    char text[96];
    Output inner = {text, sizeof text};
    append_formatted(&inner, format, time);
    append_text(out, flags, text, inner.length);
}

static void append_offset(Output *out, Flags flags, const struct tm *time)
{
    if (time->tm_isdst < 0)
        return;
    int minutes = (time->tm_gmtoff < 0 ? -time->tm_gmtoff : time->tm_gmtoff) / 60;
    append_text(out, flags, time->tm_gmtoff < 0 ? "-" : "+", 1);
    append_field(out, flags, minutes / 60 * 100 + minutes % 60, 4, 0);
}

static int floor_modulo(int value, int modulus)
{
    return (value % modulus + modulus) % modulus;
}

static int count_days(int year)
{
    return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* A week of ISO 8601 belongs to the year of its Thursday. */
static int get_iso_week(const struct tm *time, int *year)
{
    int thursday = time->tm_yday + 3 - floor_modulo(time->tm_wday - 1, 7);
    if (thursday < 0)
        thursday += count_days(--*year);
    else if (thursday >= count_days(*year))
        thursday -= count_days((*year)++);
    return thursday / 7 + 1;
}

/* Returns false if glibc has no such conversion. */
static bool append_conversion(Output *out, Flags flags, char conversion, const struct tm *time)
{
    static const char *const days[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
    static const char *const months[] = {
        "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
        "December",
    };
    const char *unmodifiable = flags.modifier == 'E' ? "aAbBdDeFgGhHIjklmMSUVwW" : "aAcDFxXY";
    if (!conversion || (flags.modifier && strchr(unmodifiable, conversion)))
        return false;
    if (strchr("aAbBchpPrxX", conversion))
        check_locale(LC_TIME);
    int year = (int)(time->tm_year + 1900u), iso_year = year, hour = time->tm_hour;
    int twelve_hour = hour > 12 ? hour - 12 : hour == 0 ? 12 : hour;
    switch (conversion) {
    case '%': append_text(out, flags, "%", 1); break;
    case 'n': append_text(out, flags, "\n", 1); break;
    case 't': append_text(out, flags, "\t", 1); break;

    case 'a': case 'A': append_name(out, flags, days, 7, time->tm_wday, conversion == 'a'); break;
    case 'b': case 'B': case 'h': append_name(out, flags, months, 12, time->tm_mon, conversion != 'B'); break;
    case 'p': case 'P':
        flags.letter_case = flags.swaps_case || conversion == 'P' ? LOWER_CASE : flags.letter_case;
        append_text(out, flags, hour > 11 ? "PM" : "AM", 2);
        break;
    case 'Z': {
        const char *zone = time->tm_zone && *time->tm_zone ? time->tm_zone : time->tm_isdst >= 0 ? get_zone_name(time) : "";
        flags.letter_case = flags.swaps_case ? LOWER_CASE : flags.letter_case;
        append_text(out, flags, zone, strlen(zone));
        break;
    }

    case 'c': append_composite(out, flags, "%a %b %e %H:%M:%S %Y", time); break;
    case 'D': case 'x': append_composite(out, flags, "%m/%d/%y", time); break;
    case 'F': append_composite(out, flags, "%Y-%m-%d", time); break;
    case 'r': append_composite(out, flags, "%I:%M:%S %p", time); break;
    case 'R': append_composite(out, flags, "%H:%M", time); break;
    case 'T': case 'X': append_composite(out, flags, "%H:%M:%S", time); break;

    case 'C': append_field(out, flags, year / 100 - (year % 100 < 0), 1, 0); break;
    case 'd': append_field(out, flags, time->tm_mday, 2, 0); break;
    case 'e': append_field(out, flags, time->tm_mday, 2, '_'); break;
    case 'g': get_iso_week(time, &iso_year), append_field(out, flags, floor_modulo(iso_year, 100), 2, 0); break;
    case 'G': get_iso_week(time, &iso_year), append_field(out, flags, iso_year, 1, 0); break;
    case 'H': append_field(out, flags, hour, 2, 0); break;
    case 'I': append_field(out, flags, twelve_hour, 2, 0); break;
    case 'j': append_field(out, flags, time->tm_yday + 1, 3, 0); break;
    case 'k': append_field(out, flags, hour, 2, '_'); break;
    case 'l': append_field(out, flags, twelve_hour, 2, '_'); break;
    case 'm': append_field(out, flags, time->tm_mon + 1, 2, 0); break;
    case 'M': append_field(out, flags, time->tm_min, 2, 0); break;
    case 'S': append_field(out, flags, time->tm_sec, 2, 0); break;
    case 'u': append_field(out, flags, (time->tm_wday + 6) % 7 + 1, 1, 0); break;
    case 'U': append_field(out, flags, (time->tm_yday + 7 - time->tm_wday) / 7, 2, 0); break;
    case 'V': append_field(out, flags, get_iso_week(time, &iso_year), 2, 0); break;
    case 'w': append_field(out, flags, time->tm_wday, 1, 0); break;
    case 'W': append_field(out, flags, (time->tm_yday + 7 - (time->tm_wday + 6) % 7) / 7, 2, 0); break;
    case 'y': append_field(out, flags, floor_modulo(time->tm_year, 100), 2, 0); break;
    case 'Y': append_field(out, flags, year, 1, 0); break;

    case 's': {
        struct tm copy = *time;
        append_number(out, flags, mktime(&copy), 1);
        break;
    }
    case 'z': append_offset(out, flags, time); break;
    default: return false;
    }
    return true;
}

/* Returns the address of the conversion character. */
static const char *parse_flags(const char *format, Flags *flags)
{
    for (;; format++) {
        if (*format == '_' || *format == '-' || *format == '0')
            flags->padding = *format;
        else if (*format == '^')
            flags->letter_case = UPPER_CASE;
        else if (*format == '#')
            flags->swaps_case = true;
        else
            break;
    }
    for (; *format >= '0' && *format <= '9'; format++)
        flags->width = flags->width < INT_MAX / 10 ? flags->width * 10 + *format - '0' : INT_MAX;
    if (*format == 'E' || *format == 'O')
        flags->modifier = *format++;
    return format;
}

static void append_formatted(Output *out, const char *format, const struct tm *time)
{
    while (*format) {
        if (*format != '%') {
            append_repeated(out, *format++, 1);
            continue;
        }
        Flags flags = {0};
        const char *start = format, *conversion = parse_flags(format + 1, &flags);
        format = conversion + (*conversion != 0);
        if (flags.swaps_case && (*conversion == 'b' || *conversion == 'h'))
            flags.letter_case = UPPER_CASE;
        /* An unknown conversion is copied. */
        if (!append_conversion(out, flags, *conversion, time))
            append_text(out, flags, start, format - start);
    }
}

size_t linux_strftime(char *buffer, size_t capacity, const char *format, const struct tm *time)
{
    Output out = {buffer, capacity};
    append_formatted(&out, format, time);
    if (out.length == capacity)
        return 0;
    buffer[out.length] = 0;
    return out.length;
}
