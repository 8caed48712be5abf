/* The sandbox is an x86-64 Linux machine with one user and no terminal. */
#include "Python.h"

#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <termios.h>

#include "opcode_ids.h"
#include "pycore_frame.h"

#include "bytecode.h"
#include "chef.h"
#include "frames.h"
#include "unmodeled.h"

/* A text that the sandbox makes up. A simulation draws it once. */
typedef struct {
    const char *name;
    char value[SIMULATED_TEXT_BYTES + 1];
    bool is_drawn;
} MadeUpText;

static MadeUpText user_name = {"the name of the user", "user"}, host_name = {"the name of the host", "localhost"};

static struct passwd user = {user_name.value, "x", 0, 0, "", "/", "/bin/sh"};
static struct group group = {user_name.value, "x", 0, (char *[]){NULL}};
static struct passwd root_user = {"root", "x", 0, 0, "root", "/root", "/bin/sh"};
static struct group root_group = {"root", "x", 0, (char *[]){NULL}};

/* Reports a made-up fact, and returns whether to simulate it. A log record and a temporary file hold the id of the
   process whether or not the code uses it, so their readings do not count. Nor do those of a test framework, or of
   sysconfig, which takes only the names of the system and the processor. */
static bool should_simulate_fact(const char *name)
{
    _PyInterpreterFrame *caller = find_caller(STRING_LIST("getpass.py", "pathlib/_abc.py", "platform.py", "socket.py"));
    enum origin origin = caller ? get_frame_origin(caller) : ORIGIN_INTERNAL;
    bool is_exempt = is_in_standard_file(caller, STRING_LIST("logging/__init__.py", "sysconfig/__init__.py", "tempfile.py"));
    return (origin == ORIGIN_USER || origin == ORIGIN_STANDARD) && !is_exempt && should_simulate(name);
}

static char *read_text(MadeUpText *text)
{
    if (should_simulate_fact(text->name) && !text->is_drawn) {
        draw_simulated_text(text->value);
        text->is_drawn = true;
    }
    return text->value;
}

/* *drawn is negative until a simulation has drawn the number. */
static int read_number(const char *name, int made_up, int minimum, int *drawn)
{
    enum { MAXIMUM = 1 << 22 };
    if (!should_simulate_fact(name))
        return made_up;
    return *drawn >= 0 ? *drawn : (*drawn = chef_make_symbolic(minimum, MAXIMUM));
}

static chef_owner get_ids(void)
{
    static chef_owner ids = {-1};
    if (ids.user == (uid_t)-1)
        chef_user_ids(&ids);
    return ids;
}

pid_t linux_getpid(void)
{
    static int drawn = -1;
    return read_number("the id of the process", 42, 1, &drawn);
}

pid_t getppid(void)
{
    static int drawn = -1;
    return read_number("the id of the parent process", 1, 0, &drawn);
}

uid_t getuid(void) { return get_ids().user; }
uid_t geteuid(void) { return getuid(); }
gid_t getgid(void) { return get_ids().group; }
gid_t getegid(void) { return getgid(); }
char *getlogin(void) { return read_text(&user_name); }

int getgroups(int capacity, gid_t *groups)
{
    if (capacity > 0)
        *groups = simulate_number("the groups of the user", getgid(), INT32_MAX);
    return 1;
}

static struct passwd *get_user(void)
{
    read_text(&user_name);
    user.pw_uid = getuid();
    user.pw_gid = getgid();
    user.pw_dir = getenv("HOME") ? getenv("HOME") : user.pw_dir;
    return &user;
}

static struct group *get_group(void)
{
    read_text(&user_name);
    group.gr_gid = getgid();
    return &group;
}

/* Any other account may exist on the user's machine. */
static void *find_account(bool is_own, bool is_root, void *own, void *root)
{
    return is_root ? root : is_own || simulate_or_raise("the accounts of other users") ? own : NULL;
}

struct passwd *getpwuid(uid_t id) { return find_account(id == getuid(), !id, get_user(), &root_user); }
struct group *getgrgid(gid_t id) { return find_account(id == getgid(), !id, get_group(), &root_group); }

struct passwd *getpwnam(const char *name)
{
    return find_account(!strcmp(name, getlogin()), !strcmp(name, "root"), get_user(), &root_user);
}

struct group *getgrnam(const char *name)
{
    return find_account(!strcmp(name, getlogin()), !strcmp(name, "root"), get_group(), &root_group);
}

static unsigned user_index, group_index;
void setpwent(void) { user_index = 0; }
void endpwent(void) {}
struct passwd *getpwent(void) { return user_index < 1u + !!getuid() ? user_index++ ? get_user() : &root_user : NULL; }
void setgrent(void) { group_index = 0; }
void endgrent(void) {}
struct group *getgrent(void) { return group_index < 1u + !!getgid() ? group_index++ ? get_group() : &root_group : NULL; }

/* Reports whether one of these functions of platform is running. */
static bool is_called_by_platform(const char *const *names)
{
    _PyInterpreterFrame *frame = get_current_frame();
    for (; is_in_standard_file(frame, STRING_LIST("platform.py")); frame = get_outer_frame(frame))
        if (is_listed_text(_PyFrame_GetCode(frame)->co_name, names))
            return true;
    return false;
}

/* Reports whether the code under test reads only one of these attributes of the result of its current call. */
static bool reads_only(const char *const *attributes)
{
    _PyInterpreterFrame *frame = find_caller(STRING_LIST("platform.py"));
    PyCodeObject *code = frame ? _PyFrame_GetCode(frame) : NULL;
    int next = frame ? get_next_index(code, _PyInterpreterFrame_LASTI(frame)) : 0;
    return frame && get_opcode(code, next) == LOAD_ATTR && is_listed_text(get_loaded_name(code, next), attributes);
}

/* A simulation has an old version or a future one. */
static const char *read_version(const char *name, const char *made_up, const char *old, const char *future)
{
    return !should_simulate_fact(name) ? made_up : chef_concretize(chef_make_symbolic(0, 1)) ? old : future;
}

int linux_uname(struct utsname *names)
{
    *names = (struct utsname){"Linux", "localhost", "6.1.0", "#1 SMP", "x86_64"};
    const char *const *modeled_names = STRING_LIST("sysname", "system", "machine", "processor");
    if (is_called_by_platform(modeled_names) || reads_only(modeled_names))
        return 0;
    if (!is_called_by_platform(STRING_LIST("platform", "release", "version")))
        gethostname(names->nodename, sizeof names->nodename);
    if (!is_called_by_platform(STRING_LIST("node")))
        strcpy(names->release, read_version("the version of the kernel", "6.1.0", "3.10.0", "99.0.0"));
    return 0;
}

int gethostname(char *name, size_t size)
{
    memcpy(name, read_text(&host_name), Py_MIN(size, sizeof host_name.value));
    return 0;
}

size_t linux_confstr(int name, char *buffer, size_t capacity)
{
    if (name != _CS_GNU_LIBC_VERSION)
        return (confstr)(name, buffer, capacity);
    return snprintf(buffer, capacity, "glibc %s", read_version("the version of glibc", "2.36", "2.17", "2.99")) + 1;
}

long linux_sysconf(int name)
{
    enum { MAX_PROCESSORS = 1024 };
    switch (name) {
    case _SC_PAGESIZE:
        return 4096;
    case _SC_CLK_TCK:
        return 100;
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
        return 1 + simulate_number("the number of processors", 0, MAX_PROCESSORS - 1);
    default:
        return simulate_number("the configuration of the system", sysconf(name), LONG_MAX);
    }
}

/* No descriptor is a terminal, as when a program's streams are redirected. */
static int fail_without_terminal(void)
{
    errno = ENOTTY;
    return -1;
}

int tcdrain(int descriptor) { return fail_without_terminal(); }
int tcflow(int descriptor, int action) { return fail_without_terminal(); }
int tcflush(int descriptor, int queue) { return fail_without_terminal(); }
int tcgetattr(int descriptor, struct termios *mode) { return fail_without_terminal(); }
int tcsendbreak(int descriptor, int duration) { return fail_without_terminal(); }
int tcsetattr(int descriptor, int when, const struct termios *mode) { return fail_without_terminal(); }
speed_t cfgetispeed(const struct termios *mode) { return B0; }
speed_t cfgetospeed(const struct termios *mode) { return B0; }
int cfsetispeed(struct termios *mode, speed_t speed) { return fail_without_terminal(); }
int cfsetospeed(struct termios *mode, speed_t speed) { return fail_without_terminal(); }
