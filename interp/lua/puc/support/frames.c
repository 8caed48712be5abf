/* The running frames and their roles. Lua may have been stopped at any instruction, so each frame is validated. */
#include "internals.h"

lua_CFunction puc_error_function, puc_assert_function;
unsigned puc_freed_proto_count;

/* Returns NULL for a frame of C or of the chef module, or one that is partly initialized. */
Proto *puc_get_frame_proto(lua_State *L, CallInfo *ci) {
  const TValue *function = frame_function(ci);
  if (!is_on_stack(L, function) || !is_lua_function(function)) return NULL;
  Proto *p = proto_of(function);
  const Instruction *pc = frame_pc(L, ci);
  return p->hlpc_base && pc >= p->code && pc <= p->code + p->sizecode ? p : NULL;
}

FrameCursor puc_start_frames(void) {
  if (puc_depth == 0) return (FrameCursor){0};
  lua_State *L = puc_threads[puc_depth - 1];
  const TValue *function = frame_function(L->ci);
  lua_CFunction raiser = is_on_stack(L, function) ? c_function_of(function) : NULL;
  int behavior = raiser == puc_error_function ? ALWAYS_RAISES : raiser == puc_assert_function ? 0 : NOT_HELPER;
  CallInfo *ci = behavior == NOT_HELPER ? L->ci : frame_caller(L->ci);
  return (FrameCursor){.thread_index = puc_depth - 1, .thread = L, .ci = ci, .callee_behavior = behavior};
}

/* Moves the cursor to the next frame that puc_get_frame_proto accepts, and returns its function, or NULL. */
static Proto *skip_hidden_frames(FrameCursor *cursor) {
  while (cursor->thread) {
    for (; !is_base_frame(cursor->thread, cursor->ci); cursor->ci = frame_caller(cursor->ci)) {
      Proto *p = puc_get_frame_proto(cursor->thread, cursor->ci);
      if (p) return p;
      cursor->callee_behavior = NOT_HELPER;
    }
    cursor->callee_behavior = NOT_HELPER;
    while (cursor->thread_index >= 0 && puc_threads[cursor->thread_index] == cursor->thread) cursor->thread_index--;
    cursor->thread = cursor->thread_index >= 0 ? puc_threads[cursor->thread_index] : NULL;
    if (cursor->thread) cursor->ci = cursor->thread->ci;
  }
  return NULL;
}

static int has_tail_caller(const FrameCursor *cursor) {
  const puc_TailCaller *caller = cursor->tail_caller;
  return caller != cursor->tail_end && caller->proto && caller->freed_proto_count == puc_freed_proto_count &&
         caller->proto->hlpc_base;
}

static int has_next_frame(FrameCursor cursor) { return has_tail_caller(&cursor) || skip_hidden_frames(&cursor); }

/* Reports whether there is another frame, and stores it in *frame. A frame that a tail call has replaced is visited
   only if its callee has a role. The outermost frame is never a helper. */
int puc_next_frame(FrameCursor *cursor, Frame *frame) {
  if (has_tail_caller(cursor)) {
    const puc_TailCaller *caller = cursor->tail_caller++;
    *frame = (Frame){cursor->thread, NULL, caller->proto, get_running_index(caller->proto, caller->pc)};
  } else {
    Proto *p = skip_hidden_frames(cursor);
    if (!p) return 0;
    CallInfo *ci = cursor->ci;
    *frame = (Frame){cursor->thread, ci, p, get_running_index(p, frame_pc(cursor->thread, ci))};
    cursor->ci = frame_caller(ci);
    cursor->tail_caller = cursor->tail_end = ci->tail_callers.frames;
    if (was_tail_called(ci)) cursor->tail_end += sizeof ci->tail_callers.frames / sizeof(puc_TailCaller);
  }
  if (frame->proto->is_library) {
    frame->role = LIBRARY_ROLE;
    cursor->callee_behavior = NOT_HELPER;
  } else if (cursor->callee_behavior != NOT_HELPER) {
    cursor->callee_behavior = puc_get_behavior(frame->proto, frame->index, cursor->callee_behavior);
    if (cursor->callee_behavior != NOT_HELPER && has_next_frame(*cursor)) frame->role = HELPER_ROLE;
  }
  if (frame->role == NO_ROLE) cursor->tail_caller = cursor->tail_end;
  return 1;
}

/* Pushes the file and the line of an instruction. The file is nil for a chunk that was loaded from a string. */
void puc_push_location(lua_State *L, const Proto *p, int index) {
  int is_file = p->source && !puc_is_marked(p->source) && getstr(p->source)[0] == '@';
  lua_pushstring(L, is_file ? getstr(p->source) + 1 : NULL);
  lua_pushinteger(L, line_at(p, index));
}
