/* `goto` and labels. lparser.c includes this file. A goto is an OP_CLOSE and then an OP_JMP. */

enum { MAX_JUMPS = 512 };

/* A visible label, or a goto that has not found its label yet. */
typedef struct {
  TString *name;
  const FuncState *function;
  const BlockCnt *block;
  int pc, line, local_count;
} Jump;

typedef struct {
  int count;
  Jump items[MAX_JUMPS];
} JumpList;

typedef struct Jumps {
  JumpList labels, gotos;
} Jumps;

static void raise_jump_error(LexState *ls, int line, const char *format, const TString *name, const TString *local) {
  const char *message = luaO_pushfstring(ls->L, format, getstr(name), getstr(local));
  ls->linenumber = line;
  luaX_lexerror(ls, message, 0);
}

static int is_in_current_block(const LexState *ls, const Jump *jump) {
  return jump->function == ls->fs && jump->block == ls->fs->bl;
}

static Jump *add_jump(LexState *ls, JumpList *list, int line, int pc) {
  FuncState *fs = ls->fs;
  luaY_checklimit(fs, list->count + 1, MAX_JUMPS, "labels or gotos");
  list->items[list->count] = (Jump){str_checkname(ls), fs, fs->bl, pc, line, fs->nactvar};
  return &list->items[list->count++];
}

static const Jump *find_label(const LexState *ls, const TString *name) {
  const JumpList *labels = &ls->jumps->labels;
  for (const Jump *label = labels->items; label < labels->items + labels->count; label++) {
    if (label->name == name && is_in_current_block(ls, label)) return label;
  }
  return NULL;
}

/* Completes each goto of the current block whose label is in that block. */
static void resolve_gotos(LexState *ls) {
  FuncState *fs = ls->fs;
  JumpList *gotos = &ls->jumps->gotos;
  int kept_count = 0;
  for (const Jump *jump = gotos->items; jump < gotos->items + gotos->count; jump++) {
    const Jump *label = is_in_current_block(ls, jump) ? find_label(ls, jump->name) : NULL;
    if (!label) {
      gotos->items[kept_count++] = *jump;
    } else if (jump->local_count < label->local_count) {
      const TString *local = getlocvar(fs, jump->local_count).varname;
      raise_jump_error(ls, jump->line, "<goto %s> jumps into the scope of local '%s'", jump->name, local);
    } else {
      SETARG_A(fs->f->code[jump->pc], label->local_count);
      SETARG_sBx(fs->f->code[jump->pc + 1], label->pc - (jump->pc + 2));
    }
  }
  gotos->count = kept_count;
}

static void remove_labels(LexState *ls, const BlockCnt *block) {
  JumpList *labels = &ls->jumps->labels;
  for (; labels->count > 0; labels->count--) {
    const Jump *label = &labels->items[labels->count - 1];
    if (label->function != ls->fs || label->block != block) return;
  }
}

/* Follows the end of a block. */
static void move_gotos_out(LexState *ls, const BlockCnt *block) {
  JumpList *gotos = &ls->jumps->gotos;
  remove_labels(ls, block);
  for (Jump *jump = gotos->items; jump < gotos->items + gotos->count; jump++) {
    if (jump->function != ls->fs || jump->block != block) continue;
    jump->block = block->previous;
    jump->local_count = block->nactvar;
  }
  resolve_gotos(ls);
}

/* Follows the end of a function. */
static void finish_gotos(LexState *ls) {
  const JumpList *gotos = &ls->jumps->gotos;
  remove_labels(ls, NULL);
  for (const Jump *jump = gotos->items; jump < gotos->items + gotos->count; jump++) {
    if (jump->function == ls->fs) raise_jump_error(ls, jump->line, "undefined label '%s'", jump->name, jump->name);
  }
}

/* `goto` is a keyword only before a name. */
static int parse_goto(LexState *ls) {
  if (ls->t.token != TK_NAME || strcmp(getstr(ls->t.seminfo.ts), "goto") != 0) return 0;
  int line = ls->linenumber;
  luaX_lookahead(ls);
  if (ls->lookahead.token != TK_NAME) return 0;
  luaX_next(ls);
  add_jump(ls, &ls->jumps->gotos, line, luaK_codeABC(ls->fs, OP_CLOSE, 0, 0, 0));
  luaK_codeAsBx(ls->fs, OP_JMP, 0, NO_JUMP);
  resolve_gotos(ls);
  return 1;
}

/* Parses all the labels in a row. At the end of a block they are outside the scope of its local variables. */
static int parse_label(LexState *ls) {
  FuncState *fs = ls->fs;
  JumpList *labels = &ls->jumps->labels;
  Jump *first = labels->items + labels->count;
  while (testnext(ls, TK_LABEL)) {
    Jump *label = add_jump(ls, labels, ls->linenumber, luaK_getlabel(fs));
    if (find_label(ls, label->name) != label) raise_jump_error(ls, label->line, "duplicate label '%s'", label->name, label->name);
    checknext(ls, TK_LABEL);
  }
  int token = ls->t.token, is_at_end = token == TK_END || token == TK_ELSE || token == TK_ELSEIF || token == TK_EOS;
  for (Jump *label = first; is_at_end && label < labels->items + labels->count; label++) {
    label->local_count = fs->bl ? fs->bl->nactvar : 0;
  }
  resolve_gotos(ls);
  return first != labels->items + labels->count;
}
