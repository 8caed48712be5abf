/* What SQLite does otherwise on the user's machine. */
#ifndef CHEF_SQLITE_H
#define CHEF_SQLITE_H

#include <sqlite3.h>

/* Precedes the exception for an error of SQLite. */
void check_sqlite_error(int code, const char *message);
/* Precedes the reading of a row. */
void check_sqlite_row(sqlite3_stmt *statement);

#endif
