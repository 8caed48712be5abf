/* Numbers from text and to text. libc does both in 128-bit software floats, with a branch on nearly every bit.
   Here the path forks on the shape of a numeral alone, and an integer stays symbolic. */
#include <stdarg.h>

#include "internals.h"

/* A double holds any integer of this many digits, and any power of ten up to this one. */
enum { EXACT_DIGITS = 15, EXACT_POWER = 22 };
enum { SAFE_INTEGER_DIGITS = 18, MAX_EXPONENT_DIGITS = 4, MAX_NUMERAL = 512 };

typedef struct {
  uint64_t value; /* modulo 2^64 */
  int count;
  int too_large;  /* for a signed integer */
} Digits;

static int is_letter(char c, char lower) { return opaque((c | 32) == lower); }
static int is_sign(char c) { return opaque(opaque(c == '+') | (c == '-')); }

static const char *read_digits(const char *s, int hex, int negative, Digits *digits) {
  for (; puc_in(*s, hex ? PUC_HEX : PUC_DIGIT); s++) {
    /* The mask tells the VM how large the value can be. */
    uint64_t digit = (hex ? puc_digit(*s) : *s) & 15;
    if (++digits->count > SAFE_INTEGER_DIGITS) {
      digits->too_large |= opaque(digits->value > (uint64_t)INT64_MAX / 10) |
                           opaque(digits->value * 10 + digit > (uint64_t)INT64_MAX + negative);
    }
    digits->value = digits->value * (hex ? 16 : 10) + digit;
  }
  return s;
}

static double power_of_ten(int exponent) {
  double power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

/* Returns the size of a text that ends in nothing but spaces, with its NUL, or 0. */
static size_t size_if_ended(const char *text, const char *s) {
  while (isspace(*s)) s++;
  return *s == '\0' ? s - text + 1 : 0;
}

/* Converts as Lua does a string. It gives the size of the text, with its NUL, or 0 if that is no numeral. */
size_t puc_parse_number(const char *text, TValue *result) {
  const char *s = text;
  while (isspace(*s)) s++;
  const char *start = s;
  int negative = is_sign(*s) ? chef_concretize(*s++ == '-') : 0;
#ifndef PUC_54
  if (opaque(is_letter(*s, 'i') | is_letter(*s, 'n'))) {
    int infinite = is_letter(s[0], 'i') & is_letter(s[1], 'n') & is_letter(s[2], 'f');
    if (!opaque(infinite | (is_letter(s[0], 'n') & is_letter(s[1], 'a') & is_letter(s[2], 'n')))) return 0;
    char *end;
    set_float(result, strtod(start, &end));
    return size_if_ended(text, end);
  }
#endif
  Digits digits = {0}, exponent = {0};
  /* In this order a leading zero is no fork of its own. */
  int hex = isdigit(*s) && is_letter(s[1], 'x');
  if (hex && *s != '0') return 0;
  s = read_digits(hex ? s + 2 : s, hex, negative, &digits);
  int whole_digits = digits.count, is_integer = 1, shrinks = 0;
  if (*s == '.') {
    is_integer = 0;
    s = read_digits(s + 1, hex, negative, &digits);
  }
  if (digits.count == 0) return 0;
  if (is_letter(*s, hex ? 'p' : 'e')) {
    is_integer = 0;
    if (is_sign(*++s)) shrinks = chef_concretize(*s++ == '-');
    s = read_digits(s, 0, 0, &exponent);
    if (exponent.count == 0) return 0;
  }
  size_t size = size_if_ended(text, s);
  if (!size) return 0;

#ifdef PUC_54
  if (is_integer && (hex || !digits.too_large)) {
    set_integer(result, negative ? -digits.value : digits.value);
    return size;
  }
#else
  if (is_integer && digits.count <= (hex ? EXACT_DIGITS : SAFE_INTEGER_DIGITS)) {
    set_integer(result, (int64_t)(negative ? -digits.value : digits.value));
    if (negative && chef_concretize(digits.value == 0)) set_float(result, -0.0);
    return size;
  }
#endif
  if (exponent.count <= MAX_EXPONENT_DIGITS) {
    int scale = (shrinks ? -1 : 1) * (int)puc_sample((int64_t)exponent.value) - (digits.count - whole_digits);
    /* Both operands are exact, so the one rounding is the right one. */
    if (!hex && digits.count <= EXACT_DIGITS && abs(scale) <= EXACT_POWER) {
      double number = (int64_t)digits.value;
      number = scale < 0 ? number / power_of_ten(-scale) : number * power_of_ten(scale);
      set_float(result, negative ? -number : number);
      return size;
    }
  }
  puc_sample((int64_t)digits.value);
  puc_concretize_bytes(start, s - start);
  set_float(result, strtod(start, NULL));
  return size;
}

#ifndef PUC_54

typedef struct {
  FILE *file;
  int next;
  size_t length;
  char text[MAX_NUMERAL];
} Scanner;

static int take_if(Scanner *scanner, int condition) {
  if (!condition || scanner->length == MAX_NUMERAL - 1) return 0;
  scanner->text[scanner->length++] = scanner->next;
  scanner->next = getc(scanner->file);
  return 1;
}

static int take_digits(Scanner *scanner, int hex) {
  int count = 0;
  while (take_if(scanner, puc_in(scanner->next, hex ? PUC_HEX : PUC_DIGIT))) count++;
  return count;
}

/* Reads a number as glibc's fscanf does: it takes all that could be the start of a numeral, and converts that. */
int puc_scan_number(FILE *file, double *result) {
  Scanner s = {file};
  do s.next = getc(file);
  while (isspace(s.next));
  take_if(&s, is_sign(s.next));
  if (opaque(is_letter(s.next, 'i') | is_letter(s.next, 'n'))) {
    ungetc(s.next, file);
    int read = fscanf(file, "%lf", result) == 1;
    if (read && s.text[0] == '-') *result = -*result;
    return read;
  }
  int digits = take_digits(&s, 0);
  int hex = digits == 1 && is_letter(s.next, 'x') && take_if(&s, s.text[s.length - 1] == '0');
  if (hex) digits = take_digits(&s, hex);
  if (take_if(&s, s.next == '.')) digits += take_digits(&s, hex);
  size_t valid = s.length;
  if (digits && take_if(&s, is_letter(s.next, hex ? 'p' : 'e'))) {
    take_if(&s, is_sign(s.next));
    if (take_digits(&s, 0)) valid = s.length;
  }
  ungetc(s.next, file);
  s.text[valid] = '\0';
  return digits && luaO_str2d(s.text, result);
}

#endif

/* One conversion of printf. */
typedef struct {
  int left, zeros, alternate, width, precision, is_long;
  char plus, kind;
} Conversion;

/* Reports whether the format is one conversion of a number, and nothing else. */
static int parse_conversion(const char *s, Conversion *c) {
  *c = (Conversion){.precision = -1};
  if (*s++ != '%') return 0;
  for (;; s++) {
    if (*s == '-') c->left = 1;
    else if (*s == '0') c->zeros = 1;
    else if (*s == '#') c->alternate = 1;
    else if (*s == '+') c->plus = '+';
    else if (*s == ' ') c->plus = c->plus ? c->plus : ' ';
    else break;
  }
  while (isdigit(*s)) c->width = 10 * c->width + chef_concretize(*s++ - '0');
  if (*s == '.') {
    for (s++, c->precision = 0; isdigit(*s);) c->precision = 10 * c->precision + chef_concretize(*s++ - '0');
  }
  for (; *s == 'l'; s++) c->is_long = 1;
  c->kind = chef_concretize(*s);
  return c->kind && s[1] == '\0' && strchr(c->is_long ? "diuoxX" : "aAeEfFgG", c->kind);
}

/* Writes an integer with at least `min_digits` digits, then `decimals` zeros after a point. It forks only on the
   number of digits. */
static int write_integer(char *out, const Conversion *c, char sign, uint64_t size, int min_digits, int decimals) {
  unsigned base = c->kind == 'o' ? 8 : is_letter(c->kind, 'x') ? 16 : 10;
  const char *alphabet = c->kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
  int digits = 0;
  /* `bound` has one digit more than the number, or is 0 if that does not fit. */
  uint64_t bound = 1;
  for (; bound && (digits < min_digits || size >= bound); digits++) {
    bound = bound <= UINT64_MAX / base ? bound * base : 0;
  }
  if (digits < min_digits) digits = min_digits;
  int length = (sign != 0) + digits + (decimals ? 1 + decimals : 0);
  int padding = c->width > length ? c->width - length : 0;
  char *s = out;
  if (!c->left && !c->zeros) s = (char *)memset(s, ' ', padding) + padding;
  if (sign) *s++ = sign;
  if (!c->left && c->zeros) s = (char *)memset(s, '0', padding) + padding;
  /* The solver's dividers need be no wider than the number. */
  if (bound > 1) size &= UINT64_MAX >> __builtin_clzll(bound - 1);
  for (int i = digits - 1; i >= 0; i--, size /= base) s[i] = base == 16 ? alphabet[size & 15] : '0' | size % base;
  s += digits;
  if (decimals) s = (char *)memset(stpcpy(s, "."), '0', decimals) + decimals;
  if (c->left) s = (char *)memset(s, ' ', padding) + padding;
  *s = '\0';
  return s - out;
}

static int write_signed(char *out, const Conversion *c, int64_t integer, int min_digits, int decimals) {
  if (chef_concretize(integer < 0)) return write_integer(out, c, '-', -(uint64_t)integer, min_digits, decimals);
  return write_integer(out, c, c->plus, integer, min_digits, decimals);
}

static int format_integer(char *out, size_t size, const char *format, Conversion *c, int64_t integer) {
  if (c->alternate) return snprintf(out, size, format, chef_concretize(integer));
  int min_digits = c->precision < 0 ? 1 : c->precision;
  c->zeros &= c->precision < 0;
  if (c->kind == 'd' || c->kind == 'i') return write_signed(out, c, integer, min_digits, 0);
  return write_integer(out, c, 0, integer, min_digits, 0);
}

static int format_float(char *out, size_t size, const char *format, const Conversion *c, double number) {
  int precision = c->precision < 0 ? 6 : c->precision, fixed = is_letter(c->kind, 'f');
  int64_t integer, limit = power_of_ten(fixed || precision > EXACT_DIGITS ? EXACT_DIGITS : precision);
  if (!c->alternate && (fixed || is_letter(c->kind, 'g')) && puc_as_integer(number, &integer) &&
      opaque((integer > -limit) & (integer < limit))) {
    return write_signed(out, c, integer, 1, fixed ? precision : 0);
  }
  return snprintf(out, size, format, chef_is_symbolic_value(puc_bits(number)) ? puc_sample(number) : number);
}

/* Lua passes a buffer that fits the widest result of each conversion. */
const char *puc_float_text_limit;

int puc_snprintf(char *out, size_t size, const char *format, ...) {
  const char *limit = puc_tracing ? puc_float_text_limit : NULL;
  if (limit && !strcmp(format, LUA_NUMBER_FMT) && report_unmodeled(limit)) puc_report_limit(limit);
  Conversion c;
  va_list arguments;
  va_start(arguments, format);
  int length;
  if (format[0] == '%' && format[1] == 'p') {
    length = snprintf(out, size, "%#llx", (unsigned long long)puc_expose_address(va_arg(arguments, void *)));
  } else if (!chef_optimize || !parse_conversion(format, &c)) {
    length = vsnprintf(out, size, format, arguments);
  } else if (c.is_long) {
    length = format_integer(out, size, format, &c, va_arg(arguments, long long));
  } else {
    length = format_float(out, size, format, &c, va_arg(arguments, double));
  }
  va_end(arguments);
  return length;
}
