/* LuaJIT's numerals and escapes. llex.c includes this file. */

static void read_rest_of_numeral(LexState *ls) {
  int previous = 0;
  while (isalnum(ls->current) || ls->current == '_' || ls->current == '.' ||
         (tolower(previous) == 'p' && (ls->current == '+' || ls->current == '-'))) {
    previous = ls->current;
    save_and_next(ls);
  }
}

static int parse_binary_numeral(const char *text, lua_Number *result) {
  if (text[0] != '0' || tolower(text[1]) != 'b' || !text[2]) return 0;
  for (*result = 0, text += 2; *text == '0' || *text == '1'; text++) *result = 2 * *result + (*text - '0');
  return !*text;
}

static void check_escape(LexState *ls, int is_valid) {
  if (!is_valid) luaX_lexerror(ls, "invalid escape sequence", TK_STRING);
}

static int read_hex_digit(LexState *ls) {
  check_escape(ls, isxdigit(ls->current));
  int digit = puc_digit(ls->current);
  next(ls);
  return digit;
}

static void read_code_point(LexState *ls) {
  check_escape(ls, ls->current == '{');
  next(ls);
  unsigned code = 0;
  do {
    code = code << 4 | read_hex_digit(ls);
    check_escape(ls, code <= 0x10ffff);
  } while (ls->current != '}');
  check_escape(ls, code < 0xd800 || code > 0xdfff);
  next(ls);
  int continuation_count = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  save(ls, (continuation_count ? 0xff80 >> continuation_count & 0xff : 0) | code >> 6 * continuation_count);
  while (continuation_count--) save(ls, 0x80 | (code >> 6 * continuation_count & 0x3f));
}

/* Reads an escape that is neither decimal nor a control character, after its backslash. */
static void read_escape(LexState *ls) {
  int kind = ls->current;
  check_escape(ls, kind && strchr("xuz\\\"'", kind));
  next(ls);
  if (kind == 'x') {
    int high = read_hex_digit(ls);
    save(ls, high << 4 | read_hex_digit(ls));
  } else if (kind == 'u') {
    read_code_point(ls);
  } else if (kind != 'z') {
    save(ls, kind);
  }
  while (kind == 'z' && isspace(ls->current)) {
    if (currIsNewline(ls)) inclinenumber(ls);
    else next(ls);
  }
}
