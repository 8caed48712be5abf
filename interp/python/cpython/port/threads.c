/* A thread runs to its end on the stack of the one that started it. That is one valid schedule, as long as it never has
   to wait. A simulation also tries the schedule in which it starts only once another thread waits. */
#include "Python.h"
#include "pycore_pystate.h"
#include "pycore_runtime.h"

#include "chef.h"
#include "unmodeled.h"

enum { MAX_THREADS = 256, NANOSECONDS = 1000000000 };

static const char wait_limit[] = "a thread that waits for another";

/* A thread's identifier is its entry, which a later thread may reuse. The first is the main thread's. */
static struct thread {
    void *(*function)(void *);
    void *argument;
    struct thread *next_pending;
} threads[MAX_THREADS], *current_thread = threads, *first_pending, **pending_end = &first_pending;

unsigned running_thread_count;

pthread_t pthread_self(void)
{
    return (pthread_t)current_thread;
}

int pthread_create(pthread_t *identifier, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    struct thread *thread = threads + 1;
    while (thread < threads + MAX_THREADS && thread->function)
        thread++;
    if (thread == threads + MAX_THREADS)
        return raise_unsimulated("the number of threads"), EAGAIN;
    *thread = (struct thread){function, argument};
    *pending_end = thread;
    pending_end = &thread->next_pending;
    *identifier = (pthread_t)thread;
    return 0;
}

static void swap_thread_locals(void **values)
{
    for (size_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        void *value = _PyRuntime.threads.stubs.tls_entries[key].value;
        _PyRuntime.threads.stubs.tls_entries[key].value = values[key];
        values[key] = value;
    }
}

static void run_first_pending(void)
{
    struct thread *outer = current_thread, *thread = first_pending;
    if (!(first_pending = thread->next_pending))
        pending_end = &first_pending;
    PyThreadState *outer_state = _PyThreadState_GET() ? PyEval_SaveThread() : NULL;
    void *thread_locals[PTHREAD_KEYS_MAX] = {NULL};
    swap_thread_locals(thread_locals);
    current_thread = thread, running_thread_count++;
    thread->function(thread->argument);
    current_thread = outer, running_thread_count--;
    thread->function = NULL;
    swap_thread_locals(thread_locals);
    if (outer_state)
        PyEval_RestoreThread(outer_state);
}

void schedule_new_thread(void)
{
    static int is_deferred = -1;
    bool is_simulated = should_simulate("the schedule of threads");
    if (is_simulated && is_deferred < 0)
        is_deferred = chef_concretize(chef_make_symbolic(0, 1));
    if (!is_simulated || !is_deferred)
        run_first_pending();
}

void yield_to_threads(void)
{
    if (running_thread_count)
        report_limit(wait_limit);
    while (!running_thread_count && first_pending)
        run_first_pending();
}

int wait_for_thread(const struct timespec *deadline)
{
    if (first_pending)
        return run_first_pending(), 0;
    if (running_thread_count) {
        /* The thread that it waits for is below it on the stack. */
        report_limit(wait_limit);
        _Exit(1);
    }
    for (volatile bool is_deadlocked = !deadline; is_deadlocked;) {}
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t seconds = deadline->tv_sec - now.tv_sec, fraction = deadline->tv_nsec - now.tv_nsec;
    struct timespec duration = {seconds - (fraction < 0), fraction < 0 ? fraction + NANOSECONDS : fraction};
    if (duration.tv_sec >= 0)
        nanosleep(&duration, NULL);
    return ETIMEDOUT;
}
