/* Serves `where`. The interpreter was stopped at any point, even inside its allocator, so this only reads. */
#include "driver.h"

#include "pycore_frame.h"
#include "pycore_pystate.h"

#include "alarm.h"

static _PyInterpreterFrame *skip_hidden(_PyInterpreterFrame *frame)
{
    while (frame && (_PyFrame_IsIncomplete(frame) || is_internal_code(_PyFrame_GetCode(frame))))
        frame = frame->previous;
    return frame;
}

static void write_frame(_PyInterpreterFrame *frame)
{
    PyCodeObject *code = _PyFrame_GetCode(frame);
    write_json_raw("{\"file\":");
    write_json_string(code->co_filename);
    write_json_raw(",\"line\":");
    write_json_number(get_line(code, _PyInterpreterFrame_LASTI(frame) * sizeof(_Py_CODEUNIT)));
    write_json_raw(",\"function\":");
    write_json_string(code->co_name);
    write_json_raw(get_frame_origin(frame) == ORIGIN_USER ? "}" : ",\"role\":\"library\"}");
}

/* A thread runs on the stack of an older one, which is later in the list. So this goes from the innermost frame outwards. */
#define FOR_EACH_FRAME(frame, newest_thread)                                    \
    for (PyThreadState *thread = newest_thread; thread; thread = thread->next) \
        for (_PyInterpreterFrame *frame = skip_hidden(thread->current_frame); frame; frame = skip_hidden(frame->previous))

void reply_where(void)
{
    PyThreadState *newest_thread = PyInterpreterState_Main() ? PyInterpreterState_ThreadHead(PyInterpreterState_Main()) : NULL;
    _PyInterpreterFrame *kept[OUTER_FRAMES + INNER_FRAMES];
    int depth = 0, count = 0;
    FOR_EACH_FRAME(frame, newest_thread)
        depth++;
    int index = depth;
    FOR_EACH_FRAME(frame, newest_thread)
        if (is_frame_kept(--index, depth))
            kept[count++] = frame;

    report_pending_alarm();
    write_json_raw("{\"stack\":[");
    while (count--) {
        write_frame(kept[count]);
        write_json_raw(count ? "," : "");
    }
    write_json_raw("]}");
    send_json();
}
