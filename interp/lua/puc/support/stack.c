/* Stacks as JSON. A `where` request finds Lua stopped at any instruction, perhaps inside the allocator, so this
   file allocates nothing and runs no Lua. */
#include "internals.h"

/* Of a deeper stack, this many frames are kept at each end. */
enum { END_FRAMES = 50 };
enum { FRAME_BYTES = 2 * PUC_TEXT_BYTES + 96, ENVELOPE_BYTES = 16 };

/* Frames are visited innermost first, so the text grows backwards. */
static char json[1 << 16];
static char *const json_end = json + sizeof json - ENVELOPE_BYTES;
static char *json_start;

/* Lua names a function after the instruction that called it. One that C calls, such as a callback of gsub, gets
   the name of the local variable that holds it in the nearest Lua frame. */
static const char *get_function_name(const Frame *frame) {
  lua_State *L = frame->thread;
  if (frame->proto->linedefined == 0) return "main chunk";
  if (!frame->ci) return "?";
  CallInfo *caller = frame_caller(frame->ci);
  if (puc_get_frame_proto(L, caller)) {
    lua_Debug info = {.i_ci = frame_handle(L, frame->ci)};
    lua_getinfo(L, "n", &info);
    if (info.name) return info.name;
  }
  while (!is_base_frame(L, caller) && !puc_get_frame_proto(L, caller)) caller = frame_caller(caller);
  const Proto *outer = puc_get_frame_proto(L, caller);
  for (int n = 0; outer; n++) {
    const char *name = luaF_getlocalname(outer, n + 1, get_running_index(outer, frame_pc(L, caller)));
    if (!name) break;
    const TValue *local = frame_register(caller, n);
    if (name[0] != '(' && is_lua_function(local) && proto_of(local) == frame->proto) return name;
  }
  return "?";
}

/* Returns the length of the well-formed UTF-8 sequence of several bytes at s, or 0. */
static int get_sequence_length(const unsigned char *s) {
  if (s[0] < 0xc2 || s[0] > 0xf4) return 0;
  int length = s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
  int low = s[0] == 0xe0 ? 0xa0 : s[0] == 0xf0 ? 0x90 : 0x80;
  int high = s[0] == 0xed ? 0x9f : s[0] == 0xf4 ? 0x8f : 0xbf;
  for (int i = 1; i < length; i++, low = 0x80, high = 0xbf) {
    if (s[i] < low || s[i] > high) return 0;
  }
  return length;
}

char *puc_write_text(char *out, const char *text) {
  const unsigned char *s = (const unsigned char *)text, *start = s;
  while (*s && s - start < PUC_MAX_TEXT) {
    int length = *s >= 0x80 ? get_sequence_length(s) : *s >= ' ' && *s != '"' && *s != '\\';
    if (length) {
      out = mempcpy(out, s, length);
      s += length;
    } else {
      out += sprintf(out, *s < 0x80 ? "\\u%04x" : "\\\\%03d", *s);
      s++;
    }
  }
  return out;
}

static void prepend_frame(const Frame *frame) {
  static const char *const role_fields[] = {
      [NO_ROLE] = "", [LIBRARY_ROLE] = ",\"role\":\"library\"", [HELPER_ROLE] = ",\"role\":\"helper\""};
  char text[FRAME_BYTES], chunk_name[LUA_IDSIZE];
  const char *source = frame->proto->source ? getstr(frame->proto->source) : "=?";
#ifndef PUC_54
  luaO_chunkid(chunk_name, source, sizeof chunk_name);
#else
  luaO_chunkid(chunk_name, source, strlen(source));
#endif
  char *out = puc_write_text(stpcpy(text, "{\"file\":\""), source[0] == '@' ? source + 1 : chunk_name);
  out += sprintf(out, "\",\"line\":%d,\"function\":\"", line_at(frame->proto, frame->index));
  out = puc_write_text(out, get_function_name(frame));
  out += sprintf(out, "\"%s}%s", role_fields[frame->role], json_start == json_end ? "" : ",");
  if (json_start - json < out - text + ENVELOPE_BYTES) return;
  json_start -= out - text;
  memcpy(json_start, text, out - text);
}

/* Returns the running frames between prefix and suffix, in a static buffer. A loop need not save its pc, so the
   innermost frame of a STOPPED_STACK is located at its last jump. */
const char *puc_format_stack(StackKind kind, const char *prefix, const char *suffix) {
  Frame frame;
  int frame_count = 0;
  for (FrameCursor cursor = puc_start_frames(); kind != BRIEF_STACK && puc_next_frame(&cursor, &frame);) frame_count++;
  json_start = json_end;
  FrameCursor cursor = puc_start_frames();
  for (int level = 0; puc_next_frame(&cursor, &frame); level++) {
    const Proto *p = frame.proto;
    int has_jumped = puc_last_jump > p->code && puc_last_jump <= p->code + p->sizecode;
    if (kind == STOPPED_STACK && level == 0 && frame.ci == frame.thread->ci && has_jumped) {
      frame.index = get_running_index(p, puc_last_jump);
    }
    if (level < END_FRAMES || frame_count - level <= END_FRAMES) prepend_frame(&frame);
    if (kind == BRIEF_STACK && frame.role == NO_ROLE) break;
  }
  strcpy(json_end, suffix);
  return memcpy(json_start - strlen(prefix), prefix, strlen(prefix));
}
