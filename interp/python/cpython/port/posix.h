/* The calls and constants of Linux, for the ones that WASI lacks or numbers differently. */
#ifndef CHEF_POSIX_H
#define CHEF_POSIX_H

/* These come first, so that the macros below replace uses and not declarations. */
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* linux_errno passes a number that WASI has not assigned through. */
#undef ENOTCAPABLE
#define ESHUTDOWN 108
#define EDEADLOCK EDEADLK

/* machine.c: the user, the machine and its terminal. */

#define HAVE_GETEGID 1
#define HAVE_GETEUID 1
#define HAVE_GETGID 1
#define HAVE_GETGROUPS 1
#define HAVE_GETHOSTNAME 1
#define HAVE_GETLOGIN 1
#define HAVE_GETPPID 1
#define HAVE_GETPWENT 1
#define HAVE_GETUID 1
#define HAVE_GRP_H 1
#define HAVE_STRUCT_PASSWD_PW_GECOS 1
#define HAVE_STRUCT_PASSWD_PW_PASSWD 1
#define HAVE_TERMIOS_H 1
#define TIOCGWINSZ 0x5413
#define TIOCSWINSZ 0x5414
gid_t getegid(void);
uid_t geteuid(void);
gid_t getgid(void);
int getgroups(int capacity, gid_t *groups);
int gethostname(char *name, size_t size);
char *getlogin(void);
pid_t getppid(void);
uid_t getuid(void);
size_t linux_confstr(int name, char *buffer, size_t capacity);
pid_t linux_getpid(void);
long linux_sysconf(int name);
int linux_uname(struct utsname *names);
#define confstr(...) linux_confstr(__VA_ARGS__)
#define getpid() linux_getpid()
#define uname(...) linux_uname(__VA_ARGS__)

/* listings.c */

struct dirent *linux_readdir(DIR *directory);
#define readdir(...) linux_readdir(__VA_ARGS__)

/* clocks.c */

#undef CLOCK_MONOTONIC
#undef CLOCK_REALTIME
#define CLOCK_REALTIME ((clockid_t)0)
#define CLOCK_MONOTONIC ((clockid_t)1)
#define CLOCK_PROCESS_CPUTIME_ID ((clockid_t)2)
#define CLOCK_THREAD_CPUTIME_ID ((clockid_t)3)
#define HAVE_ALARM 1
struct tms;
unsigned alarm(unsigned seconds);
int linux_clock_getres(clockid_t clock, struct timespec *resolution);
int linux_clock_gettime(clockid_t clock, struct timespec *time);
int linux_nanosleep(const struct timespec *duration, struct timespec *remaining);
clock_t linux_times(struct tms *usage);
#define clock_getres(...) linux_clock_getres(__VA_ARGS__)
#define clock_gettime(...) linux_clock_gettime(__VA_ARGS__)
#define nanosleep(...) linux_nanosleep(__VA_ARGS__)
#define times(...) linux_times(__VA_ARGS__)

/* processes.c */

#define HAVE_EXECV 1
#define HAVE_FORK 1
#define HAVE_KILL 1
#define HAVE_PIPE 1
#define HAVE_SYSTEM 1
#define HAVE_SYS_WAIT_H 1
#define HAVE_WAITPID 1
/* sys/wait.h declares this with a type that WASI lacks. */
#define waitid(...) undefined_waitid(void)
int execv(const char *path, char *const argv[]);
int execve(const char *path, char *const argv[], char *const environment[]);
pid_t fork(void);
int kill(pid_t pid, int signal);
int pipe(int descriptors[2]);
int system(const char *command);
/* Precedes an access to a path, which a simulated process may have changed. */
void check_process_effects(void);

/* files.c. The WASI_ names keep the values that libc takes. */

enum {
    WASI_O_RDONLY = O_RDONLY, WASI_O_WRONLY = O_WRONLY, WASI_O_CREAT = O_CREAT, WASI_O_EXCL = O_EXCL,
    WASI_O_TRUNC = O_TRUNC, WASI_O_APPEND = O_APPEND, WASI_O_NONBLOCK = O_NONBLOCK, WASI_O_DIRECTORY = O_DIRECTORY,
    WASI_O_NOFOLLOW = O_NOFOLLOW,
};
#undef O_ACCMODE
#undef O_APPEND
#undef O_CLOEXEC
#undef O_CREAT
#undef O_DIRECTORY
#undef O_EXCL
#undef O_EXEC
#undef O_NOFOLLOW
#undef O_NONBLOCK
#undef O_RDONLY
#undef O_RDWR
#undef O_SEARCH
#undef O_TRUNC
#undef O_WRONLY
#undef POLLIN
#undef POLLNVAL
#undef POLLOUT
#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_ACCMODE 3
#define O_CREAT 0100
#define O_EXCL 0200
#define O_TRUNC 01000
#define O_APPEND 02000
#define O_NONBLOCK 04000
#define O_DIRECTORY 0200000
#define O_NOFOLLOW 0400000
#define O_CLOEXEC 02000000
#define POLLIN 1
#define POLLOUT 4
#define POLLNVAL 32
#define F_RDLCK 0
#define F_WRLCK 1
#define F_UNLCK 2
#define F_SETLK 6
#define F_SETLKW 7
#define HAVE_DUP 1
#define HAVE_DUP2 1
#define HAVE_FLOCK 1
#define HAVE_SYS_FILE_H 1
int dup(int descriptor);
int dup2(int from, int to);
int linux_fcntl(int descriptor, int command, ...);
int linux_openat(int directory, const char *path, int flags, ...);
int linux_poll(struct pollfd *descriptors, nfds_t count, int timeout);
#define fcntl(...) linux_fcntl(__VA_ARGS__)
#define open(...) linux_openat(AT_FDCWD, __VA_ARGS__)
#define openat(...) linux_openat(__VA_ARGS__)
#define poll(...) linux_poll(__VA_ARGS__)

/* modes.c: the owners and permissions of files. */

#define HAVE_CHMOD 1
#define HAVE_CHOWN 1
#define HAVE_FCHMOD 1
#define HAVE_FCHMODAT 1
#define HAVE_FCHOWNAT 1
#define HAVE_UMASK 1
int fchownat(int directory, const char *path, uid_t user, gid_t group, int flags);
mode_t umask(mode_t mask);
int linux_faccessat(int directory, const char *path, int access, int flags);
int linux_fchmod(int descriptor, mode_t mode);
int linux_fchmodat(int directory, const char *path, mode_t mode, int flags);
int linux_fstat(int descriptor, struct stat *status);
int linux_fstatat(int directory, const char *path, struct stat *status, int flags);
int linux_mkdirat(int directory, const char *path, mode_t mode);
DIR *linux_opendir(const char *path);
int linux_unlinkat(int directory, const char *path, int flags);
/* Returns -1 with EACCES if the modes deny this access, of R_OK and W_OK, to path or else the creation of path. */
int check_permission(int directory, const char *path, int access, int may_create);
/* Gives a new file its mode, less the umask. */
void set_initial_mode(int descriptor, mode_t mode);
#define access(path, access) linux_faccessat(AT_FDCWD, path, access, 0)
#define chmod(path, mode) linux_fchmodat(AT_FDCWD, path, mode, 0)
#define chown(...) fchownat(AT_FDCWD, __VA_ARGS__, 0)
#define faccessat(...) linux_faccessat(__VA_ARGS__)
#define fchmod(...) linux_fchmod(__VA_ARGS__)
#define fchmodat(...) linux_fchmodat(__VA_ARGS__)
#define fstat(...) linux_fstat(__VA_ARGS__)
#define fstatat(...) linux_fstatat(__VA_ARGS__)
#define lstat(path, status) linux_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)
#define mkdir(...) linux_mkdirat(AT_FDCWD, __VA_ARGS__)
#define mkdirat(...) linux_mkdirat(__VA_ARGS__)
#define opendir(path) linux_opendir(path)
#define rmdir(path) linux_unlinkat(AT_FDCWD, path, AT_REMOVEDIR)
#define stat(path, status) linux_fstatat(AT_FDCWD, path, status, 0)
#define unlink(path) linux_unlinkat(AT_FDCWD, path, 0)
#define unlinkat(...) linux_unlinkat(__VA_ARGS__)

/* threads.c */

/* The number of threads that are running, each inside the last, besides the main one. */
extern unsigned running_thread_count;
/* Follows the start of a thread, and runs it unless a simulation defers that. */
void schedule_new_thread(void);
/* Precedes a sleep, during which the other threads would run. */
void yield_to_threads(void);
/* Waits for another thread, or returns ETIMEDOUT once the real-time clock passes deadline, which may be NULL. */
int wait_for_thread(const struct timespec *deadline);

/* network.c */

enum { WASI_AF_INET = AF_INET, WASI_AF_INET6 = AF_INET6 };
#undef AF_INET
#undef AF_INET6
#undef AF_UNIX
#undef PF_INET
#undef PF_INET6
#undef SOCK_CLOEXEC
#undef SOCK_DGRAM
#undef SOCK_NONBLOCK
#undef SOCK_STREAM
#undef SOL_SOCKET
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define PF_INET AF_INET
#define PF_INET6 AF_INET6
#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define SOCK_NONBLOCK O_NONBLOCK
#define SOCK_CLOEXEC O_CLOEXEC
#define SOL_SOCKET 1
#define SO_ERROR 4
#define SOMAXCONN 4096
#define HAVE_ADDRINFO 1
#define HAVE_BIND 1
#define HAVE_CONNECT 1
#define HAVE_GETADDRINFO 1
#define HAVE_GETHOSTBYADDR 1
#define HAVE_GETHOSTBYNAME 1
#define HAVE_GETNAMEINFO 1
#define HAVE_GETPEERNAME 1
#define HAVE_GETPROTOBYNAME 1
#define HAVE_GETSERVBYNAME 1
#define HAVE_GETSERVBYPORT 1
#define HAVE_GETSOCKNAME 1
#define HAVE_INET_NTOA 1
#define HAVE_LISTEN 1
#define HAVE_NETDB_H 1
#define HAVE_RECVFROM 1
#define HAVE_SENDTO 1
#define HAVE_SETSOCKOPT 1
#define HAVE_SOCKET 1
#define HAVE_SOCKETPAIR 1
int bind(int descriptor, const struct sockaddr *address, socklen_t size);
int connect(int descriptor, const struct sockaddr *address, socklen_t size);
int getpeername(int descriptor, struct sockaddr *address, socklen_t *size);
int getsockname(int descriptor, struct sockaddr *address, socklen_t *size);
char *inet_ntoa(struct in_addr address);
int listen(int descriptor, int backlog);
ssize_t recvfrom(int descriptor, void *buffer, size_t capacity, int flags, struct sockaddr *address, socklen_t *size);
ssize_t sendto(int descriptor, const void *data, size_t length, int flags, const struct sockaddr *address,
               socklen_t size);
int setsockopt(int descriptor, int level, int name, const void *value, socklen_t size);
int socket(int family, int type, int protocol);
int socketpair(int family, int type, int protocol, int descriptors[2]);
/* Follows the duplication of any descriptor. */
void copy_socket(int from, int to);
int linux_accept(void);
int linux_getsockopt(int descriptor, int level, int name, void *value, socklen_t *size);
int linux_shutdown(int descriptor, int direction);
#define TO_WASI_FAMILY(family) ((family) == AF_INET ? WASI_AF_INET : (family) == AF_INET6 ? WASI_AF_INET6 : -1)
#define accept(...) linux_accept()
#define accept4(...) linux_accept()
#define getsockopt(...) linux_getsockopt(__VA_ARGS__)
#define inet_ntop(family, ...) inet_ntop(TO_WASI_FAMILY(family), __VA_ARGS__)
#define inet_pton(family, ...) inet_pton(TO_WASI_FAMILY(family), __VA_ARGS__)
#define recv(...) recvfrom(__VA_ARGS__, NULL, NULL)
#define send(...) sendto(__VA_ARGS__, NULL, 0)
#define shutdown(...) linux_shutdown(__VA_ARGS__)

#endif
