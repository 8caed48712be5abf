#include "Python.h"

#include "chef.h"
#include "entropy.h"
#include "sqlite.h"
#include "unmodeled.h"

/* This build has no extensions, and its only lock on a file is exclusive. */
void check_sqlite_error(int code, const char *message)
{
    if (code == SQLITE_BUSY)
        raise_unsimulated("the locks of SQLite");
    else if (code == SQLITE_ERROR && strstr(message, "no such module"))
        raise_unsimulated("the extensions of SQLite");
}

/* Nor has it a write-ahead log. */
void check_sqlite_row(sqlite3_stmt *statement)
{
    static const char limit[] = "the build of SQLite";
    const char *column = sqlite3_column_name(statement, 0);
    bool describes_build = column && (!strcmp(column, "journal_mode") || !strcmp(column, "compile_options"));
    if (describes_build && should_simulate(limit))
        report_limit(limit);
}

static void return_random_integer(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    int64_t number;
    sqlite3_randomness(sizeof number, &number);
    sqlite3_result_int64(context, should_simulate_random() ? chef_make_symbolic(-INT64_MAX, INT64_MAX) : number);
}

static void return_random_blob(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    int64_t size = Py_MAX(sqlite3_value_int64(arguments[0]), 1);
    if (size > sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1))
        return sqlite3_result_error_toobig(context);
    char *data = sqlite3_malloc64(size);
    if (!data)
        return sqlite3_result_error_nomem(context);
    if (!simulate_random_buffer(data, size))
        sqlite3_randomness(size, data);
    sqlite3_result_blob64(context, data, size, sqlite3_free);
}

static int replace_random_functions(sqlite3 *database, char **error, const sqlite3_api_routines *routines)
{
    const int flags = SQLITE_UTF8 | SQLITE_INNOCUOUS;
    int code = sqlite3_create_function(database, "random", 0, flags, NULL, return_random_integer, NULL, NULL);
    return code ? code : sqlite3_create_function(database, "randomblob", 1, flags, NULL, return_random_blob, NULL, NULL);
}

/* SQLite calls this as it starts. */
int register_sqlite_extension(const char *unused)
{
    return sqlite3_auto_extension((void (*)(void))replace_random_functions);
}
