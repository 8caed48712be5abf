/* Calls on files that take Linux's flags, and the ones that WASI lacks. */
#include "Python.h"

#include <sys/file.h>

#include "chef.h"
#include "unmodeled.h"

/* Linux's O_TMPFILE is this bit with O_DIRECTORY. */
enum { UNNAMED_FILE = 020000000, MAX_DESCRIPTORS = 1024 };

static bool is_inheritable[MAX_DESCRIPTORS] = {true, true, true};

static const struct { int linux_flag, wasi_flag; } open_flags[] = {
    {O_CREAT, WASI_O_CREAT}, {O_EXCL, WASI_O_EXCL}, {O_TRUNC, WASI_O_TRUNC}, {O_APPEND, WASI_O_APPEND},
    {O_NONBLOCK, WASI_O_NONBLOCK}, {O_DIRECTORY, WASI_O_DIRECTORY}, {O_NOFOLLOW, WASI_O_NOFOLLOW},
};

static int convert_to_wasi(int flags)
{
    int access = flags & O_ACCMODE;
    int result = (access == O_WRONLY ? 0 : WASI_O_RDONLY) | (access == O_RDONLY ? 0 : WASI_O_WRONLY);
    for (size_t i = 0; flags & ~(O_ACCMODE | O_CLOEXEC) && i < Py_ARRAY_LENGTH(open_flags); i++)
        result |= flags & open_flags[i].linux_flag ? open_flags[i].wasi_flag : 0;
    return result;
}

static int convert_from_wasi(int flags)
{
    int result = !(flags & WASI_O_WRONLY) ? O_RDONLY : flags & WASI_O_RDONLY ? O_RDWR : O_WRONLY;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(open_flags); i++)
        result |= flags & open_flags[i].wasi_flag ? open_flags[i].linux_flag : 0;
    return result;
}

int linux_openat(int directory, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    /* This is the error of a kernel that has no O_TMPFILE, on which callers fall back. */
    if (flags & UNNAMED_FILE)
        return errno = EISDIR, -1;
    int wasi_flags = convert_to_wasi(flags);
    int access = (wasi_flags & WASI_O_RDONLY ? R_OK : 0) | (wasi_flags & WASI_O_WRONLY ? W_OK : 0);
    if (check_permission(directory, path, access, flags & O_CREAT) < 0)
        return -1;
    int descriptor = flags & O_CREAT ? (openat)(directory, path, wasi_flags | WASI_O_EXCL) : -1;
    if (descriptor >= 0)
        set_initial_mode(descriptor, mode);
    else
        descriptor = (openat)(directory, path, wasi_flags);
    if (descriptor >= 0)
        is_inheritable[descriptor] = !(flags & O_CLOEXEC);
    return descriptor;
}

/* A target of -1 is the lowest free descriptor. */
static int duplicate_descriptor(int descriptor, int target)
{
    int error = chef_duplicate_descriptor(descriptor, target, &target);
    if (error)
        return errno = error, -1;
    is_inheritable[target] = true;
    copy_socket(descriptor, target);
    return target;
}

int linux_fcntl(int descriptor, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    int argument = command == F_SETFD || command == F_SETFL ? va_arg(rest, int) : 0;
    va_end(rest);
    int flags = (fcntl)(descriptor, F_GETFL);
    if (flags < 0)
        return -1;
    switch (command) {
    case F_GETFD:
        return is_inheritable[descriptor] ? 0 : FD_CLOEXEC;
    case F_SETFD:
        is_inheritable[descriptor] = !(argument & FD_CLOEXEC);
        return 0;
    case F_GETFL:
        return convert_from_wasi(flags);
    case F_SETFL:
        return (fcntl)(descriptor, F_SETFL, convert_to_wasi(argument & (O_APPEND | O_NONBLOCK)));
    case F_SETLK:
    case F_SETLKW:
        /* Only another process could hold a lock on a range. */
        return 0;
    default:
        return fail_unsimulated("the missing OS call fcntl");
    }
}

/* A lock is granted unless another descriptor, which may have been closed and reused since, locked the same file. */
int flock(int descriptor, int operation)
{
    static bool is_locked[MAX_DESCRIPTORS];
    struct stat status, other;
    if (fstat(descriptor, &status) < 0)
        return -1;
    is_locked[descriptor] = false;
    for (int i = 0; !(operation & LOCK_UN) && i < MAX_DESCRIPTORS; i++)
        if (is_locked[i] && fstat(i, &other) == 0 && other.st_ino == status.st_ino)
            return fail_unsimulated("a second flock of one file");
    is_locked[descriptor] = !(operation & LOCK_UN);
    return 0;
}

int dup(int descriptor) { return duplicate_descriptor(descriptor, -1); }
int dup2(int from, int to) { return to < 0 ? (errno = EBADF, -1) : duplicate_descriptor(from, to); }

/* An open descriptor is always ready. */
int linux_poll(struct pollfd *descriptors, nfds_t count, int timeout)
{
    int ready_count = 0;
    for (struct pollfd *entry = descriptors; entry < descriptors + count; entry++) {
        bool is_open = (fcntl)(entry->fd, F_GETFL) >= 0;
        entry->revents = entry->fd < 0 ? 0 : is_open ? entry->events & (POLLIN | POLLOUT) : POLLNVAL;
        ready_count += entry->revents != 0;
    }
    if (ready_count || !timeout)
        return ready_count;
    return timeout < 0 ? wait_for_thread(NULL) : nanosleep(&(struct timespec){timeout / 1000, timeout % 1000 * 1000000}, NULL);
}
