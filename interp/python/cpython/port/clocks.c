/* Linux's clocks, on the sandbox's virtual time. */
#include "Python.h"
#include "opcode_ids.h"
#include "pycore_frame.h"

#include <sys/time.h>
#include <sys/times.h>
#include <wasi/api.h>

#include "alarm.h"
#include "clocks.h"
#include "frames.h"
#include "unmodeled.h"

enum { NANOSECONDS = 1000000000, TICKS_PER_SECOND = 100 };

/* Linux's numbers. Its other clocks are variants of the monotonic one. */
enum { REAL_TIME = 0, PROCESS_TIME = 2, THREAD_TIME = 3, COARSE_REAL_TIME = 5, ATOMIC_TIME = 11 };

static const char signal_limit[] = "a signal";

static uint64_t time_asleep;
/* The monotonic time of a simulated alarm, or zero. */
static uint64_t alarm_time;
static bool is_alarm_set;

/* time.time and time.sleep */
static PyObject *time_function, *sleep_function;

int find_clock_functions(void)
{
    PyObject *module = PyImport_ImportModule("time");
    time_function = module ? PyObject_GetAttrString(module, "time") : NULL;
    sleep_function = time_function ? PyObject_GetAttrString(module, "sleep") : NULL;
    Py_XDECREF(module);
    return sleep_function ? 0 : -1;
}

static bool is_real_time(uintptr_t clock)
{
    return clock == REAL_TIME || clock == COARSE_REAL_TIME || clock == ATOMIC_TIME;
}

static uint64_t read_clock(uintptr_t clock)
{
    __wasi_timestamp_t time = 0;
    (void)__wasi_clock_time_get(is_real_time(clock) ? __WASI_CLOCKID_REALTIME : __WASI_CLOCKID_MONOTONIC, 1, &time);
    return time - (clock == PROCESS_TIME || clock == THREAD_TIME ? Py_MIN(time_asleep, time) : 0);
}

/* Reports whether frame is making a call of function with argument_count arguments, and stores the value below that
   call on its stack, or NULL. A running frame has no stack pointer, but a call that has ended has replaced its function. */
static bool is_calling(_PyInterpreterFrame *frame, PyObject *function, int argument_count, PyObject **operand)
{
    PyCodeObject *code = _PyFrame_GetCode(frame);
    PyObject **stack = (PyObject **)frame->localsplus + code->co_nlocalsplus;
    int next_argument;
    if (!get_opcode_after_call(frame, &next_argument) || frame->instr_ptr->op.arg != argument_count)
        return false;
    for (int i = 0; i + 1 < code->co_stacksize; i++) {
        if (stack[i] == function && !stack[i + 1]) {
            *operand = i ? stack[i - 1] : NULL;
            return true;
        }
    }
    return false;
}

/* Reports whether frame evaluates a comparison such as `earlier < time.time()`, which has one result from now on. */
static bool is_comparing_with_past(_PyInterpreterFrame *frame, uint64_t now)
{
    PyObject *operand;
    int argument;
    if (get_opcode_after_call(frame, &argument) != COMPARE_OP || !is_calling(frame, time_function, 0, &operand))
        return false;
    return operand && PyFloat_CheckExact(operand) && PyFloat_AS_DOUBLE(operand) < (double)now / NANOSECONDS;
}

/* Is read_clock, and reports a reading that the code under test may depend on. A log record's time, the timeouts of
   the standard library and a sleep's own reading are none. */
static uint64_t observe_clock(uintptr_t clock)
{
    const char *const *files = STRING_LIST("logging/__init__.py", "_strptime.py", "asyncio/base_events.py", "threading.py",
                                           "queue.py", "selectors.py", "concurrent/futures/_base.py");
    uint64_t now = read_clock(clock);
    _PyInterpreterFrame *frame = time_function ? get_current_frame() : NULL;
    if (is_in_standard_file(frame, files) && PyUnicode_EqualToUTF8(_PyFrame_GetCode(frame)->co_qualname, "BaseEventLoop.time")) {
        _PyInterpreterFrame *caller = get_outer_frame(frame);
        frame = caller && get_frame_origin(caller) == ORIGIN_USER ? caller : frame;
    }
    enum origin origin = frame ? get_frame_origin(frame) : ORIGIN_INTERNAL;
    PyObject *operand;
    if (origin == ORIGIN_INTERNAL || origin == ORIGIN_FRAMEWORK || is_in_standard_file(frame, files))
        return now;
    if (is_real_time(clock) ? !is_comparing_with_past(frame, now) : !is_calling(frame, sleep_function, 1, &operand))
        should_simulate("the sandbox's fixed clock");
    return now;
}

int linux_clock_getres(clockid_t clock, struct timespec *resolution)
{
    *resolution = (struct timespec){0, 1};
    return (uintptr_t)clock > ATOMIC_TIME ? (errno = EINVAL, -1) : 0;
}

int linux_clock_gettime(clockid_t clock, struct timespec *time)
{
    if ((uintptr_t)clock > ATOMIC_TIME)
        return errno = EINVAL, -1;
    uint64_t now = observe_clock((uintptr_t)clock);
    *time = (struct timespec){now / NANOSECONDS, now % NANOSECONDS};
    return 0;
}

/* These two replace libc's, also for SQLite. */

time_t time(time_t *result)
{
    time_t seconds = observe_clock(REAL_TIME) / NANOSECONDS;
    return result ? *result = seconds : seconds;
}

int gettimeofday(struct timeval *result, void *Py_UNUSED(zone))
{
    uint64_t now = observe_clock(REAL_TIME);
    *result = (struct timeval){now / NANOSECONDS, now % NANOSECONDS / 1000};
    return 0;
}

clock_t linux_times(struct tms *usage)
{
    uint64_t used = observe_clock(PROCESS_TIME);
    *usage = (struct tms){.tms_utime = used / (NANOSECONDS / TICKS_PER_SECOND)};
    return (used + time_asleep) / (NANOSECONDS / TICKS_PER_SECOND);
}

int linux_nanosleep(const struct timespec *duration, struct timespec *remaining)
{
    yield_to_threads();
    int result = (nanosleep)(duration, remaining);
    time_asleep += result ? 0 : duration->tv_sec * NANOSECONDS + duration->tv_nsec;
    if (alarm_time && read_clock((uintptr_t)CLOCK_MONOTONIC) >= alarm_time)
        report_limit(signal_limit);
    return result;
}

/* The signal is never delivered. A simulation is exact until a sleep passes its time. */
unsigned alarm(unsigned seconds)
{
    bool is_simulated = seconds && should_simulate(signal_limit);
    is_alarm_set = seconds;
    alarm_time = is_simulated ? read_clock((uintptr_t)CLOCK_MONOTONIC) + (uint64_t)seconds * NANOSECONDS : 0;
    return 0;
}

void report_pending_alarm(void)
{
    if (is_alarm_set)
        report_limit(signal_limit);
}
