/* The sandbox has only the C locale. musl accepts any other name and ignores it, where the user's machine may have that
   locale or may reject it. */
#include "as_linux.h"
#undef localeconv
#undef setlocale
#undef strcoll

#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chef.h"

/* The name that each category was set to, or an empty string if that is the C locale. */
static char missing_names[LC_ALL][64];

static bool is_c_locale(const char *name)
{
    static const char *const names[] = {"C", "POSIX", "C.UTF-8", "C.utf8"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(name, names[i]))
            return true;
    return false;
}

static const char *get_user_locale(int category)
{
    static const char *const variables[] = {
        [LC_CTYPE] = "LC_CTYPE", [LC_NUMERIC] = "LC_NUMERIC", [LC_TIME] = "LC_TIME", [LC_COLLATE] = "LC_COLLATE",
        [LC_MONETARY] = "LC_MONETARY", [LC_MESSAGES] = "LC_MESSAGES",
    };
    const char *const values[] = {getenv("LC_ALL"), getenv(variables[category]), getenv("LANG")};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        if (values[i] && *values[i])
            return values[i];
    return "C";
}

static bool report_missing_locale(void)
{
    return chef_unmodeled(LOCALE_LIMIT, sizeof LOCALE_LIMIT - 1);
}

static void set_category(int category, const char *name)
{
    char copy[sizeof *missing_names];
    snprintf(copy, sizeof copy, "%s", is_c_locale(name) ? "" : name);
    setlocale(category, *copy ? "C.UTF-8" : name);
    strcpy(missing_names[category], copy);
}

void assume_user_locale(int category)
{
    set_category(category, get_user_locale(category));
}

/* The user's own locale can be set, and any other only in a simulation. */
char *linux_setlocale(int category, const char *name)
{
    if (category < 0 || category > LC_ALL)
        return NULL;
    /* musl's result for LC_ALL has a name for each category. */
    if (name && strchr(name, ';'))
        return memset(missing_names, 0, sizeof missing_names), setlocale(category, name);
    for (int i = 0; name && i < LC_ALL; i++) {
        if (category != i && category != LC_ALL)
            continue;
        const char *user_name = get_user_locale(i), *new_name = *name ? name : user_name;
        if (!is_c_locale(new_name) && !report_missing_locale() && strcmp(new_name, user_name))
            return NULL;
        set_category(i, new_name);
    }
    /* A program that has set only LC_CTYPE gets musl's list, which restores the C locale. */
    char *current = missing_names[category == LC_ALL ? LC_NUMERIC : category];
    return *current ? current : setlocale(category, NULL);
}

void check_locale(int category)
{
    if (*missing_names[category] && report_missing_locale())
        chef_limit(LOCALE_LIMIT, sizeof LOCALE_LIMIT - 1);
}

struct lconv *linux_localeconv(void)
{
    check_locale(LC_NUMERIC);
    check_locale(LC_MONETARY);
    return localeconv();
}

int linux_strcoll(const char *left, const char *right)
{
    check_locale(LC_COLLATE);
    return strcoll(left, right);
}
