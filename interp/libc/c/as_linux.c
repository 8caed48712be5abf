#include "as_linux.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wasi/libc-find-relpath.h>

static int is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return !strncmp(path, directory, length) && (path[length] == '/' || !path[length]);
}

int is_system_path(const char *path)
{
    static const char *const directories[] = {
        "/bin", "/dev", "/etc", "/home", "/lib", "/opt", "/proc", "/run", "/sys", "/usr", "/var",
    };
    const char *project = getenv("PWD");
    if (!path || (project && is_within(path, project)))
        return 0;
    for (size_t i = 0; i < sizeof directories / sizeof *directories; i++)
        if (is_within(path, directories[i]))
            return 1;
    return 0;
}

/* The two functions below replace libc's, which keep ".." and links in the path of the working directory, and
   resolve an empty path to that directory. */
extern char *__wasilibc_cwd;

int chdir(const char *path)
{
    static char *directory;
    struct stat status;
    if (stat(path, &status))
        return -1;
    if (!S_ISDIR(status.st_mode))
        return errno = ENOTDIR, -1;
    char *resolved = realpath(path, NULL);
    if (!resolved)
        return -1;
    free(directory);
    __wasilibc_cwd = directory = resolved;
    return 0;
}

/* Returns the descriptor of the preopened directory that contains path, and stores the rest of path in *relative. */
int __wasilibc_find_relpath_alloc(const char *path, const char **prefix, char **relative, size_t *capacity,
                                  int may_grow)
{
    if (!*path)
        return errno = ENOENT, -1;
    const char *start = *path == '/' ? "" : __wasilibc_cwd, *rest;
    size_t size = strlen(start) + strlen(path) + sizeof "/.";
    if (*capacity < size) {
        char *grown = may_grow ? realloc(*relative, size) : NULL;
        if (!grown)
            return errno = may_grow ? ENOMEM : ERANGE, -1;
        *relative = grown, *capacity = size;
    }
    strcpy(stpcpy(stpcpy(*relative, start), "/"), path);
    int descriptor = __wasilibc_find_abspath(*relative, prefix, &rest);
    if (descriptor != -1)
        memmove(*relative, rest, strlen(rest) + 1);
    return descriptor;
}
