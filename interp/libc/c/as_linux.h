/* Where WASI's libc differs from glibc on Linux, these act as glibc does, or else report an unmodeled operation. */
#ifndef CHEF_AS_LINUX_H
#define CHEF_AS_LINUX_H

#include <stddef.h>

/* as_linux.c */

/* Reports whether a path, which may be NULL, is in a directory that Linux has and the sandbox lacks. */
int is_system_path(const char *path);

/* linux_errors.c: programs know errors by their numbers, and WASI has its own. */

#define FILE_SIZE_LIMIT "the size of the sandbox's files"

int linux_errno(int wasi_number);
/* As linux_errno, for an error that a call has just returned. */
int reported_errno(int wasi_number);
char *get_linux_error_message(int linux_number);
char *linux_strerror(int wasi_number);

/* linux_locale.c */

#define LOCALE_LIMIT "a missing locale"

/* Precedes an operation whose result depends on a category of the locale, such as LC_TIME. */
void check_locale(int category);
/* Gives a category the user's locale, as a program does when it starts, and reports nothing until it is used. */
void assume_user_locale(int category);
char *linux_setlocale(int category, const char *name);
struct lconv *linux_localeconv(void);
int linux_strcoll(const char *left, const char *right);

/* linux_time.c */

struct tm;
struct tm *linux_gmtime_r(const long long *seconds, struct tm *result);
struct tm *linux_gmtime(const long long *seconds);
size_t linux_strftime(char *buffer, size_t capacity, const char *format, const struct tm *time);

/* linux_zone.c */

void linux_tzset(void);
struct tm *linux_localtime_r(const long long *seconds, struct tm *result);
struct tm *linux_localtime(const long long *seconds);
long long linux_mktime(struct tm *time);
/* Returns the abbreviation of the local zone, for a time that has none. */
const char *get_zone_name(const struct tm *time);

#define gmtime linux_gmtime
#define gmtime_r linux_gmtime_r
#define localeconv linux_localeconv
#define localtime linux_localtime
#define localtime_r linux_localtime_r
#define mktime linux_mktime
#define setlocale linux_setlocale
#define strcoll linux_strcoll
#define strerror linux_strerror
#define strftime linux_strftime
#define tzset linux_tzset

#endif
